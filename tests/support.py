"""Helpers for the tests that run jobs and edit data."""

import json
import shutil
import signal
import struct
import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from tensorboardX.proto.event_pb2 import Event

from binvqa.cli import main
from binvqa.config import load_settings
from binvqa.engine.runner import Runner
from binvqa.pipeline.jobs import prepare_scenes, run_job
from binvqa.storage import locate

ROOT = Path(__file__).parents[1]
TRIAL = "ray::ImplicitFunc"  # how the title of a Tune trial's process starts
QUICK = {"seeds": 2, "max_epochs": 2}
QUICK_FLAGS = ["--seeds", "2", "--set", "max_epochs=2"]


def run_here(data, output, command="ablations", **settings):
    """A job without Ray."""
    return run_job(command, locate(data), locate(output), load_settings(QUICK | settings), use_ray=False)


def output_of(finished):
    return Path(finished.folder.uri).parents[1]


def prepared(finished):
    runner = Runner(finished.folder.parent.parent)
    return prepare_scenes(runner, locate(finished.run.inputs.location), load_settings(finished.run.settings))


def warm_copy(finished, folder):
    """An output location that already holds this run and its cache."""
    return Path(shutil.copytree(output_of(finished), folder))


def built_stages(finished):
    return {unit.partition("/")[0] for unit in finished.run.built}


def latest(output, file="results.json"):
    output = locate(output)
    return json.loads((output / json.loads((output / "latest.json").read())["run"] / file).read())


def assert_same_numbers(output, reference):
    """Every row of the latest run is in the reference, to the last digit."""
    expected, rows = json.loads((reference.folder / "results.json").read())["rows"], latest(output)["rows"]
    assert rows
    assert [row for row in rows if row not in expected] == []


def unpack(data, folder):
    for archive in data.glob("*.zip"):
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(folder)
    shutil.copy(data / "corrections.json", folder)
    return folder


@contextmanager
def editing(folder, pattern):
    """The JSON of the first file that matches, saved again afterwards."""
    file = min(folder.rglob(pattern))
    content = json.loads(file.read_text())
    yield content
    file.write_text(json.dumps(content))


def present(scene):
    return [i for available in scene["scene"]["availableObject"] for i in available["instance"] if i["present"]]


def call(capsys, *arguments):
    """A command in this process: its exit code or message, and its stdout."""
    with pytest.raises(SystemExit) as stopped:
        main(list(map(str, arguments)))
    return stopped.value.code, capsys.readouterr().out


def start(*arguments, **options):
    """As from a terminal: a shell's background jobs, which the tests may be, ignore Ctrl-C."""
    command = [sys.executable, "-m", "binvqa", *map(str, arguments)]
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def finish(process, code=0):
    out, err = process.communicate()
    assert process.returncode == code, err
    assert "Traceback" not in err
    return out, err


def wait_for(find, process, seconds=240):
    """The first thing that `find` returns while the process lives."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def descendant(process, title):
    """One of this process's own descendants, by the title that Ray gives it."""
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.Error):
            if " ".join(child.cmdline()).startswith(title):
                return child
    return None


def logged(folder, tag):
    """A trial's (epoch, loss), from its event files in the order that TensorBoard reads them."""
    found = []
    for data in (file.read_bytes() for file in sorted(folder.glob("events.out.tfevents.*"))):
        while data:
            (length,) = struct.unpack("<Q", data[:8])
            event, data = Event.FromString(data[12 : 12 + length]), data[16 + length :]
            found += [(event.step, value.simple_value) for value in event.summary.value if value.tag == tag]
    return found
