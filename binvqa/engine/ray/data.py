"""Runs steps as one Ray Data pipeline, with an operator for each of their functions and a block for each shard.

The last operator writes the shard's Parquet files and their manifest, so Ray may repeat any shard safely.
"""

import warnings
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any

import pyarrow as pa
import ray
from ray.data import ActorPoolStrategy, DataContext, TaskPoolStrategy

from binvqa.engine.ray.cluster import RETRIES, Cluster, quieten
from binvqa.engine.ray.failures import explained
from binvqa.engine.ray.lean import lean_data
from binvqa.engine.stage import Resources, Step
from binvqa.storage import Location

STEP = "__step"  # the column that tells an operator whose rows it has
# An actor with a whole CPU would starve the tasks that feed it. With none, a cluster would pile all on one node.
FED_ACTOR_CPUS, FEEDER_CPUS = 0.75, 0.125
TASKS_PER_CPU = 4  # running or queued, on an embedded Ray
TASKS_PER_ACTOR = 2  # Ray grows a pool only if more work waits than its actors can run


class _Operator:
    """The function at one position of every step."""

    def __init__(self, steps: list["ray.ObjectRef[Step[Any]]"], position: int, cache: Location) -> None:
        self.steps, self.position, self.cache = steps, position, cache

    def __call__(self, block: pa.Table) -> Iterator[pa.Table]:
        number = block[STEP][0].as_py()
        step, rows = ray.get(self.steps[number]), [block.drop_columns(STEP)] if self.position else []
        if not self.position and step.find(self.cache):  # an overlapping run got there first
            return
        if self.position == len(step.calls) - 1:
            step.finish(self.cache, *rows)
            yield pa.table({STEP: [number]})
        else:
            table = step.calls[self.position](*rows)
            yield table.append_column(STEP, pa.repeat(number, len(table)))


class _NetworkOperator(_Operator):
    def __init__(self, operator: _Operator, on_all_cores: bool) -> None:
        import torch

        super().__init__(operator.steps, operator.position, operator.cache)
        (node,) = (node for node in ray.nodes() if node["NodeID"] == ray.get_runtime_context().get_node_id())
        torch.set_num_threads(max(1, int(node["Resources"]["CPU"])) if on_all_cores else 1)


def _has_actors(needs: list[Resources]) -> bool:
    return any(resources.actors for resources in needs)


def _with_operator(
    flow: ray.data.Dataset, name: str, operator: _Operator, needs: list[Resources], cluster: Cluster
) -> ray.data.Dataset:
    """Ray names an operator after its function or class, and fuses neighbours that need the same."""
    resources = needs[operator.position]
    gpus = int(resources.gpu and cluster.uses_gpus)
    options: dict[str, Any] = {"batch_size": None, "batch_format": "pyarrow", "num_cpus": 1, "num_gpus": gpus}
    if not resources.actors:

        def task(block: pa.Table) -> Iterator[pa.Table]:
            yield from operator(block)

        task.__name__ = task.__qualname__ = name
        if _has_actors(needs):
            options |= {"num_cpus": FEEDER_CPUS, "compute": TaskPoolStrategy(size=cluster.capacity.cpus)}
        return flow.map_batches(task, max_retries=RETRIES, **options)
    size = min(len(operator.steps), cluster.capacity.gpus if gpus else cluster.capacity.cpus)
    if on_all_cores := resources.large and not gpus:
        size = 1
    if operator.position:
        options["num_cpus"] = FED_ACTOR_CPUS
    # A pool of a fixed size would wait for ever for a node that has died.
    pool = ActorPoolStrategy(
        min_size=1, initial_size=size, max_size=size, max_tasks_in_flight_per_actor=TASKS_PER_ACTOR
    )
    actor, arguments = type(name, (_NetworkOperator,), {}), (operator, on_all_cores)
    return flow.map_batches(actor, fn_constructor_args=arguments, compute=pool, max_task_retries=RETRIES, **options)


def _flow(steps: list[Step[Any]], cache: Location, cluster: Cluster) -> ray.data.Dataset:
    flow: ray.data.Dataset = ray.data.from_blocks([pa.table({STEP: [number]}) for number in range(len(steps))])
    references, needs = [ray.put(step) for step in steps], steps[0].resources
    for position in range(len(needs)):
        name = "_or_".join(dict.fromkeys(step.calls[position].name for step in steps))
        flow = _with_operator(flow, name, _Operator(references, position, cache), needs, cluster)
    flow.set_name(steps[0].stage.name)
    return flow


def run_flow(steps: list[Step[Any]], cache: Location, cluster: Cluster, advance: Callable[[int], None]) -> None:
    """The steps have the same resources, position by position."""
    quieten()
    context = DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = context.enable_auto_log_stats = False
    context.target_max_block_size = None  # a shard is never split
    # An actor takes seconds to load its network, and a pool that shrinks in a lull may never grow back.
    context.autoscaling_config.actor_pool_util_downscaling_threshold = -1
    context.raise_original_map_exception = True
    # Ray 2.61 warns about the only way to bound its retries; unbounded, a task that always dies would hang the job.
    warnings.filterwarnings("ignore", message="`ray_remote_args` is deprecated")
    lean = not cluster.address and not cluster.settings.dashboard
    tasks_per_cpu = 1 if _has_actors(steps[0].resources) else TASKS_PER_CPU  # queued tasks would outrun the actors
    with lean_data(tasks_per_cpu) if lean else nullcontext(), explained(steps[0].stage.name):
        flow = _flow(steps, cache, cluster)
        for block in flow.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
            advance(len(block))
