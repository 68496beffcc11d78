"""What each kernel costs, and how unevenly its work is shared among blocks and among the halves of a MIX block."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.figures.counters import KernelCounters, kernel_counters
from swimlane.analysis.figures.shape import UNEVEN
from swimlane.analysis.figures.window import Window
from swimlane.analysis.schedule.critical_path import ObservedPath, observed_path
from swimlane.analysis.schedule.holds import setup_time
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.analysis.stretches.outline import wall_time_in_layer
from swimlane.analysis.units import percentile_index, ratio, us, us_or_none
from swimlane.model.columns import (
    Floats,
    Ints,
    Mask,
    count_distinct_by,
    factorize,
    max_by,
    min_by,
    missing,
    order_by,
    sum_by,
)
from swimlane.model.launch import Kernels, Launch
from swimlane.model.names import kernel_family
from swimlane.model.source import SourceLine, places_of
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
    setup_us: float | None  # the mean from receive to start, without a staged wait
    critical_us: float | None
    critical_share: float | None  # of the makespan
    slack_us: float | None  # of its task with the least
    spmd_imbalance: float | None  # the longest block over the mean block
    mix_imbalance: float | None  # the longer AIV half over the shorter
    mix_aic_to_aiv: float | None  # the mean AIC row over the mean AIV row
    source: list[SourceLine]  # where it is written, or all candidates
    counters: KernelCounters | None


def kernel_costs(schedule: Schedule, path: ObservedPath | None = None, slack: Ints | None = None) -> list[KernelCost]:
    """By busy time, largest first."""
    launch, rows = schedule.launch, schedule.launch.rows
    kernel = launch.kernels.of_row
    size = len(launch.kernels.names)
    counts = np.bincount(kernel, minlength=size)
    tasks = np.bincount(kernel[_pieces(schedule).row], minlength=size)
    busy = busy_time(launch)
    all_busy = int(busy.sum())
    wall = wall_time_in_layer(schedule)
    p50, p90, p99, longest = _percentiles(launch, (50, 90, 99, 100))
    setup = _mean_setup_us(schedule)
    critical = critical_time(schedule, path) if path else missing(size)
    least_slack = missing(size) if slack is None else min_by(kernel, slack[rows.task], size)
    first_type = min_by(kernel, rows.core_type, size)
    last_type = max_by(kernel, rows.core_type, size)
    imbalances = _worst_imbalances(schedule)
    counters = kernel_counters(schedule)
    costs = [
        KernelCost(
            kernel=name,
            family=kernel_family(name),
            core_type="+".join(CORE_TYPES[first_type[at] : last_type[at] + 1]),
            rows=int(counts[at]),
            tasks=int(tasks[at]),
            busy_us=us(busy[at]),
            busy_share=ratio(busy[at], all_busy) if trust_of(schedule).tells_idle_time else None,
            wall_us=us(wall[at]),
            mean_us=us(busy[at]) / int(counts[at]),
            p50_us=us(p50[at]),
            p90_us=us(p90[at]),
            p99_us=us(p99[at]),
            max_us=us(longest[at]),
            setup_us=setup[at],
            critical_us=us_or_none(critical[at]),
            critical_share=ratio(critical[at], schedule.makespan) if path else None,
            slack_us=us_or_none(least_slack[at]),
            spmd_imbalance=imbalances.spmd[at],
            mix_imbalance=imbalances.mix[at],
            mix_aic_to_aiv=imbalances.aic_to_aiv[at],
            source=places_of(launch.sites.get(name, ())),
            counters=counters.get(name),
        )
        for at, name in enumerate(launch.kernels.names)
    ]
    return sorted(costs, key=lambda cost: -cost.busy_us)


def kernel_costs_in(window: Window, slack: Ints | None) -> list[KernelCost]:
    """Sums are clipped, but a row that the window cuts is no short row: what describes rows takes them whole."""
    clipped = kernel_costs(window.schedule, observed_path(window.schedule) if window.path else None, slack)
    uncut = {cost.kernel: cost for cost in kernel_costs(window.uncut)}
    of_rows = (
        "mean_us",
        "p50_us",
        "p90_us",
        "p99_us",
        "max_us",
        "spmd_imbalance",
        "mix_imbalance",
        "mix_aic_to_aiv",
        "counters",
    )
    return [replace(cost, **{name: getattr(uncut[cost.kernel], name) for name in of_rows}) for cost in clipped]


def _percentiles(launch: Launch, percents: tuple[int, ...]) -> list[Ints]:
    """Of the durations of each kernel's rows."""
    kernel = launch.kernels.of_row
    duration = launch.rows.end - launch.rows.start
    counts = np.bincount(kernel)
    first = np.cumsum(counts) - counts
    ordered = duration[order_by(kernel, duration)]
    return [ordered[first + percentile_index(counts, percent)] for percent in percents]


def _mean_setup_us(schedule: Schedule) -> list[float | None]:
    launch = schedule.launch
    kernel = launch.kernels.of_row
    size = len(launch.kernels.names)
    setup = setup_time(schedule)
    totals = sum_by(kernel, np.maximum(setup, 0), size)
    return list(map(ratio, map(us, totals), np.bincount(kernel[setup >= 0], minlength=size)))


class _Imbalances(NamedTuple):
    """For each kernel, the ratio in its worst task; None where it has no such task."""

    spmd: list[float | None]
    mix: list[float | None]
    aic_to_aiv: list[float | None]


class UnevenKernel(NamedTuple):
    kernel: str
    imbalance: float  # of its worst task on the path


def most_uneven_on_path(schedule: Schedule, path: ObservedPath) -> UnevenKernel | None:
    """The kernel whose unequal blocks hold the path longest."""
    pieces = _pieces(schedule)
    imbalance = pieces.imbalance[pieces.of_row[path.row]]
    is_uneven = (imbalance > UNEVEN) & (path.compute > 0)
    if not is_uneven.any():
        return None
    kernel, imbalance = path.kernel[is_uneven], imbalance[is_uneven]
    worst = int(np.bincount(kernel, path.compute[is_uneven] * (1 - 1 / imbalance)).argmax())
    return UnevenKernel(schedule.launch.kernels.names[worst], float(imbalance[kernel == worst].max()))


class _Pieces(NamedTuple):
    """A piece is what one kernel does for one task."""

    row: Ints  # one of each
    of_row: Ints
    imbalance: Floats  # in an SPMD task, its longest block over the mean; else NaN


@once_per_schedule
def _pieces(schedule: Schedule) -> _Pieces:
    launch, rows = schedule.launch, schedule.launch.rows
    row, piece = factorize(rows.task, launch.kernels.of_row)
    duration, kind = rows.end - rows.start, launch.tasks.kind[rows.task[row]]
    blocks = _quotient(max_by(piece, duration, len(row)) * np.bincount(piece), sum_by(piece, duration, len(row)))
    return _Pieces(row, piece, np.where((kind == TaskKind.SPMD) | (kind == TaskKind.SPMD_MIX), blocks, np.nan))


def _worst_imbalances(schedule: Schedule) -> _Imbalances:
    launch, rows = schedule.launch, schedule.launch.rows
    duration = rows.end - rows.start
    sample, _, of_blocks = _pieces(schedule)
    task = rows.task[sample]

    def worst(of_piece: Floats) -> list[float | None]:
        largest = np.full(len(launch.kernels.names), np.nan)
        np.fmax.at(largest, launch.kernels.of_row[sample], of_piece)
        return [None if np.isnan(value) else value for value in largest.tolist()]

    halves, aic_to_aiv = _mix_ratios(schedule, duration)
    return _Imbalances(
        spmd=worst(of_blocks),
        mix=worst(np.where(rows.core_type[sample] == AIV, halves[task], np.nan)),
        aic_to_aiv=worst(aic_to_aiv[task]),
    )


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


def busy_time(launch: Launch) -> Ints:
    """Of each kernel, in the order of `Launch.kernels`."""
    return sum_by(launch.kernels.of_row, launch.rows.end - launch.rows.start, len(launch.kernels.names))


def critical_time(schedule: Schedule, path: ObservedPath) -> Ints:
    """Each kernel's time on the path, in the same order."""
    return sum_by(path.kernel, path.compute, len(schedule.launch.kernels.names))


def by_name(kernels: Kernels, values: Ints) -> Counter[str]:
    """A column with an entry for each kernel, in a form that adds up over launches."""
    return Counter(dict(zip(kernels.names, values.tolist(), strict=True)))


def distinct_by_name(kernels: Kernels, of_row: Ints) -> Counter[str]:
    """How many different values the rows of each kernel have."""
    return by_name(kernels, count_distinct_by(kernels.of_row, of_row, len(kernels.names)))
