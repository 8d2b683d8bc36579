"""Runs steps as named Tune trials on reused actors. They report each epoch; their state is in the cache."""

import io
import os
import tempfile
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from typing import Any

import ray
from ray import tune

from binvqa.engine.ray.cluster import RETRIES, Cluster, quieten
from binvqa.engine.ray.failures import user_error
from binvqa.engine.stage import Step
from binvqa.errors import BinvqaError
from binvqa.runs.logs import Logs
from binvqa.storage import Location
from binvqa.user_code import UserCode

LAUNCHER_CPU = 0.01  # of a trial that only waits for Train's workers
LOSSES = ("train_loss", "validation_loss")


def binvqa_trial(
    config: dict[str, Any], steps: dict[str, Step[Any]], cache: Location, build: Callable[..., None]
) -> None:
    """An error is reported and not raised: Tune would try again, which helps only after a process has died."""
    step = steps[config["trial"]["step"]]
    try:
        if not step.find(cache):  # an overlapping run, or an attempt that died on its way out, may have built it
            build(step, cache)
        if step.follow_up and (unit := step.find(cache)) and not (then := step.follow_up(unit)).find(cache):
            then.build(cache)
    except Exception as error:
        tune.report({"failure": user_error(error) or f"{step.about['name']} failed:\n{traceback.format_exc()}"})


def _alone(step: Step[Any], cache: Location) -> None:
    step.build(cache, report=tune.report)


def _under_train(step: Step[Any], cache: Location, **workers: Any) -> None:
    from binvqa.engine.ray.train import train_in_parallel

    train_in_parallel(step, cache, **workers)


class _Watcher(tune.Callback, tune.Stopper):
    """Shows progress, logs the losses, and ends the grid at the first trial that fails for good."""

    def __init__(self, logs: Logs, advance: Callable[[int], None]) -> None:
        self.logs, self.advance, self.failure = logs, advance, ""

    def __getstate__(self) -> dict[str, Any]:
        return {"failure": self.failure}

    def on_trial_result(
        self, iteration: int, trials: list[Any], trial: Any, result: dict[str, Any], **info: Any
    ) -> None:
        self.failure = self.failure or result.get("failure", "")
        if "epoch" in result:
            self.logs.add_epoch(str(trial), result["epoch"], {name: result[name] for name in LOSSES})

    def on_trial_complete(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        self.advance(1)

    def on_trial_error(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
        self.failure = self.failure or f"{trial} failed {RETRIES + 1} times:\n{trial.get_error()}"

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return False

    def stop_all(self) -> bool:
        return bool(self.failure)


def _callback(code: UserCode) -> tune.Callback:
    if not isinstance(callback := code.load(), tune.Callback):
        raise BinvqaError(f"callbacks: {code.name} in {code.file} is not an instance of ray.tune.Callback")
    return callback


def run_trials(
    steps: list[Step[Any]],
    cache: Location,
    cluster: Cluster,
    logs: Logs,
    callbacks: list[UserCode],
    advance: Callable[[int], None],
) -> None:
    """The steps have the same resources."""
    quieten()
    workers, gpus, capacity = steps[0].resources[-1].workers, cluster.uses_gpus, cluster.capacity
    at_once = max(1, min(len(steps), (capacity.gpus if gpus else capacity.cpus) // max(1, workers)))
    build: Callable[..., None] = _alone
    resources: dict[str, float] = {"cpu": 1, "gpu": int(gpus)}
    if workers:
        build = partial(_under_train, cpu_each=capacity.cpu_per_worker(workers), gpus=gpus, scratch=cluster.scratch)
        resources = {"cpu": LAUNCHER_CPU}
    os.environ.update(
        TUNE_DISABLE_AUTO_CALLBACK_LOGGERS="1",  # they would write beside Tune's pickles
        TUNE_DISABLE_SIGINT_HANDLER="1",  # Ctrl-C must end the job, not return half a grid
        TUNE_MAX_PENDING_TRIALS_PG=str(at_once),
    )
    trainable = tune.with_parameters(binvqa_trial, steps={step.path: step for step in steps}, cache=cache, build=build)
    watcher = _Watcher(logs, advance)
    # Tune pickles its state. That goes to a private folder, never to the output. Its banner goes nowhere.
    with tempfile.TemporaryDirectory(dir=cluster.scratch) as state, redirect_stdout(io.StringIO()):
        tune.Tuner(
            tune.with_resources(trainable, resources),
            param_space={"trial": tune.grid_search([step.about | {"step": step.path} for step in steps])},
            tune_config=tune.TuneConfig(
                reuse_actors=True,
                max_concurrent_trials=at_once,
                trial_name_creator=lambda trial: trial.config["trial"]["name"],
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name=f"binvqa-{ray.get_runtime_context().get_job_id()}",
                storage_path=state,
                verbose=0,
                callbacks=[watcher, *map(_callback, callbacks)],
                stop=watcher,
                failure_config=tune.FailureConfig(max_failures=RETRIES),
            ),
        ).fit()
    if watcher.failure:
        raise BinvqaError(watcher.failure)
