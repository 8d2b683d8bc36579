"""Progress on stderr: a bar on a terminal, an occasional line in a log."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

QUIET_SECONDS, LOG_SECONDS = 0.5, 15  # work that is over sooner than the first leaves no line


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with each amount done."""
    console, started, ended = Console(stderr=True), time.monotonic(), threading.Event()
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    task = bar.add_task(label, total=total or None)

    def log() -> None:
        wait = QUIET_SECONDS
        while not ended.wait(wait):
            say(f"{label}: {bar.tasks[0].completed:,.0f} of {total:,}" if total > 1 else f"{label} ...")
            wait = LOG_SECONDS

    if console.is_terminal:
        bar.start()
    else:
        threading.Thread(target=log, daemon=True).start()
    try:
        yield lambda amount: bar.advance(task, amount)
    finally:
        ended.set()
        if console.is_terminal:
            bar.stop()
    if (seconds := time.monotonic() - started) >= QUIET_SECONDS:
        say(f"{label}: done in {seconds:.1f} s")
