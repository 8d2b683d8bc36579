"""Everything that is fitted to one training set's scenes, and its stored form."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from binvqa.columns import numbers, spans
from binvqa.datasets.library import DEPTHS, depth_scale
from binvqa.datasets.scenes import Scenes
from binvqa.scenes.alignment import Alignment
from binvqa.scenes.mixtures import SAMPLE, Mixture, cluster
from binvqa.scenes.pose import body_vectors
from binvqa.scenes.vocabulary import CLIPART, Vocabulary
from binvqa.storage.formats import from_tensors, to_tensors

LOCATION_COMPONENTS, RELATIVE_COMPONENTS, POSE_CLUSTERS = 9, 24, 7  # appendix F, section 5.1


def relative_position(scenes: Scenes, first: np.ndarray, second: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """First minus second, at the first's scale, mirrored if the first is flipped."""
    offset = (scenes.position[first] - scenes.position[second]) / scale[:, None]
    offset[scenes.flip[first], 0] *= -1
    return offset


@dataclass(frozen=True)
class Fitted:
    alignment: Alignment
    locations: list[Mixture]  # by depth
    relative: Mixture
    poses: np.ndarray  # [at most 7, 45] cluster centres
    vocabulary: Vocabulary

    @classmethod
    def fit(
        cls, rows: pa.Table, signed: bool, cooccurrence: bool = False, every_row: Iterable[pa.Table] | None = None
    ) -> "Fitted":
        """`rows` have question and scene columns, and no validation rows. If they are a sample, the alignment still
        counts `every_row`."""
        scenes = Scenes.from_table(rows.take(np.unique(numbers(rows, "image_id"), return_index=True)[1]))
        vocabulary = Vocabulary.fit(scenes)
        scenes = vocabulary.view(scenes)
        rng = np.random.default_rng(0)
        first = rng.permutation(len(scenes.owner))[:SAMPLE]
        second, of_first = spans(scenes.offsets, scenes.owner[first])
        first, second = (side[first[of_first] != second] for side in (first[of_first], second))
        # The authors' fit scales parks as it does rooms.
        offsets = relative_position(scenes, first, second, depth_scale(False, scenes.z[first]))
        bodies, labels = cluster(body_vectors(scenes), POSE_CLUSTERS)
        shards = ((some, vocabulary.view(Scenes.from_table(some))) for some in every_row or [rows] if len(some))
        return cls(
            Alignment.fit(shards, signed, len(vocabulary.labels), cooccurrence),
            [Mixture.fit(scenes.position[scenes.z == depth], LOCATION_COMPONENTS) for depth in range(DEPTHS)],
            Mixture.fit(offsets, RELATIVE_COMPONENTS),
            np.array([bodies[labels == label].mean(0) for label in np.unique(labels)]).reshape(-1, bodies.shape[1]),
            vocabulary,
        )

    def to_bytes(self) -> bytes:
        arrays = {"poses": self.poses, "information": self.alignment.information, "affinity": self.alignment.affinity}
        for name, mixture in [*enumerate(self.locations), ("relative", self.relative)]:
            arrays |= {f"mixture.{name}.{field}": array for field, array in mixture._asdict().items()}
        details: dict[str, Any] = {"phrases": self.alignment.phrases, "words": self.alignment.words}
        if not self.vocabulary.clipart:
            details["vocabulary"] = asdict(self.vocabulary)
        return to_tensors(arrays, details)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Fitted":
        arrays, details = from_tensors(data)

        def mixture(name: object) -> Mixture:
            return Mixture(*(arrays[f"mixture.{name}.{field}"] for field in Mixture._fields))

        alignment = Alignment(details["phrases"], arrays["information"], details["words"], arrays["affinity"])
        vocabulary = Vocabulary(**details["vocabulary"]) if "vocabulary" in details else CLIPART
        locations = [mixture(depth) for depth in range(DEPTHS)]
        return cls(alignment, locations, mixture("relative"), arrays["poses"], vocabulary)
