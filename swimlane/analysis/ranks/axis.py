"""What puts the ranks of a launch on one time axis. Each chip has a counter of its own, and no file says if they agree.

`ends` has a line for each rank, and a column for each task that the ranks are taken to leave together.
"""

from collections.abc import Iterator
from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct

from swimlane.analysis.placed import Placed
from swimlane.model.columns import Ints

SharedLaunch: TypeAlias = dict[str, Placed]  # the launches that ran together, by rank

GOOD_CLOCK_NS = 5000  # ranks are taken to leave a collective within about this time, so a finer clock is better
LEFT_APART_NS = 2 * GOOD_CLOCK_NS  # more than the errors of two good clocks can explain
_FURTHEST_COUNTERS_NS = 2**60  # a larger difference could overflow


class Axis(Struct, frozen=True, eq=False):
    """`shift` is what must be added to each rank's stamps."""

    basis: Literal["clock", "counters", "ends"]
    shift: Ints

    def apart(self, ends: Ints) -> Ints:
        """For each task, the time from the first rank's leaving it to the last one's."""
        spread: Ints = np.ptp(ends + self.shift[:, None], axis=0)
        return spread


def has_good_clock(shared: SharedLaunch) -> bool:
    widths = [part.recording.offset_uncertainty_ns for part in shared.values()]
    return all(width is not None and width <= GOOD_CLOCK_NS for width in widths)


def given_axes(shared: SharedLaunch) -> Iterator[Axis]:
    """The axes that the files themselves suggest. Only a good clock is known to be right."""
    files = [part.recording for part in shared.values()]
    unmoved = np.zeros(len(files), np.int64)
    if has_good_clock(shared):
        yield Axis("clock", unmoved)
        return
    zeros = [zero - file.offset_ns for file in files if (zero := file.setting.counter_zero_ns) is not None]
    if len(zeros) == len(files) and max(zeros) - min(zeros) < _FURTHEST_COUNTERS_NS:
        yield Axis("counters", np.array([zero - min(zeros) for zero in zeros], np.int64))
    if any(file.offset_ns and file.offset_uncertainty_ns is None for file in files):  # as a trace has stored them
        yield Axis("ends", unmoved)


def axis_of_ends(ends: Ints) -> Axis:
    """The axis on which the ranks leave the median task together."""
    return Axis("ends", np.median(ends[0] - ends, axis=1).astype(np.int64))


def best_axis(shared: SharedLaunch, ends: Ints) -> Axis:
    """A good clock; else an axis of the files, if the ends bear it out; else the ends alone."""
    for axis in given_axes(shared):
        if axis.basis == "clock" or np.median(axis.apart(ends)) <= GOOD_CLOCK_NS:
            return axis
    return axis_of_ends(ends)
