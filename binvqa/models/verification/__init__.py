"""The paper's Q-model and Tuple-model (section 4.3): blind, with H-IMG or with A-IMG."""

from typing import TYPE_CHECKING, Literal, Self, get_args

from binvqa.models.member import Member, Row
from binvqa.models.settings import AS_IN_THE_PAPERS, Block, Blocks, Need, NetworkSettings, Share, Weight

if TYPE_CHECKING:
    from binvqa.models.model import Model

Language = Literal["q", "tuple"]
Image = Literal["", "h_img", "a_img"]
BLOCKS = {"": set(), "h_img": {"instance", "expression", "pose", "location"}, "a_img": set(get_args(Block))}
EFFORT = {"q": 4, "tuple": 1, "": 0, "h_img": 1, "a_img": 2}


class VerificationSettings(NetworkSettings):
    language: Language
    image: Image
    drop_features: Blocks = []
    standardise: bool = False  # the image features; large batches then learn about as much in an epoch as small ones
    label_smoothing: Share = 0.25
    weight_decay: Weight = 0.2
    presets = {
        "paper": AS_IN_THE_PAPERS | {"optimizer": "sgd", "learning_rate": 0.01, "batch_size": 32, "max_epochs": 200},
        "quick": {
            "standardise": True,
            "batch_size": 512,
            "learning_rate": 0.004,
            "averaging": 0.9,
            "max_epochs": 5,
            "min_steps": 100,
            "patience": 1,
        },
    }

    def needs(self) -> set[Need]:
        return {"features"} if self.image else {"lexicon"}

    def relevant(self) -> Self:
        dropped = sorted(BLOCKS[self.image].intersection(self.drop_features))
        return self.model_copy(update={"drop_features": dropped, "standardise": self.standardise and bool(self.image)})

    def effort(self) -> float:
        return EFFORT[self.language] + EFFORT[self.image]

    def negation(self, turns_round: bool) -> str:
        return "read as one more word" if self.language == "q" else "ignored"

    def model_class(self) -> "type[Model]":
        from binvqa.models.verification.network import Verification

        return Verification


def _row(language: Language, image: Image = "") -> Row:
    return Row(Member.of(VerificationSettings(language=language, image=image)))


BLIND, PAPERS_MODEL = "blind-q+tuple", "q+tuple+a-img"
ROWS = {
    "blind-q": _row("q"),
    "blind-tuple": _row("tuple"),
    BLIND: Row(("blind-q", "blind-tuple"), rivals=("prior", "blind-q", "blind-tuple")),
    "q+h-img": _row("q", "h_img"),
    "tuple+h-img": _row("tuple", "h_img"),
    "q+tuple+h-img": Row(("q+h-img", "tuple+h-img"), rivals=(BLIND,)),
    "q+a-img": _row("q", "a_img"),
    "tuple+a-img": _row("tuple", "a_img"),
    PAPERS_MODEL: Row(("q+a-img", "tuple+a-img"), rivals=(BLIND, "q+tuple+h-img"), in_gallery=True),
}
