"""The embedded Ray: its log and its dashboard, and that it stays on loopback."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
import requests

from binvqa.engine.ray.session import connected
from binvqa.errors import BinvqaError
from binvqa.pipeline.reading import SMALL_BYTES
from tests.pipeline.test_on_ray import assert_on_loopback, family
from tests.support import ROOT, finish, start, wait_for

DRIVER = """
import logging, sys, warnings
from pathlib import Path

import ray  # as a user's file may, before the job has set Ray's variables
ray._private.services.node_ip_address_from_perspective = lambda *_: sys.exit("Ray looked for a routable address")

from binvqa.config import Settings
from binvqa.engine.ray.cluster import Cluster, quieten

def count_sheep(row):
    print("a worker's line")
    return row

with Cluster(Settings(dashboard=True, device="cpu"), Path(sys.argv[1])) as cluster:
    cluster.start()
    assert ray._private.ray_constants.RAY_DISABLE_FAILURE_SIGNAL_HANDLER
    import ray.data
    quieten()
    ray.data.DataContext.get_current().enable_progress_bars = False
    ray.data.range(1).map(count_sheep).materialize()
    for library in ("data", "tune"):
        logging.getLogger(f"ray.{library}.part").warning(f"a warning of {library}")
        logging.getLogger(f"ray.{library}.part").info("mere news")
    warnings.warn("a warning of Python")
    print("ready", file=sys.stderr, flush=True)
    sys.stdin.readline()
"""


@pytest.mark.slow
def test_the_dashboard_shows_the_work_on_loopback_and_warnings_reach_the_log(tmp_path):
    (log := tmp_path / "ray.log").write_text("earlier\n")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", DRIVER, log], cwd=ROOT, text=True, **pipes) as process:
        said = [process.stderr.readline() for _ in range(4)]
        assert said[3] == "ready\n", said
        url, token = re.fullmatch(r"Dashboard: (http://127.0.0.1:\d+) .* token in (.*)\)\n", said[2]).groups()
        assert requests.get(f"{url}/api/v0/tasks").status_code == 401

        def shown(path):
            time.sleep(0.2)
            return requests.get(url + path, headers={"Authorization": f"Bearer {Path(token).read_text()}"}).text

        wait_for(lambda: "count_sheep" in shown("/api/v0/tasks"), process, 60)
        wait_for(lambda: "count_sheep" in shown("/api/data/datasets/01000000"), process, 60)
        wait_for(lambda: "a worker's line" in log.read_text(), process, 60)
        assert_on_loopback(family(process))
        assert finish(process) == ("", "")
    assert log.read_text().startswith("earlier\n")
    assert re.findall(r"a warning of (\w+)|mere news", log.read_text()) == ["data", "tune", "Python"]


LEAN_DRIVER = """
import json, sys
import psutil, ray

from binvqa.config import Settings
from binvqa.datasets.entries import list_files
from binvqa.engine.runner import JobRunner
from binvqa.engine.stage import TASK, Step
from binvqa.pipeline.files import Files, checksums
from binvqa.storage import locate

runner = JobRunner(locate(sys.argv[1]), Settings(device="cpu"))

def job():
    for by_path in (False, True):  # the first gets a head start, and the second is a flow
        files = Files(list_files(locate(sys.argv[2])), by_path)
        assert runner.one("Hashing", Step(checksums, files).on(TASK)).info.crcs == ["352441c2"]
    assert len(runner.built) == 2
    commands = [" ".join(child.cmdline()[:3]) for child in psutil.Process().children(recursive=True)]
    print(json.dumps([commands, ray.util.list_named_actors(all_namespaces=True)]), file=sys.__stdout__)

runner.carry_out(job)
"""


def test_without_a_dashboard_a_flow_runs_with_no_autoscaler_api_server_or_actor(tmp_path):
    (tmp_path / "file").write_text("abc")
    command = [sys.executable, "-c", LEAN_DRIVER, tmp_path / "out", tmp_path / "file"]
    done = subprocess.run(command, cwd=ROOT, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    commands, actors = json.loads(done.stdout)
    assert any("raylet" in command for command in commands)
    assert [command for command in commands if re.search(r"/(monitor|dashboard)\.py", command)] == actors == []


def test_bad_input_that_the_first_task_finds_gets_one_message(tmp_path):
    (tmp_path / "data").mkdir()
    with (tmp_path / "data/questions.zip").open("wb") as file:
        file.truncate(SMALL_BYTES)  # too large for the driver to read
    _, err = finish(start("prepare", "--data", tmp_path / "data", "--output", tmp_path / "out"), 1)
    assert "Starting Ray" in err
    assert err.count("error: ") == 1
    assert "questions.zip: a cut or damaged zip archive" in err


def test_a_ray_that_a_users_file_started_is_not_joined(monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr("ray.is_initialized", lambda: True)
    with pytest.raises(BinvqaError, match="must not start it"), connected(None):
        pass
