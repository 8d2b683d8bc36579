import numpy as np
import pytest

from binvqa.photos.boxes import best_distinct, clip, iou, to_pixels


def test_iou():
    others = np.array([[0, 0, 0.5, 1], [0.25, 0, 0.75, 1], [0.6, 0, 1, 1]])
    assert iou(others, others[0]) == pytest.approx([1, 1 / 3, 0])


def test_clipped_boxes_are_inside_and_never_empty():
    clipped = clip(np.array([[-0.2, 0.1, 1.3, 0.5], [1, 1, 1.2, 1.2]]))
    np.testing.assert_allclose(clipped, [[0, 0.1, 1, 0.5], [0.998, 0.998, 1, 1]])


def test_near_copies_are_passed_over_unless_needed():
    boxes = np.array([[0, 0, 0.5, 0.5], [0, 0, 0.5, 0.52], [0.5, 0.5, 1, 1], [0, 0.5, 0.5, 1]])
    scores = np.array([0.8, 0.9, 0.1, 0.2])
    assert best_distinct(boxes, scores, 3, 0.5).tolist() == [1, 3, 2]
    assert best_distinct(boxes[:3], scores[:3], 3, 0.5).tolist() == [1, 0, 2]


def test_a_box_covers_a_pixel_at_least():
    boxes = np.array([[0.1, 0.2, 0.5, 1], [0.999, 0.5, 1, 0.501]])
    assert to_pixels(boxes, (100, 50)).tolist() == [[10, 10, 50, 50], [99, 25, 100, 26]]
