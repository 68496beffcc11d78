"""A line for each launch. A capture has hundreds, so they are worked out stack by stack, and search for no schedule."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from swimlane.analysis.bounds.lower import dependency_bounds
from swimlane.analysis.checks.trust import trust_of, trusted
from swimlane.analysis.comparison.profile import Headline
from swimlane.analysis.figures.cores import Utilization, shares_of, work_per_core_by_launch
from swimlane.analysis.placed import Placed, by_stack
from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.units import us, us_or_none
from swimlane.model.columns import MISSING, Ints, missing, sum_by


class SimpleBounds(Struct, frozen=True):
    work_us: float | None
    dependency_us: float | None


class LaunchBrief(Headline, frozen=True):
    launch: int
    rank: str | None
    run_epoch: int | None
    rows: int
    makespan_us: float | None  # type: ignore[assignment]  # a launch may have no rows
    bounds: SimpleBounds


def briefs_of(launches: Sequence[Placed]) -> list[LaunchBrief]:
    times: list[tuple[dict[str, float], int, int, int]] = []
    for stack, _ in by_stack(launches):
        times += zip(work_per_core_by_launch(stack), *(each.tolist() for each in _path_times(stack)), strict=True)
    return [_brief(placed, *own) for placed, own in zip(launches, times, strict=True)]


def _path_times(stack: Schedule) -> tuple[Ints, Ints, Ints]:
    """Each launch's dependency bound, and its path's compute and waits. They are missing if it tells no path."""
    size, rows = len(stack.parts), stack.launch.row_segments
    is_told = trusted(stack, lambda trust: trust.tells_path) & (rows.sizes > 0)
    if not is_told.any():
        return missing(size), missing(size), missing(size)
    path = observed_path(stack)
    compute = sum_by(rows.launch[path.row], path.compute, size)
    waits = sum_by(rows.launch[path.row], path.waits_by_cause.sum(axis=1), size)
    bound, compute, waits = (np.where(is_told, each, MISSING) for each in (dependency_bounds(stack), compute, waits))
    return bound, compute, waits


def _brief(placed: Placed, work: dict[str, float], bound: int, compute: int, waits: int) -> LaunchBrief:
    launch, makespan = placed.launch, placed.schedule.makespan
    tells_work = trust_of(placed.schedule).tells_idle_time
    return LaunchBrief(
        launch=launch.number,
        rank=placed.rank or None,
        run_epoch=launch.epoch,
        rows=len(launch.rows),
        makespan_us=us(makespan) if len(launch.rows) else None,
        utilization=shares_of([work], makespan) if tells_work else Utilization(),
        bounds=SimpleBounds(max(work.values()) / 1000 if tells_work and len(launch.rows) else None, us_or_none(bound)),
        critical_compute_us=us_or_none(compute),
        critical_wait_us=us_or_none(waits),
    )
