"""What is left of a launch's tables, and of its path, between two instants."""

from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.schedule.critical_path import ObservedPath
from swimlane.model.columns import Ints, Mask
from swimlane.model.tables import Intervals

_Intervals = TypeVar("_Intervals", bound=Intervals)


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
