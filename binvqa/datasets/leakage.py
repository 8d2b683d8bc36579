"""Finds what a data set's own test split shares with its training split."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from binvqa.datasets.dataset import Dataset
from binvqa.datasets.links import Links

MAX_REPEATED_SHARE = 0.05  # of a test set; more repeats of training rows make its scores meaningless


class Overlap(NamedTuple):
    message: str
    is_severe: bool


def find_overlaps(dataset: Dataset) -> dict[str, list[Overlap]]:
    """Return by part the rows that repeat a training row, and those that only share their image with one."""
    overlaps: dict[str, list[Overlap]] = {}
    for part, rows in dataset.parts.items():
        found = overlaps[str(part)] = []
        if not (train_part := dataset.get_training_part(part)):
            continue
        columns = ["question_id", "image_id", "question", "group_id", "given_image"]
        links = Links(pa.concat_tables([rows.select(columns), dataset.parts[train_part].select(columns)]))
        is_repeated, shares_image = (
            np.isin(codes[: len(rows)], codes[len(rows) :]) for codes in (links.copy_codes, links.image_codes)
        )
        has_image = links.has_image[: len(rows)]
        if not has_image.any() and not is_repeated.all():  # without images, common questions recur by chance
            continue
        shared = "question and image" if has_image.any() else "question, and no image is named"
        if count := int(is_repeated.sum()):
            subject = (
                f"Every {part} row is" if count == len(rows) else f"{count:,} of the {len(rows):,} {part} rows are"
            )
            is_severe = bool(has_image.any()) and count > MAX_REPEATED_SHARE * len(rows)
            found.append(Overlap(f"{subject} also in {train_part}, with the same {shared}.", is_severe))
        if (count := int((shares_image & has_image).sum())) > is_repeated.sum():
            message = f"{count:,} of the {len(rows):,} {part} rows are about a scene that {train_part} also has."
            found.append(Overlap(message, False))
    return overlaps
