"""The salient region of a photo (section 4): a map, smoothed by a CRF, thresholded, and its largest part boxed."""

import numpy as np
from PIL import Image

from binvqa.photos.crf import marginals
from binvqa.photos.maps import largest_component_box, resize

LEARNED_THRESHOLD, LIU_THRESHOLD = 0.55, 0.35  # the value on each method's map that means even odds
GAIN = 8.0  # log odds for each unit above the threshold
SMOOTHNESS = 2.0
SIDE = 64


def colours(photo: Image.Image) -> np.ndarray:
    """RGB [SIDE, SIDE, 3] in 0-1."""
    return np.asarray(photo.resize((SIDE, SIDE), Image.Resampling.BILINEAR)) / 255


def learned_box(saliency: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """From a network's map, of any size."""
    return _box(resize(saliency, SIDE) - LEARNED_THRESHOLD, rgb)


def liu_box(rgb: np.ndarray) -> np.ndarray:
    from binvqa.photos.liu import liu_map  # imports scikit-learn

    return _box(liu_map(rgb) - LIU_THRESHOLD, rgb)


def _box(above_threshold: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """x0, y0, x1, y1 in 0-1; the whole photo if nothing stands out."""
    return largest_component_box(marginals(GAIN * above_threshold, rgb, SMOOTHNESS) > 0.5)
