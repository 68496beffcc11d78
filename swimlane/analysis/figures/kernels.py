"""What each kernel costs."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.figures.imbalance import worst_imbalances
from swimlane.analysis.figures.kernel_sums import busy_time, critical_time
from swimlane.analysis.schedule.critical_path import ObservedPath
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.stretches.outline import wall_time_in_layer
from swimlane.analysis.units import percentile_index, ratio, us, us_or_none
from swimlane.model.columns import Ints, elapsed, factorize, max_by, min_by, missing, order_by, sum_by
from swimlane.model.launch import Launch
from swimlane.model.names import kernel_family
from swimlane.model.tables import CORE_TYPES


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
    kernel = launch.kernels.of_row
    size = len(launch.kernels.names)
    counts = np.bincount(kernel, minlength=size)
    tasks = np.bincount(kernel[factorize(rows.task, kernel)[0]])
    busy = busy_time(launch)
    all_busy = int(busy.sum())
    wall = wall_time_in_layer(schedule)
    p50, p90, p99, longest = _percentiles(launch, (50, 90, 99, 100))
    setup = _mean_setup_us(launch)
    critical = critical_time(schedule, path) if path else missing(size)
    least_slack = missing(size) if slack is None else min_by(kernel, slack[rows.task], size)
    first_type = min_by(kernel, rows.core_type, size)
    last_type = max_by(kernel, rows.core_type, size)
    imbalances = worst_imbalances(schedule)
    costs = [
        KernelCost(
            kernel=name,
            family=kernel_family(name),
            core_type="+".join(CORE_TYPES[first_type[at] : last_type[at] + 1]),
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
            setup_us=setup[at],
            critical_us=us_or_none(critical[at]),
            critical_share=ratio(critical[at], schedule.makespan) if path else None,
            slack_us=us_or_none(least_slack[at]),
            spmd_imbalance=imbalances.spmd[at],
            mix_imbalance=imbalances.mix[at],
            mix_aic_to_aiv=imbalances.aic_to_aiv[at],
        )
        for at, name in enumerate(launch.kernels.names)
    ]
    return sorted(costs, key=lambda cost: -cost.busy_us)


def _percentiles(launch: Launch, percents: tuple[int, ...]) -> list[Ints]:
    """Of the durations of each kernel's rows."""
    kernel = launch.kernels.of_row
    duration = launch.rows.end - launch.rows.start
    counts = np.bincount(kernel)
    first = np.cumsum(counts) - counts
    ordered = duration[order_by(kernel, duration)]
    return [ordered[first + percentile_index(counts, percent)] for percent in percents]


def _mean_setup_us(launch: Launch) -> list[float | None]:
    kernel = launch.kernels.of_row
    size = len(launch.kernels.names)
    setup = elapsed(launch.rows.receive, launch.rows.start)
    totals = sum_by(kernel, np.maximum(setup, 0), size)
    return list(map(ratio, map(us, totals), np.bincount(kernel[setup >= 0], minlength=size)))
