import json
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from binvqa.datasets import library
from binvqa.datasets.generated.scene_json import scene_json
from binvqa.datasets.generated.world import World
from binvqa.datasets.scene import MAX_OBJECTS
from binvqa.datasets.scene_file import MAX_SCENE_BYTES, read_scene
from binvqa.datasets.scenes import Scenes, scene_table
from binvqa.datasets.skeleton import BABY_PARTS, PART
from binvqa.errors import DataError
from tests.support import present

APPLE = {"present": True, "name": "apple", "x": 1, "y": 2, "z": 0, "flip": 0, "typeID": 1}


def file_of(*instances, kind="Park-All"):
    return json.dumps({"scene": {"sceneType": kind, "availableObject": [{"instance": list(instances)}]}}).encode()


def generated(seed, full_size=False):
    return scene_json(World.random(Random(seed)), seed, full_size, Random(seed))


def test_the_library_has_the_papers_counts():
    assert np.bincount(library.CATEGORY_OF).tolist() == [20, 31, 81, 122]
    assert len(library.NAME_INDEX) == 150
    assert [len(clipart.attributes) for clipart in library.LIBRARY] == [4] * 20 + [1] * 31 + [0] * 99


def test_a_babys_joints_are_scaled_and_interpolated():
    k = 0.75 * 0.9**2
    at = dict.fromkeys(BABY_PARTS, (0, 0)) | {"Torso": (100, 100), "Head": (100, 60), "LeftLeg": (120, 130)}
    baby = APPLE | {"name": "Doll19", "z": 2, "expressionID": 3, "globalScale": 0.75, "deformableGlobalRot": [0] * 8}
    baby |= {"partIdxList": {part: i for i, part in enumerate(at)}}
    baby |= {"deformableX": [x / k for x, _ in at.values()], "deformableY": [y / k for _, y in at.values()]}
    joints = Scenes.from_table(scene_table([read_scene(file_of(baby), "f")])).skeletons[0, :, :2]
    expected = {
        "Hair": (100, 60),
        "Head": (100, 80),
        "LeftLegTop": (100, 110),
        "LeftLegBottom": (110, 120),
        "LeftFoot": (120, 130),
    }
    np.testing.assert_allclose(joints[[PART[part] for part in expected]], list(expected.values()), atol=1e-4)


@given(st.integers(0, 10**6))
def test_order_and_absent_instances_do_not_matter_and_torsos_land(seed):
    scene, content = read_scene(generated(seed), "f"), json.loads(generated(seed))
    objects = present(content)
    Random(seed).shuffle(objects)
    junk = {"present": False, "name": "Unicorn", "x": float("nan"), "deformableX": [float("nan")]}
    assert read_scene(file_of(junk, *objects, kind=content["scene"]["sceneType"]), "f") == scene
    assert len(scene.objects) == len(objects)
    assert not Scenes.from_table(scene_table([scene])).with_stray_torso().size


def test_whole_numbers_may_be_written_as_floats():
    floats = json.dumps(json.loads(generated(3), parse_int=float)).replace("true", "1.0").replace("false", "0.0")
    scene = read_scene(floats.encode(), "f")
    assert scene == read_scene(generated(3), "f")
    assert any(item.skeleton for item in scene.objects)


def test_a_full_size_scene_is_as_large_as_a_real_one():
    assert 190_000 < len(generated(0, full_size=True)) < 250_000


@given(st.integers(0, 3000), st.binary(max_size=3))
def test_damage_is_a_data_error_or_harmless(position, noise):
    content = generated(0)
    try:
        assert read_scene(content[:position] + noise + content[position + 1 :], "f.json").objects
    except DataError as error:
        assert str(error).startswith("f.json: ")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (file_of(APPLE | {"name": None}), "has no name"),
        (file_of(APPLE | {"x": float("nan")}), "x = NaN"),
        (file_of(APPLE | {"y": float("inf")}), "y = NaN"),
        (file_of(APPLE | {"z": 5}), "z = 5"),
        (file_of(APPLE | {"typeID": 4}), "typeID = 4"),
        (file_of(APPLE | {"name": "Doll01", "expressionID": 1}), "missing joints"),
        (file_of(*[APPLE] * (MAX_OBJECTS + 1)), "limit for a scene is"),
        (b" " * (MAX_SCENE_BYTES + 1), "limit for a scene file"),
        (b"{}", "not a scene file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_scene_names_the_file_and_the_cause(content, cause):
    with pytest.raises(DataError, match=f"f.json: .*{cause}"):
        read_scene(content, "f.json")
