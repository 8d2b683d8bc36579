"""The three regions of a photo that best match a question (section 4), with OWL-ViT in place of EdgeBoxes and SCRC."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from binvqa.photos.boxes import area, best_distinct
from binvqa.photos.owlvit import OwlVit
from binvqa.precision import torch_device, torch_dtype

REGIONS = 3
MAX_OVERLAP = 0.5  # boxes with a higher IoU show the same thing
# A side of the photo, unlike "left of the door", "his right hand" or "right now".
SIDE_WORD = re.compile(r"(?<!\bhis )(?<!\bher )(?<!'s )\b(left|right)(?:most)?\b(?![ -](?:of|to|now|next|handed)\b)")


class Retriever:
    def __init__(self, model: str, device: str, precision: str) -> None:
        self.detector = OwlVit(model, torch_device(device), torch_dtype(precision))

    def retrieve(
        self, photos: Sequence[np.ndarray], asked: Sequence[list[list[str]]], size_power: float = 0
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each photo, its questions' three best distinct boxes, best first, [Q, 3, 4], and their scores, [Q, 3].

        A question is one or more queries, such as its noun phrases. A box has the score of the one that it fits best.
        That is multiplied by its area to the `size_power`, since OWL-ViT often prefers a part of a thing to all of it.
        """
        texts = [sorted({query for question in questions for query in question}) for questions in asked]
        for questions, its_texts, (boxes, matches) in zip(
            asked, texts, self.detector.detect(photos, texts), strict=True
        ):
            by_text = {text: match * side_weights(text, boxes) for text, match in zip(its_texts, matches, strict=True)}
            scores = np.array([np.max([by_text[query] for query in question], axis=0) for question in questions])
            scores *= area(boxes) ** size_power
            best = np.array([best_distinct(boxes, row, REGIONS, MAX_OVERLAP) for row in scores])  # [Q, 3]
            yield boxes[best], np.take_along_axis(scores, best, axis=1)


def side_weights(query: str, boxes: np.ndarray) -> np.ndarray:
    """How far each of the boxes [P, 4] lies towards the side that `query` names, in 0-1; ones if it names none.

    SCRC scores where a box is as well as what is in it (section 3.1); OWL-ViT alone takes little notice of sides.
    """
    sides = set(SIDE_WORD.findall(query.lower()))
    if len(sides) != 1:
        return np.ones(len(boxes), boxes.dtype)
    across = (boxes[:, 0] + boxes[:, 2]) / 2
    return across if "right" in sides else 1 - across
