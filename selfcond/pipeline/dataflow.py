"""The Ray Data pipeline itself: shards → units → CPU actors → model actors → results."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import ray.data
from ray.data import ActorPoolStrategy, DataContext, Dataset

from selfcond.pipeline.cluster import Node
from selfcond.pipeline.placement import Placement
from selfcond.pipeline.stages import Preparer, Runner, gather, packed, read_picks
from selfcond.pipeline.supervisor import Reporter
from selfcond.tasks.plan import Picks
from selfcond.tasks.task import Task

# A paper of 20 pages takes some 12 s to parse, and 2 s to score on an H100.
PREPARERS_PER_GPU = 8
_UNITS_PER_PARTITION = 1000


def build(task: Task, picks: Picks, placement: Placement, nodes: Sequence[Node], monitor: Reporter) -> Dataset:
    units = 1 + max(pick.unit for chosen in picks.values() for pick in chosen)
    preparers, runners = _pools(placement, nodes, units)
    here = {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
    arrow: dict[str, Any] = {"batch_format": "pyarrow"}
    return (
        ray.data.from_arrow([packed([shard]) for shard in picks.items()])
        .map_batches(read_picks, batch_size=None, **arrow)
        .groupby("unit", num_partitions=math.ceil(units / _UNITS_PER_PARTITION))
        .map_groups(gather, **arrow)
        .repartition(target_num_rows_per_block=1)  # A unit is what an idle actor can be given.
        .map_batches(Preparer, fn_constructor_args=(task, monitor), compute=preparers, num_cpus=0.5, **arrow)
        .map_batches(
            Runner,
            fn_constructor_args=(task, monitor, placement.device),
            compute=runners,
            batch_size=1,
            num_gpus=placement.gpus,
            num_cpus=0 if placement.gpus else 0.01,  # Held CPUs could starve the stages before it.
            label_selector=here if placement.clients else None,
            **arrow,
        )
    )


def _pools(placement: Placement, nodes: Sequence[Node], units: int) -> tuple[ActorPoolStrategy, ActorPoolStrategy]:
    """Pools start at what the cluster has. With GPUs they may grow, which is what asks the autoscaler for nodes."""
    if placement.gpus:
        present = sum(int(node.gpus // placement.gpus) for node in nodes)
        most_runners, most_preparers = units, PREPARERS_PER_GPU * max(present, 8 * len(nodes))
    else:
        present = most_runners = placement.clients or sum(node.cpus > 0 for node in nodes)
        most_preparers = max(present, int(sum(node.cpus for node in nodes)) // 8)

    def pool(least: int, most: int) -> ActorPoolStrategy:
        least = max(1, min(least, units))
        # With a second unit at hand, an actor never waits for the scheduler.
        return ActorPoolStrategy(min_size=least, max_size=max(least, min(most, units)), max_tasks_in_flight_per_actor=2)

    return pool(1, most_preparers), pool(present, most_runners)


def own_context() -> AbstractContextManager:
    """Ray Data's settings for one job. Afterwards the caller's are in force again."""
    context = DataContext.get_current().copy()
    context.enable_progress_bars = context.enable_rich_progress_bars = context.print_on_execution_start = False
    context.max_errored_blocks = 0  # More would drop rows.
    context.max_consecutive_actor_init_deaths = 3  # A node may be taken away while the model loads.
    context.execution_no_progress_timeout_s = -1  # The driver keeps its own watch, and can say why.
    return DataContext.current(context)
