"""What each step of the scheduler costs."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import Ints, count, marked

FEWEST_HAND_OVERS = 3  # with fewer, a cost cannot be told from one wait with a cause of its own

_OUTLIER = 10  # times the upper quartile; see `without_outliers`
_LONGEST_PLAUSIBLE = 100_000  # for a whole hand-over; on hardware it takes up to about 15 us


class Service(Struct, frozen=True):
    """A step that a thread takes in rounds, for one row after another."""

    first_row: int  # for a thread that was idle, or had been taking the other kind of step
    per_row: int  # for each further row


class Costs(Struct, frozen=True, kw_only=True):
    """In nanoseconds. Each is a mean or a slope over a launch's own stamps or gaps; none is fitted to its makespan."""

    notice: Service  # from a row's end to its finish
    release: int  # a thread's time for each consumer of a task whose last row it has noticed
    dispatch: Service  # from a block's being ready to its dispatch
    pickup: int  # from a row's dispatch to its start, on an idle core
    switch: int  # from a row's end to the start of the row that was queued behind it
    resume: int  # from the finish of a staged row's last producer to its start
    rows_per_core: int  # 2 if a busy core takes one row more
    hand_overs: int  # how many producers were seen to let a consumer go

    @property
    def hand_over(self) -> int:
        """From the end of a lone row to the start of its consumer."""
        return self.notice.first_row + self.dispatch.first_row + self.pickup

    @property
    def know_hand_overs(self) -> bool:
        """Whether that time can be taken for the scheduler's, and not for a transfer's or a late submission's."""
        return self.hand_overs >= FEWEST_HAND_OVERS and self.hand_over <= _LONGEST_PLAUSIBLE


def count_hand_overs(schedule: Schedule) -> int:
    return count(marked(len(schedule.start), schedule.gate[schedule.launch.timed]))


def without_outliers(times: Ints) -> Ints:
    """A wait far beyond the others has a cause that the model lacks, and must not be spread over every row."""
    if not len(times):
        return times
    upper_quartile = np.partition(times, 3 * len(times) // 4)[3 * len(times) // 4]
    return np.clip(times, 0, _OUTLIER * max(upper_quartile, 0))


def usual(times: Ints, otherwise: int = 0) -> int:
    """The mean, since delays add up along a path."""
    return round(without_outliers(times).mean()) if len(times) else otherwise
