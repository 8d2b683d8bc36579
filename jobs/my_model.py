"""A model of your own, to copy and change: binvqa ablations --models jobs/my_model.py:MyModel"""

import pyarrow as pa
from torch import Tensor, nn

from binvqa.own_models import Batch, Context, Need, Network, NetworkSettings, Reader, feature_matrix, feature_width


class MyModel(Network):
    class Settings(NetworkSettings):
        width: int = 128  # a new setting, which --set, axes and search can all change

        def needs(self) -> set[Need]:
            return {"lexicon", "features"}

    def __init__(self, settings: Settings, context: Context) -> None:
        super().__init__(settings, context)
        self.vectors, self.vocabulary = context.vectors, context.scenes.vocabulary
        self.words = nn.Linear(self.vectors.width, settings.width)
        self.scene = nn.Linear(feature_width("a_img", self.vocabulary), settings.width)
        self.head = nn.Sequential(nn.ReLU(), nn.Dropout(settings.dropout), nn.Linear(settings.width, 2))

    def reader(self, rows: pa.Table) -> Reader:
        """Turns the rows into arrays once, and returns a function from row numbers to a batch."""
        words = 16 * self.vectors.average(rows["question"].to_pylist())
        scenes = feature_matrix(rows, "a_img", self.vocabulary)
        return lambda batch: {"words": words[batch], "scene": scenes[batch].toarray()}

    def forward(self, batch: Batch) -> Tensor:
        """The logits of yes and no: [rows, 2]."""
        return self.head(self.words(batch["words"]) * self.scene(batch["scene"]))
