"""All that the search for edits asks of a trained run."""

from pathlib import Path

import numpy as np
import pyarrow as pa

import binvqa
from binvqa.answering.scenes import SceneModel
from binvqa.columns import concat_columns
from binvqa.datasets.scene import Scene
from binvqa.datasets.scenes import scene_table
from binvqa.errors import BinvqaError
from binvqa.models.answers import probability_of_yes


class Judge:
    """The model that `ask` would use for a clipart scene, unless `model` names another."""

    def __init__(self, run: str | Path, model: str | None = None) -> None:
        loaded = binvqa.load(run, model, kind="clipart")
        assert isinstance(loaded, SceneModel)
        self._model, self.description = loaded, loaded.trained.description
        if not loaded.trained.sees:
            raise BinvqaError(
                f"{run}: {loaded.trained.model} does not look at scenes, so it cannot suggest edits. "
                "Train a model that does: binvqa train --model reasoner"
            )
        if not loaded.trained.lexicon:
            raise BinvqaError(f"{run}: has no word vectors, which suggestions need: binvqa train --model reasoner")
        self.lexicon = loaded.trained.lexicon

    def probabilities(self, question: str, scenes: list[Scene], answer: str) -> np.ndarray:
        """Of the answer, for each scene."""
        ids = np.arange(len(scenes))
        rows = pa.table({"question_id": ids, "image_id": ids, "question": [question] * len(scenes)})
        yes = probability_of_yes(
            self._model.predict(self._model.with_inputs(concat_columns([rows, scene_table(scenes)])))
        )
        return yes if answer == "yes" else 1 - yes
