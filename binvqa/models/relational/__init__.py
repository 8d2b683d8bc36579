"""`relational`: words point at objects, and the question tests them. docs/relational.md describes it."""

from typing import TYPE_CHECKING, Self

from binvqa.models.member import Member, Row
from binvqa.models.settings import (
    Blocks,
    Count,
    LabelNoise,
    Need,
    NetworkSettings,
    Precision,
    Rate,
    Share,
    Steps,
    Weight,
)

if TYPE_CHECKING:
    from binvqa.models.model import Model


class RelationalSettings(NetworkSettings):
    drop_features: Blocks = []
    pair_loss: Weight = 1.0  # of the ranking of a pair's scenes
    label_noise: LabelNoise = 0.15
    learning_rate: Rate = 7e-3
    batch_size: Count = 256
    dropout: Share = 0.1
    weight_decay: Weight = 0.05
    max_epochs: Count = 20
    min_gain: Weight = 0.005
    min_steps: Steps = 200
    averaging: Share = 0.98
    precision: Precision = "fp32"  # its products are too small to gain from bf16

    def needs(self) -> set[Need]:
        return {"lexicon", "fitted", "scenes"}

    def relevant(self) -> Self:
        return self.model_copy(update={"drop_features": sorted(set(self.drop_features) - {"primary", "secondary"})})

    def negation(self, turns_round: bool) -> str:
        return "turns the answer round" if turns_round else "keeps the answer"

    def model_class(self) -> "type[Model]":
        from binvqa.models.relational.network import Relational

        return Relational


ROWS = {"relational": Row(Member(RelationalSettings), rivals=("q+tuple+a-img",), in_gallery=True)}
