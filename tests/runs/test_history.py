import json
import os
import shutil

import pytest

from binvqa.errors import BinvqaError
from binvqa.runs import clean as cleaning
from binvqa.runs.claims import Claim
from binvqa.runs.store import advance_latest, latest_path
from binvqa.storage import locate
from tests.support import call, editing, latest, run_here, unpack, warm_copy


@pytest.fixture
def output(reference, tmp_path):
    return warm_copy(reference, tmp_path / "out")


def test_latest_only_moves_forward(tmp_path):
    ids = [f"2027010{day}T000000.000Z-abcd" for day in (2, 3, 1)]
    for run_id in ids:
        locate(tmp_path / f"runs/{run_id}/run.json").write(b"{}")
        advance_latest(locate(tmp_path), run_id)
    assert json.loads((tmp_path / "latest.json").read_text()) == {"run": f"runs/{ids[1]}"}


def test_a_drop_is_reported_and_can_fail_the_job(data, output, tmp_path, capsys):
    good = run_here(unpack(data, tmp_path / "data"), output, models="prior")
    with editing(tmp_path / "data", "*val2015_annotations.json") as content:
        for annotation in content["annotations"]:
            annotation |= {"multiple_choice_answer": "no", "answers": [{"answer": "no"}] * 10}
    flags = "--data", tmp_path / "data", "--output", output, "--models", "prior"
    run_here(tmp_path / "data", tmp_path / "warm", models="prior")
    shutil.copytree(tmp_path / "warm/cache", output / "cache", dirs_exist_ok=True)  # so that Ray need not start
    for _ in range(2):  # the rejected run does not become the next one's yardstick
        code, out = call(capsys, "ablations", *flags, "--fail-on-drop")
        assert code == 3
        assert "prior, trained on unbalanced and tested on unbalanced, fell from" in out
        assert "Input abstract_v002_val2015_annotations.json changed." in out
        assert latest(output, "run.json")["id"] == good.run.id
    assert call(capsys, "ablations", *flags)[0] == 0
    listed = json.loads(call(capsys, "runs", "--output", output, "--json")[1])
    assert [run["state"] for run in listed] == ["latest", "rejected", "rejected", "complete", "complete"]


def test_clean_removes_what_no_kept_run_needs_and_nothing_else(data, reference, output):
    kept = run_here(data, output, models="prior,blind-q")
    (output / "runs/my notes").mkdir()
    assert cleaning.clean(locate(output), None) == (0, 0, 0, 0)
    expected = cleaning.clean(locate(output), 1, dry_run=True)
    assert (output / "runs" / reference.run.id).exists()
    assert cleaning.clean(locate(output), 1) == expected
    assert {folder.name for folder in (output / "runs").iterdir()} == {kept.run.id, "my notes"}
    assert {f"{file.parents[1].name}/{file.parent.name}" for file in output.glob("cache/*/*/manifest.json")} == set(
        kept.run.units
    )
    assert run_here(data, output, models="prior,blind-q").run.built == []


def test_clean_spares_a_unit_that_a_job_names_at_the_last_moment(data, reference, output, monkeypatch):
    run_here(data, output, models="prior")
    remove = cleaning._remove_units

    def after_a_job_has_started(*arguments):
        Claim(locate(output)).add(reference.run.units)
        return remove(*arguments)

    monkeypatch.setattr(cleaning, "_remove_units", after_a_job_has_started)
    assert cleaning.clean(locate(output), 1).units == 0
    assert run_here(data, output).run.built == []


def test_a_dead_runs_claim_lapses(data, reference, output):
    run_here(data, output, models="prior")
    claim = Claim(locate(output))
    claim.add(reference.run.units)
    assert cleaning.clean(locate(output), 1).units == 0
    os.utime(claim.file.uri, (0, 0))
    assert cleaning.clean(locate(output), 1).units > 0
    assert latest_path(locate(output))


def test_clean_refuses_a_folder_that_is_not_an_output(data):
    with pytest.raises(BinvqaError, match="not the output"):
        cleaning.clean(locate(data), 1)
