import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from binvqa.datasets.graphs import read_graph
from binvqa.datasets.one_scene import read_one_scene
from binvqa.datasets.readers.nlvr import read_boxes
from binvqa.datasets.scenes import Scenes, scene_table
from binvqa.errors import DataError
from binvqa.storage import locate
from tests.datasets.test_scene_file import APPLE, file_of
from tests.worlds import graph, nlvr_lines, thing


def read(content):
    return read_graph(json.dumps(content).encode(), "f")


def inside(id_, name="in"):
    return {"relations": [{"name": name, "object": id_}]}


def test_a_graph_has_centres_words_containers_and_relations():
    cup, tray = thing("Tea_Cup", 40, 80, "Red", "small", **inside("o1", "Inside")), thing("tray", 5, 6, w=200)
    scenes = Scenes.from_table(scene_table([read(graph()), read(graph(cup, tray) | {"location": "Indoors"})]))
    assert (scenes.offsets.tolist(), scenes.setting.tolist()) == ([0, 0, 2], ["", "indoors"])
    assert scenes.label.tolist() == ["tea cup", "tray"]
    assert scenes.attributes.tolist() == [("red", "small"), ()]
    assert (scenes.position.tolist(), scenes.size.tolist()) == ([[50, 85], [105, 11]], [[20, 10], [200, 10]])
    assert (scenes.container.tolist(), scenes.faces.tolist()) == ([1, -1], [False, False])
    assert [values.tolist() for values in scenes.relations] == [[0, 0, 1], [0], ["inside"], [1]]


@given(st.lists(st.integers(0, 4), min_size=5, max_size=5), st.randoms())
def test_the_order_of_objects_does_not_matter_and_containers_form_no_loop(targets, rng):
    content = graph(*(thing("box", x, **inside(f"o{target}")) for x, target in enumerate(targets)))
    scene = read(content)
    assert read(content | {"objects": dict(rng.sample(list(content["objects"].items()), 5))}) == scene
    for item in range(5):
        for _ in range(5):
            item = item if item < 0 else scene.objects[item].container
        assert item == -1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (graph(thing("cup", x=float("nan"))), "'o0' has x = NaN"),
        (graph(thing("cup", w=-1)), "negative w or h"),
        (graph(thing(" ")), "empty name"),
        (graph(thing("cup", **inside("o9"))), "relation to 'o9', which is not in the scene"),
        (graph() | {"width": 0}, "width and height must be above 0"),
        (graph(*[thing("cup")] * 301), "limit for a scene is 300"),
    ],
)
def test_a_bad_graph_names_the_cause(content, cause):
    with pytest.raises(DataError, match=f"f: .*{cause}"):
        read(content)


def test_nlvrs_boxes_contain_their_shapes():
    shape = {"type": "circle", "color": "#0099ff", "size": 30, "x_loc": 60, "y_loc": 0}
    scenes = Scenes.from_table(scene_table([read_boxes([[], [shape], []], "f")]))
    assert scenes.label.tolist() == ["box", "box", "circle", "box"]
    assert (scenes.attributes[2], scenes.container[2], scenes.canvas.tolist()) == (("blue", "large"), 1, [[400, 100]])
    assert scenes.position.tolist() == [[50, 50], [200, 50], [225, 15], [350, 50]]


def test_one_scene_is_picked_from_a_file_in_any_format(tmp_path):
    def labels(content, wanted=None):
        (tmp_path / "f.json").write_text(content if isinstance(content, str) else json.dumps(content))
        return set(Scenes.from_table(scene_table([read_one_scene(locate(tmp_path / "f.json"), "f", wanted)])).label)

    cup, lines = graph(thing("cup")), [json.dumps(line) for line in nlvr_lines(1)]
    clipart = [json.loads(file_of(APPLE | {"name": name}, kind="Beach"))["scene"] for name in ("apple", "PalmTree02")]
    assert labels(cup) == labels({"a": cup}) == labels({"a": graph(), "b": cup}, "b") == {"cup"}
    assert labels(lines[0]) == labels(json.dumps(json.loads(lines[0]), indent=1)) == {"box", "circle"}
    assert labels("\n".join(lines), "0-1") == {"box", "circle"}
    assert (labels(clipart[0]), labels(clipart, 2)) == ({"apple"}, {"palm tree"})
    with pytest.raises(DataError, match="f: holds 2 scenes; pick one with --scene: 1, 2"):
        labels(clipart)
    with pytest.raises(DataError, match="not a scene file"):
        labels({"a": 1})
