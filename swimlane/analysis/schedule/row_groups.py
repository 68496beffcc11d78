"""The rows that belong together though no record says so: as one block, or as one family of kernels."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import fills_clusters, row_clusters
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.model.columns import Ints, factorize, turns
from swimlane.model.names import kernel_family
from swimlane.model.tables import AIC, AIV, TaskKind


@once_per_schedule
def block_of_row(schedule: Schedule) -> Ints:
    """Blocks are numbered task by task. Where the clusters are not known, each row is a block.

    A MIX block has up to three rows, which take their cores from one cluster.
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
        turn = turns(visit, np.where(takes_either, len(launch.launched), own.core_id))
        in_task[mixed] = factorize(visit, turn)[1]
    return factorize(rows.task, in_task)[1]


class Families(Struct, frozen=True, eq=False):
    """Kernels by family: the numbered copies and the halves of a kernel count as one."""

    names: list[str]
    of_kernel: Ints
    of_row: Ints


@once_per_schedule
def families_of(schedule: Schedule) -> Families:
    numbers: dict[str, int] = {}
    kernels = schedule.launch.kernels
    of_kernel = np.array([numbers.setdefault(kernel_family(name), len(numbers)) for name in kernels.names], np.int64)
    return Families(list(numbers), of_kernel, of_kernel[kernels.of_row])
