"""Jobs on a cluster that grows, whose GPU nodes can never start."""

import shutil
import subprocess
import sys

import pytest

from tests.cluster.fake_cloud import QUOTA, fake_cloud
from tests.cluster.seaweed import _free_ports
from tests.support import QUICK_FLAGS, ROOT, finish, latest, start, warm_copy

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def cloud():
    with fake_cloud(*_free_ports(2)) as started:
        yield started


@pytest.fixture
def output(reference, tmp_path):
    folder = warm_copy(reference, tmp_path / "out")
    shutil.rmtree(folder / "cache/train")
    return folder


def job(environment, data, output, *flags):
    flags += ("--models", "blind-q", "--set", "shared_folders=true", *QUICK_FLAGS)
    return start("ablations", "--data", data, "--output", output, *flags, env=environment)


def submit(cloud, environment, *arguments):
    command = [sys.executable, ROOT / "jobs/submit.py", *map(str, arguments)]
    return subprocess.run(command, env=environment | {"RAY_ADDRESS": cloud.dashboard}, capture_output=True, text=True)


def test_a_users_model_is_submitted_from_any_folder_and_starts_no_gpu_node(cloud, data, output, tmp_path):
    shutil.copy(ROOT / "jobs/my_model.py", tmp_path / "id_base.py")
    (tmp_path / "net.py").write_text("from id_base import MyModel\n\nclass Net(MyModel): ...")
    (tmp_path / "s.yaml").write_text(f"models: ['{tmp_path}/net.py:Net']\nshared_folders: true")
    cloud.launches.write_text("")
    options = ("--data", data, "--output", output, "--config", tmp_path / "s.yaml", "--set", "max_epochs=1")
    done = submit(cloud, cloud.environment, "ablations", *options, "--seeds", 2)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Using CPUs: the cluster has up to 2\n" in done.stdout
    assert set(cloud.launches.read_text().split()) == {"cpu"}
    assert {row["model"] for row in latest(output)["rows"]} == {"Net"}
    assert latest(output, "run.json")["settings"]["models"] == ["user_files/0/net.py:Net"]


BUSY_RAY_DATA = """
import time
from binvqa.config import Settings
from binvqa.engine.ray.cluster import Cluster

with Cluster(Settings(device="cpu")):
    import ray.data
    ray.data.range(16, override_num_blocks=16).map(lambda row: time.sleep(1) or row).materialize()
"""


def test_ray_data_starts_no_gpu_node_when_every_cpu_is_busy(cloud):
    eager = {"RAY_DATA_MIN_GAP_BETWEEN_AUTOSCALING_REQUESTS": "1"}
    cloud.launches.write_text("")
    subprocess.run([sys.executable, "-c", BUSY_RAY_DATA], env=cloud.environment | eager, cwd=ROOT, check=True)
    assert "gpu" not in cloud.launches.read_text()


def test_a_gpu_node_that_never_starts_ends_the_job_with_the_clouds_reason(cloud, data, output):
    _, err = finish(job(cloud.environment, data, output, "--device", "gpu", "--set", "node_wait_minutes=0.1"), 1)
    message = err.partition("error: ")[2]
    assert message.startswith("the GPU nodes that the job needs did not start in 0.1 minutes")
    assert QUOTA in message


def test_a_driver_with_a_wrong_token_is_told_so(cloud, data, tmp_path):
    _, err = finish(job(cloud.environment | {"RAY_AUTH_TOKEN": "wrong"}, data, tmp_path), 1)
    assert "ray get-auth-token" in err
    assert "no Ray cluster answers" not in err


@pytest.mark.parametrize("token", ["wrong", ""])
def test_a_second_laptop_is_told_that_it_needs_the_token(cloud, token):
    done = submit(cloud, cloud.environment | {"RAY_AUTH_TOKEN": token}, "ablations", "--output", "s3://any")
    assert done.returncode == 1
    assert done.stderr.startswith(f"error: the cluster at {cloud.dashboard} and this machine do not share a token")
