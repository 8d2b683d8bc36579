"""What commit 3320d9b stored, against what that commit said about it. format2/make.py wrote both."""

import json
import zipfile
from pathlib import Path

import pytest

from tests.runs.support import FORMAT_2, snapshot, unpack_stored
from tests.support import call

RECORDED = json.loads((FORMAT_2 / "recorded.json").read_text())


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    unpack_stored(FORMAT_2, tmp_path)
    monkeypatch.chdir(tmp_path)


def assert_holds(found, expected):
    """Newer code may add fields, and its arithmetic may round differently."""
    if isinstance(expected, dict):
        for name in expected:
            assert_holds(found[name], expected[name])
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_holds(*pair)
    else:
        assert found == (pytest.approx(expected, abs=2e-3) if isinstance(expected, float) else expected)


@pytest.mark.parametrize("shown", ["scenes/", "graphs/", "photo"])
def test_ask(capsys, shown):
    cases = [(arguments, answer) for arguments, answer in RECORDED["ask"] if arguments[1].startswith(shown)]
    assert cases
    for arguments, answer in cases:
        assert_holds(json.loads(call(capsys, *arguments)[1]), answer)


def test_runs_are_listed_and_each_data_set_keeps_its_own(capsys):
    assert_holds(json.loads(call(capsys, "runs", "--output", "output", "--json")[1]), RECORDED["runs"])
    before = snapshot(Path("output/runs"))
    assert call(capsys, "clean", "--output", "output", "--keep", 1)[0] == 0
    assert snapshot(Path("output/runs")) == before


def test_a_run_is_compared_as_it_was_and_the_old_comparison_is_replaced(capsys):
    old, run = json.loads(Path("comparison/comparison.json").read_text()), sorted(Path("output/runs").iterdir())[1]
    new = json.loads(call(capsys, "compare", "--data", "graphs", run, "--output", "comparison", "--json")[1])
    new_figures, old_figures = (
        [(row["model"], row["metric"], row["per_seed"], row["n"]) for row in found["rows"] if not row["train"]]
        for found in (new, old)
    )
    assert new_figures == old_figures != []
    assert json.loads(Path("comparison/comparison.json").read_text())["data"] == new["data"] != old["data"]


def test_the_editors_store_is_exported_as_it_was(capsys):
    assert call(capsys, "export", "--data", "unbalanced", "--store", "store.sqlite", "exported")[0] == 0
    with zipfile.ZipFile(min(Path("exported").glob("Annotations*"))) as archive:
        assert_holds(json.loads(archive.read(archive.namelist()[0]))["annotations"], RECORDED["exported"])
