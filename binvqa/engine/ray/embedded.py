"""A Ray of this process's own, which listens on loopback only, sends nothing out and leaves nothing behind."""

import math
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from unittest import mock

import psutil

from binvqa.engine.ray.gpus import local_gpus
from binvqa.engine.ray.lean import lean_node
from binvqa.engine.ray.session import connected
from binvqa.processes import local_cpus
from binvqa.progress import say

_LOCAL_ONLY = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # keeps 127.0.0.1 from being replaced by a routable address
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    "NCCL_SOCKET_IFNAME": "lo",
}
_DASHBOARD = {  # it would ask other servers for charts; nothing can listen on port 0
    "RAY_GRAFANA_HOST": "DISABLED",
    "RAY_PROMETHEUS_HOST": "http://127.0.0.1:0",
}
_NO_DASHBOARD = {  # none would read these
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
}
# Steps exchange files, but decoded photos wait in Ray's object store for each core's actor. Unused, it costs nothing.
STORE_FOR_EACH_CPU, LARGEST_STORE = 2**30, 2**33


@cache
def local_precision(device: str) -> str:
    """`best_precision` for this machine. A CPU's is told without torch, whose import would slow a cached run."""
    if device == "cpu":
        processor = Path("/proc/cpuinfo")
        return "bf16" if processor.exists() and "avx512_bf16" in processor.read_text() else "fp32"
    # A cluster's head has none, and cannot see its workers' GPUs; they may not have started yet.
    return "fp32" if "fp32" in local_gpus().precisions.values() else "bf16"


@contextmanager
def embedded_ray(gpus: list[str], dashboard: bool, log: Path | None) -> Iterator[Path]:
    """Yields a scratch folder that lasts as long as Ray does."""
    saved, others = dict(os.environ), set(psutil.Process().children(recursive=True))
    # Ray's sockets go here, and their paths may have 107 bytes at most.
    scratch = Path(tempfile.mkdtemp(prefix="binvqa-", dir=None if len(tempfile.gettempdir()) < 24 else "/tmp"))
    session = ExitStack()
    try:
        os.environ.pop("RAY_ADDRESS", None)
        os.environ.update(_LOCAL_ONLY | (_DASHBOARD if dashboard else _NO_DASHBOARD), HOME=str(_private_home(scratch)))
        if gpus:
            os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(gpus)
        from ray._private.utils import get_num_cpus

        options = {
            "address": "local",
            "num_cpus": max(1, min(local_cpus(), math.floor(get_num_cpus(override_docker_cpu_warning=True)))),
            "num_gpus": len(gpus),
            "include_dashboard": dashboard,
            "dashboard_host": "127.0.0.1",
            "object_store_memory": min(
                STORE_FOR_EACH_CPU * local_cpus(), LARGEST_STORE, psutil.virtual_memory().available // 4
            ),
            "_node_ip_address": "127.0.0.1",
            "_temp_dir": str(scratch),
        }
        # Ray reads that variable when it is imported, which a user's file may have done already.
        session.enter_context(mock.patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
        if not dashboard:
            session.enter_context(lean_node())
        address = session.enter_context(connected(log, **options)).dashboard_url
        if dashboard:
            token = Path.home() / ".ray/auth_token"  # Ray makes one unless the user has chosen their own
            say(f"Dashboard: http://{address}" + (f" (it asks for the token in {token})" if token.exists() else ""))
        yield scratch
    finally:
        started = set(psutil.Process().children(recursive=True)) - others
        try:
            session.close()
        finally:
            for process in started:  # a worker busy in native code outlives Ray's own shutdown
                with suppress(psutil.Error):
                    process.kill()
            os.environ.clear()
            os.environ.update(saved)
            shutil.rmtree(scratch, ignore_errors=True)


def _private_home(scratch: Path) -> Path:
    """Even with usage stats off, Ray asks cloud metadata addresses where it runs, unless its home has this file."""
    home = scratch / "home"
    home.mkdir()
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    for name in (".aws", ".cache", ".config", ".local"):  # keys, model weights and packages stay within reach
        if (Path.home() / name).exists():
            (home / name).symlink_to(Path.home() / name)
    return home
