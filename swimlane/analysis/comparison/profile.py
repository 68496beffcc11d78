"""One run in a few figures, for setting it beside other runs or other ranks. Its launches are added up.

The sums are those that `Analysis.kernels` rests on. Its slack and percentiles would double the time for each run.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.figures.cores import Utilization, utilization
from swimlane.analysis.figures.kernels import busy_time, by_name, critical_time, distinct_by_name
from swimlane.analysis.placed import Placed
from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.stretches.outline import outline_of, wall_time, wall_time_in_layer
from swimlane.analysis.units import settled, us


class Headline(Struct, frozen=True, kw_only=True):
    """What stands for a launch, a rank or a run wherever it gets a single line."""

    makespan_us: float
    utilization: Utilization
    critical_compute_us: float | None
    critical_wait_us: float | None


class KernelProfile(Struct, frozen=True):
    rows: int = 0
    busy_us: float = 0.0
    wall_us: float = 0.0
    critical_us: float | None = None


class Profile(Headline, frozen=True):
    """A headline with a line for each kernel."""

    launches: int
    rows: int
    kernels: dict[str, KernelProfile]
    cores_used: dict[str, int]  # by each kernel, in the launch where it used most
    layers_used: dict[str, int] = {}  # likewise, if wall times are those within a layer


def headline_fields(headline: Headline) -> dict[str, Any]:
    return {name: getattr(headline, name) for name in Headline.__struct_fields__}


def mean_of_known(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return settled(fmean(known)) if known else None


def profile(launches: Sequence[Placed]) -> Profile:
    schedules = [part.schedule for part in launches]
    has_path = all(trust_of(schedule).tells_path for schedule in schedules)
    rows, busy, wall, critical, cores = (Counter[str]() for _ in range(5))
    for schedule in schedules:
        kernels = schedule.launch.kernels
        rows.update(by_name(kernels, np.bincount(kernels.of_row)))
        busy.update(by_name(kernels, busy_time(schedule.launch)))
        wall.update(by_name(kernels, wall_time(schedule.launch)))
        cores |= distinct_by_name(kernels, schedule.launch.cores.of_row)
        if has_path:
            critical.update(by_name(kernels, critical_time(schedule, observed_path(schedule))))
    makespan = sum(schedule.makespan for schedule in schedules)
    return Profile(
        launches=len(schedules),
        rows=rows.total(),
        makespan_us=us(makespan),
        utilization=utilization(*schedules),
        critical_compute_us=us(critical.total()) if has_path else None,
        critical_wait_us=us(makespan - critical.total()) if has_path else None,
        kernels={
            name: KernelProfile(rows[name], us(busy[name]), us(wall[name]), us(critical[name]) if has_path else None)
            for name in rows
        },
        cores_used=dict(cores),
    )


def within_layers(whole: Profile, launches: Sequence[Placed]) -> Profile | None:
    """The profile with the wall times of a median layer, if every launch has layers."""
    wall = Counter[str]()
    used = Counter[str]()
    for schedule in (part.schedule for part in launches):
        layers = outline_of(schedule).layers
        if layers is None:
            return None
        kernels = schedule.launch.kernels
        wall.update(by_name(kernels, wall_time_in_layer(schedule)))
        used |= distinct_by_name(kernels, layers.of_task[schedule.launch.rows.task])
    layered = {name: replace(kernel, wall_us=us(wall[name])) for name, kernel in whole.kernels.items()}
    return replace(whole, kernels=layered, layers_used=dict(used))
