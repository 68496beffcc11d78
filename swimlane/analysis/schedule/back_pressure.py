"""When each task was submitted, and whether that followed the run.

The orchestrator stalls while a ring is full, until tasks retire. From then on its submissions would move with the run.
No file records a stall. The sign is a pause between two submissions that ends just after a row does.
"""

import numpy as np

from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.model.columns import MISSING, Ints, Mask, count, fill_missing, missing, order_by, pick

_PROMPT_SHARE = 0.1  # of a pause: how soon after a row's end it must be over
_LONG_PAUSE = 20  # times the median one
_SMALLEST_RING = 128  # tasks; a lone pause that comes earlier is the orchestrator's own work
_SHORT_PAUSE = 4  # times the quickest
_QUICKEST = 2  # the place of that one in order of length, which passes over a fluke or two
_HABIT, _HABIT_SHARE = 8, 0.8


@once_per_schedule
def submission_time(schedule: Schedule) -> Ints:
    """When the scheduler could have each task. A submission's record can end after the task's dispatch."""
    first_stamp = np.minimum(fill_missing(schedule.dispatch, schedule.start), schedule.start)
    return np.minimum(schedule.submitted, first_stamp)


@once_per_schedule
def submission_anchor(schedule: Schedule) -> Ints:
    """For each task, the row whose end let a stalled orchestrator go on to submit it, if there is one."""
    rows, submitted = schedule.launch.rows, schedule.submitted
    times = np.sort(submitted[submitted >= 0])
    if len(times) <= _QUICKEST + 1 or not len(rows):
        return missing(len(submitted))
    resumed = times[1:]
    by_end = order_by(rows.end)
    retired = pick(by_end, np.searchsorted(rows.end[by_end], resumed) - 1)
    is_stall = _stalls(np.diff(times), np.where(retired >= 0, resumed - rows.end[retired], MISSING))

    anchor = pick(retired[is_stall], np.searchsorted(resumed[is_stall], submitted, "right") - 1)
    return np.where(pick(rows.end, anchor) < submission_time(schedule), anchor, MISSING)


def _stalls(pause: Ints, since_a_row_ended: Ints) -> Mask:
    """In a busy run some row has always just ended, so a pause must also be very long, or one of many such."""
    by_length = np.sort(pause)
    quickest, median = by_length[_QUICKEST], by_length[len(pause) // 2]
    is_prompt = (since_a_row_ended >= 0) & (since_a_row_ended <= _PROMPT_SHARE * pause + 2 * quickest)

    paused = pause > _SHORT_PAUSE * quickest
    stalled: Mask = paused & is_prompt
    if count(stalled) >= max(_HABIT, _HABIT_SHARE * count(paused)):
        return stalled
    stalled &= pause > _LONG_PAUSE * median
    if count(stalled) == 1:
        stalled[:_SMALLEST_RING] = False
    return stalled
