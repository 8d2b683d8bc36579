"""The second paper's models as configurations of one network, with a blind one and one of our own."""

from typing import TYPE_CHECKING, Annotated, Literal

from binvqa.models.member import Member, Row
from binvqa.models.settings import ANY_CASE, AS_IN_THE_PAPERS, Count, Need, NetworkSettings, Rate, Share, Steps

if TYPE_CHECKING:
    from binvqa.models.model import Model

Fusion = Literal["product", "concatenation", "product, concatenation", "attention"]


class RegionSettings(NetworkSettings):
    fusion: Fusion
    regions: tuple[str, ...]
    photo_network: Annotated[Literal["small", "paper"], ANY_CASE] = "small"
    learning_rate: Rate = 1e-3
    dropout: Share = 0.5
    batch_size: Count = 256
    min_steps: Steps = 100
    presets = {
        "paper": {
            **AS_IN_THE_PAPERS,
            "photo_network": "paper",
            "optimizer": "rmsprop",
            "learning_rate": 3e-4,
            "decay_per_step": 0.3 ** (1 / 50_000),
            "clamp": 10,
            "batch_size": 500,
            "max_epochs": 300,  # 150,000 steps on VQA v1
        }
    }

    def needs(self) -> set[Need]:
        needs: set[Need] = {"fitted", "regions", "crops"} if self.regions else {"fitted"}
        return needs if self.photo_network == "paper" else needs | {"lexicon"}  # the paper's learns its own vectors

    def model_class(self) -> "type[Model]":
        from binvqa.models.regions.network import Regions

        return Regions


def _row(fusion: Fusion, *regions: str) -> Row:
    return Row(Member.of(RegionSettings(fusion=fusion, regions=regions)), rivals=("baseline",), in_gallery=True)


ROWS = {
    "blind": _row("product"),
    "baseline": _row("product", "photo")._replace(rivals=()),
    "nlor": _row("product", "top"),
    "sal": _row("product", "salient"),
    "nlor-m": _row("product", "photo", "top"),
    "nlor-c": _row("concatenation", "photo", "top"),
    "nlor-mc": _row("product, concatenation", "photo", "top"),
    "sal-m": _row("product", "photo", "salient"),
    "nlor-sal": _row("product", "photo", "top", "salient"),
    "nlor-3b": _row("product", "photo", "top three"),
    "nlor-3b-sal": _row("product", "photo", "top three", "salient"),
    "weighed": _row("attention", "photo", "top three", "salient"),
}
