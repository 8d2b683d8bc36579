"""Runs steps on all the cores of one machine, without Ray."""

import time
from collections import deque
from concurrent.futures import BrokenExecutor
from typing import Any

from binvqa.engine.runner import Runner
from binvqa.engine.stage import Step
from binvqa.errors import BinvqaError
from binvqa.processes import local_cpus, worker_pool
from binvqa.progress import progress

START_SECONDS = 0.5  # that a worker takes to start; it should then have twice as much to do


class PoolRunner(Runner):
    """Works alone until the steps so far show that the rest will repay starting other processes."""

    def _build(self, label: str, steps: list[Step[Any]]) -> None:
        waiting, started, workers = deque(steps), time.process_time(), 1
        with progress(label, len(steps)) as advance:
            while waiting and workers < 2:
                waiting.popleft().build(self.cache)
                advance(1)
                if (spent := time.process_time() - started) >= START_SECONDS:
                    expected = spent / (len(steps) - len(waiting)) * len(waiting)
                    workers = min(local_cpus(), len(waiting), int(expected / (2 * START_SECONDS)))
            if not waiting:
                return
            try:
                with worker_pool(workers) as pool:
                    built = [pool.submit(step.build, self.cache) for step in waiting]
                    for future in built:  # in order, so that the error is the one that a single process would meet
                        future.result()
                        advance(1)
            except BrokenExecutor as error:
                raise BinvqaError("a worker process was killed, perhaps for want of memory") from error
