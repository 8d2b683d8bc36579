import copy
import json
import math
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from binvqa.datasets.generated.scene_json import scene_json
from binvqa.datasets.generated.world import Thing, World
from binvqa.datasets.library import LIBRARY, NAME_INDEX
from binvqa.datasets.skeleton import PART
from binvqa.drawing import instances, postures
from tests.drawing.scenes import scene_of

DOLLS = st.sampled_from([clipart.name for clipart in LIBRARY if clipart.age])


def skeleton(person, park=True):
    return np.frombuffer(instances.read(person, park).skeleton, np.float32).reshape(-1, 3)


def test_every_library_object_can_be_made_and_read_back():
    for clipart in LIBRARY:
        item = instances.read(instances.new(clipart.name, clipart.park, 120, 80), clipart.park)
        assert (instances.clipart_of(item), item.x, item.y) == (clipart, 120, 80)


def test_a_new_person_has_the_interfaces_joints_and_layers():
    man = instances.placed(instances.new("Doll01", True, 100, 200), True, z=0)
    # The neck is at 54, 12 of a torso whose pivot is at 57, 128, and people are drawn at half size.
    assert skeleton(man)[PART["Head"], :2].tolist() == pytest.approx([98.5, 142])
    assert [instances.new("Cat01", park, 0, 0)["depth1"] for park in (True, False)] == [5, 4]
    assert instances.new("apple", False, 0, 0)["baseDir"] == "Park"


@given(DOLLS, st.booleans(), st.integers(-50, 750), st.integers(0, 4), st.integers(0, 1))
def test_joints_follow_a_move_a_resize_and_a_flip(name, park, x, z, flip):
    person = instances.turned(instances.new(name, park, 300, 200), "Torso", 0.4)
    untouched = copy.deepcopy(person)
    before, after = skeleton(person, park), skeleton(instances.placed(person, park, x=x, z=z, flip=flip), park)
    sign, shrink = -1 if flip else 1, (0.9 if park else 0.95) ** (z - 2)
    expected = (before - [300, 200, 0]) * [sign * shrink, shrink, sign] + [x, 200, 0]
    assert after == pytest.approx(expected, abs=1e-3)
    assert person == untouched


@given(DOLLS, st.sampled_from(instances.HANDLES), st.integers(0, 1), st.floats(-3, 3))
def test_a_limb_points_where_it_is_dragged_and_keeps_its_length(name, part, flip, angle):
    person = instances.placed(instances.new(name, True, 300, 200), True, flip=flip)
    part = part if part in instances.parents(person) else "Head"

    def reach(person):
        joint = next(joint for joint in instances.joints(person, True) if joint.part == part)
        return complex(joint.x, joint.y), complex(joint.tip_x - joint.x, joint.tip_y - joint.y)

    (pivot, before), way = reach(person), complex(math.cos(angle), math.sin(angle))
    goal = pivot + 90 * way
    assert reach(instances.pointed(person, True, part, goal.real, goal.imag)) == pytest.approx(
        (pivot, abs(before) * way)
    )


def test_turning_an_arm_moves_only_what_hangs_from_it():
    person = instances.placed(instances.new("Doll04", True, 300, 200), True, flip=1)
    turned = instances.turned(person, "LeftArmTop", 1.0)
    changed = np.flatnonzero(np.abs(skeleton(turned) - skeleton(person)).max(1) > 1e-4)
    assert changed.tolist() == [PART["LeftArmTop"], PART["LeftArmBottom"], PART["LeftHand"]]
    assert turned["deformableLocalRot"] == pytest.approx(list(postures.angles_of(turned).values()))


@pytest.mark.parametrize(("flip", "forward"), [(0, -1), (1, 1)])
def test_a_seated_persons_knees_are_in_front(flip, forward):
    person = instances.placed(instances.new("Doll03", True, 300, 200), True, flip=flip)
    joints = skeleton(postures.in_posture(person, postures.POSTURES["sit"]))
    across, down, _ = joints[PART["LeftLegBottom"]] - joints[PART["LeftLegTop"]]
    assert forward * across > 4 * abs(down)


@pytest.mark.parametrize("pose", ["sitting", "running", "lying"])
def test_a_generated_baby_stands_up_though_its_legs_are_recorded_at_the_feet(pose):
    thing = Thing(LIBRARY[NAME_INDEX["Doll19"]], 300, 200, 0, 0, 1)
    thing.strike(pose, Random(0))
    (baby,) = instances.present(json.loads(scene_json(World(True, [thing]), 1, False, Random(0))))
    feet = skeleton(postures.in_posture(baby, postures.POSTURES["stand"]))[[PART["LeftFoot"], PART["RightFoot"]]]
    assert feet[:, 0] == pytest.approx([301.5, 283.5], abs=0.01)  # below the hips
    assert feet[:, 1].min() > 230


def test_copies_keep_their_numbers_and_a_new_one_gets_a_free_one():
    dog = instances.new("Dog01", True, 1, 1)
    wrapped = {"id": 7, "scene": scene_of()}
    scene = instances.with_present(wrapped, [dog | {"instanceID": 2}, dog, dog, dog])
    assert [item["instanceID"] for item in instances.present(scene)] == [2, 0, 1, 3]
    assert (scene["id"], instances.present(wrapped)) == (7, [])
