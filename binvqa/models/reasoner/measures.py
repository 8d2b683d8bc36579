"""What is measured of each object, and of each pair of objects. The same measures serve every kind of scene.

Most lie in 0 to 1. Distances are in units of the canvas's size, the square root of its area.
"""

import numpy as np
import torch
from torch import Tensor

from binvqa.columns import spans
from binvqa.datasets import library
from binvqa.datasets.scenes import Scenes
from binvqa.datasets.skeleton import PARENT, PART
from binvqa.scenes.pose import body_vectors

_MARGINS = (0.005, 0.04, 0.12)  # of the frame: a container, or the canvas
_SIDES = ("left", "top", "right", "bottom")
_RANKS, _CONTENTS = 4, 9
_DISTANCES = (0.1, 0.18, 0.27, 0.34, 0.42, 0.6)
_TOUCHING, _ASIDE = 0.0125, 0.1
_LEVEL, _STEEP = 0.6, 0.85  # cosines: 53 and 32 degrees
PLACE = (
    *("always", "container", "contained", "fullest", "emptiest", "largest", "smallest"),
    *(f"holds {count}" for count in range(1, _CONTENTS)),
    *(f"{side} {margin}" for margin in _MARGINS for side in (*_SIDES, "any side", "corner")),
    *(f"{rank} {way}" for way in ("below", "above") for rank in range(_RANKS)),
    *("between", "leftmost", "rightmost", "left half", "at the top", "at the bottom", "central", "x", "y", "depth"),
    *("faces left", "faces right"),
)
POSTURES = ("body", "lying", "sitting", "standing", "striding", "hand raised")
OBJECT = (*PLACE, *POSTURES, *(f"bone {number}" for number in range(2 * len(PART))))
PAIR = (
    *("always", "holds", "inside", "apart", "together", "left of", "right of", "above", "below", "dx", "dy"),
    *(f"within {distance}" for distance in _DISTANCES),
    *("aside", "touches", "column", "row", "on", "under", "faces", "is faced", "behind", "in front of"),
    *("larger than", "smaller than", "taller than", "shorter than", "same name", "at hand", "at foot"),
)


def _frames(scenes: Scenes, container: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    canvas = np.hstack([np.zeros_like(scenes.canvas), scenes.canvas])[scenes.owner]
    return np.where(container[:, None] >= 0, boxes[container], canvas)


def containers(scenes: Scenes) -> np.ndarray:
    """Each object's container, counted over all scenes, or -1."""
    return np.where(scenes.container >= 0, scenes.container + scenes.offsets[scenes.owner], -1)


def _bodies(scenes: Scenes) -> np.ndarray:
    """[people, measures]. Only the bones' directions count, so that a child sits as an adult does."""
    joints = body_vectors(scenes).reshape(-1, len(PART), 3)[..., :2]
    bones = joints - joints[:, PARENT]
    bones /= np.maximum(np.linalg.norm(bones, axis=2, keepdims=True), 1e-6)
    left, right = (bones[:, PART[f"{side}LegBottom"]] for side in ("Left", "Right"))  # the thighs
    lying = np.abs(bones[:, PART["Head"], 1]) < _LEVEL
    striding = ~lying & ((left * right).sum(1) < _LEVEL)
    standing = ~lying & ~striding & (left[:, 1] + right[:, 1] > 2 * _STEEP)
    lifts = [joints[:, PART[f"{side}ArmTop"], 1] > joints[:, PART[f"{side}Hand"], 1] for side in ("Left", "Right")]
    postures = [lying, ~(lying | striding | standing), standing, striding, ~lying & np.any(lifts, 0)]
    return np.column_stack([np.ones(len(joints)), *postures, bones.reshape(-1, 2 * len(PART))])


def object_measures(scenes: Scenes) -> np.ndarray:
    """[objects, OBJECT]. Ranks count among the objects that share a container."""
    count, container = len(scenes.owner), containers(scenes)
    boxes = np.hstack([scenes.position - scenes.size / 2, scenes.position + scenes.size / 2])
    frame = _frames(scenes, container, boxes)
    extent = np.maximum(frame[:, 2:] - frame[:, :2], 1e-6)
    gaps = (boxes - frame) * [1, 1, -1, -1] / np.tile(extent, 2)  # to the left, top, right and bottom
    x, y = ((scenes.position - frame[:, :2]) / extent).T
    contents = np.bincount(container[container >= 0], minlength=count)
    other, own = spans(scenes.offsets, scenes.owner)
    other, own = (side[container[other] == container[own]] for side in (other, own))

    def exceeded(values: np.ndarray) -> np.ndarray:
        """How many of its siblings have a higher value."""
        return np.bincount(own, values[other] > values[own] + 1e-6, count)

    below, above, area, holds = exceeded(y), exceeded(-y), scenes.size.prod(1), contents > 0
    columns = [np.ones(count), holds, container >= 0]
    columns += [holds & (exceeded(contents) == 0), holds & (exceeded(-contents) == 0)]
    columns += [exceeded(area) == 0, exceeded(-area) == 0]
    columns += [np.minimum(contents, _CONTENTS - 1) == number for number in range(1, _CONTENTS)]
    for margin in _MARGINS:
        close = (gaps <= margin) & ~holds[:, None]
        columns += [*close.T, close.any(1), close[:, ::2].any(1) & close[:, 1::2].any(1)]
    columns += [(ranks == rank) & ~holds for ranks in (below, above) for rank in range(_RANKS)]
    columns += [(below > 0) & (above > 0), exceeded(-x) == 0, exceeded(x) == 0, x < 0.5]
    # In a container, the top thing is the highest. Of a whole picture, the top is the upper half.
    columns += [
        np.where(container >= 0, ends == 0, half) & ~holds for ends, half in ((above, y < 0.5), (below, y > 0.5))
    ]
    columns += [abs(x - 0.5) < 1 / 6]
    columns += [(x - 0.5).clip(-1, 1), (y - 0.5).clip(-1, 1), scenes.z / library.DEPTHS]
    columns += [scenes.faces & ~scenes.flip, scenes.faces & scenes.flip]
    body = np.zeros((count, len(OBJECT) - len(PLACE)))
    body[scenes.people] = _bodies(scenes)
    return np.column_stack([*columns, body]).astype(np.float32)


def geometry(scenes: Scenes, label: np.ndarray) -> np.ndarray:
    """[objects, 17]: what `pair_measures` reads. `label` numbers the objects' names."""
    unit = np.sqrt(scenes.canvas.prod(1))[scenes.owner, None]
    limbs = np.tile(scenes.position, 4)
    ends = [PART[part] for part in ("LeftHand", "RightHand", "LeftFoot", "RightFoot")]
    limbs[scenes.people] = scenes.skeletons[:, ends, :2].reshape(-1, 8)
    facing = np.where(scenes.faces, 2.0 * scenes.flip - 1, 0)
    lengths = np.hstack([scenes.position, scenes.size / 2, limbs]) / np.maximum(unit, 1e-6)
    is_flat = np.bincount(scenes.owner, scenes.container >= 0, len(scenes))[scenes.owner] == 0
    return np.column_stack([lengths, scenes.container, scenes.z, facing, label, is_flat]).astype(np.float32)


def distances(shapes: Tensor) -> Tensor:
    """[rows, n, n] between the objects' centres."""
    return (shapes[:, None, :, :2] - shapes[:, :, None, :2]).norm(dim=-1)


def pair_measures(shapes: Tensor) -> Tensor:
    """[rows, n, 17] to [rows, PAIR, n, n]: how the first object stands to the second."""
    columns = shapes.permute(2, 0, 1).contiguous()
    x, y, width, height, *limbs, container, z, facing, label, is_flat = columns[..., None]
    x2, y2, width2, height2, *_, container2, z2, _, label2, _ = columns[..., None, :]
    dx, dy = x2 - x, y2 - y
    gap_x, gap_y = dx.abs() - width - width2, dy.abs() - height - height2
    distance, touches = torch.hypot(dx, dy), torch.maximum(gap_x, gap_y) <= _TOUCHING
    larger = width * height > 1.05 * width2 * height2
    # Where a scene names no containers, an object is in a larger one that covers its centre.
    covered = (dx.abs() < width2) & (dy.abs() < height2) & larger.mT & (is_flat > 0)
    inside = (container == torch.arange(shapes.shape[1], device=shapes.device)) | covered
    apart = (container != container2) & (container >= 0) & (container2 >= 0)
    # Where a scene names no containers, its sizes may be nominal, so being close counts as touching.
    rests = (touches & (gap_x < 0)) | ((is_flat > 0) & (dx.abs() < _ASIDE) & (dy < 1.5 * _ASIDE))
    on = rests & (dy > 0) & (container == container2)
    right, lower, taller = (300 * dx).sigmoid(), (300 * dy).sigmoid(), height > 1.05 * height2
    is_aligned = distance.new_tensor(1e-4)
    left_of, above = right * (dx.abs() > is_aligned), lower * (dy.abs() > is_aligned)
    faces = (facing > 0) * left_of + (facing < 0) * left_of.mT
    behind = (z > z2) & (gap_x < _ASIDE)
    hand, foot = (
        torch.minimum(*(torch.hypot(x2 - limbs[i], y2 - limbs[i + 1]) for i in (start, start + 2))) for start in (0, 4)
    )
    measures = [torch.ones_like(dx), inside.mT, inside, apart, container == container2]
    measures += [left_of, left_of.mT, above, above.mT, (5 * dx).tanh(), (5 * dy).tanh()]
    measures += [(50 * (limit - distance)).sigmoid() for limit in _DISTANCES]
    measures += [gap_x > _ASIDE]
    measures += [touches & ~inside & ~inside.mT, gap_x < 0, gap_y < 0, on, on.mT, faces, faces.mT, behind, behind.mT]
    measures += [larger, larger.mT, taller, taller.mT, label == label2]
    measures += [(60 * (0.08 - reach)).sigmoid() for reach in (hand, foot)]
    return torch.stack([measure.to(dx.dtype) for measure in measures], 1)
