"""What each kernel costs."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.figures.kernel_sums import busy_time, critical_time
from swimlane.analysis.schedule.critical_path import ObservedPath
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.stretches.layers import wall_time_in_layer
from swimlane.analysis.units import percentile_index, ratio, us, us_or_none
from swimlane.model.columns import Floats, Ints, Mask, elapsed, factorize, max_by, min_by, missing, order_by, sum_by
from swimlane.model.names import kernel_family
from swimlane.model.tables import AIC, AIV, CORE_TYPES, TaskKind


class KernelCost(Struct, frozen=True, kw_only=True):
    """Percentiles are over rows. An imbalance is that of the kernel's worst task; 1 is even."""

    kernel: str
    family: str
    core_type: str
    rows: int
    tasks: int
    busy_us: float
    busy_share: float | None
    wall_us: float  # first start to last end, within a layer if there are layers
    mean_us: float
    p50_us: float
    p90_us: float
    p99_us: float
    max_us: float
    setup_us: float | None  # the mean from receive to start
    critical_us: float | None
    critical_share: float | None  # of the makespan
    slack_us: float | None  # of its task with the least
    spmd_imbalance: float | None  # the longest block over the mean block
    mix_imbalance: float | None  # the longer AIV half over the shorter
    mix_aic_to_aiv: float | None  # the mean AIC row over the mean AIV row


def kernel_costs(schedule: Schedule, path: ObservedPath | None = None, slack: Ints | None = None) -> list[KernelCost]:
    """By busy time, largest first."""
    launch, rows = schedule.launch, schedule.launch.rows
    kernel, size, duration = launch.kernels.of_row, len(launch.kernels.names), rows.end - rows.start
    counts, busy = np.bincount(kernel, minlength=size), busy_time(launch)
    ordered, first = duration[order_by(kernel, duration)], np.cumsum(counts) - counts
    p50, p90, p99, longest = (ordered[first + percentile_index(counts, p)] for p in (50, 90, 99, 100))
    wall = wall_time_in_layer(schedule)
    setup = elapsed(rows.receive, rows.start)
    received = np.bincount(kernel[setup >= 0], minlength=size)
    all_setup = sum_by(kernel, np.maximum(setup, 0), size)
    critical = critical_time(schedule, path) if path else missing(size)
    least_slack = missing(size) if slack is None else min_by(kernel, slack[rows.task], size)
    types = min_by(kernel, rows.core_type, size), max_by(kernel, rows.core_type, size)

    sample, piece = factorize(rows.task, kernel)  # a piece is what one kernel does for one task
    piece_task, piece_kernel = rows.task[sample], kernel[sample]
    halves, aic_to_aiv = _mix_ratios(schedule, duration)

    def worst(of_piece: Floats) -> list[float | None]:
        largest = np.full(size, np.nan)
        np.fmax.at(largest, piece_kernel, of_piece)
        return [None if np.isnan(value) else value for value in largest.tolist()]

    is_spmd = (launch.tasks.kind[piece_task] == TaskKind.SPMD) | (launch.tasks.kind[piece_task] == TaskKind.SPMD_MIX)
    blocks = _quotient(max_by(piece, duration, len(sample)) * np.bincount(piece), sum_by(piece, duration, len(sample)))
    spmd = worst(np.where(is_spmd, blocks, np.nan))
    mix = worst(np.where(rows.core_type[sample] == AIV, halves[piece_task], np.nan))
    across, tasks, all_busy = worst(aic_to_aiv[piece_task]), np.bincount(piece_kernel), int(busy.sum())
    costs = [
        KernelCost(
            kernel=name,
            family=kernel_family(name),
            core_type="+".join(CORE_TYPES[types[0][at] : types[1][at] + 1]),
            rows=int(counts[at]),
            tasks=int(tasks[at]),
            busy_us=us(busy[at]),
            busy_share=ratio(busy[at], all_busy),
            wall_us=us(wall[at]),
            mean_us=us(busy[at]) / int(counts[at]),
            p50_us=us(p50[at]),
            p90_us=us(p90[at]),
            p99_us=us(p99[at]),
            max_us=us(longest[at]),
            setup_us=ratio(us(all_setup[at]), received[at]),
            critical_us=us_or_none(critical[at]),
            critical_share=ratio(critical[at], schedule.makespan) if path else None,
            slack_us=us_or_none(least_slack[at]),
            spmd_imbalance=spmd[at],
            mix_imbalance=mix[at],
            mix_aic_to_aiv=across[at],
        )
        for at, name in enumerate(launch.kernels.names)
    ]
    return sorted(costs, key=lambda cost: -cost.busy_us)


def _mix_ratios(schedule: Schedule, duration: Ints) -> tuple[Floats, Floats]:
    """For each MIX task, its longer AIV half over the shorter, and its AIC rows over its AIV rows; else NaN."""
    rows, kind = schedule.launch.rows, schedule.launch.tasks.kind
    in_mix = ((kind == TaskKind.MIX) | (kind == TaskKind.SPMD_MIX))[rows.task]
    vector, index = in_mix & (rows.core_type == AIV), np.arange(len(rows))

    def mean(of: Mask) -> Floats:
        return _quotient(
            sum_by(rows.task[of], duration[of], len(kind)), np.bincount(rows.task[of], minlength=len(kind))
        )

    # Rows carry no block index, but the two AIV cores of a cluster have neighbouring ids.
    is_first = index == min_by(rows.task[vector], index[vector], len(kind))[rows.task]
    half = np.where(kind[rows.task] == TaskKind.MIX, is_first, rows.core_id % 2 == 0)
    one, other = mean(vector & half), mean(vector & ~half)
    one_slot = schedule.launch.tasks.has_kernel_ids & (schedule.launch.tasks.kernel_ids[:, 1:] < 0).any(axis=1)
    halves = np.where(one_slot, np.nan, _quotient(np.maximum(one, other), np.minimum(one, other)))
    return halves, _quotient(mean(in_mix & (rows.core_type == AIC)), mean(vector))


def _quotient(top: Ints | Floats, bottom: Ints | Floats) -> Floats:
    quotient: Floats = np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)
    return quotient
