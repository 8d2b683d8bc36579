"""What the release stored, against what the release said about it. format1/make.py wrote both."""

import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from binvqa.runs.store import finished_runs
from binvqa.runs.yardstick import read_past
from binvqa.storage import locate
from tests.runs.support import FORMAT_1, unpack_format_1
from tests.support import call

RECORDED = json.loads((FORMAT_1 / "recorded.json").read_text())


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    unpack_format_1(tmp_path)
    monkeypatch.chdir(tmp_path)


def assert_answers(capsys, cases):
    for arguments, expected in cases:
        code, out = call(capsys, *arguments)
        assert code == 0
        answer = json.loads(out)
        assert {name: answer[name] for name in expected} == expected | {
            "probability": pytest.approx(expected["probability"], abs=1e-5)
        }, arguments


def test_ask(capsys):
    assert_answers(capsys, RECORDED["ask"])


def test_or_not_does_not_turn_a_stored_relational_models_answer_round(capsys):
    plain = [case for case in RECORDED["ask"] if case[0][-1] == "relational" and not case[1]["tuple"]["negated"]]
    assert_answers(capsys, [([*a[:2], a[2].replace("?", " or not?"), *a[3:]], answer) for a, answer in plain[:2]])


def test_predict(capsys):
    flags = "--run", "output", "--data", "data", "--split", "val", "--balanced", "--results", "r.json"
    for model, expected in RECORDED["predict"].items():
        assert call(capsys, "predict", *flags, "--model", model)[0] == 0
        assert [list(result.values()) for result in json.loads(Path("r.json").read_text())] == expected, model


def test_runs(capsys):
    listed = json.loads(call(capsys, "runs", "--output", "output", "--json")[1])
    assert [{name: run[name] for name in RECORDED["runs"][0]} for run in listed] == RECORDED["runs"]


def test_clean(capsys):
    said = [call(capsys, "clean", "--output", "output", *flags)[1] for flags in ([], ["--keep", "1"])]
    assert said == RECORDED["clean"]
    assert sorted(str(path.relative_to("output")) for path in Path("output").glob("[cr]*/*/*")) == RECORDED["left"]
    assert_answers(capsys, RECORDED["ask"][-1:])


def test_the_stored_cells_are_a_yardstick():
    old = finished_runs(locate("output"))[0].run
    past = read_past(locate("output"), replace(old, id="99991231T000000.000Z-abcd"))
    assert (past.previous, past.passed_over) == (old, [])
    measured = {cell.row.model: cell.run for cell in past.yardstick.cells}
    assert (measured["relational"], measured["ngram"]) == (old.id, old.id)
    assert measured["prior"] == RECORDED["runs"][1]["run"]
