"""Shards bound what a step holds and what a change rebuilds. They change no result."""

import json
from collections import Counter
from itertools import pairwise

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from binvqa.columns import cut_by_id
from binvqa.engine.runner import Runner
from binvqa.engine.stage import Step
from binvqa.pipeline import reading, rows, scenes
from binvqa.pipeline.rows import read_rows, sample_rows
from binvqa.scenes.fitted import Fitted
from binvqa.storage import locate
from tests.support import assert_same_numbers, editing, output_of, prepared, present, run_here, unpack, warm_copy

MODELS = {"models": "ngram,q+tuple+a-img", "seeds": 2}
IDS = st.integers(-(2**63), 2**63 - 1) | st.integers(-50, 200)


@given(st.dictionaries(IDS, st.integers(1, 9), max_size=80), IDS, st.integers(1, 30))
def test_one_more_id_changes_only_the_run_that_it_falls_into(weights, new, most):
    before, after = cut_by_id(weights, most), cut_by_id({new: 1} | weights, most)
    assert [id_ for run in before for id_ in run] == sorted(weights)
    assert all(len(run) == 1 or sum(weights[id_] for id_ in run) <= most for run in before)
    assert len([run for run in before if run not in after]) <= 1


@pytest.fixture(scope="module", autouse=True)
def small_shards(reference):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "SHARD_SIZE", 120)
        patch.setattr(reading, "BATCH_SIZE", 30)
        patch.setattr(rows, "ROWS_AT_ONCE", 100)
        yield


@pytest.fixture(scope="module")
def sharded(data, tmp_path_factory, small_shards):
    folder = tmp_path_factory.mktemp("sharded")
    return run_here(unpack(data, folder / "data"), folder / "out", **MODELS)


def test_many_shards_give_the_same_models_and_numbers_as_one(sharded, reference):
    assert sum(unit.startswith("join/") for unit in sharded.run.units) > 10
    assert {model.weights.sha256 for model in sharded.run.models} <= {m.weights.sha256 for m in reference.run.models}
    assert_same_numbers(output_of(sharded), reference)
    assert sharded.results.analysis == reference.results.analysis
    assert sharded.run.inputs.aligned_by == reference.run.inputs.aligned_by


def rebuilt(sharded, tmp_path):
    again = run_here(tmp_path / "data", warm_copy(sharded, tmp_path / "out"), **MODELS)
    return Counter(unit.partition("/")[0] for unit in again.run.built)


def test_a_changed_scene_rebuilds_its_own_shard(sharded, data, tmp_path):
    for copy in unpack(data, tmp_path / "data").rglob("*val2015_000000000081.json"):
        with editing(copy.parent, copy.name) as scene:
            present(scene)[-1]["flip"] = 1 - present(scene)[-1]["flip"]
    built = rebuilt(sharded, tmp_path)
    assert (built["parse_questions"], built["join"], built["fit"], built["train"]) == (0, 1, 0, 0)
    assert 0 < built["features"] <= 8  # as each of two training sets sees it in two test sets, plain and corrected


def test_a_removed_first_row_moves_no_other_shard(sharded, data, tmp_path):
    folder = unpack(data, tmp_path / "data")
    annotations = json.loads(min(folder.glob("*val2015_annotations.json")).read_text())["annotations"]
    first = next(row["question_id"] for row in annotations if row["answer_type"] == "yes/no")
    for pattern, kind in (("OpenEnded*", "questions"), ("MultipleChoice*", "questions"), ("*", "annotations")):
        with editing(folder, f"{pattern}val2015_{kind}.json") as content:
            content[kind] = [row for row in content[kind] if row["question_id"] != first]
    assert rebuilt(sharded, tmp_path)["join"] == 1


def test_each_distinct_question_is_parsed_once(sharded):
    files = output_of(sharded).glob("cache/parse_questions/*/*/tuples.parquet")
    batches = [pq.read_table(file)["question"].to_pylist() for file in files]
    assert len(batches) > 3
    assert set(Counter(question for batch in batches for question in batch).values()) == {1}


def test_a_reworded_question_rebuilds_its_own_shard_and_batches(sharded, data, tmp_path):
    folder = unpack(data, tmp_path / "data")
    annotations = json.loads(min(folder.glob("*val2015_annotations.json")).read_text())["annotations"]
    chosen = next(row["question_id"] for row in annotations if row["answer_type"] == "yes/no")
    for kind in ("OpenEnded", "MultipleChoice"):
        with editing(folder, f"{kind}*val2015_questions.json") as content:
            next(row for row in content["questions"] if row["question_id"] == chosen)["question"] = "Is the yak shy?"
    built = rebuilt(sharded, tmp_path)
    assert built["join"] == 1
    assert 1 <= built["parse_questions"] <= 3  # the batch that it leaves, and the one that it joins, which may split
    asked = read_rows(prepared(run_here(folder, tmp_path / "out", **MODELS)).inputs["", "balanced"].tests["unbalanced"])
    assert [row["primary"] for row in asked.to_pylist() if row["question_id"] == chosen] == ["yak"]


def test_a_sample_keeps_groups_whole_and_grows_by_adding(sharded):
    shards = prepared(sharded).inputs["", "balanced"].tests["balanced"]
    sizes = Counter(read_rows(shards)["group_id"].to_pylist())
    samples = [Counter(sample_rows(shards, "group_id", most)["group_id"].to_pylist()) for most in (5, 20, 10**6)]
    assert list(map(len, samples)) == [5, 20, len(sizes)]
    assert all(fewer.items() <= more.items() for fewer, more in pairwise([*samples, sizes]))


def test_the_alignment_counts_every_row_though_the_mixtures_see_a_sample(sharded, tmp_path, monkeypatch):
    inputs = prepared(sharded).inputs["", "balanced"]
    monkeypatch.setattr(scenes, "FITTED_SCENES", 30)
    unit = Runner(locate(tmp_path)).one("Fitting", Step(scenes.fit, inputs.train, "signed"))
    sampled, whole = (Fitted.from_bytes(file.read()) for file in (unit["fitted.safetensors"], inputs.context.fitted))
    assert (sampled.alignment.information == whole.alignment.information).all()
    assert (sampled.relative.means != whole.relative.means).any()
