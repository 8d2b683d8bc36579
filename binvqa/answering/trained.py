"""A trained model out of a run's folder, which holds all that it needs."""

from contextlib import ExitStack
from functools import cached_property
from typing import NamedTuple

import numpy as np

from binvqa import grid
from binvqa.errors import BinvqaError, DataError
from binvqa.language.lexicon import Lexicon
from binvqa.models.member import SEEING, Member
from binvqa.models.model import Context, Model, as_trained, from_weights
from binvqa.models.settings import Need
from binvqa.runs.manifests import File
from binvqa.runs.record import Run, StoredFile
from binvqa.runs.store import StoredRun
from binvqa.user_code import UserCode, names_code


class Wanted(NamedTuple):
    model: str | None
    train_set: str | None
    seed: int
    variant: str


class TrainedModel:
    def __init__(self, stored: StoredRun, wanted: Wanted) -> None:
        self.folder, self.run = stored
        model, train_set, seed, variant = wanted
        if not self.run.models:
            raise BinvqaError(f"{self.folder}: this run of `binvqa {self.run.command}` holds no trained model")
        self.variant = _choose("variant", variant, [m.variant for m in self.run.models])
        self.train_set = _choose("training set", train_set, [m.train for m in self.run.models])
        self.seed = int(_choose("seed", str(seed), [str(m.seed) for m in self.run.models]))
        chosen = self.variant, self.train_set, self.seed
        files = {m.member: m for m in self.run.models if (m.variant, m.train, m.seed) == chosen}
        if model and names_code(model):
            code = UserCode.read(model)
            self.model, self.members = code.name, [_users_member(self.run, code)]
        else:
            self.model = _our_model(self.run, model, set(files))
            self.members = [grid.MEMBERS[name] for name in grid.members(self.model)]
        self.files = [files[name] for name in grid.members(self.model)]
        self.sees = any(member.needs & SEEING for member in self.members)

    @property
    def description(self) -> str:
        name = f"{self.model} ({self.variant})" if self.variant else self.model
        train_set = f"generated {self.train_set}" if self.run.inputs.generated else self.train_set
        return f"{name}, seed {self.seed}, trained on the {train_set} set"

    def read(self, file: StoredFile) -> bytes:
        data = (self.folder / file.path).read()
        if File.of(data).sha256 != file.sha256:
            raise DataError(
                f"{self.folder / file.path}: not the file that the run wrote; it is cut short or was replaced. "
                "Run the job again to get a sound run"
            )
        return data

    @cached_property
    def fitted(self) -> bytes:
        return self.read(file) if (file := self.files[0].fitted) else b""

    @cached_property
    def lexicon(self) -> Lexicon | None:
        return Lexicon.from_bytes(self.read(self.run.vectors)) if self.run.vectors else None

    @cached_property
    def _weights(self) -> list[tuple[Member, bytes]]:
        return [(member, self.read(file.weights)) for member, file in zip(self.members, self.files, strict=True)]

    @cached_property
    def needs(self) -> set[Need]:
        """Under the settings that it was trained with."""
        return {need for member, weights in self._weights for need in as_trained(member, weights).needs}

    def restore_members(self, crops: np.ndarray | None = None) -> list[Model]:
        context = Context(self.lexicon, self.fitted, crops)
        with ExitStack() as stack:
            if self.members[0].is_network:  # building one seeds torch, which the others need not even import
                from binvqa.models.network import contained

                stack.enter_context(contained())
            return [from_weights(weights, member, context) for member, weights in self._weights]


def _our_model(run: Run, asked: str | None, members: set[str]) -> str:
    complete = [name for name in grid.ROWS if members >= set(grid.members(name))]
    for name, users in run.users_models.items():
        if grid.model_name(asked) == grid.model_name(name) if asked else not complete:
            raise BinvqaError(
                f"{name} is your own model, and a run holds no code; name its file too: --model {users.file}:{name}"
            )
    return _choose("model", asked and grid.model_name(asked), complete + list(run.users_models) if asked else complete)


def _users_member(run: Run, code: UserCode) -> Member:
    if code.name not in run.users_models:
        raise BinvqaError(f"the run has no model {code.name!r}; train it with --models {code.file}:{code.name}")
    if code.own_key != run.users_models[code.name].key:
        raise BinvqaError(
            f"{code.file} is not the code that trained {code.name} in run {run.id}; "
            "give the file as it was then, or run the job again"
        )
    return Member(code)


def _choose(what: str, asked: str | None, available: list[str]) -> str:
    """The last is the default: the grid lists the fullest model, and the balanced set, last."""
    if asked is None:
        return available[-1]
    for name in available:
        if _loosely(name) == _loosely(asked):
            return name
    raise BinvqaError(f"the run has no {what} {asked!r}; it has {', '.join(map(repr, dict.fromkeys(available)))}")


def _loosely(name: str) -> tuple[str, str | float]:
    """Without its letter case, and with a variant's number as a number: pair_loss=0 is pair_loss=0.0."""
    axis, _, value = "".join(name.lower().split()).rpartition("=")
    try:
        return axis, float(value)
    except ValueError:
        return axis, value
