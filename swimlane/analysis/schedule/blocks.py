"""Rows grouped into blocks. A MIX block has up to three rows, which take their cores from one cluster."""

import numpy as np

from swimlane.analysis.schedule.chip import fills_clusters, row_clusters
from swimlane.analysis.schedule.dag import positions
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.model.columns import Ints, factorize, order_by, place_in_run, run_starts
from swimlane.model.tables import AIC, AIV, TaskKind


@once_per_schedule
def block_of_row(schedule: Schedule) -> Ints:
    """Blocks are numbered task by task. Where the clusters are not known, each row is a block.

    Rows carry no block index, so those that a MIX task ran in one cluster are paired in order of time.
    """
    launch, rows = schedule.launch, schedule.launch.rows
    kind = launch.tasks.kind[rows.task]
    mixed = np.flatnonzero((kind == TaskKind.MIX) | (kind == TaskKind.SPMD_MIX))
    in_task = np.arange(len(rows))
    if len(mixed) and fills_clusters(launch):
        own = rows.take(mixed)
        _, visit = factorize(own.task, row_clusters(launch)[mixed])
        matrix_rows, vector_rows = (
            np.bincount(visit[own.core_type == core_type], minlength=len(mixed))[visit] for core_type in (AIC, AIV)
        )
        # A block with one vector row may use either core, so there the turns are counted over both.
        takes_either = (own.core_type == AIV) & (vector_rows <= matrix_rows)
        turn = _turns(visit, np.where(takes_either, len(launch.launched), own.core_id))
        in_task[mixed] = factorize(visit, turn)[1]
    return factorize(rows.task, in_task)[1]


def _turns(*keys: Ints) -> Ints:
    """0, 1, 2, ... among the entries with the same keys."""
    order = order_by(*keys)
    return place_in_run(run_starts(*(key[order] for key in keys)))[positions(order)]
