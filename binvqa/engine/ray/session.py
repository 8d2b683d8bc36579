"""The driver's connection to Ray. What Ray and its workers have to say goes to a log file, not to the terminal."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, TextIO
from unittest import mock

_LEVEL_NOTE = "Set ray log level"  # with which each process starts


@contextmanager
def connected(log: Path | None, **options: Any) -> Iterator[Any]:
    """`ray.init(**options)` until the block ends. Yields what that returns."""
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")  # Ray's core would print its notes on stderr
    os.environ.setdefault("RAY_DISABLE_FAILURE_SIGNAL_HANDLER", "1")  # and a native stack on SIGTERM
    os.environ.setdefault("RAY_COLOR_PREFIX", "0")
    import ray

    with open(log or os.devnull, "a", buffering=1, encoding="utf-8", errors="backslashreplace") as file, _logged(file):
        try:
            # Ray's own handlers of SIGTERM exit with 15 or 1, and it has no option against them.
            with _stderr_to(file), mock.patch("ray._private.utils.set_sigterm_handler"):
                context = ray.init(log_to_driver=True, logging_level=logging.WARNING, **options)
            yield context
        finally:
            ray.shutdown()


def quieten() -> None:
    """Call it after importing Ray Data, which sets up a logger that prints. This sends its warnings to the log."""
    logger = logging.getLogger("ray.data")
    logger.handlers.clear()
    logger.setLevel(logging.WARNING)
    logger.propagate = True


@contextmanager
def _logged(file: TextIO) -> Iterator[None]:
    from ray._private.worker import print_worker_logs

    logger = logging.getLogger("ray")

    def write_warning(message: Warning | str, category: type[Warning], filename: str, lineno: int, *_: Any) -> None:
        logger.warning(warnings.formatwarning(message, category, filename, lineno, line="").strip())

    def write_remote_lines(data: dict[str, Any], *_: Any) -> None:
        """From a worker, a node's raylet or the autoscaler."""
        lines: Any = [line for line in data["lines"] if _LEVEL_NOTE not in line]
        print_worker_logs(data | {"lines": lines}, file)

    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(logger, "handlers", [logging.StreamHandler(file)]))
        stack.enter_context(mock.patch.object(warnings, "showwarning", write_warning))
        stack.enter_context(mock.patch("ray._private.worker.print_worker_logs", write_remote_lines))
        stack.enter_context(redirect_stdout(sys.stderr))  # stdout is for results
        yield


@contextmanager
def _stderr_to(file: TextIO) -> Iterator[None]:
    """Ray's core writes to stderr while it starts, before any log level applies."""
    saved = os.dup(2)
    os.dup2(file.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
