"""The job's results and its cache. Ray-free: test_on_ray.py shows that Ray gives the same numbers."""

import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

from binvqa import grid
from binvqa.engine import keys
from binvqa.errors import BinvqaError
from binvqa.storage import Folder
from tests.support import (
    assert_same_numbers,
    built_stages,
    editing,
    latest,
    output_of,
    present,
    run_here,
    unpack,
    warm_copy,
)


@pytest.fixture
def output(reference, tmp_path):
    return warm_copy(reference, tmp_path / "out")


def retrained(finished):
    """The members whose weights this run computed."""
    built = [
        json.loads((output_of(finished) / "cache" / unit / "manifest.json").read_text()) for unit in finished.run.built
    ]
    digests = {
        unit["files"]["weights.safetensors"]["sha256"] for unit in built if "weights.safetensors" in unit["files"]
    }
    return {model.member for model in finished.run.models if model.weights.sha256 in digests}


def test_the_stored_results_follow_the_contract_and_the_predictions(reference):
    rows = latest(output_of(reference))["rows"]
    assert list(rows[0]) == [
        "model",
        "variant",
        "train",
        "test",
        "metric",
        "mean",
        "low",
        "high",
        "per_seed",
        "n",
        "paper",
    ]
    assert (
        len({(row["model"], row["train"], row["test"]) for row in rows}) == len(rows) == len(grid.SCENE_MODELS) * 2 * 3
    )
    assert pq.read_table(str(reference.folder / "results.parquet")).drop_columns("generated").to_pylist() == rows
    predictions = pq.read_table(str(reference.folder / "predictions.parquet")).to_pandas()
    assert not predictions.duplicated(["model", "train", "test", "seed", "question_id"]).any()
    by_cell = predictions.groupby(["model", "train", "test", "seed"])["accuracy"].mean()
    for row in rows:
        assert row["low"] <= row["mean"] <= row["high"]
        if row["test"] != "pairs":
            np.testing.assert_allclose(by_cell[row["model"], row["train"], row["test"]], row["per_seed"], atol=1e-3)
        elif grid.is_blind(row["model"]):
            assert row["mean"] == 0


def test_an_unchanged_rerun_computes_nothing(data, reference, output):
    again = run_here(data, output)
    assert (again.run.built, again.run.changes, again.run.previous) == ([], [], reference.run.id)
    assert again.results == reference.results


def test_a_setting_retrains_only_the_models_that_it_reaches(data, output):
    finished = run_here(data, output, pair_loss=0)
    assert retrained(finished) == {"relational"}
    assert built_stages(finished) == {"train", "predict", "evaluate", "illustrate"}
    assert "Setting pair_loss: 1.0 → 0.0." in finished.run.changes


def test_a_models_code_retrains_only_that_model(data, output, monkeypatch):
    read, edited = keys._find, "binvqa.models.relational.inputs"
    monkeypatch.setattr(keys, "_find", lambda name: read(name)._replace(key="") if name == edited else read(name))
    keys.code_key.cache_clear()
    try:
        assert retrained(run_here(data, output)) == {"relational"}
    finally:
        keys.code_key.cache_clear()


def test_a_test_label_is_rescored_without_training(data, reference, output, tmp_path):
    with editing(unpack(data, tmp_path / "data"), "*val2015_annotations.json") as content:
        for annotation in content["annotations"]:
            annotation |= {"multiple_choice_answer": "yes", "answers": [{"answer": "yes"}] * 10}
    finished = run_here(tmp_path / "data", output)
    assert not built_stages(finished) & {"fit", "features", "train", "predict"}
    assert finished.results.rows[0].mean == 100 != reference.results.rows[0].mean


def test_a_training_scene_retrains_no_blind_model(data, output, tmp_path):
    for file in unpack(data, tmp_path / "data").rglob("*train2015_00000000000?.json"):
        with editing(file.parent, file.name) as scene:
            present(scene)[-1]["x"] += 90
    members = retrained(run_here(tmp_path / "data", output))
    assert {"relational", "q+a-img"} <= members
    assert not any(grid.is_blind(member) for member in members)


def test_axes_add_rows_for_the_models_that_they_reach(data, output):
    axes = {"pair_loss": [0], "drop_features": ["relative"], "train_fraction": [0.5], "learning_rate": [0.1]}
    results = run_here(
        data, output, axes=axes, models="prior,tuple+h-img,tuple+a-img,relational", train_sets="balanced"
    ).results
    variants = {
        model: [row.variant for row in results.rows if (row.model, row.test) == (model, "pairs")]
        for model in grid.SCENE_MODELS
    }
    assert variants["prior"] == ["", "train_fraction=0.5"]
    assert variants["tuple+h-img"] == ["", "train_fraction=0.5", "learning_rate=0.1"]
    assert variants["relational"] == [
        "",
        "pair_loss=0.0",
        "drop_features=relative",
        "train_fraction=0.5",
        "learning_rate=0.1",
    ]
    assert ("relational (pair_loss=0.0)", "relational") in {(test.model, test.against) for test in results.comparisons}


def test_any_choice_of_models_has_paired_tests_and_an_idle_axis_is_named(data, reference, output):
    finished = run_here(data, output, models="prior,ngram,blind-tuple", axes={"pair_loss": [0]})
    assert {(c.model, c.against) for c in finished.results.comparisons} == {
        ("ngram", "prior"),
        ("blind-tuple", "ngram"),
    }
    assert finished.run.inputs.left_out == ["the variant pair_loss=0.0: it changes none of the chosen models"]
    planned = {(model, rival) for model in grid.SCENE_MODELS for rival in grid.ROWS[model].rivals}
    assert {(c.model, c.against) for c in reference.results.comparisons} == planned


def test_whatever_is_there_gets_used(data, reference, output, tmp_path):
    shutil.copytree(data, tmp_path / "data", ignore=shutil.ignore_patterns("scene_json*", "*Binary*"))
    finished = run_here(tmp_path / "data", output)
    assert [row.model for row in finished.results.rows] == ["prior", "ngram", "blind-q", "blind-tuple", "blind-q+tuple"]
    assert_same_numbers(output, reference)
    report = (finished.folder / "report.md").read().decode()
    assert "reasoner: the data has no scene files" in report
    assert "Left out testing on the balanced set and on pairs" in report


def test_majority_answers_are_scored_by_exact_match(data, output, tmp_path):
    for file in unpack(data, tmp_path / "data").glob("*annotations.json"):
        with editing(tmp_path / "data", file.name) as content:
            for annotation in content["annotations"]:
                del annotation["answers"]
        if "val2015" in file.name:
            answers = [a["multiple_choice_answer"] for a in content["annotations"] if a["answer_type"] == "yes/no"]
    finished = run_here(tmp_path / "data", output, models="prior,relational")
    prior = next(row for row in finished.results.rows if row.test == "unbalanced")
    assert (prior.metric, prior.mean) == ("exact_match", round(100 * answers.count("yes") / len(answers), 4))
    assert b"not VQA accuracy" in (finished.folder / "report.md").read()


def test_corrections_measure_tuples_and_alignments(data, reference, output, tmp_path):
    assert all(case.tuples_right > 85 and 10 < case.aligned_right < 100 for case in reference.results.analysis)
    known = json.loads((data / "corrections.json").read_text())["corrections"][:4]
    (tmp_path / "c.json").write_text(json.dumps({"corrections": [c | {"primary": "unicorn"} for c in known]}))
    cases = run_here(data, output, corrections=str(tmp_path / "c.json")).results.analysis
    assert {(case.tuples_right, case.aligned_right) for case in cases} == {(0, None)}
    (tmp_path / "c.json").write_text(json.dumps({"corrections": [known[0] | {"primary_object": {"name": "Unicorn"}}]}))
    with pytest.raises(BinvqaError, match="no object named 'Unicorn'"):
        run_here(data, output, corrections=str(tmp_path / "c.json"))


def test_corrections_that_are_not_used_are_named_and_stop_nothing(data, output, tmp_path):
    known = json.loads((data / "corrections.json").read_text())["corrections"][:2]
    (tmp_path / "c.json").write_text(json.dumps([*known, *({"question_id": id_} for id_ in (7001, 7002, 7003))]))
    finished = run_here(data, output, corrections=str(tmp_path / "c.json"), models=grid.PAPERS_MODEL)
    (note,) = finished.run.inputs.notes
    assert note.startswith("3 of the 5 corrections are not used") and note.endswith("(question_id 7001, 7002, 7003).")
    (shutil.copytree(data, tmp_path / "data") / "corrections.json").write_text('{"corrections": [{"id": 1}]}')
    (note,) = run_here(tmp_path / "data", output, models="prior").run.inputs.notes
    assert note.startswith("The corrections are not used")


@pytest.mark.parametrize("place", ["cache/train", "manifest.json", "report.html", "run.json", "latest.json"])
def test_a_full_disk_leaves_the_last_report_and_the_next_run_resumes(data, reference, output, monkeypatch, place):
    for unit in sorted((output / "cache/train").iterdir())[:3]:
        shutil.rmtree(unit)
    write, before = Folder.write, (output / "latest.json").read_bytes()

    def until_full(self, content):
        if place not in self.uri:
            return write(self, content)
        with self._replacing() as temporary:
            temporary.write_bytes(content[:10])
            raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(BinvqaError, match="No space left on device"):
        patch.setattr(Folder, "write", until_full)
        run_here(data, output)
    assert (output / "latest.json").read_bytes() == before
    assert not list(output.rglob("*.tmp"))
    assert run_here(data, output).results == reference.results


def test_a_cache_file_that_is_lost_or_damaged_is_never_served(data, reference, output):
    next(output.glob("cache/features/*/*/features.parquet")).unlink()
    assert built_stages(run_here(data, output)) == {"features"}
    damaged = next(output.glob("cache/evaluate/*/*/results.json"))
    damaged.write_bytes(damaged.read_bytes().replace(b"5", b"9"))
    assert run_here(data, output).results == reference.results
