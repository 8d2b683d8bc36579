"""A-IMG: the features of the objects that P and S refer to (section 4.4, appendix F); 1432 for the clipart library."""

import numpy as np

from binvqa.datasets import library
from binvqa.datasets.scene import NO_OBJECT, UNKNOWN
from binvqa.datasets.scenes import Scenes
from binvqa.scenes.fitted import LOCATION_COMPONENTS, RELATIVE_COMPONENTS, Fitted, relative_position
from binvqa.scenes.pose import pose_features
from binvqa.scenes.vocabulary import Vocabulary


class Layout:
    """P's object, S's object, their relative location, and the scene."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        sizes = {
            "category": len(library.CATEGORIES),
            "instance": len(vocabulary.name_of),
            "flip": 1,
            "location": library.DEPTHS * (1 + LOCATION_COMPONENTS),
            "expression": library.POSE_SLOTS,
            "traits": len(vocabulary.attributes),  # for clipart: age, sex and skin
            "pose": 224,
            "animal_pose": library.POSE_SLOTS,
        }
        *starts, self.object = np.cumsum([0, *sizes.values()]).tolist()
        self.start = dict(zip(sizes, starts, strict=True))
        self.relative = 2 * self.object
        self.scene = self.relative + 2 * RELATIVE_COMPONENTS
        self.width = self.scene + sizes["category"] + sizes["instance"]
        within = {name: self.start[name] + np.arange(size) for name, size in sizes.items()}
        self.blocks = {  # the columns that an ablation can switch off
            **{name: np.concatenate([columns, columns + self.object]) for name, columns in within.items()},
            "primary": np.arange(self.object),
            "secondary": np.arange(self.object, self.relative),
            "relative": np.arange(self.relative, self.scene),
            "scene": np.arange(self.scene, self.width),
        }


def _mark(features: np.ndarray, rows: np.ndarray, start: int, codes: np.ndarray) -> None:
    features[rows[codes != UNKNOWN], start + codes[codes != UNKNOWN]] = 1


def attended_features(scenes: Scenes, primary: np.ndarray, secondary: np.ndarray, fitted: Fitted) -> np.ndarray:
    """[scenes, width]. `primary` and `secondary` count objects within each scene."""
    layout, start = Layout(fitted.vocabulary), scenes.offsets[:-1]
    features = np.zeros((len(scenes), layout.width), np.float32)
    for column, chosen in ((0, primary), (layout.object, secondary)):
        rows = np.flatnonzero(chosen != NO_OBJECT)
        features[rows, column : column + layout.object] = _of_objects(scenes, (start + chosen)[rows], fitted, layout)

    rows = np.flatnonzero((primary != NO_OBJECT) & (secondary != NO_OBJECT))
    p, s = (start + primary)[rows], (start + secondary)[rows]
    both_ways = [relative_position(scenes, first, second, scenes.scale[first]) for first, second in ((p, s), (s, p))]
    features[rows, layout.relative : layout.scene] = np.hstack([fitted.relative.posteriors(to) for to in both_ways])

    _mark(features, scenes.owner, layout.scene, scenes.category)
    _mark(features, scenes.owner, layout.scene + len(library.CATEGORIES), scenes.instance)
    return features


def _of_objects(scenes: Scenes, objects: np.ndarray, fitted: Fitted, layout: Layout) -> np.ndarray:
    features, start = np.zeros((len(objects), layout.object), np.float32), layout.start
    rows = np.arange(len(objects))
    category, instance, z, pose = (a[objects] for a in (scenes.category, scenes.instance, scenes.z, scenes.pose))
    _mark(features, rows, start["category"], category)
    _mark(features, rows, start["instance"], instance)
    features[:, start["flip"]] = scenes.flip[objects]
    features[rows, start["location"] + z] = 1
    for depth, mixture in enumerate(fitted.locations):
        column = start["location"] + library.DEPTHS + depth * LOCATION_COMPONENTS
        posteriors = mixture.posteriors(scenes.position[objects[z == depth]])
        features[z == depth, column : column + LOCATION_COMPONENTS] = posteriors

    person, animal = scenes.person[objects] >= 0, category == library.ANIMAL
    features[rows[person], start["expression"] + pose[person]] = 1
    features[:, start["traits"] : start["pose"]] = fitted.vocabulary.traits(scenes, objects)
    skeletons = scenes.skeletons[scenes.person[objects[person]]]
    features[person, start["pose"] : start["animal_pose"]] = pose_features(skeletons, scenes.flip[objects[person]])
    features[rows[animal], start["animal_pose"] + pose[animal]] = 1
    return features
