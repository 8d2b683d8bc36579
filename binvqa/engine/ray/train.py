"""Runs one trial data-parallel under Ray Train. If a worker dies, all go on from the last epoch's checkpoint."""

import os
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from ray import train
from ray.train.torch import TorchConfig, TorchTrainer, get_device
from ray.train.torch.config import _TorchBackend
from ray.tune.integration.ray_train import TuneReportCallback

from binvqa.engine.ray.cluster import RETRIES
from binvqa.engine.stage import Step
from binvqa.errors import BinvqaError
from binvqa.storage import Location

POLL_SECONDS = 0.1  # a worker waits at each report until Train has polled it, by default every 2 s


def _join(backend: str, url: str) -> None:
    context = train.get_context()
    torch.distributed.init_process_group(
        backend, url, rank=context.get_world_rank(), world_size=context.get_world_size()
    )


class _FileBackend(_TorchBackend):
    """Torch's TCP store listens on every interface, so on one machine the workers meet through a file."""

    def on_start(self, worker_group: Any, backend_config: Any) -> None:
        worker_group.execute(_join, backend=backend_config.backend, url=backend_config.init_method)


@dataclass
class _FileConfig(TorchConfig):
    @property
    def backend_cls(self) -> type:
        return _FileBackend


def train_in_parallel(step: Step[Any], cache: Location, cpu_each: float, gpus: bool, scratch: Path | None) -> None:
    """Called inside a Tune trial, which hears what the workers report. `scratch` is that of an embedded Ray."""

    def on_each_worker() -> None:
        if gpus and torch.cuda.is_available():
            torch.cuda.set_device(get_device())
        step.build(cache, publish=train.get_context().get_world_rank() == 0, report=train.report)

    os.environ.setdefault("RAY_TRAIN_HEALTH_CHECK_INTERVAL_S", str(POLL_SECONDS))
    backend, resources = "nccl" if gpus else "gloo", {"CPU": cpu_each, "GPU": int(gpus)}
    scaling = train.ScalingConfig(num_workers=step.resources[-1].workers, use_gpu=gpus, resources_per_worker=resources)
    to_tune: list[Any] = [TuneReportCallback()]
    # Train's own retries would also repeat an error in the data or the settings.
    for attempt in range(RETRIES + 1):
        # Train reloads whatever it finds under a run's name, so each attempt gets a private, empty place.
        with tempfile.TemporaryDirectory(dir=scratch) as state:
            name = f"{step.about['name'].replace('/', ' ')} {uuid.uuid4().hex[:6]}"
            trainer = TorchTrainer(
                on_each_worker,
                torch_config=_FileConfig(backend, f"file://{state}/rendezvous") if scratch else TorchConfig(backend),
                scaling_config=scaling,
                run_config=train.RunConfig(name=name, storage_path=state, callbacks=to_tune),
            )
            try:
                trainer.fit()
                return
            except train.TrainingFailedError as error:
                for cause in getattr(error, "worker_failures", {}).values():
                    if isinstance(cause, BinvqaError | MemoryError):
                        raise cause from error
                if attempt == RETRIES:
                    raise BinvqaError(f"a trial failed {RETRIES + 1} times: {error}") from error
