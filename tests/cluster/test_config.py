"""cluster.yaml, the roles and the schedule, offline."""

import os
import re
import subprocess

import botocore.session
import pytest
import yaml
from botocore.validate import validate_parameters

from binvqa.engine.ray.capacity import Capacity, from_autoscaler_config
from binvqa.errors import BinvqaError
from tests.support import ROOT


@pytest.fixture
def config():
    return yaml.safe_load((ROOT / "cluster.yaml").read_text())


def test_ray_and_ec2_accept_it(config):
    from ray.autoscaler._private.util import prepare_config, validate_config

    prepared = prepare_config(config)
    validate_config(prepared)
    request = botocore.session.get_session().get_service_model("ec2").operation_model("RunInstances").input_shape
    for node in config["available_node_types"].values():  # Ray does not look inside node_config
        validate_parameters(node["node_config"] | {"MinCount": 1, "MaxCount": 1}, request)
    commands = " ".join(command for key, value in prepared.items() if key.endswith("commands") for command in value)
    assert "--dashboard-host=127.0.0.1" in commands
    assert "0.0.0.0" not in commands
    assert "ray-wheels/latest" not in commands
    assert all((ROOT / source).exists() for source in config["file_mounts"].values())


def test_workers_scale_to_zero_and_every_node_has_a_shipped_role(config):
    resources = yaml.safe_load((ROOT / "jobs/aws/roles.yaml").read_text())["Resources"].values()
    profiles = {resource["Properties"].get("InstanceProfileName") for resource in resources}
    for node in config["available_node_types"].values():
        assert node.get("min_workers", 0) == 0
        assert node["node_config"]["IamInstanceProfile"]["Name"] in profiles


def test_gpus_that_the_autoscaler_can_add_count(config):
    capacity = from_autoscaler_config(config)
    assert capacity == Capacity(2 + 4 * 16 + 2 * 48, 8, can_grow=True)
    capacity.check(8, gpus=True)
    with pytest.raises(BinvqaError, match="--workers 8 or fewer"):
        capacity.check(9, gpus=True)
    assert from_autoscaler_config(config | {"max_workers": 1}).gpus == 4
    with pytest.raises(BinvqaError, match="--device cpu"):
        Capacity(64, 0).check(1, gpus=True)


def test_a_job_on_cpus_counts_only_the_gpu_nodes_that_run_anyway(config):
    assert from_autoscaler_config(config, rents_gpus=False).cpus == 2 + 4 * 16
    config["available_node_types"]["gpu"]["min_workers"] = 1
    assert from_autoscaler_config(config, rents_gpus=False).cpus == 2 + 4 * 16 + 48
    with pytest.raises(BinvqaError, match="add a CPU node type"):
        Capacity(0, 8).check(1, gpus=False)


def test_the_manual_allows_named_profiles_and_gives_the_quotas_that_the_nodes_need(config):
    manual = (ROOT / "docs/cluster.md").read_text()
    assert "InstanceProfileName" in (ROOT / "jobs/aws/roles.yaml").read_text()
    assert re.findall(r"--capabilities (\w+)", manual) == ["CAPABILITY_NAMED_IAM"]
    cpu, gpu = (
        config["available_node_types"][name]["resources"]["CPU"] * config["available_node_types"][name]["max_workers"]
        for name in ("cpu", "gpu")
    )
    assert re.findall(r"\| Running On-Demand .*? \| (\d+) \|", manual) == [str(4 + cpu), str(gpu)]


@pytest.mark.parametrize(("locked", "code", "calls"), [(0, 0, 2), (5, 0, 7), (1000, 1, 60)])
def test_a_nodes_setup_waits_for_apts_locks_but_not_for_ever(config, tmp_path, locked, code, calls):
    stand_ins = f'sleep() {{ :; }}; sudo() {{ echo "$*" >> calls; [ "$(wc -l < calls)" -gt {locked} ]; }}'
    done = subprocess.run(["bash", "-c", f"{stand_ins}; ({config['setup_commands'][0]})"], cwd=tmp_path)
    assert (done.returncode, len((tmp_path / "calls").read_text().splitlines())) == (code, calls)


@pytest.mark.parametrize(("cpus", "workers"), [(1, 1), (1, 2), (2, 2), (2, 4), (64, 64), (64, 3)])
def test_trials_and_their_workers_always_find_room(cpus, workers):
    at_once = max(1, cpus // workers)
    assert at_once * (0.01 + workers * Capacity(cpus, 0).cpu_per_worker(workers)) <= cpus


def test_the_schedule_calls_its_hook_when_no_cluster_answers(tmp_path):
    shipped = (ROOT / "jobs/schedule/nightly.conf").read_text()
    (tmp_path / "conf").write_text(f'{shipped}\non_failure() {{ cp "$2" "{tmp_path}/failed-$1"; }}')
    environment = os.environ | {"RAY_ADDRESS": "http://127.0.0.1:9"}
    done = subprocess.run([ROOT / "jobs/schedule/nightly.sh", tmp_path / "conf"], env=environment, capture_output=True)
    assert done.returncode == 1
    assert "no Ray cluster answers" in (tmp_path / "failed-1").read_text()
