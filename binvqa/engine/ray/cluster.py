"""The Ray that a job runs on: the cluster that RAY_ADDRESS names, as under `ray job submit`, else an embedded one."""

import os
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from binvqa.config import Settings
from binvqa.engine.ray import capacity, embedded
from binvqa.engine.ray.deadline import node_deadline
from binvqa.engine.ray.gpus import local_gpus
from binvqa.engine.ray.session import connected, quieten
from binvqa.errors import BinvqaError
from binvqa.progress import say
from binvqa.storage import Folder, Location

__all__ = ["RETRIES", "Cluster", "quieten"]

RETRIES = 5  # of work whose process or node died
NODE_LABEL = "binvqa-node"  # "gpu" on the nodes that a job on CPUs must not start; see cluster.yaml


class Cluster:
    """Entering it checks that a trial fits. An embedded Ray waits for `start`, so a cached re-run never pays for it."""

    def __init__(self, settings: Settings, log: Path | None = None) -> None:
        """Ray's warnings and whatever its workers print are appended to `log`."""
        self.settings, self.log, self._stack = settings, log, ExitStack()
        address = os.environ.get("RAY_ADDRESS", "")
        # An http address is for `ray job submit`; a driver cannot join through it.
        self.address = "" if address.startswith("http") or address == "local" else address
        self.scratch: Path | None = None  # of an embedded Ray

    def __enter__(self) -> Self:
        with ExitStack() as on_error:
            on_error.push(self)
            device = self.settings.device
            if self.address:
                self._attach()
            else:
                self.capacity = capacity.Capacity(embedded.local_cpus(), len(self._local_gpus))
            self.uses_gpus = device == "gpu" or (device == "auto" and self.capacity.gpus > 0)
            self.capacity.check(self.settings.workers, self.uses_gpus)
            say(f"Using {self.describe()}")
            on_error.pop_all()
        return self

    def __exit__(self, *_: Any) -> None:
        self.scratch = None
        self._stack.close()

    def describe(self) -> str:
        where = "the cluster" if self.address else "this machine"
        if self.uses_gpus:
            return f"GPUs: {where} has up to {self.capacity.gpus}"
        return f"CPUs: {where} has up to {self.capacity.cpus}" + (
            ", and no GPU" if self.settings.device == "auto" else ""
        )

    def start(self) -> None:
        if not self.address and not self.scratch:
            say("Starting Ray ...")
            ray = embedded.embedded_ray(self._local_gpus, self.settings.dashboard, self.log)
            self.scratch = self._stack.enter_context(ray)

    @cached_property
    def _local_gpus(self) -> list[str]:
        if self.settings.device == "cpu":
            return []
        working, problem = local_gpus()
        if problem and not working and self.settings.device == "gpu":
            raise BinvqaError(
                f"GPUs were asked for, but {problem}; update NVIDIA's driver, install a build of torch that suits "
                "the driver and the GPU, or pass --device cpu (DEVICE=cpu to make)"
            )
        if problem:
            say(f"Leaving a GPU unused: {problem}")
        return list(working)

    def _attach(self) -> None:
        from ray.exceptions import AuthenticationError

        # Despite its name, the number of tries, of 40 seconds each. Ray's 20 would hide a wrong address for long.
        os.environ.setdefault("RAY_gcs_server_port_wait_time_s", "1")
        try:
            context = self._stack.enter_context(connected(self.log, address=self.address))
        except AuthenticationError as error:  # a kind of ConnectionError
            raise BinvqaError(f"RAY_ADDRESS={self.address}: {error}") from error
        except ConnectionError as error:
            raise BinvqaError(f"RAY_ADDRESS={self.address}: no Ray cluster answers there") from error
        if self.settings.dashboard:
            url = context.dashboard_url
            say(f"Dashboard: http://{url} on the cluster's head" if url else "The cluster has no dashboard")
        rents_gpus = self.settings.device != "cpu"
        self.capacity = capacity.of_attached_cluster(rents_gpus)
        if self.capacity.can_grow:
            _limit_ray_data(self.capacity.cpus, rents_gpus)
        gcs_address, session = context.address_info["gcs_address"], Path(context.address_info["session_dir"])
        gpus = rents_gpus and self.capacity.gpus > 0
        self._stack.enter_context(node_deadline(self.settings.node_wait_minutes, gpus, gcs_address, session))

    def check_shared(self, files: list[Location]) -> None:
        """Each of these files must be the same on every node."""
        local = [file for file in files if isinstance(file, Folder)]
        if not self.address or not local:
            return
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        cure = "put the data and the output on s3://, or on a file system that every node mounts"
        if temporary := [file for file in local if "/runtime_resources/" in file.uri]:
            raise BinvqaError(f"{temporary[0]} is in the job's own folder, which Ray deletes after it; {cure}")
        if self.capacity.can_grow and not self.settings.shared_folders:
            raise BinvqaError(
                f"the autoscaler can add nodes, which would not see {local[0].parent}; "
                f"{cure} (then pass --set shared_folders=true)"
            )
        unseen = ray.remote(num_cpus=0)(_unseen)
        for node in ray.nodes():
            if node["Alive"]:
                there = unseen.options(scheduling_strategy=NodeAffinitySchedulingStrategy(node["NodeID"], soft=True))
                if paths := ray.get(there.remote([file.uri for file in local])):
                    raise BinvqaError(f"node {node['NodeManagerAddress']} does not see {paths[0]}; {cure}")


def _limit_ray_data(cpus: int, rents_gpus: bool) -> None:
    """Ray Data asks the autoscaler for ever more CPUs, and for one more than any limit. Only a label stops that one."""
    from ray.data import DataContext, ExecutionResources

    quieten()
    options = DataContext.get_current().execution_options
    options.resource_limits = ExecutionResources.for_limits(cpu=cpus)
    options.label_selector = None if rents_gpus else {NODE_LABEL: "!gpu"}


def _unseen(paths: list[str]) -> list[str]:
    return [path for path in paths if not os.path.exists(path)]
