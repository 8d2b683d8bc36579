"""What a cluster can run, counting the nodes that its autoscaler can add."""

from pathlib import Path
from typing import Any, NamedTuple

import yaml

from binvqa.errors import BinvqaError

BOOTSTRAP = "~/ray_bootstrap_config.yaml"  # `ray up` leaves the cluster's configuration here, on the head
UNLIMITED = 10_000
_HEAD = "node:__internal_head__"  # a resource that only the head has


class Capacity(NamedTuple):
    cpus: int
    gpus: int
    can_grow: bool = False

    def cpu_per_worker(self, workers: int) -> float:
        """A little less than a CPU, so that the trial that launches the workers finds room beside them."""
        return 0.9 if workers <= self.cpus else 0.45

    def check(self, workers: int, gpus: bool) -> None:
        if gpus and not self.gpus:
            raise BinvqaError(
                "GPUs were asked for, but there is none and the autoscaler can add none; "
                "add a GPU node type, or pass --device cpu (DEVICE=cpu to make)"
            )
        if not self.cpus:
            raise BinvqaError("only GPU nodes would have CPUs for the job; add a CPU node type, or pass --device gpu")
        room = self.gpus if gpus else 2 * self.cpus
        if workers > room:
            have = f"{self.gpus} GPUs" if gpus else f"{self.cpus} CPUs"
            raise BinvqaError(
                f"a trial of {workers} workers can never fit in {have}, counting nodes that the autoscaler can add; "
                f"pass --workers {room} or fewer, or raise max_workers"
            )


def from_autoscaler_config(config: dict[str, Any], rents_gpus: bool = True) -> Capacity:
    """Without `rents_gpus`, the CPUs of GPU nodes do not count: asking for them would start those nodes."""
    types = config.get("available_node_types") or {}
    head = types.get(config.get("head_node_type"), {}).get("resources", {})
    limit = config.get("max_workers", UNLIMITED)

    def nodes(kind: dict[str, Any], resource: str) -> int:
        if resource == "CPU" and not rents_gpus and kind.get("resources", {}).get("GPU"):
            return int(kind.get("min_workers", 0))  # these run anyway
        return int(min(limit, kind.get("max_workers", limit)))

    def most(resource: str) -> int:
        each = [
            kind.get("resources", {}).get(resource, 0) for kind in types.values() for _ in range(nodes(kind, resource))
        ]
        return int(min(UNLIMITED, head.get(resource, 0) + sum(sorted(each, reverse=True)[:limit])))

    return Capacity(most("CPU"), most("GPU"), limit > 0 and any(kind.get("max_workers", 1) for kind in types.values()))


def of_attached_cluster(rents_gpus: bool) -> Capacity:
    import ray

    planned = from_autoscaler_config(_autoscaler_config(), rents_gpus)
    running = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    gpus = sum(node.get("GPU", 0) for node in running)
    if planned.can_grow and planned.gpus and not rents_gpus:  # one that another job rented will go again
        running = [node for node in running if not node.get("GPU") or _HEAD in node]
    cpus = sum(node.get("CPU", 0) for node in running)
    return Capacity(max(int(cpus), planned.cpus), max(int(gpus), planned.gpus), planned.can_grow)


def _autoscaler_config() -> dict[str, Any]:
    from ray._private.state import state

    if groups := getattr(state.get_cluster_config(), "node_group_configs", None):  # a platform's autoscaler reports it
        types = [
            {"resources": dict(group.resources), "max_workers": UNLIMITED if group.max_count < 0 else group.max_count}
            for group in groups
        ]
        return {"available_node_types": dict(enumerate(types))}
    file = Path(BOOTSTRAP).expanduser()
    return (yaml.safe_load(file.read_text()) if file.exists() else None) or {}
