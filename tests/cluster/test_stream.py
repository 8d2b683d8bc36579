"""Tasks that feed a pool of actors, as photos are decoded for the networks."""

import json
import subprocess
import sys
from collections import Counter

import pytest

from binvqa.processes import local_cpus
from tests.support import ROOT

DRIVER = """
import json, os, sys, time
import pyarrow as pa
from binvqa.config import Settings
from binvqa.engine.runner import JobRunner
from binvqa.engine.stage import NETWORK, TASK, Rows, stage
from binvqa.storage import locate

@stage(TASK)
def feed(number) -> pa.Table:
    time.sleep(2 if number else 0)  # so the actors have almost nothing to do at first
    return pa.table({"pixels": [bytes(10**6)] * 100})

@stage(NETWORK)
def work(out, rows) -> dict:
    started = time.time()
    time.sleep(4)
    return {"actor": os.getpid(), "started": started}

os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
runner = JobRunner(locate(sys.argv[1]), Settings(device="cpu"))
units = runner.carry_out(lambda: runner.run("Working", [Rows(feed, number).into(work) for number in range(10)]))
print(json.dumps([unit.info for unit in units]))
"""


@pytest.mark.cluster
@pytest.mark.skipif(local_cpus() < 2, reason="needs two cores")
def test_each_core_keeps_its_actor_though_the_large_blocks_are_slow_to_come(tmp_path):
    done = subprocess.run([sys.executable, "-c", DRIVER, tmp_path], cwd=ROOT, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    steps_by_actor = Counter(step["actor"] for step in json.loads(done.stdout))
    assert len(steps_by_actor) == 2
    assert min(steps_by_actor.values()) >= 3
