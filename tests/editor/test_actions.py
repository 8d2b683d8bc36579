"""What each action does to a scene, and how the change is told."""

import math
from types import SimpleNamespace

import pytest

from binvqa.datasets import scene as scene_limits
from binvqa.drawing import instances
from binvqa.editor import actions
from binvqa.editor.changes import list_changes

SCENE = [instances.new(name, True, x, 200) for name, x in (("Doll15", 100), ("Dog01", 300), ("apple", 500))]
BOY, DOG, APPLE = range(3)


def changes_of(action):
    objects = action.apply(SCENE, True).objects
    return list_changes(SCENE, instances.present(instances.with_present({}, objects)))


@pytest.mark.parametrize(
    ("action", "told"),
    [
        (actions.Move(kind="move", object=DOG, dx=30, dy=-40), "Moved the dog by 50 px"),
        (actions.Move(kind="move", object=BOY, dx=-5000, dy=0), "Moved the boy by 100 px"),
        (actions.Flip(kind="flip", object=BOY), "Flipped the boy"),
        (actions.Resize(kind="larger", object=BOY), "Made the boy larger"),
        (actions.Resize(kind="smaller", object=DOG), "Made the dog smaller"),
        (actions.Look(kind="look", object=BOY, value=5), "Changed the boy's expression"),
        (actions.Look(kind="look", object=DOG, value=2), "Changed the dog's pose"),
        (actions.Look(kind="look", object=APPLE, value=3), "Changed the apple's type"),
        (actions.Turn(kind="turn", object=BOY, part="LeftArmTop", radians=1), "Turned the boy's left arm"),
        (actions.Point(kind="point", object=BOY, part="RightLegTop", x=0, y=0), "Turned the boy's right leg"),
        (actions.Posture(kind="posture", object=BOY, value="sit"), "Turned the boy's right leg and left leg"),
        (actions.Posture(kind="posture", object=BOY, value="run"), "Changed the boy's posture"),
        (actions.Remove(kind="remove", object=APPLE), "Removed the apple"),
        (actions.Copy(kind="copy", object=DOG), "Added the dog"),
        (actions.Add(kind="add", name="Doll19", x=10, y=10), "Added the baby"),
    ],
)
def test_one_action_is_one_change(action, told):
    assert changes_of(action) == [told]


def test_the_selection_follows_a_copy_into_the_files_order(person):
    editor = person("editor")
    label = editor.next()["objects"][0]["label"]
    view = editor.act("copy", object=0)
    assert view["objects"][view["selected"]]["label"] == label
    assert editor.act("remove", object=view["selected"])["changes"] == []


@pytest.mark.parametrize(
    "there_and_back",
    [
        [],
        [("flip", {}), ("flip", {})],
        [("move", {"dx": 0.2, "dy": 0})],
        [("turn", {"part": "Head", "radians": math.pi})] * 2,
    ],
)
def test_an_unchanged_scene_is_refused(person, there_and_back):
    editor = person("editor")
    someone = next(index for index, item in enumerate(editor.next()["objects"]) if item["limbs"])
    for kind, details in there_and_back:
        editor.act(kind, object=someone, **details)
    assert "unchanged" in editor.send("edit/submit").json()["error"]


@pytest.mark.parametrize(
    "action",
    [
        {"kind": "add", "name": "dragon", "x": 1, "y": 1},
        {"kind": "move", "object": 0, "dx": "NaN", "dy": 0},
        {"kind": "move", "object": 999, "dx": 1, "dy": 0},
        {"kind": "flip", "object": -1},
        {"kind": "look", "object": 0, "value": 99},
        {"kind": "turn", "object": 0, "part": "Tail", "radians": 1},
        {"kind": "posture", "object": 0, "value": "flying"},
        {"kind": "accept", "suggestion": 0},
        {"kind": "paint"},
    ],
)
def test_a_bad_action_gets_a_message_and_changes_nothing(person, action):
    editor = person("editor")
    before = editor.next()
    response = editor.send("edit/act", action=action)
    assert response.status_code in (400, 422)
    assert response.json()["error"]
    assert editor.next() == before


def test_an_edited_scene_is_held_to_a_scene_files_limits(person, monkeypatch):
    editor = person("editor")
    monkeypatch.setattr(scene_limits, "MAX_OBJECTS", len(editor.next()["objects"]))
    assert "the limit for a scene" in editor.send("edit/act", action={"kind": "copy", "object": 0}).json()["error"]


def test_a_suggestion_changes_nothing_until_it_is_accepted_and_is_no_vote(desk, client, person):
    def without_the_first(question, scene, answer):
        asked.append((question, answer))
        return [SimpleNamespace(scene=instances.with_present(scene, instances.present(scene)[1:]), changes=["less"])]

    asked, editor = [], person("editor")
    desk.suggester = SimpleNamespace(suggest=without_the_first)
    first = editor.next()["objects"][0]["label"]
    assert [found["changes"] for found in editor.post("edit/suggest")] == [["less"]]
    assert editor.next()["changes"] == []
    assert editor.act("accept", suggestion=0)["changes"] == [f"Removed the {first}"]
    assert asked == [(editor.view["question"], editor.view["target"])]
    editor.post("edit/submit")
    assert client.get("/api/progress").json()["votes"] == 0
