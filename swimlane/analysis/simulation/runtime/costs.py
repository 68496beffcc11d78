"""What each step of the scheduler costs."""

import numpy as np
from msgspec import Struct

from swimlane.model.columns import Ints

_OUTLIER = 10  # times the upper quartile


class Service(Struct, frozen=True):
    """A step that a thread takes in rounds, for one row after another."""

    first_row: int  # for a thread that was idle, or had been taking the other kind of step
    per_row: int  # for each further row


class Costs(Struct, frozen=True, kw_only=True):
    """In nanoseconds. They are measured from a launch's stamps or gaps; its makespan plays no part."""

    notice: Service  # from a row's end to its finish
    release: int  # a thread's time for each consumer of a task whose last row it has noticed
    dispatch: Service  # from a block's being ready to its dispatch
    pickup: int  # from a row's dispatch to its start, on an idle core
    switch: int  # from a row's end to the start of the row that was queued behind it
    resume: int  # from the finish of a staged row's last producer to its start
    rows_per_core: int  # 2 if a busy core takes one row more


def without_outliers(times: Ints) -> Ints:
    """A wait far beyond the others has a cause that the model lacks, and must not be spread over every row."""
    if not len(times):
        return times
    upper_quartile = np.partition(times, 3 * len(times) // 4)[3 * len(times) // 4]
    return np.clip(times, 0, _OUTLIER * max(upper_quartile, 0))


def usual(times: Ints, otherwise: int = 0) -> int:
    """The mean, since delays add up along a path."""
    return round(without_outliers(times).mean()) if len(times) else otherwise
