"""`make test-cluster`: the job through `ray job submit` on two nodes, with data and results on SeaweedFS."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from binvqa.engine.ray.embedded import _LOCAL_ONLY
from binvqa.storage import locate
from tests.cluster.seaweed import _free_ports, seaweed
from tests.support import (
    QUICK_FLAGS,
    ROOT,
    assert_same_numbers,
    descendant,
    finish,
    latest,
    run_here,
    start,
    unpack,
    wait_for,
)
from tests.worlds import world, write_world

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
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
        started = psutil.Process(process.pid).children(recursive=True)
        process.communicate(timeout=60)
        for child in started:
            with suppress(psutil.Error):
                child.kill()
        shutil.rmtree(home, ignore_errors=True)


def submit(cluster, data, output, *variables):
    command = [
        "make",
        "--old-file=install",
        "submit",
        f"DATA={data}",
        f"OUTPUT={output}",
        f"ARGS={' '.join(QUICK_FLAGS)}",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen([*command, *variables], cwd=ROOT, env=cluster.environment, **pipes)


def outcome(process):
    return process.communicate()[0], process.returncode


def test_a_submitted_job_outlives_a_node_and_is_cached_the_next_time(cluster, s3, data, reference, tmp_path):
    remote, output = s3.upload(data), f"{s3.uri}/results $(x) é"
    log, code = outcome(submit(cluster, remote, f"{s3.uri}/never", "DEVICE=gpu"))
    assert code
    assert "GPUs were asked for, but there is none" in log

    process = submit(cluster, remote, output.replace("$", "$$"))
    wait_for(lambda: descendant(cluster.worker, "ray::ResourceTrainable.train"), process)
    print(file=cluster.process.stdin, flush=True)
    assert next(line for line in cluster.process.stdout if line.startswith("killed"))
    log, code = outcome(process)
    assert code == 0, log
    assert latest(output)["rows"] == latest(reference.folder.parent.parent)["rows"]

    # The second time, as the schedule does it.
    conf = f"DATA='{remote}'; OUTPUT='{output}'; OPTIONS=({' '.join(QUICK_FLAGS)})"
    (tmp_path / "conf").write_text(f"{conf}; KEEP_RUNS=1; TIME_LIMIT=5m")
    nightly = subprocess.run(
        [ROOT / "jobs/schedule/nightly.sh", tmp_path / "conf"], env=cluster.environment, capture_output=True, text=True
    )
    assert nightly.returncode == 0, nightly.stdout
    assert "Removed 1 runs and 0 cache units" in nightly.stdout
    assert latest(output, "run.json")["built"] == latest(output, "run.json")["changes"] == []

    uploaded = [
        file for file in cluster.home.glob("head/session_latest/runtime_resources/*_files/**/*") if file.is_file()
    ]
    assert {file.suffix for file in uploaded} <= {"", ".lock", ".py", ".pyc", ".yaml", ".csv", ".jinja", ".css"}
    assert 0 < sum(file.stat().st_size for file in uploaded if file.suffix != ".pyc") < 2**20


def test_train_spans_two_nodes_and_a_job_folder_is_no_output(cluster, s3, data):
    log, code = outcome(submit(cluster, s3.upload(data), "results"))
    assert code
    assert "which Ray deletes after it" in log
    output = f"{s3.uri}/parallel"
    log, code = outcome(
        submit(
            cluster,
            s3.upload(data),
            output,
            "WORKERS=2",
            "ARGS=--models tuple+a-img --seeds 1 --set max_epochs=2",
        )
    )
    assert code == 0, log
    assert latest(output, "run.json")["devices"] == "2 CPU for each trial"
    assert len(latest(output)["rows"]) == 6


def test_a_job_waits_for_s3_to_come_back(s3, data, reference, tmp_path):
    remote, output = s3.upload(unpack(data, tmp_path / "unpacked")), f"{s3.uri}/outage"
    process = start("ablations", "--data", remote, "--output", output, *QUICK_FLAGS, "--models", "ngram,q+a-img")
    wait_for(lambda: descendant(process, "ray::ResourceTrainable"), process)
    s3.stop()
    time.sleep(10)
    s3.start()
    finish(process)
    assert_same_numbers(output, reference)
    assert not [file for file in locate(output).files() if file.path.endswith(".pkl")]


@pytest.mark.parametrize(
    ("bucket", "environment", "cure"),
    [
        ("s3://no-such-bucket", {}, "check the bucket's name"),
        ("s3://binvqa", {"AWS_SECRET_ACCESS_KEY": "wrong"}, "check AWS_ACCESS_KEY_ID"),
        ("s3://binvqa", {"AWS_ENDPOINT_URL_S3": "http://127.0.0.1:9"}, "check AWS_ENDPOINT_URL"),
    ],
)
def test_a_wrong_bucket_keys_or_endpoint_gets_one_message(s3, data, bucket, environment, cure):
    _, err = finish(start("ablations", "--data", data, "--output", f"{bucket}/out", env=os.environ | environment), 1)
    assert err.startswith(f"error: {bucket}/out")
    assert cure in err


def test_a_table_and_its_scene_graphs_give_the_same_numbers_on_s3(s3, tmp_path):
    folder, data = write_world(tmp_path / "data", *world(20)), locate(f"{s3.uri}/own data")
    for file in folder.iterdir():
        (data / file.name).write(file.read_bytes())
    here = run_here(folder, tmp_path / "out", models="prior,relational")
    assert run_here(data, f"{s3.uri}/own results", models="prior,relational").results == here.results
