"""Intervals of time: tiling a run with them, clipping them to a stretch, and adding them up."""

from typing import TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.schedule.critical_path import ObservedPath
from swimlane.model.columns import MISSING, Ints, Mask, max_before, order_by, pick, run_starts, sum_by
from swimlane.model.tables import Intervals

_Intervals = TypeVar("_Intervals", bound=Intervals)


class Tiling(Struct, frozen=True, eq=False):
    """Stretches of time that follow each other without a gap: number `i` lasts from `bounds[i]` to `bounds[i + 1]`."""

    bounds: Ints

    @property
    def start(self) -> Ints:
        return self.bounds[:-1]

    @property
    def end(self) -> Ints:
        return self.bounds[1:]

    def stretch(self, number: int) -> tuple[int, int]:
        return int(self.bounds[number]), int(self.bounds[number + 1])


def reaches_into(start: Ints, end: Ints, since: int, until: int) -> Mask:
    """An interval that only touches the stretch is outside it, unless it has no length and lies at its start."""
    inside: Mask = ((end > since) | (start == since)) & (start < until)
    return inside


def clip_intervals(table: _Intervals, since: int, until: int) -> _Intervals:
    inside = table.take(reaches_into(table.start, table.end, since, until))
    return replace(inside, start=np.maximum(inside.start, since), end=np.minimum(inside.end, until))


def clip_path(path: ObservedPath, since: int, until: int) -> ObservedPath:
    """It tiles the stretch as the whole tiles the run. Its last row may lie beyond, and add only its wait."""
    step = np.flatnonzero(reaches_into(path.waits[:, 0], path.compute_end, since, until))
    return ObservedPath(
        row=path.row[step],
        task=path.task[step],
        kernel=path.kernel[step],
        held_by=path.held_by[step],
        waits=np.clip(path.waits[step], since, until),
        compute_start=np.clip(path.compute_start[step], since, until),
        compute_end=np.clip(path.compute_end[step], since, until),
    )


def median_by(group: Ints, values: Ints, size: int) -> Ints:
    """Each group's median, the lower of two; `MISSING` for an empty group."""
    counts = np.bincount(group, minlength=size)
    middle = np.cumsum(counts) - counts + (counts - 1) // 2
    return pick(values[order_by(group, values)], np.where(counts > 0, middle, MISSING))


def time_between(bounds: Ints, start: Ints, end: Ints, group: Ints, size: int) -> Ints:
    """How much of each group's intervals lies between each two bounds: a line for each stretch, by group."""

    def time_since(instant: Ints) -> Ints:
        """At each bound, the time that has passed since the instants before it, added up."""
        instant = np.clip(instant, bounds[0], bounds[-1]) - bounds[0]
        cell = np.searchsorted(bounds - bounds[0], instant) * size + group
        passed = np.bincount(cell, minlength=len(bounds) * size).reshape(-1, size).cumsum(axis=0)
        instants = sum_by(cell, instant, len(bounds) * size).reshape(-1, size).cumsum(axis=0)
        since: Ints = passed * (bounds - bounds[0])[:, None] - instants
        return since

    return np.diff(time_since(start) - time_since(end), axis=0)


def covered_time(group: Ints, start: Ints, end: Ints, size: int) -> Ints:
    """For how long at least one of each group's intervals lasts."""
    order = order_by(group, start)
    group, start, end = group[order], start[order], end[order]
    counted_until = max_before(run_starts(group), end)
    return sum_by(group, end - np.clip(counted_until, start, end), size)
