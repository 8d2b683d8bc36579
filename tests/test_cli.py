import json
import os
import shutil
import subprocess
import sys

import pytest

from binvqa.language import parser
from tests.support import call, run_here


@pytest.mark.parametrize("arguments", [["--help"], ["ablations", "--help"], ["ablations", "--seds", "2"]])
def test_help_and_mistyped_options_import_nothing_heavy(arguments):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "binvqa", *arguments], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in run.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"ray", "torch", "spacy", "numpy", "pyarrow"}
    assert run.returncode == (2 if "--seds" in arguments else 0)


def test_tuples_of_a_file_saved_on_windows(tmp_path, capsys):
    (tmp_path / "q.txt").write_bytes(
        "Is the cat not on the ground?\r\n\r\n  Is the dog asleep? \r\n".encode("utf-8-sig")
    )
    code, out = call(capsys, "tuples", tmp_path / "q.txt")
    assert code == 0
    assert [json.loads(line) for line in out.splitlines()] == [
        {
            "question": "Is the cat not on the ground?",
            "primary": "cat",
            "relation": "on",
            "secondary": "ground",
            "negated": True,
        },
        {"question": "Is the dog asleep?", "primary": "dog", "relation": "asleep", "secondary": "", "negated": False},
    ]


def test_a_long_question_is_refused(tmp_path, capsys):
    (tmp_path / "q.txt").write_text("Is it day?\n" + "Is it " * 500)
    assert "line 2: 2,999 characters; the limit" in call(capsys, "tuples", tmp_path / "q.txt")[0]


def test_a_missing_spacy_model_gets_its_command(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(parser, "MODEL", "en_core_web_absent")
    assert "-m spacy download en_core_web_absent" in call(capsys, "ablations", "--output", tmp_path)[0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--models", "blind"], "unknown model 'blind'"),
        (["--workers", "5000"], "can never fit"),
        (["--preset", "paper"], "binvqa download word2vec"),
        (["--set", "vectors=nowhere.bin"], "not a word2vec file"),
    ],
)
def test_a_job_that_cannot_work_stops_before_any_work(data, tmp_path, capsys, flags, message):
    assert message in call(capsys, "ablations", "--data", data, "--output", tmp_path, *flags)[0]
    assert not (tmp_path / "cache/parse").exists()


def test_an_output_that_cannot_be_written(data, tmp_path, capsys):
    (tmp_path / "file").touch()
    assert "cannot write" in call(capsys, "ablations", "--data", data, "--output", tmp_path / "file")[0]


def test_a_file_name_that_is_not_utf8_stops_nothing(data, tmp_path, capsys):
    folder = shutil.copytree(data, tmp_path / os.fsdecode(b"donn\xe9es"))
    (folder / os.fsdecode(b"caf\xe9.json")).write_text("{}")
    assert run_here(folder, tmp_path / "out", models="prior").run.inputs.location.endswith("es")
    assert call(capsys, "runs", "--output", folder)[0] == 0
