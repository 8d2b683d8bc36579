"""Geometry of boxes, which are x0, y0, x1, y1 in 0-1 of the upright photo."""

import numpy as np

WHOLE_PHOTO = (0.0, 0.0, 1.0, 1.0)
MIN_SIDE = 0.002


def clip(boxes: np.ndarray) -> np.ndarray:
    """Boxes [..., 4] moved inside the photo and given some area."""
    start = boxes[..., :2].clip(0, 1 - MIN_SIDE)
    end = np.maximum(boxes[..., 2:], start + MIN_SIDE).clip(0, 1)
    return np.concatenate([start, end], axis=-1)


def iou(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union of boxes [..., 4], broadcast."""
    shared = area(np.concatenate([np.maximum(a[..., :2], b[..., :2]), np.minimum(a[..., 2:], b[..., 2:])], axis=-1))
    return shared / (area(a) + area(b) - shared)


def best_distinct(boxes: np.ndarray, scores: np.ndarray, count: int, max_overlap: float) -> np.ndarray:
    """Indices of the `count` best boxes, best first, passing over any that overlaps a better one chosen already.

    If too few are that distinct, the best of the rest make up the number.
    """
    order = np.argsort(-scores, kind="stable")
    chosen: list[int] = []
    candidates = order
    while len(chosen) < count and len(candidates):
        chosen.append(candidates[0])
        candidates = candidates[iou(boxes[candidates], boxes[candidates[0]]) <= max_overlap]
    spare = order[~np.isin(order, chosen)][: count - len(chosen)]
    return order[np.isin(order, [*chosen, *spare])]


def to_pixels(boxes: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Boxes [N, 4] in whole pixels of a photo whose `size` is width, height; each covers a pixel at least."""
    limit = np.array(size)
    start = np.rint(boxes[:, :2] * limit).clip(0, limit - 1)
    end = np.rint(boxes[:, 2:] * limit).clip(start + 1, limit)
    return np.hstack([start, end]).astype(int)


def area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2:] - boxes[..., :2]).clip(min=0).prod(axis=-1)


def cover(boxes: np.ndarray, grid: int) -> np.ndarray:
    """[N, grid * grid]: how much of each cell of a grid over the photo lies in each box, in 0-1, row by row."""
    edges, corners = np.arange(grid), boxes[:, :, None] * grid
    inside = (np.minimum(corners[:, 2:], edges + 1) - np.maximum(corners[:, :2], edges)).clip(
        min=0
    )  # [N, x and y, grid]
    return (inside[:, 1, :, None] * inside[:, 0, None, :]).reshape(len(boxes), -1).astype(np.float32)
