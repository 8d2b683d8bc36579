"""Stages, and the steps that call them.

A stage is a typed function in binvqa/pipeline. It writes to `out`, may return a Struct of facts, and sees nothing but
its arguments, which make its cache key. A step is one call of a stage that has not been made yet:

    Step(fit, tables, "signed")                                    one function
    Rows(read, shard).then(parse, parser).into(join, images)       a shard's rows, flowing through Ray Data operators
"""

import inspect
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Concatenate, Generic, NamedTuple, ParamSpec, Self, TypeVar

import pyarrow as pa

from binvqa.engine.cache import Attempt, Unit, attempt_at, find_unit
from binvqa.engine.keys import code_key, digest
from binvqa.garbage import collect_rarely
from binvqa.runs.manifests import UNIT_FORMAT
from binvqa.storage import Location

P = ParamSpec("P")
Info = TypeVar("Info")
Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Resources:
    """Where a stage runs. By default it is a Ray Data task with one CPU."""

    driver: bool = False  # in the driver: for work that costs less than starting a worker
    actors: bool = False  # on a pool of actors, which keep a large network loaded
    large: bool = False  # without GPUs, one actor with all its node's cores: a copy for each core would not fit
    gpu: bool = False  # with a GPU, if the job uses GPUs
    trial: bool = False  # as a Tune trial
    workers: int = 0  # of a trial that is data-parallel under Ray Train


DRIVER, TASK = Resources(driver=True), Resources()
NETWORK, TRIAL = Resources(actors=True, gpu=True), Resources(trial=True, gpu=True)
LARGE_NETWORK = Resources(actors=True, large=True, gpu=True)
_RESOURCES: dict[Callable[..., Any], Resources] = {}


def stage(resources: Resources) -> Callable[[Function], Function]:
    """Declares what a stage or an operator needs. The function stays a plain function."""

    def declare(function: Function) -> Function:
        _RESOURCES[function] = resources
        return function

    return declare


_signature = cache(inspect.signature)


class Call(NamedTuple):
    """A function, and its arguments after those that the engine supplies."""

    function: Callable[..., Any]
    arguments: dict[str, Any]

    @classmethod
    def of(cls, function: Callable[..., Any], supplied: int, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Self:
        bound = _signature(function).bind(*[None] * supplied, *args, **kwargs)
        bound.apply_defaults()
        return cls(function, dict(list(bound.arguments.items())[supplied:]))

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def code(self) -> str:
        return code_key(f"{self.function.__module__}.{self.name}")

    @property
    def key(self) -> list[Any]:
        return [self.code, self.arguments]

    def __call__(self, *supplied: Any) -> Any:
        return self.function(*supplied, **self.arguments)


class Step(Generic[Info]):
    """One unit of work, which ends as one unit of the cache."""

    def __init__(self, stage: Callable[Concatenate[Attempt, P], Info], /, *args: P.args, **kwargs: P.kwargs) -> None:
        self._plan([Call.of(stage, 1, args, kwargs)])

    def _plan(self, calls: list[Call]) -> None:
        self.calls = calls  # the operators that rows flow through, if any, and then the stage
        self.resources = [_RESOURCES[call.function] for call in calls]
        self.about: dict[str, Any] = {}  # for the dashboard and the logs: a trial's `name`, and its configuration
        self.follow_up: Callable[[Unit[Info]], Step[Any]] | None = None  # what a worker may as well do next
        self.meanwhile: Callable[[], object] | None = None  # what idle workers may load, if this step starts Ray

    def on(self, resources: Resources) -> Self:
        """The same step, where its arguments call for other resources than its stage declares."""
        moved = copy(self)
        moved.resources = [resources] * len(self.calls)
        return moved

    @property
    def stage(self) -> Call:
        return self.calls[-1]

    @cached_property
    def path(self) -> str:
        return f"{self.stage.name}/{digest([UNIT_FORMAT, self.calls])}"

    def find(self, cache: Location) -> Unit[Info] | None:
        return find_unit(cache, self.path, _signature(self.stage.function).return_annotation)

    def build(self, cache: Location, **how: Any) -> None:
        """All of it, in this process. `how` is passed to the attempt."""
        rows: list[pa.Table] = []
        for operator in self.calls[:-1]:
            rows = [operator(*rows)]
        self.finish(cache, *rows, **how)

    def finish(self, cache: Location, *rows: pa.Table, **how: Any) -> None:
        """The stage alone, given the rows that its operators made."""
        collect_rarely()
        with attempt_at(cache, self.path, **how) as out:
            out.info = self.stage(out, *rows)


class Rows:
    """One shard's rows on their way through operators. An operator maps a table to a table that is not empty."""

    def __init__(self, read: Callable[P, pa.Table], /, *args: P.args, **kwargs: P.kwargs) -> None:
        self.calls = [Call.of(read, 0, args, kwargs)]

    def then(
        self, operator: Callable[Concatenate[pa.Table, P], pa.Table], /, *args: P.args, **kwargs: P.kwargs
    ) -> Self:
        longer = copy(self)
        longer.calls = [*self.calls, Call.of(operator, 1, args, kwargs)]
        return longer

    def into(
        self, stage: Callable[Concatenate[Attempt, pa.Table, P], Info], /, *args: P.args, **kwargs: P.kwargs
    ) -> Step[Info]:
        step: Step[Info] = Step.__new__(Step)
        step._plan([*self.calls, Call.of(stage, 2, args, kwargs)])
        return step
