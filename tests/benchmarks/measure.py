"""Times a command from outside, start-up included, and watches the memory of all its processes."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Measured(NamedTuple):
    seconds: float
    gigabytes: float
    stdout: str
    driver_gigabytes: float  # the most that the first process alone has held

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.gigabytes:.1f} GB"


def _memory(process):
    """Private pages of all processes, and the most that one of them shares: libraries count once."""
    private, shared = 0, 0
    for member in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            info = member.memory_info()
            private, shared = private + info.rss - info.shared, max(shared, info.shared)
    return private + shared


def _high_water_mark(pid):
    """The kernel's own record, which misses no peak between two looks."""
    found = re.search(r"VmHWM:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text())
    return 1024 * int(found[1]) if found else 0


def measure(*command, cores=None):
    def pin():
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])

    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        started, peak, driver = time.perf_counter(), 0, 0
        process = subprocess.Popen([sys.executable, *map(str, command)], stdout=out, stderr=err, preexec_fn=pin)
        while True:
            try:
                process.wait(0.5)
                break
            except subprocess.TimeoutExpired:
                peak = max(peak, _memory(psutil.Process(process.pid)))
                driver = max(driver, _high_water_mark(process.pid))
        seconds = time.perf_counter() - started
        out.seek(0), err.seek(0)
        if process.returncode:
            raise RuntimeError(f"{command} failed:\n{err.read()}")
        return Measured(seconds, peak / 1e9, out.read(), driver / 1e9)


def binvqa(*arguments, cores=None):
    return measure("-m", "binvqa", *arguments, cores=cores)
