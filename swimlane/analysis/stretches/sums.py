"""Sums and medians over intervals of time."""

import numpy as np

from swimlane.model.columns import MISSING, Ints, max_before, order_by, pick, run_starts, sum_by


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
    """For how long at least one of each group's intervals lasts. They must be sorted by start."""
    order = order_by(group)
    group, start, end = group[order], start[order], end[order]
    counted_until = max_before(run_starts(group), end)
    return sum_by(group, end - np.clip(counted_until, start, end), size)
