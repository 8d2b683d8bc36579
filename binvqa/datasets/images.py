"""Reads scene files or photos without stopping at a bad one, and finds each question's."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from binvqa.columns import numbers
from binvqa.datasets.description import UNSPLIT, Part
from binvqa.datasets.entries import Entry, Image, readers
from binvqa.datasets.problems import Problems, format_examples
from binvqa.errors import DataError

T = TypeVar("T")


def examine(
    entries: Sequence[Entry], limit: int, decode: Callable[[bytes, str], T], thorough: bool
) -> Iterator[T | str]:
    """Each entry decoded, or what is wrong with it, in words that do not depend on its path and so can be cached.

    Damage to an archive is no property of the content, so it is raised, unless the pass is to be `thorough`.
    """
    for entry, read in zip(entries, readers(entries), strict=True):
        if entry.size > limit:
            yield f"{entry.size:,} bytes; the limit for such a file is {limit:,}"
            continue
        data = None
        try:
            data = read()
            yield decode(data, entry.path)
        except DataError as error:
            if data is None and not thorough:
                raise
            yield str(error).replace(entry.path, "").lstrip(": ")


class Found(NamedTuple):
    split: str  # empty if it serves any split
    image_id: int
    path: str
    content: str  # equal for two copies of one image


def match_images(
    part: Part, rows: pa.Table, images: list[Found], problems: Problems, noun: str
) -> tuple[pa.Table, np.ndarray]:
    """The rows that have exactly one image, and its position in `images`."""
    copies = defaultdict(list)
    for position, image in enumerate(images):
        if image.split in ("", part.split):
            copies[image.image_id].append(position)
    missing, conflicting = -1, -2
    position_of, names = {}, dict(zip(rows["image_id"].to_pylist(), rows["given_image"].to_pylist(), strict=True))
    for image_id in np.unique(numbers(rows, "image_id")).tolist():
        first, *others = copies.get(image_id, [missing])
        position_of[image_id] = first
        if rival := next((images[other] for other in others if images[other].content != images[first].content), None):
            position_of[image_id] = conflicting
            both = f"{images[first].path} and {rival.path}"
            problems.add_skippable(f"{both}: conflicting duplicates of {noun} {names[image_id]}")
    positions = np.array([position_of[image_id] for image_id in rows["image_id"].to_pylist()], np.int64)
    ids, where = numbers(rows, "given_id"), "the data" if part.split == UNSPLIT else f"{part} questions"
    absent = [names[image_id] for image_id, position in position_of.items() if position == missing]
    which = f"; image_id {format_examples(absent)}"
    problems.add_bad_rows(where, f"questions without a readable {noun} file", ids[positions == missing].tolist(), which)
    problems.add_bad_rows(
        where, f"questions whose {noun} has conflicting duplicates", ids[positions == conflicting].tolist()
    )
    return rows.filter(positions >= 0), positions[positions >= 0]


def rows_with_images(
    parts: dict[Part, pa.Table], images: list[Image], problems: Problems, noun: str
) -> dict[Part, pa.Table]:
    """Before any file is opened: without the rows that have none."""
    found = [Found(image.split, image.image_id, image.entry.path, "") for image in images]
    return {part: match_images(part, rows, found, problems, noun)[0] for part, rows in parts.items()}
