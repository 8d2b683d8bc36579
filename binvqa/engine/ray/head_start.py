"""Keeps every core busy while an embedded Ray's first flow waits for the driver and the workers to import Ray Data."""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

import ray

from binvqa.engine.ray.cluster import RETRIES
from binvqa.engine.ray.failures import explained
from binvqa.engine.stage import TASK, Step
from binvqa.garbage import collect_rarely
from binvqa.storage import Location

WARM_WORKERS = 8  # at most; a small job has no work for more


def _warm_up(then: Callable[[], object] | None) -> None:
    collect_rarely()
    import_module("binvqa.engine.ray.data")
    if then:
        with suppress(Exception):  # the step that needs it will fail too, and say why
            then()


def _build(step: Step[Any], cache: Location) -> None:
    step.build(cache)


def head_start(steps: list[Step[Any]], cache: Location, cpus: int) -> bool:
    """A lone task needs no Ray Data, so it runs while the others import that. Returns whether the steps are done."""
    lone = len(steps) == 1 and steps[0].resources == [TASK]
    building = [ray.remote(num_cpus=1, max_retries=RETRIES)(_build).remote(steps[0], cache)] if lone else []
    warm_up = ray.remote(num_cpus=1, max_retries=0)(_warm_up)
    for _ in range(min(cpus - len(building), WARM_WORKERS)):
        warm_up.remote(steps[0].meanwhile)
    _warm_up(None)
    with explained(steps[0].stage.name):
        ray.get(building)
    return lone
