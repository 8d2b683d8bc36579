import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from binvqa.engine.ray.embedded import _LOCAL_ONLY
from tests.cluster.seaweed import _free_ports, seaweed
from tests.support import (
    ROOT,
)


@pytest.fixture(scope="package")
def s3(tmp_path_factory):
    with seaweed(tmp_path_factory.mktemp("weed")) as server:
        yield server


@pytest.fixture
def cluster(s3):
    """Its nodes have the keys, as an instance role would give them, but only the job brings the endpoint."""
    home, (port,) = Path(tempfile.mkdtemp(prefix="ray-", dir="/tmp")), _free_ports(1)
    (home / "ray_bootstrap_config.yaml").write_text("{}")  # or Ray asks cloud metadata addresses
    (home / "ray").mkdir()
    shared = (
        os.environ
        | _LOCAL_ONLY
        | {"HOME": str(home), "RAY_TMPDIR": str(home), "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    )
    process = subprocess.Popen(
        [sys.executable, ROOT / "tests/cluster/two_nodes.py", str(port), home],
        env={name: value for name, value in shared.items() if not name.startswith("AWS_ENDPOINT")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )
    try:
        raylet = next(int(line.split()[1]) for line in process.stdout if line.startswith("ready"))
        environment = shared | {"RAY_ADDRESS": f"http://127.0.0.1:{port}"}
        yield SimpleNamespace(process=process, worker=SimpleNamespace(pid=raylet), home=home, environment=environment)
    finally:
        started = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=60)
        for child in started:
            with suppress(psutil.Error):
                child.kill()
        shutil.rmtree(home, ignore_errors=True)
