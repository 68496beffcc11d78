"""What each step of the scheduler costs."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.holds import starts_together
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import Ints, Mask, count, marked
from swimlane.model.tables import AIC, AIV

FEWEST_HAND_OVERS = 3  # with fewer, a cost cannot be told from one wait with a cause of its own

_OUTLIER = 10  # times the upper quartile; see `without_outliers`
_LONGEST_PLAUSIBLE = 100_000  # for a whole hand-over; on hardware it takes up to about 15 us


class Service(Struct, frozen=True, kw_only=True):
    """A step that a thread takes for one row or several."""

    per_row: int
    per_task: int = 0  # for each task in the step, however many rows it has there
    # What it costs besides, for a thread that was idle, that has just taken the other kind of step, or this kind.
    waking: int = 0
    turning: int = 0
    again: int = 0

    @property
    def first_row(self) -> int:
        """A lone row, on a thread that was idle."""
        return self.waking + self.per_task + self.per_row


class Costs(Struct, frozen=True, kw_only=True):
    """In nanoseconds. Each is a mean or a slope over a launch's own stamps or gaps; none is fitted to its makespan."""

    notice: Service  # from a row's end to its finish
    complete: int  # a thread's time for a task whose last row it has noticed...
    release: int  # ...and for each of its consumers that has been submitted
    dispatch: Service  # from a block's being ready to its dispatch
    dummy: int  # a thread's time to retire a dummy task
    pickup: int  # from a batch's dispatch to the start of its first row, on an idle core
    send: int  # how much later each further row of the batch starts
    switch: int  # from a row's end to the start of the row that was queued behind it
    resume: int  # from the finish of a staged row's last producer to its start
    rows_per_core: int  # 2 if a busy core takes one row more
    in_batches: bool  # or else a thread claims and sends one block at a time, as the first runtimes did
    hand_overs: int  # how many producers were seen to let a consumer go
    counting: bool  # the run counted hardware events, which slows each hand-over and allows no staging

    @property
    def hand_over(self) -> int:
        """From the end of a lone row to the start of its consumer."""
        return self.notice.first_row + self.dispatch.first_row + self.pickup

    @property
    def know_hand_overs(self) -> bool:
        """Whether that time is the scheduler's usual one, and not a transfer's or a late submission's."""
        return not self.counting and self.hand_overs >= FEWEST_HAND_OVERS and self.hand_over <= _LONGEST_PLAUSIBLE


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


def stagger(times: Ints, begins: Ints) -> int:
    """The usual time between neighbours in a batch. `times` are in order within each, and `begins` are their places."""
    further_rows = np.diff(begins, append=len(times)) - 1
    spans = times[begins + further_rows] - times[begins]
    return usual(np.repeat(spans // np.maximum(further_rows, 1), further_rows))


def mix_tasks(schedule: Schedule) -> Mask:
    return schedule.runs_on(AIC) & schedule.runs_on(AIV)


def served_first(schedule: Schedule) -> Mask:
    """The tasks that a thread dispatches ahead of all others, whose waits are then no cost of their own."""
    return mix_tasks(schedule) | starts_together(schedule)
