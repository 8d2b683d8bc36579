"""H-IMG: counts of objects, expressions and poses, in the whole scene and in each quadrant (section 5.1).

That makes 825 features for the clipart library. Any other vocabulary's attributes are counted too.
"""

import numpy as np

from binvqa.datasets import library
from binvqa.datasets.scene import UNKNOWN
from binvqa.datasets.scenes import Scenes
from binvqa.scenes.fitted import POSE_CLUSTERS, Fitted
from binvqa.scenes.pose import body_vectors
from binvqa.scenes.vocabulary import Vocabulary

REGIONS = 5  # whole scene; top left, top right, bottom left, bottom right


class Layout:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.expression = len(vocabulary.labels)
        self.pose = self.expression + library.EXPRESSIONS - 1
        self.traits = self.pose + POSE_CLUSTERS
        self.region = self.traits + (0 if vocabulary.clipart else len(vocabulary.attributes))
        self.width = REGIONS * self.region
        columns = np.arange(self.width).reshape(REGIONS, self.region)
        self.blocks = {
            "instance": np.hstack([columns[:, : self.expression], columns[:, self.traits :]]).ravel(),
            "expression": columns[:, self.expression : self.pose].ravel(),
            "pose": columns[:, self.pose : self.traits].ravel(),
            "location": columns[1:].ravel(),
        }


def holistic_features(scenes: Scenes, fitted: Fitted) -> np.ndarray:
    """[scenes, width]"""
    layout, (x, y) = Layout(fitted.vocabulary), scenes.position.T
    quadrant = 1 + (x >= library.WIDTH / 2) + 2 * (y >= library.HEIGHT / 2)  # off the canvas, the nearest
    features = np.zeros((len(scenes), REGIONS, layout.region), np.float32)

    def count(objects: np.ndarray, column: np.ndarray) -> None:
        np.add.at(features, (scenes.owner[objects], quadrant[objects], column), 1)

    people, named = scenes.people, np.flatnonzero(scenes.name != UNKNOWN)
    count(named, scenes.name[named])
    with_face = people[scenes.pose[people] > 0]
    count(with_face, layout.expression + scenes.pose[with_face] - 1)
    if len(fitted.poses):
        count(people, layout.pose + ((body_vectors(scenes)[:, None] - fitted.poses) ** 2).sum(2).argmin(1))
    if not fitted.vocabulary.clipart:
        objects, attribute = np.nonzero(fitted.vocabulary.traits(scenes))
        count(objects, layout.traits + attribute)
    features[:, 0] = features[:, 1:].sum(1)
    return features.reshape(-1, layout.width)
