"""Ray's real autoscaler over its fake nodes, on loopback. This cloud refuses GPU nodes as EC2 does without a quota."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil
import yaml
from ray.autoscaler._private.fake_multi_node.node_provider import (
    FAKE_HEAD_NODE_ID,
    FAKE_HEAD_NODE_TYPE,
    FakeMultiNodeProvider,
)
from ray.autoscaler.node_launch_exception import NodeLaunchException
from ray.autoscaler.tags import TAG_RAY_USER_NODE_TYPE

from binvqa.engine.ray.embedded import _LOCAL_ONLY

ROOT = Path(__file__).parents[2]
MEMORY = 200 * 2**20
MEMORIES = {"memory": 2**32, "object_store_memory": MEMORY}  # `ray up` fills them in; Ray Data asks for memory too
COMMANDS = ("initialization", "setup", "head_setup", "worker_setup", "head_start_ray", "worker_start_ray")
QUOTA = "You have requested more vCPU capacity than your current vCPU limit of 0 allows"


class Provider(FakeMultiNodeProvider):
    def create_node_with_resources_and_labels(self, node_config, tags, count, resources, labels):
        with (Path.home() / "launches").open("a") as launches:
            print(tags[TAG_RAY_USER_NODE_TYPE], file=launches)
        if resources.get("GPU"):
            raise NodeLaunchException("VcpuLimitExceeded", QUOTA, None)
        resources = {name: amount for name, amount in resources.items() if name != "memory"}  # a node finds its own
        super().create_node_with_resources_and_labels(node_config, tags, count, resources, labels)


def _config(address):
    def node(count, **resources):
        return {"resources": resources | MEMORIES, "node_config": {}, "max_workers": count}

    shipped = yaml.safe_load((ROOT / "cluster.yaml").read_text())["available_node_types"]
    provider = {"type": "external", "module": f"{__name__}.Provider", "gcs_address": address, "launch_multiple": True}
    provider |= {"use_node_id_as_ip": True, "disable_node_updaters": True, "disable_launch_config_check": True}
    return {
        "cluster_name": "fake",
        "max_workers": 3,
        "provider": provider,
        **{f"{kind}_commands": [] for kind in COMMANDS},
        "file_mounts": {},
        "cluster_synced_files": [],
        "idle_timeout_minutes": 5,
        "head_node_type": FAKE_HEAD_NODE_TYPE,
        "available_node_types": {
            FAKE_HEAD_NODE_TYPE: node(0, CPU=1),
            "cpu": node(1, CPU=1),
            "gpu": node(2, CPU=8, GPU=2) | {"labels": shipped["gpu"]["labels"]},
        },
    }


@contextmanager
def fake_cloud(port, dashboard_port, autoscaler_v2=True):
    """Ray's own AutoscalingCluster is of no use here: it runs `ray stop`, which ends every Ray on the machine."""
    home, address = Path(tempfile.mkdtemp(prefix="ray-", dir="/tmp")), f"127.0.0.1:{port}"
    (config := home / "ray_bootstrap_config.yaml").write_text(yaml.safe_dump(_config(address)))
    (home / "launches").touch()
    client = os.environ | _LOCAL_ONLY | {"HOME": str(home), "RAY_TMPDIR": str(home), "RAY_AUTH_TOKEN": "test"}
    client |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    head = client | {
        "PYTHONPATH": str(ROOT),
        "RAY_FAKE_CLUSTER": "1",
        "RAY_enable_autoscaler_v2": str(int(autoscaler_v2)),  # what `ray up` starts
        "RAY_CLOUD_INSTANCE_ID": FAKE_HEAD_NODE_ID,
        "RAY_NODE_TYPE_NAME": FAKE_HEAD_NODE_TYPE,
        "AUTOSCALER_UPDATE_INTERVAL_S": "1",
        "PYTHONUNBUFFERED": "1",
    }
    command = ["ray", "start", "--head", "--block", f"--autoscaling-config={config}", "--node-ip-address=127.0.0.1"]
    command += [f"--port={port}", f"--dashboard-port={dashboard_port}", "--dashboard-agent-listen-port=0"]
    command += ["--num-cpus=1", f"--object-store-memory={MEMORY}", "--min-worker-port=0", "--max-worker-port=0"]
    process = subprocess.Popen(command, env=head, stdout=subprocess.PIPE, text=True)
    try:
        assert any("Ray runtime started" in line for line in process.stdout)
        yield SimpleNamespace(
            environment=client | {"RAY_ADDRESS": address},
            dashboard=f"http://127.0.0.1:{dashboard_port}",
            launches=home / "launches",
        )
    finally:
        for started in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.Error):
                started.kill()
        process.wait()
        shutil.rmtree(home, ignore_errors=True)
