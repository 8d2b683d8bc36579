"""No output replaces an input or an edited file, or is later read as data."""

import json
import shutil

import pytest

from binvqa.errors import BinvqaError
from binvqa.storage import locate
from binvqa.storage.outputs import write_output
from tests.evaluation.benchmark import questions
from tests.support import call, output_of
from tests.worlds import write_table


def test_only_an_unedited_output_is_replaced(tmp_path):
    file = locate(tmp_path / "out.csv")
    file.write(b"")
    write_output(file, b"first")
    write_output(file, b"second")
    with pytest.raises(BinvqaError, match="is an input"):
        write_output(file, b"third", [file])
    file.write(b"edited")
    with pytest.raises(BinvqaError, match="edited since"):
        write_output(file, b"third")
    assert file.read() == b"edited"


def test_a_worklist_never_replaces_the_data_and_is_never_read_as_data(tmp_path, capsys):
    write_table(tmp_path / "q.csv", questions()[:30])
    before = (tmp_path / "q.csv").read_bytes()
    for data in (tmp_path, tmp_path / "q.csv"):
        assert "error" in call(capsys, "audit", "--data", data, "--worklist", tmp_path / "q.csv")[0]
    assert (tmp_path / "q.csv").read_bytes() == before
    for _ in range(2):
        code, output = call(capsys, "audit", "--data", tmp_path, "--worklist", tmp_path / "todo.csv", "--json")
        assert (code, json.loads(output)[0]["questions"]) == (0, 30)
        shutil.copy(tmp_path / "todo.csv", tmp_path / "copy.csv")


def test_predict_and_ask_replace_no_other_file(reference, data, tmp_path, capsys):
    run = "--run", output_of(reference), "--model", "ngram"
    (tmp_path / "mine.json").write_text("[]")
    predict = "predict", *run, "--data", data, "--split", "val", "--results"
    assert "not written by binvqa" in call(capsys, *predict, tmp_path / "mine.json")[0]
    assert [call(capsys, *predict, tmp_path / "new.json")[0] for _ in range(2)] == [0, 0]
    (tmp_path / "scene.json").write_text('{"objects": {"1": {"name": "dog"}}}')
    (tmp_path / "mine.png").write_text("a photo")
    ask = "ask", tmp_path / "scene.json", "Is there a dog?", *run, "--picture"
    assert "not written by binvqa" in call(capsys, *ask, tmp_path / "mine.png")[0]
    assert ((tmp_path / "mine.json").read_text(), (tmp_path / "mine.png").read_text()) == ("[]", "a photo")
