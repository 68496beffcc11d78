"""One run in a few figures, for setting it beside other runs or other ranks. Its launches are added up."""

from collections.abc import Sequence
from operator import add

import numpy as np
from msgspec import Struct

from swimlane.analysis.figures.kernel_sums import busy_time, critical_time, wall_time
from swimlane.analysis.figures.utilization import Utilization, utilization
from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.units import us


class KernelProfile(Struct, frozen=True):
    rows: int = 0
    busy_us: float = 0.0
    wall_us: float = 0.0
    critical_us: float | None = None


class Profile(Struct, frozen=True):
    launches: int
    rows: int
    makespan_us: float
    utilization: Utilization
    critical_compute_us: float | None
    critical_wait_us: float | None
    kernels: dict[str, KernelProfile]


def profile(schedules: Sequence[Schedule]) -> Profile:
    has_graph = all(schedule.launch.has_graph for schedule in schedules)
    sums: dict[str, list[int]] = {}
    for schedule in schedules:
        launch, kernels = schedule.launch, schedule.launch.kernels
        busy = busy_time(launch)
        critical = critical_time(schedule, observed_path(schedule)) if has_graph else np.zeros_like(busy)
        columns = (np.bincount(kernels.of_row, minlength=len(busy)), busy, wall_time(launch), critical)
        for name, line in zip(kernels.names, np.stack(columns, axis=1).tolist(), strict=True):
            sums[name] = list(map(add, line, sums.get(name, [0] * len(line))))
    makespan, compute = sum(schedule.makespan for schedule in schedules), sum(line[3] for line in sums.values())
    return Profile(
        launches=len(schedules),
        rows=sum(line[0] for line in sums.values()),
        makespan_us=us(makespan),
        utilization=utilization(*schedules),
        critical_compute_us=us(compute) if has_graph else None,
        critical_wait_us=us(makespan - compute) if has_graph else None,
        kernels={
            name: KernelProfile(rows_, us(busy), us(wall), us(critical) if has_graph else None)
            for name, (rows_, busy, wall, critical) in sums.items()
        },
    )
