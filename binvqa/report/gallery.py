"""Examples for the report, right and wrong, drawn at random."""

from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
from PIL.Image import Image

from binvqa.columns import numbers
from binvqa.datasets.entries import Entry
from binvqa.datasets.pairs import find_opposite_pairs
from binvqa.datasets.readers.vqa.catalog import pictures
from binvqa.datasets.scenes import Scenes
from binvqa.drawing.files import data_uri
from binvqa.errors import DataError
from binvqa.photos.images import open_photo
from binvqa.report.drawing import draw_photo, draw_scene

Gallery = list[tuple[str, list[dict[str, Any]]]]  # groups of cards
MOST_SIDES = 4  # of a larger group, the rows answered wrongly are shown first


class _Examples:
    def __init__(self, rows: pa.Table, answers: dict[str, pa.Table], files: list[Entry]) -> None:
        self.rows, self.answers = rows, {model: numbers(table, "answer") for model, table in answers.items()}
        self.files = {image.image_id: image.entry for image in pictures(files) if image.split in ("", "val")}

    def right(self, model: str) -> np.ndarray:
        return self.answers[model] == numbers(self.rows, "answer")

    def value(self, column: str, row: int) -> Any:
        return self.rows[column][row].as_py()

    def picture(self, row: int) -> Image | None:
        """A broken illustration must not cost a finished run its report."""
        with suppress(DataError, KeyError):
            entry = self.files[self.value("image_id", row)]
            return open_photo(entry.read(), entry.path)
        return None

    def side(self, row: int, picture: str) -> dict[str, Any]:
        truth = self.value("answer", row)
        answers = [(model, given[row], given[row] == truth) for model, given in self.answers.items()]
        asked = {"question_id": self.value("given_id", row), "question": self.value("question", row)}
        return asked | {"picture": picture, "truth": truth, "answers": answers}


def _some(candidates: np.ndarray, count: int) -> np.ndarray:
    return candidates[np.random.default_rng(0).permutation(len(candidates))[:count]]


def _sets(rows: pa.Table) -> tuple[str, list[np.ndarray]]:
    """What a card shows: a group that has both answers, or failing those one question."""
    groups = numbers(rows, "group_id")
    mixed = np.flatnonzero(np.isin(groups, groups[find_opposite_pairs(rows)]))
    if not len(mixed):
        return "Questions", list(np.arange(len(rows))[:, None])
    mixed = mixed[np.argsort(groups[mixed], kind="stable")]
    sets = np.split(mixed, np.flatnonzero(np.diff(groups[mixed])) + 1)
    return "Pairs" if 2 * len(sets) == len(mixed) else "Groups", sets


def scene_gallery(rows: pa.Table, answers: dict[str, pa.Table], files: list[Entry]) -> Gallery:
    """Figure 4, grouped by how the first model does."""
    examples, scenes, model = _Examples(rows, answers, files), Scenes.from_table(rows), next(iter(answers))

    def side(row: int) -> dict[str, Any]:
        marked, picture = (
            [examples.value(f"{slot}_object", row) for slot in ("primary", "secondary")],
            examples.picture(row),
        )
        return examples.side(row, data_uri(draw_scene(scenes, row, marked, picture), "jpeg" if picture else "svg"))

    def card(members: np.ndarray) -> dict[str, Any]:
        members = (
            members[np.argsort(right[members], kind="stable")[:MOST_SIDES]] if len(members) > MOST_SIDES else members
        )
        phrases = [examples.value(slot, members[0]) for slot in ("primary", "relation", "secondary")]
        return {"question": examples.value("question", members[0]), "tuple": phrases, "sides": list(map(side, members))}

    (noun, sets), right = _sets(rows), examples.right(model)
    wholly = np.array([right[members].all() for members in sets])
    groups = {f"{noun} that {model} gets right": wholly, f"{noun} that {model} gets wrong": ~wholly}
    return [
        (title, [card(sets[number]) for number in _some(np.flatnonzero(chosen), 5)])
        for title, chosen in groups.items()
        if chosen.any()
    ]


def photo_gallery(rows: pa.Table, answers: dict[str, pa.Table], files: list[Entry]) -> Gallery:
    """Figures 21 to 27, grouped by how many models are right."""
    examples = _Examples(rows, answers, files)

    def card(row: int) -> dict[str, Any]:
        photo, boxes = examples.picture(row), np.reshape(examples.value("boxes", row), (-1, 4))
        picture = data_uri(draw_photo(photo, boxes[1:]), "jpeg") if photo else ""
        return {"question": examples.value("question", row), "tuple": None, "sides": [examples.side(row, picture)]}

    share = np.mean([examples.right(model) for model in answers], 0)
    groups = {
        "The models disagree": (share > 0) & (share < 1),
        "All are right": share == 1,
        "All are wrong": share == 0,
    }
    return [
        (title, [card(row) for row in _some(np.flatnonzero(group), 6 if "disagree" in title else 3)])
        for title, group in groups.items()
        if group.any()
    ]
