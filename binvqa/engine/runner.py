"""Runs the steps that the cache lacks, each where its stage declares: in the driver, in Ray Data, or as a trial."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, TypeVar

from binvqa.config import Settings
from binvqa.engine.cache import Unit
from binvqa.engine.ray.cluster import Cluster
from binvqa.engine.ray.embedded import local_precision
from binvqa.engine.stage import Step
from binvqa.errors import BinvqaError, StorageError
from binvqa.progress import progress, say
from binvqa.runs.claims import Claim
from binvqa.runs.logs import Logs
from binvqa.runs.manifests import MANIFEST
from binvqa.storage import Location
from binvqa.user_code import UserCode

REPAIRS = 3  # how often a job goes back for units that turn out damaged when they are read
T = TypeVar("T")


class Runner:
    """On its own it runs everything in this process, and leaves no trace but the cache. A job uses `JobRunner`."""

    def __init__(self, output: Location) -> None:
        self.output, self.cache = output, output / "cache"
        self.finished: dict[str, Unit[Any]] = {}
        self.built: set[str] = set()
        self.seconds: dict[str, float] = {}

    @property
    def device(self) -> str:
        return "cpu"

    @property
    def on_one_machine(self) -> bool:
        return True

    def precision(self, asked: str) -> str:
        """The driver settles "auto" for all workers, so that a step's key says how its result was computed."""
        return local_precision(self.device) if asked == "auto" else asked

    def check_shared(self, files: list[Location]) -> None:
        """Raises unless every node sees these."""

    def __getitem__(self, step: Step[T]) -> Unit[T]:
        return self.finished[step.path]

    def one(self, label: str, step: Step[T]) -> Unit[T]:
        return self.run(label, [step])[0]

    def run(self, label: str, steps: Sequence[Step[T]]) -> list[Unit[T]]:
        """Of equal steps, the first runs. Put the longest first."""
        started = time.monotonic()
        wanted: dict[str, Step[T]] = {}
        for step in steps:
            wanted.setdefault(step.path, step)
        if missing := self._look_up([step for path, step in wanted.items() if path not in self.finished]):
            self._build(label, missing)
            self.built.update(step.path for step in missing)
            if lost := self._look_up(missing):
                raise StorageError(f"{self.cache / lost[0].path} was built but is not there; do all nodes share it?")
        self.seconds[label] = round(self.seconds.get(label, 0) + time.monotonic() - started, 2)
        return [self[step] for step in steps]

    def _look_up(self, steps: list[Step[Any]]) -> list[Step[Any]]:
        """Notes the finished steps and returns the others."""
        with ThreadPoolExecutor(16) as pool:
            units = list(pool.map(lambda step: step.find(self.cache), steps))
        self.finished |= {step.path: unit for step, unit in zip(steps, units, strict=True) if unit}
        return [step for step in steps if step.path not in self.finished]

    def _build(self, label: str, steps: list[Step[Any]]) -> None:
        with progress(label, len(steps)) as advance:
            for step in steps:
                step.build(self.cache)
                advance(1)


class JobRunner(Runner):
    """Claims its units against `clean`, keeps logs, and starts Ray when a step first needs it."""

    def __init__(self, output: Location, settings: Settings, use_ray: bool = True) -> None:
        super().__init__(output)
        self.callbacks = [UserCode.read(named) for named in settings.callbacks]
        self.claim = Claim(output)
        self.logs = Logs(output, self.claim.id)
        self.cluster = Cluster(settings, self.logs.ray_log) if use_ray else None
        self.has_begun = False  # any work beyond the first look at the data
        self.is_warm = False  # whether the workers have been told to import Ray Data

    @property
    def device(self) -> str:
        return "cuda" if self.cluster and self.cluster.uses_gpus else "cpu"

    @property
    def on_one_machine(self) -> bool:
        return not (self.cluster and self.cluster.address)

    def check_shared(self, files: list[Location]) -> None:
        if self.cluster:
            self.cluster.check_shared(files)

    def carry_out(self, job: Callable[[], T]) -> T:
        """A unit that turns out damaged when it is read has been withdrawn, and the job starts over to build it."""
        with self._running():
            for _ in range(REPAIRS):
                try:
                    return job()
                except BinvqaError as error:
                    if all((self.cache / f"{path}/{MANIFEST}").read_if_present() for path in self.finished):
                        raise
                    say(f"{str(error).partition(';')[0]}; building the step again.")
                    self.finished.clear()
            return job()

    @contextmanager
    def _running(self) -> Iterator[None]:
        """A job that is refused before its work begins leaves no claim, and so no trace in the history."""
        try:
            with self.cluster or nullcontext():
                self.check_shared([self.claim.file])
                yield
        except Exception:
            if not self.has_begun:
                with suppress(StorageError):
                    self.claim.file.delete()
            raise
        finally:
            with suppress(StorageError):  # the job's own error says more, and a finished run is safe already
                self.logs.close()

    def run(self, label: str, steps: Sequence[Step[T]]) -> list[Unit[T]]:
        self.has_begun |= any(not step.resources[-1].driver for step in steps)
        self.claim.add(step.path for step in steps)  # before looking, so that `clean` spares what is found
        return super().run(label, steps)

    def _build(self, label: str, steps: list[Step[Any]]) -> None:
        alike = defaultdict(list)
        for step in steps:
            alike[tuple(step.resources)].append(step)
        for (*_, resources), some in alike.items():
            if resources.driver or not self.cluster:
                super()._build(label, some)
                continue
            self.cluster.start()
            with progress(label, len(some)) as advance:
                if resources.trial:
                    from binvqa.engine.ray.tune import run_trials

                    run_trials(some, self.cache, self.cluster, self.logs, self.callbacks, advance)
                else:
                    self._run_flow(some, self.cluster, advance)
            self.logs.flush()

    def _run_flow(self, steps: list[Step[Any]], cluster: Cluster, advance: Callable[[int], None]) -> None:
        if self.on_one_machine and not self.is_warm:
            from binvqa.engine.ray.head_start import head_start

            self.is_warm = True
            if head_start(steps, self.cache, cluster.capacity.cpus):
                return
        from binvqa.engine.ray.data import run_flow

        run_flow(steps, self.cache, cluster, advance)
