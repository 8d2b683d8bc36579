"""Answers about photos."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from binvqa.answering.trained import TrainedModel
from binvqa.config import Preparation, Settings
from binvqa.errors import BinvqaError
from binvqa.language.text import checked_question
from binvqa.photos.crops import ALL


@dataclass(frozen=True)
class PhotoAnswer:
    answer: str
    probability: float
    regions: dict[str, Any]  # retrieved and salient, as far as the run looked for them; empty for the blind model
    model: str


class PhotoModel:
    def __init__(self, trained: TrainedModel) -> None:
        axis, _, value = trained.variant.partition("=")
        varied = {axis: value} if axis in Preparation.model_fields else {}
        self.trained, self.settings = trained, Settings.model_validate(trained.run.settings | varied)

    def ask(
        self, photo: str | Path, question: str, picture: str | Path | None = None, scene_id: str | None = None
    ) -> PhotoAnswer:
        from binvqa.answering.regions import described, read_photo  # these need the photo packages
        from binvqa.photos.looking import describe, find
        from binvqa.photos.networks import Pretrained
        from binvqa.photos.queries import queries
        from binvqa.photos.texts import of_questions
        from binvqa.photos.views import views

        if scene_id is not None:
            raise BinvqaError("this run answers about photos, so there is no scene to pick")
        question, image = checked_question(question), read_photo(photo)
        row: dict[str, Any] = {"question": question}
        crops, regions = None, {}
        if self.trained.needs & {"regions", "crops"}:
            stored = self.trained.run.encoders[self.trained.variant]
            networks = {role: Pretrained.stored(record) for role, record in stored.items()}
            shown = [views(image, networks)]
            (found,) = find(shown, [queries([question], self.settings.query)], networks)
            boxes, regions = found.boxes[0], described(found, 0)
            located = [region for region in ALL if not np.isnan(boxes[region]).any()]
            crops, (numbers,) = describe(shown, [found], networks["encoder"], located)
            row |= {"crops": numbers, "boxes": boxes.ravel(), "scores": found.scores[0]}
            if "texts" in self.trained.needs:
                row["question_vector"] = of_questions([question], networks["encoder"])[0]
        if picture:
            from binvqa.drawing.files import save_picture
            from binvqa.report.drawing import draw_photo

            save_picture(draw_photo(image, boxes[1:] if regions else np.empty((0, 4))), picture, [photo])
        (model,) = self.trained.restore_members(crops)
        prediction = model.predict(pa.table({name: [value] for name, value in row.items()})).to_pylist()[0]
        return PhotoAnswer(**prediction, regions=regions, model=self.trained.description)
