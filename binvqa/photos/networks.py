"""The pretrained networks, each loaded once in a process."""

from collections.abc import Collection
from functools import cache
from typing import Any, NamedTuple

from binvqa.config import Settings
from binvqa.errors import BinvqaError
from binvqa.photos.weights import at_revision, input_side, revision


class Pretrained(NamedTuple):
    """Which weights, and how to run them."""

    model: str  # empty for Liu's saliency, which has no weights
    revision: str
    device: str
    precision: str  # or "auto"
    side: int = 0  # of the square that it is shown, in pixels; 0 if it is shown crops
    size_power: float = 0  # of a retriever: a box's score is multiplied by this power of its area

    @classmethod
    def named(cls, model: str, device: str, precision: str, largest_side: int = 0) -> "Pretrained":
        if not model:
            return cls("", "", "cpu", precision)
        return cls(model, revision(model), device, precision, input_side(model, largest_side))

    @classmethod
    def stored(cls, record: dict[str, Any]) -> "Pretrained":
        """As a run names it, on this machine's CPU. A record without a side means the network's own."""
        network = cls(**record)._replace(device="cpu")
        return network._replace(side=input_side(network.pinned)) if network.model and not network.side else network

    @property
    def pinned(self) -> str:
        return at_revision(self.model, self.revision)

    def arguments(self) -> tuple[str, str, str]:
        from binvqa.precision import best_precision  # imports torch, which planning a job does not need

        if (found := revision(self.pinned)) != self.revision:
            raise BinvqaError(f"{self.model} is at revision {found[:12]} here, but the run uses {self.revision[:12]}")
        return self.pinned, self.device, best_precision(self.device) if self.precision == "auto" else self.precision


Networks = dict[str, Pretrained]  # those of "retriever", "saliency" and "encoder" that are wanted


def photo_networks(settings: Settings, roles: Collection[str], device: str, precision: str) -> Networks:
    """Fetches those that are missing."""
    networks = {}
    for role, model in settings.photo_models().items():
        if role == "retriever" and role in roles:
            retriever = Pretrained.named(model, device, precision, settings.retriever_side)
            networks[role] = retriever._replace(size_power=settings.retriever_size_power)
        elif role in roles:
            networks[role] = Pretrained.named(model, device, precision)
    return networks


@cache
def running(network: Any, pretrained: Pretrained) -> Any:
    """The process's one instance of the class `network`."""
    return network(*pretrained.arguments())
