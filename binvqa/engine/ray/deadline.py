"""Ends a job whose work waits for a node that never comes. Ray itself would wait, and try again, for ever."""

import re
import signal
import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from binvqa.errors import BinvqaError
from binvqa.progress import say

POLL_SECONDS = 2.0
NOTICE_SECONDS = 10  # a shorter wait is not worth a line
CLEAN_UP_SECONDS = 30  # after which the interrupt is repeated, since a library may have swallowed it
IDLE_USE = {"GPU": 0.0, "CPU": 0.85}  # a worker takes more; trials that only wait for their workers take less
_INTERRUPT = signal.SIGUSR2  # a background job ignores SIGINT, and Tune takes SIGUSR1
# The autoscaler's status leaves out the cloud's reason, and failed setups. Its log has both.
_FAILURE = re.compile(r"Failed to launch \d+ node.*|Ray installation failed.*|Removing .*\(launch failed\).*")


@contextmanager
def node_deadline(minutes: float, gpus: bool, gcs_address: str, session: Path) -> Iterator[None]:
    """Interrupts the block, which must be in the main thread, and raises a BinvqaError in its place."""
    watcher = Watcher(minutes, gpus, gcs_address, AutoscalerLog(session / "logs/monitor.log"))
    previous = signal.signal(_INTERRUPT, signal.default_int_handler)
    watcher.start()
    try:
        yield
    finally:
        watcher.ended.set()
        watcher.join(POLL_SECONDS)
        signal.signal(_INTERRUPT, previous)
        if watcher.failure:
            raise BinvqaError(watcher.failure) from None


def at_work(status: Any) -> set[str]:
    """The resources that workers hold, by the autoscaler's status."""
    return {use.resource_name for use in status.cluster_resource_usage if use.used > IDLE_USE.get(use.resource_name, 0)}


def wanted(status: Any) -> set[str]:
    """The resources that work waits for."""
    demands = status.resource_demands
    queued = (*demands.ray_task_actor_demand, *demands.placement_group_demand)
    resources = {_scarcest(item.bundle) for demand in queued for item in demand.bundles_by_count}
    # Ray Data and Train may ask for a size of cluster instead. Such a request stays listed after it is met.
    size: Counter[str] = Counter()
    for demand in demands.cluster_constraint_demand:
        for item in demand.bundles_by_count:
            resource = _scarcest(item.bundle)
            size[resource] += item.count * item.bundle.get(resource, 0)
    return resources | {resource for resource in size if size[resource] > status.total_resources().get(resource, 0)}


def _scarcest(bundle: Mapping[str, float]) -> str:
    return "GPU" if bundle.get("GPU") else "CPU"


class AutoscalerLog:
    """The part written during this job. It is on the head, where a submitted job's driver runs."""

    def __init__(self, file: Path) -> None:
        self.file, self.position = file, file.stat().st_size if file.exists() else 0
        self.last_failure = ""

    def read_on(self) -> None:
        with suppress(OSError), self.file.open("rb") as opened:
            opened.seek(self.position)
            lines = opened.read().rpartition(b"\n")[0]
            self.position += len(lines)
            for failure in _FAILURE.findall(lines.decode(errors="replace")):
                if not self.last_failure:  # the job may well go on with fewer nodes, so the user hears of it now
                    say(f"The autoscaler says: {failure}")
                self.last_failure = failure


class Watcher(threading.Thread):
    """Times how long work waits for a resource while none of it is at work. A queue that moves is no wait."""

    def __init__(self, minutes: float, gpus: bool, gcs_address: str, log: AutoscalerLog) -> None:
        super().__init__(daemon=True)
        self.minutes, self.gcs_address, self.log = minutes, gcs_address, log
        self.waited = dict.fromkeys(("GPU", "CPU") if gpus else ("CPU",), 0.0)  # seconds
        self.ended, self.failure = threading.Event(), ""

    def run(self) -> None:
        self.failure = self._watch()
        while self.failure and not self.ended.is_set():
            signal.pthread_kill(threading.main_thread().ident or 0, _INTERRUPT)
            self.ended.wait(CLEAN_UP_SECONDS)

    def _watch(self) -> str:
        from ray.autoscaler.v2.sdk import get_cluster_status
        from ray.exceptions import RayError

        last_look = time.monotonic()
        while not self.ended.wait(POLL_SECONDS):
            self.log.read_on()
            try:
                status = get_cluster_status(self.gcs_address)
            except RayError:  # a busy head; a dead one ends the job anyway
                continue
            seconds, last_look = time.monotonic() - last_look, time.monotonic()
            if resource := self.count(status, seconds):
                return self._explanation(resource)
        return ""

    def count(self, status: Any, seconds: float) -> str:
        """Returns the resource whose time is up, if any."""
        for resource, before in self.waited.items():
            if resource in at_work(status):
                self.waited[resource] = 0
            elif resource in wanted(status):
                self.waited[resource] += seconds  # summed, since Train withdraws its request now and then
            if self.waited[resource] > 60 * self.minutes:
                return resource
            if before <= NOTICE_SECONDS < self.waited[resource]:
                say(f"Waiting for {resource} nodes, for up to {self.minutes:g} minutes ...")
        return ""

    def _explanation(self, resource: str) -> str:
        cause = f"says: {self.log.last_failure}" if self.log.last_failure else "has reported no error."
        on_cpus = ", or pass --device cpu" if resource == "GPU" else ""
        return (
            f"the {resource} nodes that the job needs did not start in {self.minutes:g} minutes. "
            f"The autoscaler {cause}\nCheck the cloud's quota and `ray monitor cluster.yaml`, "
            f"or raise the setting node_wait_minutes{on_cpus}. Finished work is kept for the next run."
        )
