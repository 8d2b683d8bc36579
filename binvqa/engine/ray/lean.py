"""Leaves out the parts of Ray that an embedded one without a dashboard has no use for.

Each is a Python process that costs one or two seconds of CPU to start. Ray has no options against them, so this reaches
into its private parts; pyproject.toml caps its version.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any
from unittest import mock
from uuid import uuid4

_EXECUTION = "ray.data._internal.execution"


def _nothing(*_: Any, **__: Any) -> None:
    pass


@contextmanager
def lean_node() -> Iterator[None]:
    """Around `ray.init` and `ray.shutdown`: no autoscaler and no API server."""
    from ray._private.node import Node

    stop = Node.kill_all_processes

    def stop_at_once(node: Node, **how: Any) -> None:
        """None of them has anything to save."""
        stop(node, **how | {"allow_graceful": False})

    with mock.patch.multiple(Node, start_monitor=_nothing, start_api_server=_nothing, kill_all_processes=stop_at_once):
        yield


@contextmanager
def lean_data(tasks_per_cpu: int) -> Iterator[None]:
    """Around a flow: no actor that keeps statistics for the dashboard, and none that asks for nodes.

    Ray Data hands out tasks only ten times a second. Told of more CPUs than there are, it keeps some queued in Ray's
    core, which starts one as soon as another ends.
    """
    import ray
    from ray.data import ExecutionResources

    machine = ExecutionResources.from_resource_dict(ray.cluster_resources())
    machine = machine.copy(cpu=machine.cpu * tasks_per_cpu)
    autoscaler = SimpleNamespace(
        get_total_resources=lambda: machine, try_trigger_scaling=_nothing, on_executor_shutdown=_nothing
    )
    with (
        mock.patch.multiple(
            "ray.data._internal.stats._StatsManager",
            gen_dataset_id_from_stats_actor=lambda: uuid4().hex,
            register_dataset_to_stats_actor=_nothing,
            update_execution_metrics=_nothing,
            update_iteration_metrics=_nothing,
        ),
        mock.patch(f"{_EXECUTION}.streaming_executor.create_cluster_autoscaler", lambda *_, **__: autoscaler),
        mock.patch(f"{_EXECUTION}.metadata_fetcher._PREFETCH_ON_THREAD", False),  # it would add a tick to each task
    ):
        yield
