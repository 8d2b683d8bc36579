import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from binvqa.processes import worker_pool
from tests.support import ROOT

WAITING = """
import multiprocessing, signal, time
from binvqa.processes import worker_pool

signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    with worker_pool(2) as pool:
        futures = [pool.submit(time.sleep, 500) for _ in range(5)]
        print(*(worker.pid for worker in multiprocessing.active_children()), flush=True)
        futures[0].result()
except KeyboardInterrupt:
    pass
"""


def test_results_and_errors_come_back_and_unfinished_work_is_not_awaited():
    environment = dict(os.environ)
    with worker_pool(1) as pool:
        pid, failed, _ = pool.submit(os.getpid), pool.submit(int, "x"), pool.submit(time.sleep, 5000)
        assert pid.result() != os.getpid()
        assert isinstance(failed.exception(), ValueError)
    assert not psutil.pid_exists(pid.result())
    assert os.environ == environment
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_a_file_in_the_working_folder_is_not_taken_for_pythons_own(tmp_path, monkeypatch):
    (tmp_path / "signal.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    with worker_pool(1) as pool:
        assert pool.submit(abs, -1).result() == 1


@pytest.mark.parametrize("ctrl_c", [True, False])
def test_workers_end_with_their_parent(ctrl_c):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    parent = subprocess.Popen([sys.executable, "-c", WAITING], cwd=ROOT, start_new_session=True, **pipes)
    assert len(parent.stdout.readline().split()) == 2
    if ctrl_c:
        os.killpg(parent.pid, signal.SIGINT)
    else:
        parent.kill()
    _, errors = parent.communicate(timeout=120)  # the workers hold the pipes open for as long as they live
    assert (parent.returncode, errors) == (0, "") or not ctrl_c
