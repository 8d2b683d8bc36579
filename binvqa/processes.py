"""Work in other processes of this machine, for the commands that would be over before Ray had started."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager

_SAFE_PATH = "PYTHONSAFEPATH"


def local_cpus() -> int:
    """Those that this process may use: Ray itself counts a container's quota, but not the affinity mask."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def worker_pool(processes: int) -> Iterator[Executor]:
    """However the block ends, the workers end with it, and at once."""
    context = multiprocessing.get_context("spawn")  # a fork would share this process's connections to S3
    others = set(context.active_children())

    def kill_workers() -> None:
        for worker in set(context.active_children()) - others:
            worker.kill()

    with ExitStack() as running:
        with ExitStack() as starting:
            if _SAFE_PATH not in os.environ:  # else a file such as ./signal.py would be imported for Python's own
                os.environ[_SAFE_PATH] = "1"
                starting.callback(os.environ.pop, _SAFE_PATH)
            pool = running.enter_context(ProcessPoolExecutor(processes, context, initializer=_end_with_parent))
            running.callback(kill_workers)
            # Workers inherit the mask, so Ctrl-C is this process's alone to handle, even while they start.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            starting.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
            for _ in range(processes):  # the pool starts a worker for each call that finds none idle
                pool.submit(os.getpid)
        yield pool


def _end_with_parent() -> None:
    """Else a worker would outlive a parent that was killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
