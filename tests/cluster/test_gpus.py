"""Which GPUs a job on this machine takes, with a stand-in for torch."""

import sys

import pytest

from binvqa.config import Settings
from binvqa.engine.ray.cluster import Cluster
from binvqa.engine.ray.embedded import local_precision
from binvqa.engine.ray.gpus import local_gpus
from binvqa.errors import BinvqaError

TORCH = """
import os
from unittest.mock import MagicMock, Mock

__version__, dtype, float32, bfloat16 = "2.13", int, 32, 16
cuda = Mock(device_count=lambda: len(GPUS), get_device_capability=lambda device: (GPUS[device.index], 0))

def device(name):
    return Mock(type="cuda", index=int(name[5:]))

def ones(*shape, device):
    if (gpu := GPUS[int(device[5:])]) == "crash":
        os._exit(139)
    if isinstance(gpu, str):
        raise RuntimeError(gpu)
    return MagicMock()
"""
OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 11040)."
OLD_CHIP = "CUDA error: no kernel image is available for execution on the device\nCUDA kernel errors might be ..."


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Each GPU is its compute capability, or what goes wrong on it."""

    def has(*gpus):
        (tmp_path / "torch.py").write_text(f"GPUS = {gpus!r}\n{TORCH}")

    (tmp_path / "nvidia-smi").touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    local_gpus.cache_clear()
    local_precision.cache_clear()
    yield has
    local_gpus.cache_clear()
    local_precision.cache_clear()


@pytest.mark.parametrize(
    ("gpus", "cause"),
    [([OLD_DRIVER], "driver on your system is too old"), ([OLD_CHIP], "no kernel"), (["crash"], "139"), ([], "none")],
)
def test_without_a_gpu_that_works_auto_takes_cpus_and_gpu_fails_each_with_the_cause(machine, capsys, gpus, cause):
    machine(*gpus)
    with Cluster(Settings()) as cluster:
        assert not cluster.uses_gpus
    assert cause in capsys.readouterr().err
    with pytest.raises(BinvqaError, match=f"{cause}.*update NVIDIA's driver"), Cluster(Settings(device="gpu")):
        pass


def test_only_the_gpus_that_work_are_taken_under_the_users_names(machine, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5,6")
    machine(OLD_CHIP, 9, 7)
    with Cluster(Settings()) as cluster:
        assert (cluster.uses_gpus, cluster.capacity.gpus) == (True, 2)
    assert local_gpus().precisions == {"5": "bf16", "6": "fp32"}
    assert local_precision("cuda") == "fp32"


def test_a_job_on_cpus_never_tries_them(machine, capsys):
    machine("crash")
    with Cluster(Settings(device="cpu")):
        assert "GPU" not in capsys.readouterr().err
