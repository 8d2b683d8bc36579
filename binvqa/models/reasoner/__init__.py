"""`reasoner` reads a sentence as a small program, and runs that on the scene. docs/reasoner.md describes it.

vocabulary → phrases → readings → composing    a sentence becomes a few programs, by general English
questions                                      a table's programs as arrays
objects, measures, names                       a scene becomes objects with measures, and the words that fit them
priors, meanings, tables, inputs               what a word means at first, and what training adds
executor, guess, model, explanation            the programs' verdict, the blind guess, and their mixture
"""

from typing import TYPE_CHECKING, ClassVar

from binvqa.models.member import Member, Row
from binvqa.models.settings import (
    Count,
    Decay,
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


class ReasonerSettings(NetworkSettings):
    reads_tuples: ClassVar[bool] = False

    label_noise: LabelNoise = 0.15
    learning_rate: Rate = 0.1  # its weights are log-odds
    decay_per_epoch: Decay = 0.85
    min_batches: Count = 64
    weight_decay: Weight = 0
    dropout: Share = 0
    max_epochs: Count = 20
    min_steps: Steps = 600
    averaging: Share = 0.98
    precision: Precision = "fp32"

    def needs(self) -> set[Need]:
        return {"lexicon", "scenes"}

    def negation(self, turns_round: bool) -> str:
        return "part of the reading in `why`"

    def model_class(self) -> "type[Model]":
        from binvqa.models.reasoner.model import Reasoner

        return Reasoner


ROWS = {
    "reasoner": Row(Member(ReasonerSettings), rivals=("blind-q+tuple", "q+tuple+a-img", "relational"), in_gallery=True)
}
