"""Handing out tasks, and keeping the work."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from binvqa.datasets.generated.archives import generate_into
from binvqa.datasets.generated.examples import Recipe
from binvqa.editor import store as storing
from binvqa.editor.database import Database
from binvqa.errors import DataError, StorageError
from binvqa.evaluation.audit import audit_data
from binvqa.storage import locate
from tests.editor.support import HOLD_SECONDS, open_desk, without_balanced_sets
from tests.support import call, editing, present, unpack


def test_tasks_come_in_the_order_of_the_audit(unbalanced, person):
    wanted = [item for audit in audit_data(locate(unbalanced), False) for item in audit.worklist]
    wanted.sort(key=lambda item: -item.bias)
    views = [person(f"editor {number}").next() for number in range(8)]
    assert [(view["question"], view["answer"]) for view in views] == [(its.question, its.answer) for its in wanted[:8]]
    assert all({view["answer"], view["target"]} == {"yes", "no"} for view in views)


def test_two_servers_on_one_store_never_give_a_task_twice(source, store):
    desks = [open_desk(source, store) for _ in range(2)]
    with ThreadPoolExecutor(20) as pool:
        tasks = list(pool.map(lambda number: desks[number % 2].next_task(f"editor {number}")["task"], range(40)))
    assert len(set(tasks) - {None}) == 40


def test_a_name_in_another_spelling_is_the_same_person(person):
    tasks = {person(name).next()["task"] for name in ("Éditor One", " éditor  one", "E\u0301DITOR ONE\u200b")}
    assert len(tasks) == 1


@pytest.mark.parametrize("name", ["", "  ", "\u200b", "x" * 61])
def test_a_name_is_needed(person, name):
    assert "Give a name" in person(name).send("edit/next").json()["error"]


def test_an_abandoned_task_returns_and_each_action_renews_the_hold(person, clock):
    first = person("first")
    task = first.next()["task"]
    clock.now += HOLD_SECONDS - 1
    first.act("flip", object=0)
    clock.now += HOLD_SECONDS - 1
    assert person("second").next()["task"] != task
    clock.now += 2
    taken = person("third").next()
    assert (taken["task"], taken["changes"]) == (task, [])
    assert first.send("edit/submit").status_code == 409


def test_an_idle_task_that_nobody_took_can_be_finished(person, clock):
    editor = person("editor")
    editor.next()
    editor.act("flip", object=0)
    clock.now += 100 * HOLD_SECONDS
    assert editor.send("edit/submit").status_code == 200


def test_a_skipped_task_goes_to_others_and_returns_on_request(person):
    editor, other = person("editor"), person("other")
    task = editor.next()["task"]
    editor.post("edit/skip")
    assert editor.next()["task"] != task
    assert other.next()["task"] == task
    other.post("edit/skip")
    editor.post("edit/impossible")
    editor.post("edit/forget-skips")
    assert editor.next()["task"] == task


def test_a_stale_window_changes_nothing(person):
    one, other = person("editor"), person("editor")
    one.next(), other.next()
    one.act("remove", object=0)
    assert other.send("edit/act", action={"kind": "remove", "object": 0}).status_code == 409
    assert other.next()["changes"] == one.view["changes"]


def test_the_draft_and_its_history_outlast_the_server(person, source, store):
    editor = person("editor")
    editor.next()
    flipped = editor.act("flip", object=0)["picture"]
    editor.act("remove", object=1)
    editor.act("undo")
    again = open_desk(source, store).next_task("editor")
    assert (again["picture"], again["can"]) == (flipped, {"undo": True, "redo": True})


def test_undo_stops_at_the_oldest_step_that_is_kept(person, monkeypatch):
    monkeypatch.setattr(storing, "UNDO_STEPS", 2)
    editor = person("editor")
    count = len(editor.next()["objects"])
    for _ in range(4):
        editor.act("remove", object=0)
    assert [count - len(editor.act("undo")["objects"]) for _ in range(4)] == [3, 2, 2, 2]
    assert not editor.act("flip", object=0)["can"]["redo"]


def test_a_submission_can_be_taken_back_until_a_voter_sees_it(person):
    editor = person("editor")
    done = editor.complete()
    editor.next()
    assert person("other").send("edit/take-back", task=done["task"]).status_code == 400
    editor.post("edit/take-back", task=done["task"])
    assert (editor.next()["task"], editor.view["changes"]) == (done["task"], done["changes"])
    editor.post("edit/submit")
    person("voter").post("vote/next")
    assert "Voting on that scene has begun" in editor.send("edit/take-back").json()["error"]


def test_a_broken_scene_is_named_and_left_out(unbalanced, desk, tmp_path, capsys):
    first = desk.source.worklist()[0]
    folder = unpack(unbalanced, tmp_path / "loose")
    with editing(folder, f"*_{first.image_id:012}.json") as scene:
        present(scene)[0]["z"] = 9
    broken = open_desk(folder, tmp_path / "other.sqlite")
    broken.next_task("editor")
    assert broken.store.take("editor").question.image_id != first.image_id
    assert f"Question {first.question_id} is left out" in capsys.readouterr().err


def test_a_store_refuses_other_data(person, store, tmp_path):
    person("editor").complete()
    generate_into(locate(tmp_path / "other"), Recipe(80, seed=1, test_scenes=1))
    with pytest.raises(DataError, match="holds work on other data"):
        open_desk(without_balanced_sets(tmp_path / "other", tmp_path / "data"), store)


def test_a_file_that_is_no_store_of_this_format_is_refused_and_left_alone(desk, store, tmp_path):
    (tmp_path / "notes").write_text("These notes are not a database at all.")
    for file, statement in ((store, "PRAGMA user_version = 2"), (tmp_path / "foreign", "CREATE TABLE tasks (x)")):
        with closing(sqlite3.connect(file)) as db:
            db.execute(statement)
    for name, message in ((store.name, "has format 2"), ("foreign", "not a store"), ("notes", "not a database")):
        before = (tmp_path / name).read_bytes()
        with pytest.raises(StorageError, match=message):
            Database(str(tmp_path / name), create=True)
        assert (tmp_path / name).read_bytes() == before


def test_data_without_scenes_is_refused_before_a_store_is_made(unbalanced, store, tmp_path, capsys):
    folder = shutil.copytree(unbalanced, tmp_path / "data", ignore=shutil.ignore_patterns("scene_json*"))
    assert "needs clipart scene files" in call(capsys, "edit", "--data", folder, "--store", store, "--port", 0)[0]
    assert not store.exists()
