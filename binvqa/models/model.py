"""What every model offers, and the stored form of a trained one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import pyarrow as pa

from binvqa.language.lexicon import Lexicon
from binvqa.models.member import Member
from binvqa.models.settings import ModelSettings
from binvqa.scenes.fitted import Fitted
from binvqa.storage.formats import from_tensors, tensor_details, to_tensors
from binvqa.user_code import UserCode

Losses = dict[str, float]  # of one epoch: epoch, train_loss, validation_loss


@dataclass(frozen=True)
class Context:
    """What a model may use besides its rows."""

    lexicon: Lexicon | None = None
    fitted: bytes = b""  # the stored form of whatever was fitted to the training set
    crops: np.ndarray | None = None  # [crops, width], perhaps mapped from a file
    seed: int = 0
    texts: np.ndarray | None = None  # [voted answers, width]; given for training only

    @property
    def vectors(self) -> Lexicon:
        assert self.lexicon is not None, 'the word vectors are given only to a model that needs "lexicon"'
        return self.lexicon

    @cached_property
    def scenes(self) -> Fitted:
        """The vocabulary, alignment and mixtures of the training scenes."""
        assert self.fitted, 'what was fitted is given only to a model that needs "fitted" or "features"'
        return Fitted.from_bytes(self.fitted)


@dataclass(frozen=True)
class Session:
    """Where training runs, and where it tells of its progress."""

    device: str = "cpu"
    checkpoint: bytes | None = None  # to go on from
    save: Callable[[bytes], None] | None = None  # takes a checkpoint
    report: Callable[[Losses], None] = field(default=lambda losses: None)


class Model(ABC):
    Settings: ClassVar[type[ModelSettings]] = ModelSettings  # a user's model names or nests its own

    def __init__(self, settings: ModelSettings, context: Context) -> None:
        super().__init__()

    def prepare(self, rows: pa.Table) -> pa.Table:
        """Sees the training rows before `learn` does, and may add columns or leave rows out."""
        return rows

    @abstractmethod
    def learn(self, rows: pa.Table, session: Session) -> list[Losses]:
        """Train on the rows that are not `validation`."""

    @abstractmethod
    def predict(self, rows: pa.Table) -> pa.Table:
        """Each row's `answer`, and the `probability` of that answer."""

    def log_loss(self, rows: pa.Table) -> float:
        """The mean of -log(the probability of the true answer). Unlike a model's own loss, no setting rescales it."""
        raise NotImplementedError

    @abstractmethod
    def learned(self) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def restore(self, learned: dict[str, np.ndarray]) -> None: ...


def pack_lines(lines: Iterable[str]) -> np.ndarray:
    """Text as an array, to be stored beside the weights."""
    return np.frombuffer("".join(f"{line}\n" for line in lines).encode(), np.uint8)


def unpack_lines(array: np.ndarray) -> list[str]:
    return array.tobytes().decode().splitlines()


def new_model(member: Member, context: Context) -> Model:
    settings = member.settings
    return (member.source.load() if isinstance(member.source, UserCode) else settings.model_class())(settings, context)


def to_weights(model: Model, member: Member) -> bytes:
    return to_tensors(model.learned(), {"options": member.settings.model_dump(mode="json")})


def as_trained(member: Member, weights: bytes) -> Member:
    """The file gives the settings, and never the code."""
    return replace(member, chosen=tensor_details(weights)["options"])


def from_weights(weights: bytes, member: Member, context: Context) -> Model:
    model = new_model(as_trained(member, weights), context)
    model.restore(from_tensors(weights)[0])
    return model
