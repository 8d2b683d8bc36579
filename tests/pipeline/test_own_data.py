"""The job and a trained run, on a user's table and scene graphs."""

import json

import msgspec
import pyarrow.parquet as pq
import pytest

import binvqa
from binvqa import grid
from binvqa.datasets.readers import nlvr
from binvqa.models.relational import inputs as relational_inputs
from binvqa.models.relational.network import Relational
from binvqa.report.files import markdown_report
from binvqa.scenes import vocabulary
from tests.datasets.test_scene_file import APPLE, file_of
from tests.support import call, run_here
from tests.worlds import graph, thing, world, write_table, write_world

MODELS = "prior,blind-tuple,tuple+h-img,q+tuple+a-img,relational"
ROWS, SCENES = world(200)
ROWS[-1]["question"] = "A rabbit is in the picture."
SCENES[ROWS[-1]["image"]] = graph(thing("bunny", 0, 0, "striped"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_world(tmp_path_factory.mktemp("world"), ROWS, SCENES)


@pytest.fixture(scope="module")
def finished(folder, tmp_path_factory):
    return run_here(folder, tmp_path_factory.mktemp("out"), seeds=1, max_epochs=12, batch_size=16, models=MODELS)


@pytest.fixture(scope="module")
def predictions(finished):
    return pq.read_table(str(finished.folder / "predictions.parquet")).to_pandas().set_index(["model", "question_id"])


def test_the_rows_follow_the_contract_and_the_predictions(finished, predictions):
    cells = {(row.model, row.test): row for row in finished.results.rows}
    assert {(row.train, row.test, row.metric, row.n) for row in cells.values()} == {
        *(("train", split, "exact_match", 80) for split in ("dev", "test")),
        *(("train", f"{split} groups", "group_accuracy", 40) for split in ("dev", "test")),
    }
    assert (cells["blind-tuple", "dev"].mean, cells["blind-tuple", "dev groups"].mean) == (50, 0)
    assert min(cells[model, "dev groups"].mean for model in ("q+tuple+a-img", "relational")) > 90
    wrong = [
        row
        for row in ROWS[6::10] + ROWS[7::10]
        if predictions.answer["tuple+h-img", row["question_id"]] != row["answer"]
    ]
    assert cells["tuple+h-img", "dev groups"].mean == 100 - 2.5 * len({row["group"] for row in wrong})
    assert {(row.test, row.n) for row in finished.results.unseen_sentences} == {("test", 1)}
    assert {c.brier for c in finished.results.calibration if c.model == "prior"} == {0.25}


def test_the_report_has_a_gallery_with_the_users_ids_and_names_what_is_new(finished):
    page = (finished.folder / "report.html").read().decode()
    for text in ("Pairs that q+tuple+a-img gets right", "of question q", "bunny (taken for rabbit)", "(1: striped)"):
        assert text in page
    assert "paper&#39;s figures" not in page


def test_published_figures_stand_beside_ours_only_on_the_published_data(finished):
    data = finished.run.inputs
    real = msgspec.structs.replace(nlvr.describe_nlvr(data.description, {}), official_rows=data.rows)
    for description, shown in ((real, True), (msgspec.structs.replace(real, unofficial="of this"), False)):
        run = msgspec.structs.replace(finished.run, inputs=msgspec.structs.replace(data, description=description))
        lines = [" ".join(line.split()) for line in markdown_report(run, finished.results).splitlines()]
        assert ("| Dasigi et al. (2019) | | 85.40 | | 82.40 |" in lines) == shown


@pytest.mark.parametrize("model", ["tuple+h-img", "q+tuple+a-img", "relational"])
def test_ask_and_predict_agree_with_the_grid(finished, folder, predictions, tmp_path, capsys, monkeypatch, model):
    monkeypatch.setattr(relational_inputs, "FEW_KINDS", 1)  # as with thousands of names
    trained = binvqa.load(finished.folder.uri, model)
    for row in ROWS[-2:]:
        answer = trained.ask(folder / "scenes.json", row["question"], scene_id=row["image"])
        assert answer.probability == pytest.approx(predictions.probability[model, row["question_id"]], abs=1e-5)
    assert answer.unseen[0] == {"kind": "object", "name": "bunny", "taken_for": "rabbit"}
    flags = "--run", finished.folder, "--model", model, "--data", folder, "--results", tmp_path / "r.json"
    assert call(capsys, "predict", *flags, "--split", "dev")[0] == 0
    ids = [row["question_id"] for row in ROWS if row["split"] == "dev"]
    expected = [{"question_id": id_, "answer": predictions.answer[model, id_]} for id_ in ids]
    assert json.loads((tmp_path / "r.json").read_text()) == expected


def test_a_model_answers_about_the_other_kind_of_scene(finished, reference, tmp_path):
    (tmp_path / "clipart.json").write_bytes(file_of(APPLE | {"name": "Rabbit", "poseID": 0}, kind="Beach-All"))
    (tmp_path / "graph.json").write_text(json.dumps(graph(thing("toddler"), thing("xqzzy", 99), thing("man", 200))))
    assert binvqa.load(finished.folder.uri).ask(tmp_path / "clipart.json", "Is there a rabbit?").answer == "yes"
    for model in ("q+tuple+h-img", "q+tuple+a-img", "relational"):
        trained = binvqa.load(reference.folder.uri, model)
        answer = trained.ask(tmp_path / "graph.json", "The man is near the toddler", tmp_path / "p.svg")
        assert [(new["name"], new["taken_for"]) for new in answer.unseen] == [("toddler", "baby"), ("xqzzy", None)]
    unseen = trained.ask(tmp_path / "clipart.json", "Is it day?").unseen
    assert unseen == [{"kind": "scene type", "name": "beach", "taken_for": "park"}]


def test_a_model_that_explains_itself_is_heard(finished, folder, tmp_path, monkeypatch):
    trained, asked = binvqa.load(finished.folder.uri, "relational"), (folder / "scenes.json", "Is there a cube?")
    assert trained.ask(*asked, scene_id="s0-no").why is None
    monkeypatch.setattr(Relational, "explain", lambda _, row: {"marked": [0, 1, len(row)]}, raising=False)
    assert trained.ask(*asked, tmp_path / "p.svg", "s0-no").why == {"marked": [0, 1, 1]}


def test_names_beyond_the_vocabulary_and_without_a_vector_are_still_matched(tmp_path, monkeypatch):
    monkeypatch.setattr(vocabulary, "MAX_NAMES", 20)
    folder = write_world(tmp_path / "data", *world(200, [f"blick{number}" for number in range(600)]))
    results = run_here(folder, tmp_path / "out", seeds=1, max_epochs=8, batch_size=16, models="relational").results
    assert min(row.mean for row in results.rows) > 90


def test_corrections_go_by_a_tables_own_ids_and_names(tmp_path):
    folder = write_world(tmp_path / "data", *(made := world(10)))
    asked = next(row for row in made[0] if (row["split"], row["answer"]) == ("test", "yes"))
    name = asked["question"].split()[-1].rstrip("?")
    (folder / "corrections.json").write_text(
        json.dumps([{"question_id": asked["question_id"], "primary_object": name}])
    )
    (case,) = run_here(folder, tmp_path / "out", models="q+tuple+a-img", seeds=1).results.analysis
    assert (case.test, case.n, case.aligned_right) == ("test", 1, 100)


def test_empty_scenes_tell_nothing(tmp_path):
    rows, scenes = world(10)
    folder = write_world(tmp_path / "data", rows, dict.fromkeys(scenes, graph()))
    results = run_here(folder, tmp_path / "out", seeds=1, models="tuple+a-img,relational").results
    assert {row.mean for row in results.rows if row.test == "dev"} == {50}


def test_without_scenes_groups_or_ids_the_blind_rows_run(tmp_path):
    write_table(
        tmp_path / "data/q.csv", [{name: row[name] for name in ("question", "answer", "split")} for row in ROWS]
    )
    finished = run_here(tmp_path / "data", tmp_path / "out", seeds=1, models="ngram,blind-q,relational")
    assert [(row.model, row.test) for row in finished.results.rows] == [
        (model, split) for split in ("dev", "test") for model in ("ngram", "blind-q")
    ]
    assert finished.run.inputs.left_out == ["relational: the data has no scene files"]
    ids = pq.read_table(str(finished.folder / "predictions.parquet"))["question_id"].to_pylist()
    assert set(ids) == {number for number, row in enumerate(ROWS, 1) if row["split"] != "train"}
    assert all(map(grid.is_blind, {model.member for model in finished.run.models}))
