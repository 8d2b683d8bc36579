"""The five regions of a question: the photo, its salient box, and the three retrieved boxes."""

from collections.abc import Collection

import numpy as np

from binvqa.photos.boxes import WHOLE_PHOTO

PHOTO, SALIENT, RETRIEVED = 0, 1, slice(2, 5)
REGIONS = {"photo": [PHOTO], "salient": [SALIENT], "top": [2], "top three": [2, 3, 4]}
ALL = (0, 1, 2, 3, 4)
NO_QUERIES: list[list[str]] = [[]]  # what a photo is asked if nothing is to be retrieved from it


def roles_for(regions: Collection[int]) -> set[str]:
    """The networks that find and describe these regions."""
    finders = {"saliency" if region == SALIENT else "retriever" for region in regions if region != PHOTO}
    return finders | {"encoder"}


def whole_photo(questions: int) -> np.ndarray:
    """Boxes [questions, 5, 4], with NaN for the regions that have not been looked for."""
    boxes = np.full((questions, len(ALL), 4), np.nan, np.float32)
    boxes[:, PHOTO] = WHOLE_PHOTO
    return boxes
