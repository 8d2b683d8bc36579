"""The bases of each model's own settings. A field is a setting: a flag, an axis and a thing to search."""

import math
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

if TYPE_CHECKING:
    from binvqa.models.model import Model

# What a model may read besides the questions. docs/own-models.md says what each gives.
Need = Literal["lexicon", "fitted", "features", "scenes", "regions", "crops", "texts"]
Block = Literal[
    "category", "instance", "flip", "location", "expression", "traits", "pose", "animal_pose",
    "primary", "secondary", "relative", "scene",
]  # fmt: skip


def _as_list(value: Any) -> Any:
    return [item.strip() for item in value.split(",") if item.strip()] if isinstance(value, str) else value


def _folded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_folded, value))
    return value.strip().lower() if isinstance(value, str) else value


COMMAS, ANY_CASE = BeforeValidator(_as_list), BeforeValidator(_folded)  # a list may be typed as "a,b"; "SGD" is "sgd"
Count = Annotated[int, Field(ge=1)]
Steps = Annotated[int, Field(ge=0)]
Share = Annotated[float, Field(ge=0, lt=1)]
Weight = Annotated[float, Field(ge=0)]
Rate = Annotated[float, Field(gt=0)]
Decay = Annotated[float, Field(gt=0, le=1)]
LabelNoise = Annotated[float, Field(ge=0, lt=0.5)]  # the chance that a complement's label is wrong
Precision = Annotated[Literal["auto", "fp32", "bf16"], ANY_CASE]
Blocks = Annotated[list[Block], ANY_CASE, COMMAS]


class ModelSettings(BaseModel):
    """A subclass may give any field another default: `dropout: Share = 0.1`."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)
    presets: ClassVar[dict[str, dict[str, Any]]] = {}  # where a preset differs from the defaults
    reads_tuples: ClassVar[bool] = True  # if not, it can answer without the parser

    def needs(self) -> set[Need]:
        """A model is given, and is trained again after a change in, only what it needs."""
        return set()

    def relevant(self) -> Self:
        """Without the values that cannot affect this model."""
        return self

    def effort(self) -> float:
        """How long it trains, relative to the others. The longest trials start first, after those that cannot say."""
        return math.inf

    def negation(self, turns_round: bool) -> str | None:
        """What `ask` says that the model makes of a negated question."""
        return None

    def model_class(self) -> "type[Model]":
        """Imported late, because planning a job does not need torch."""
        raise NotImplementedError


class NetworkSettings(ModelSettings):
    """What the training loop is told."""

    optimizer: Annotated[Literal["adam", "sgd", "rmsprop"], ANY_CASE] = "adam"
    learning_rate: Rate = 2e-3
    weight_decay: Weight = 0.01
    batch_size: Count = 128  # over all workers
    min_batches: Count = 1  # in an epoch; a small training set gets smaller batches, down to 16 rows
    dropout: Share = 0.3
    label_smoothing: Share = 0.0  # in training only
    max_epochs: Count = 40
    patience: Count = 2  # epochs without a gain of min_gain in validation loss
    min_gain: Weight = 0.002
    min_steps: Steps = 500  # a product of two branches learns nothing at first
    averaging: Share = 0.99  # of the weights, per step; 0 switches it off
    decay_per_step: Decay = 1.0  # of the learning rate
    decay_per_epoch: Decay = 1.0
    clamp: Weight = 0.0  # of each gradient; 0 switches it off
    precision: Precision = "auto"  # of a training step's matrix products
    pairs_together: bool = True  # a pair's two rows share a batch


AS_IN_THE_PAPERS: dict[str, Any] = {  # what both papers' training has in common
    "weight_decay": 0,
    "dropout": 0.5,
    "label_smoothing": 0,
    "patience": 10,
    "min_gain": 0,
    "min_steps": 500,
    "averaging": 0,
    "precision": "fp32",
    "pairs_together": False,
}
