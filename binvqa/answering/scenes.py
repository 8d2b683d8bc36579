"""Answers about scenes, by the same functions that the grid's stages call."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from binvqa.answering.kinds import PHOTO, kind_of_file
from binvqa.answering.trained import TrainedModel
from binvqa.columns import concat_columns
from binvqa.datasets.library import LIBRARY
from binvqa.datasets.one_scene import pick_scene, read_one_scene
from binvqa.datasets.scene import UNKNOWN, Scene
from binvqa.datasets.scenes import NO_OBJECT, Scenes, scene_table
from binvqa.errors import BinvqaError
from binvqa.language.forms import takes_yes_or_no
from binvqa.language.lexicon import Lexicon
from binvqa.language.negation import Polarity, read_negation
from binvqa.language.text import checked_question
from binvqa.language.tuple_table import tuple_table
from binvqa.models.answers import product
from binvqa.scenes.features import SLOTS, feature_table
from binvqa.scenes.fitted import Fitted
from binvqa.storage import locate

Given = str | Path | bytes | dict[str, Any] | list[Any]


def _read(scene: Given, scene_id: str | int | None) -> Scene:
    if isinstance(scene, dict | list):
        try:
            scene = json.dumps(scene, default=lambda value: value.tolist())  # NumPy's numbers and arrays
        except (AttributeError, TypeError, ValueError) as error:
            raise BinvqaError(f"the scene holds something that JSON cannot: {error}") from error
    if isinstance(scene, str) and re.match(r'\s*(?:\[\s*)?(?:\{\s*["}]|\]$)', scene):
        scene = scene.encode(errors="replace")
    if isinstance(scene, bytes):
        return pick_scene(scene, "the scene", scene_id)
    if kind_of_file(scene) == PHOTO:
        raise BinvqaError(f"{scene}: a picture, which needs a run of `binvqa photos`; give the scene's JSON file")
    return read_one_scene(locate(scene), str(scene), scene_id)


@dataclass(frozen=True)
class SceneAnswer:
    answer: str
    probability: float  # of that answer
    tuple: dict[str, Any]
    aligned: dict[
        str, dict[str, Any] | None
    ]  # primary and secondary: name, x and y; empty for a model without alignment
    model: str
    why: dict[str, Any] | None = None  # from a model that can explain itself
    unseen: list[dict[str, Any]] = field(
        default_factory=list
    )  # names that training lacked, and what each was taken for
    negation: str | None = None  # what this model makes of a negated question


class SceneModel:
    def __init__(self, trained: TrainedModel) -> None:
        self.trained, self.members, self.needs = trained, trained.restore_members(), trained.needs
        self.fitted = Fitted.from_bytes(trained.fitted) if trained.sees and trained.fitted else None

    def with_inputs(self, rows: pa.Table) -> pa.Table:
        """Adds what the model reads to rows that have question_id, image_id, question and, if needed, a scene."""
        if any(member.kind.reads_tuples for member in self.trained.members):
            rows = concat_columns([rows, tuple_table(rows["question"].to_pylist())])
        return (
            concat_columns([rows, feature_table(rows, self.fitted, self._vectors)])
            if self.fitted and "features" in self.needs
            else rows
        )

    def _vectors(self) -> Lexicon:
        assert self.trained.lexicon
        return self.trained.lexicon

    def predict(self, rows: pa.Table) -> pa.Table:
        with self.trained.members[0].blamed():
            return product([member.predict(rows) for member in self.members])

    def ask(
        self, scene: Given, question: str, picture: str | Path | None = None, scene_id: str | int | None = None
    ) -> SceneAnswer:
        """`scene` is a file or its JSON content, and `scene_id` picks one of several. `question` may be a statement."""
        question = checked_question(question)
        if not takes_yes_or_no(question):
            raise BinvqaError(
                f"{question!r} is not a yes/no question or a statement; ask one such as 'Is the dog asleep?'"
            )
        shown = scene_table([_read(scene, scene_id)])
        row = self.with_inputs(
            concat_columns([pa.table({"question_id": [0], "image_id": [0], "question": [question]}), shown])
        )
        scenes, marked = Scenes.from_table(shown), self._marked(row)
        explain = getattr(self.members[0], "explain", None)
        why = explain(row) if explain else None
        if picture:
            from binvqa.drawing.files import save_picture
            from binvqa.report.drawing import draw_scene

            save_picture(draw_scene(scenes, 0, why["marked"] if why else marked), picture)

        def described(item: int) -> dict[str, Any]:
            name, label, (x, y) = scenes.name[item], scenes.label[item], scenes.position[item].tolist()
            return {"name": label if name == UNKNOWN else LIBRARY[name].name, "label": label, "x": x, "y": y}

        return SceneAnswer(
            **self.predict(row).to_pylist()[0],
            tuple=tuple_table([question]).to_pylist()[0],
            aligned={
                slot: None if item == NO_OBJECT else described(item) for slot, item in zip(SLOTS, marked, strict=False)
            },
            model=self.trained.description,
            why=why,
            unseen=self._unseen(scenes),
            negation=self._negation(question),
        )

    def _negation(self, question: str) -> str | None:
        if (polarity := read_negation(question).polarity) == Polarity.PLAIN:
            return None
        return self.trained.members[0].settings.negation(turns_round=polarity == Polarity.NEGATED)

    def _unseen(self, scenes: Scenes) -> list[dict[str, Any]]:
        """Only a model that counts in the fitted vocabulary needs one name to stand in for another."""
        found = self.fitted.vocabulary.unseen(scenes, self._vectors) if self.fitted else []
        return [
            item._asdict() | {"taken_for": item.taken_for or None if "fitted" in self.needs else None} for item in found
        ]

    def _marked(self, row: pa.Table) -> list[int]:
        """The objects that this model takes P and S for."""
        if matches := getattr(self.members[0], "matches", None):
            found = np.pad(matches(row), ((0, 0), (1, 0)), constant_values=0.25)  # a weaker match is none
            return [
                int(best) - 1 if row[slot][0].as_py() else NO_OBJECT
                for slot, best in zip(SLOTS, found.argmax(1), strict=True)
            ]
        is_aligned = "features" in self.needs and "h-img" not in self.trained.model
        return [row[f"{slot}_object"][0].as_py() for slot in SLOTS] if is_aligned else []
