"""Operations on square saliency maps."""

import numpy as np
from scipy import ndimage

from binvqa.photos.boxes import WHOLE_PHOTO


def rescale(values: np.ndarray) -> np.ndarray:
    """Stretched to 0-1; all zero if they differ only by rounding."""
    spread = np.ptp(values)
    return (values - values.min()) / spread if spread > 1e-6 else np.zeros_like(values)


def resize(values: np.ndarray, side: int) -> np.ndarray:
    return ndimage.zoom(values, side / len(values), order=1, mode="nearest", grid_mode=True)


def largest_component_box(mask: np.ndarray) -> np.ndarray:
    """The tightest box round the largest connected part of `mask` (section 4); the whole photo if it is empty."""
    labels, count = ndimage.label(mask, structure=np.ones((3, 3)))
    if not count:
        return np.array(WHOLE_PHOTO, np.float32)
    rows, columns = ndimage.find_objects(labels)[np.bincount(labels.ravel())[1:].argmax()]
    return np.array([columns.start, rows.start, columns.stop, rows.stop], np.float32) / len(mask)
