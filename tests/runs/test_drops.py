"""Each cell is held to its last good value, among the runs on its own data set."""

import shutil

import pytest

from binvqa.runs.clean import clean
from binvqa.storage import locate
from tests.runs.support import folder_of, job
from tests.support import editing, unpack


@pytest.fixture
def mine(data, tmp_path):
    return unpack(data, tmp_path / "data")


def worsen(folder):
    with editing(folder, "*val2015_annotations.json") as content:
        for annotation in content["annotations"]:
            annotation |= {"multiple_choice_answer": "no", "answers": [{"answer": "no"}] * 10}


def dropped_models(finished):
    assert finished.run.accepted == (not finished.run.drops)
    return {drop.partition(",")[0] for drop in finished.run.drops}


@pytest.mark.parametrize("cleaned", [False, True])
def test_a_one_off_run_does_not_replace_the_yardstick(mine, out, cleaned):
    job(mine, out)
    assert job(mine, out, models="prior", train_sets="balanced", fail_on_drop=True).run.accepted
    if cleaned:
        assert clean(locate(out), 1).runs == 1
    worsen(mine)
    assert dropped_models(job(mine, out, fail_on_drop=True)) == {"prior", "ngram"}


def test_a_vanished_table_is_a_drop_until_it_is_accepted(mine, out):
    job(mine, out)
    for file in mine.glob("*val2017*.json"):
        file.unlink()
    rejected = job(mine, out, fail_on_drop=True).run
    assert not rejected.accepted
    assert "The pair_accuracy, trained on balanced and tested on pairs, is gone for prior, ngram." in rejected.drops
    job(mine, out)
    assert job(mine, out, fail_on_drop=True).run.accepted


def test_another_data_set_is_no_yardstick_but_moved_data_is(mine, out, tmp_path):
    worse = shutil.copytree(mine, tmp_path / "worse")
    worsen(worse)
    good = job(mine, out)
    assert job(worse, out, fail_on_drop=True).run.previous == ""
    assert job(mine.rename(tmp_path / "moved"), out).run.previous == good.run.id


def test_an_edited_or_incomplete_run_is_named_and_has_no_say(mine, out):
    good, edited, incomplete = job(mine, out), job(mine, out), job(mine, out)
    with editing(folder_of(edited), "run.json") as record:
        record["settings"]["seeds"] = 99
    for file in folder_of(incomplete).glob("*.json"):
        if file.name != "run.json":
            file.unlink()
    worsen(mine)
    finished = job(mine, out, fail_on_drop=True)
    assert (finished.run.previous, dropped_models(finished)) == (good.run.id, {"prior", "ngram"})
    assert sum(change.startswith("Not compared with run") for change in finished.run.changes) == 2
