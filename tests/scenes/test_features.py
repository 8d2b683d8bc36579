import json
from random import Random

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from binvqa.datasets.generated.scene_json import scene_json
from binvqa.datasets.generated.world import World
from binvqa.datasets.library import LIBRARY
from binvqa.datasets.scene_file import read_scene
from binvqa.datasets.scenes import NO_OBJECT, Scenes, scene_table
from binvqa.datasets.skeleton import PART
from binvqa.scenes.attended import attended_features
from binvqa.scenes.features import feature_matrix, feature_table
from binvqa.scenes.fitted import Fitted
from binvqa.scenes.holistic import holistic_features
from binvqa.scenes.mixtures import Mixture
from binvqa.scenes.pose import pose_features
from tests.benchmarks import plain_features as plain


@pytest.fixture(scope="module")
def fitted(rows):
    return Fitted.from_bytes(Fitted.fit(rows, signed=True).to_bytes())


@given(st.integers(0, 10**6), st.integers(0, 99), st.integers(-1, 4))
def test_the_fast_features_are_the_plain_ones(fitted, seed, primary, secondary):
    content = scene_json(World.random(Random(seed)), 0, False, Random(0))
    scenes, objects = (
        Scenes.from_table(scene_table([read_scene(content, "f")])),
        plain.present_objects(json.loads(content)),
    )
    chosen = [primary % len(objects), secondary]
    by_place = {(item["name"], item["x"], item["y"]): item for item in objects}
    same = [
        None if i == NO_OBJECT else by_place[LIBRARY[scenes.name[i]].name, *scenes.position[i].tolist()] for i in chosen
    ]
    np.testing.assert_allclose(
        attended_features(scenes, np.array(chosen[:1]), np.array(chosen[1:]), fitted)[0],
        plain.attended(objects, *same, fitted.locations, fitted.relative),
        atol=2e-3,
    )
    np.testing.assert_array_equal(holistic_features(scenes, fitted)[0], plain.holistic(objects, fitted.poses))


def test_a_known_pose():
    """Upright, with the head top one unit above the centre; the left arm points sideways, its forearm up."""
    at = {
        "Hair": (0, -100),
        "Head": (0, -60),
        "LeftArmTop": (20, -40),
        "LeftArmBottom": (70, -40),
        "LeftHand": (70, -100),
    }
    at |= {"RightArmTop": (-20, -40), "RightArmBottom": (-20, 0), "RightHand": (-20, 40)}
    for side, x in (("Left", 20), ("Right", -20)):
        at |= {f"{side}LegTop": (x, 40), f"{side}LegBottom": (x, 100), f"{side}Foot": (x, 160)}
    skeleton = np.zeros((1, 15, 3))
    skeleton[0, [PART[part] for part in at], :2] = list(at.values())
    orientation, place, contact = np.split(pose_features(skeleton + 7, np.array([False]))[0], [96, 120])
    assert orientation.reshape(8, 12).argmax(1).tolist() == [9, 9, 0, 0, 0, 0, 0, 0]
    np.testing.assert_allclose(orientation.reshape(8, 12).sum(1), 1)
    assert place.reshape(8, 3)[1, 1] == pytest.approx(np.exp(-(0.35**2) / 0.5))  # the left wrist, level with the head
    assert contact.reshape(8, 13)[3, 7] == pytest.approx(1)  # the right wrist touches the right hip
    assert pose_features(skeleton, np.array([True]))[0, :96].reshape(8, 12).argmax(1).tolist() == [
        0,
        0,
        9,
        9,
        0,
        0,
        0,
        0,
    ]


def test_a_mixture_has_each_clusters_mean_twice_its_variance_and_its_share():
    mixture = Mixture.fit(np.array([[0, 0], [2, 4], [0, 4], [2, 0], [100, 100], [104, 100]]), 2)
    order = mixture.means[:, 0].argsort()
    assert mixture.means[order].tolist() == [[1, 2], [102, 100]]
    assert mixture.variances[order].tolist() == [[2, 8], [8, 1]]
    np.testing.assert_allclose(mixture.weights[order], [2 / 3, 1 / 3])
    np.testing.assert_allclose(
        mixture.posteriors(np.array([[1, 2], [5000, 0]]))[:, order], [[1, 0], [0.5, 0.5]], atol=1e-9
    )


def test_features_do_not_depend_on_order_or_sharding(rows, fitted):
    order = np.random.default_rng(0).permutation(len(rows))
    shards = pa.concat_tables(feature_table(rows.take(part), fitted) for part in np.array_split(order, 3))
    whole = feature_table(rows, fitted)
    assert shards.equals(whole.take(order))
    assert [feature_matrix(whole, kind).shape for kind in ("a_img", "h_img")] == [(len(rows), 1432), (len(rows), 825)]
