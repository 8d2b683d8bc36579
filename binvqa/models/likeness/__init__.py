"""Our photo model, which uses an encoder that puts photos and texts in one space."""

from typing import TYPE_CHECKING

from binvqa.models.member import Member, Row
from binvqa.models.settings import Count, Decay, Need, NetworkSettings, Share, Steps

if TYPE_CHECKING:
    from binvqa.models.model import Model


class LikenessSettings(NetworkSettings):
    regions: tuple[str, ...]
    dropout: Share = 0.5
    batch_size: Count = 256
    min_batches: Count = 36
    min_steps: Steps = 100
    decay_per_epoch: Decay = 0.8

    def needs(self) -> set[Need]:
        return {"lexicon", "texts"}

    def model_class(self) -> "type[Model]":
        from binvqa.models.likeness.network import Likeness

        return Likeness


ROWS = {"likeness": Row(Member.of(LikenessSettings(regions=("photo",))), rivals=("blind", "baseline"), in_gallery=True)}
