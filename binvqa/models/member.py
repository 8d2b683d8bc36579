"""A member is one model to train, with its settings. A row of the tables is one member, or the product of several."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from binvqa.engine.keys import code_key
from binvqa.errors import BinvqaError
from binvqa.models.settings import ModelSettings, Need, NetworkSettings
from binvqa.user_code import UserCode

SEEING: set[Need] = {"features", "scenes", "crops"}


@dataclass(frozen=True)
class Member:
    """It holds plain values, so that it can travel to a worker that has not loaded the user's code yet."""

    source: type[ModelSettings] | UserCode  # the settings of one of our models, or a user's model
    fixed: dict[str, Any] = field(default_factory=dict)  # what makes it this member, and so is no setting
    chosen: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: ModelSettings) -> Self:
        return cls(type(settings), settings.model_dump(exclude_unset=True))

    @property
    def kind(self) -> type[ModelSettings]:
        if not isinstance(self.source, UserCode):
            return self.source
        kind = getattr(self.source.load(), "Settings", None)
        if not (isinstance(kind, type) and issubclass(kind, ModelSettings)):
            raise BinvqaError(
                f"{self.source.name} in {self.source.file} is no model; derive it from binvqa.own_models.Network"
            )
        return kind

    @property
    def settable(self) -> list[str]:
        return [name for name in self.kind.model_fields if name not in self.fixed]

    @property
    def settings(self) -> ModelSettings:
        return self.kind(**self.chosen | self.fixed).relevant()

    @property
    def needs(self) -> set[Need]:
        """Features are counted in the fitted vocabulary, where word vectors find a stand-in for a new name."""
        needs = set(self.settings.needs())
        if "features" in needs:
            needs |= {"fitted", "lexicon"}
        if "texts" in needs:  # they are of the fitted answers, and mean something only beside the crops
            needs |= {"fitted", "regions", "crops"}
        return needs

    @property
    def is_network(self) -> bool:
        """Any other model only counts, and so has no seed, device or epochs."""
        return issubclass(self.kind, NetworkSettings)

    def having(self, values: dict[str, Any]) -> Self:
        """With those of the values that are settings of this member."""
        return replace(self, chosen=self.chosen | {name: values[name] for name in self.settable if name in values})

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """An error in a user's code becomes a message that names the line."""
        try:
            yield
        except BinvqaError:
            raise
        except Exception as error:
            if isinstance(self.source, UserCode) and self.source.last_line(error):
                raise BinvqaError(f"{self.source.name} failed: {self.source.explain(error)}") from error
            raise

    @property
    def key(self) -> list[Any]:
        settings = self.settings.model_dump(mode="json")
        if isinstance(self.source, UserCode):
            return [self.source.key, settings, self.source.files_key(settings)]
        return [code_key(self.source.__module__), settings]


class Row(NamedTuple):
    """How a model's package offers one row of the tables."""

    members: Member | tuple[str, ...]  # a tuple names the rows whose product it is
    rivals: tuple[str, ...] = ()  # what it is meant to improve on, and so is tested against
    in_gallery: bool = False
