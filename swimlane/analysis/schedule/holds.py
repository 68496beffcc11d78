"""What holds a row back besides a running producer and its own core. No file flags any of these; the stamps show them.

- An asynchronous producer releases its consumers only when its transfer has ended; see `transfers`.
- A `sync_start` task waits until all of its cores are free.
- A staged row is on its core before its producers are known to have ended.
- The orchestrator stalls while a ring is full, until tasks retire. From then on its submissions move with the run.
  The sign is a long submission that ends just after a row does.
- The orchestrator waits for a kernel's value; see `reads`.
"""

from enum import IntEnum

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import known_row_threads
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.analysis.schedule.threads import phase_holding
from swimlane.analysis.schedule.transfers import transfer_time
from swimlane.model import phase_kinds
from swimlane.model.columns import (
    MISSING,
    Ints,
    Mask,
    argmax_by,
    count,
    fill_missing,
    marked,
    max_by,
    min_by,
    missing,
    order_by,
    pick,
)

_STAMP_JITTER_TICKS = 2  # stamps that different threads take at one instant can differ by this much
_USUAL_CLOCK_HZ = 50_000_000  # for a capture that does not state its clock
_CLEAR_WAIT = 2  # times what a task's rows take to start; a row that lingers less may only have been slow to start

# Which pauses within submissions are stalls:
_QUICKEST = 2  # the place, in order of length, of the pause that counts as the quickest; it passes over a fluke or two
_SHORT_PAUSE = 4  # times the quickest; up to here the orchestrator only went on with its work
_PROMPT_SHARE = 0.1  # of a pause: how soon after a row's end it must be over, if that row ended it
_WAKING = 2  # times the quickest pause, on top of that: to notice the room, and then to submit
_HABIT = 8  # so many prompt pauses are no coincidence...
_HABIT_SHARE = 0.8  # ...if they are also this share of all pauses
_LONG_PAUSE = 20  # times the median one; fewer prompt pauses must each be this long
_SMALLEST_RING = 128  # tasks; a lone pause that comes earlier is the orchestrator's own work


class Hold(IntEnum):
    """What a row waited for last. Of two that end together, the first counts."""

    PRODUCER = 0
    CORE = 1
    SUBMISSION = 2
    START = 3  # of the run


class Release(Struct, frozen=True, eq=False):
    """For each task, the timed producer that let it go last, and when."""

    producer: Ints
    time: Ints


@once_per_schedule
def release_of(schedule: Schedule) -> Release:
    """`Schedule.gate` and `Schedule.ready`, with transfers counted as part of their producers."""
    transfer = transfer_time(schedule)
    if not transfer.any():
        return Release(schedule.gate, schedule.ready)
    released = schedule.end + transfer
    producer = schedule.last_producer(released)
    return Release(producer, pick(released, producer))


@once_per_schedule
def starts_together(schedule: Schedule) -> Mask:
    """The `sync_start` tasks: no row starts before the last of their cores is free.

    The sign is a row that had nothing else to wait for, or a dispatch for which all threads paused.
    """
    launch, rows, size = schedule.launch, schedule.launch.rows, len(schedule.start)
    all_free = max_by(rows.task, schedule.core_free, size)
    all_started = max_by(rows.task, rows.start, size)

    released = np.maximum(release_of(schedule).time, schedule.noticed)[rows.task]
    could_start = min_by(rows.task, np.maximum.reduce([rows.sent, schedule.core_free, released]), size)
    has_sign = all_free - could_start > _CLEAR_WAIT * (all_started - all_free)
    if launch.phases.is_kind(*phase_kinds.DRAINING).any():
        row, thread = np.arange(len(rows)), known_row_threads(launch)
        drained = phase_holding(launch, phase_kinds.DRAINING, row, thread, rows.dispatch) >= 0
        has_sign |= marked(size, rows.task[drained])

    repeats_a_core = marked(size, rows.task[pick(rows.task, schedule.previous_row) == rows.task])
    last_to_make_way = max_by(rows.task, pick(rows.start, schedule.previous_row), size)
    after_all_cores = (all_free <= schedule.start) & (last_to_make_way < schedule.start) & ~repeats_a_core
    together: Mask = (schedule.row_count > 1) & after_all_cores & has_sign
    return together


@once_per_schedule
def core_blocker(schedule: Schedule) -> Ints:
    """For each row, the last row to leave its core; for `sync_start`, the last to leave any of its task's cores."""
    rows = schedule.launch.rows
    previous = schedule.previous_row
    last_of_task = pick(previous, argmax_by(rows.task, pick(rows.end, previous), len(schedule.start)))
    return np.where(starts_together(schedule)[rows.task], last_of_task[rows.task], previous)


@once_per_schedule
def cores_free(schedule: Schedule) -> Ints:
    """When each row had all the cores that it needed."""
    return np.maximum(schedule.core_free, pick(schedule.launch.rows.end, core_blocker(schedule)))


@once_per_schedule
def is_staged(schedule: Schedule) -> Mask:
    """The rows that were dispatched early, before the scheduler had seen their last producer end."""
    rows = schedule.launch.rows
    jitter = _STAMP_JITTER_TICKS * 10**9 // (schedule.launch.setting.clock_hz or _USUAL_CLOCK_HZ)
    staged: Mask = (rows.dispatch >= 0) & (rows.dispatch + jitter < schedule.noticed[rows.task])
    return staged


def could_start(schedule: Schedule) -> Ints:
    """When each row had its cores and, if it was staged, the word that its producers had ended."""
    noticed = np.where(is_staged(schedule), schedule.noticed[schedule.launch.rows.task], MISSING)
    return np.maximum(cores_free(schedule), noticed)


def setup_time(schedule: Schedule) -> Ints:
    """From each row's receipt to its start, without its wait for producers or for the other cores of its task.

    Missing for a row that was staged if no stamp says when its wait was over.
    """
    rows = schedule.launch.rows
    since = np.minimum(np.maximum(rows.receive, could_start(schedule)), rows.start)
    is_known = (rows.receive >= 0) & (since >= release_of(schedule).time[rows.task])
    return np.where(is_known, rows.start - since, MISSING)


def held_until(schedule: Schedule) -> Ints:
    """For each row, when its producers, its cores and its submission let it go: a line for each, indexed by `Hold`.

    The path and the replay both read this, which is why nothing on the path has slack.
    """
    rows = schedule.launch.rows
    core_left = pick(rows.end, core_blocker(schedule))
    return np.stack(
        [
            release_of(schedule).time[rows.task],
            np.where(core_left <= rows.start, core_left, MISSING),
            submission_time(schedule)[rows.task],
        ]
    )


@once_per_schedule
def submission_time(schedule: Schedule) -> Ints:
    """When the scheduler could have each task. A submission's record can end after the task's dispatch."""
    first_stamp = np.minimum(fill_missing(schedule.dispatch, schedule.start), schedule.start)
    return np.minimum(schedule.submitted, first_stamp)


@once_per_schedule
def submission_anchor(schedule: Schedule) -> Ints:
    """For each task, the row whose end let the orchestrator go on to submit it: by a value, or by room in a ring."""
    end = schedule.launch.rows.end
    by_value, by_room = pick(schedule.last_row, schedule.awaited), ring_anchor(schedule)
    anchor = np.where(pick(end, by_room) > pick(end, by_value), by_room, by_value)
    return np.where(pick(end, anchor) < submission_time(schedule), anchor, MISSING)


@once_per_schedule
def ring_anchor(schedule: Schedule) -> Ints:
    """For each task, the row whose end last made room in a full ring before it was submitted, if there is one."""
    launch = schedule.launch
    began, submitted, row_end = schedule.submission_began, schedule.submitted, launch.rows.end
    anchor = launch.row_segments.joined(
        _last_to_make_room(began[tasks], submitted[tasks], schedule.end[tasks], row_end[rows])
        for tasks, rows in zip(launch.task_segments, launch.row_segments, strict=True)
    )
    in_time = pick(row_end, anchor) < np.where(launch.timed, submission_time(schedule), submitted)
    return np.where(in_time, anchor, MISSING)


def _last_to_make_room(began: Ints, submitted: Ints, task_end: Ints, row_end: Ints) -> Ints:
    in_order = np.flatnonzero(submitted >= 0)
    in_order = in_order[order_by(submitted[in_order])]
    if len(in_order) <= _QUICKEST + 1 or not len(row_end):
        return missing(len(submitted))
    began, resumed = began[in_order], submitted[in_order]
    pause = resumed - np.concatenate([began[:1], resumed[:-1]])
    is_inside = 2 * (resumed - began) >= pause
    by_end = order_by(row_end)
    retired = pick(by_end, np.searchsorted(row_end[by_end], resumed) - 1)
    since = np.where(retired >= 0, resumed - row_end[retired], MISSING)
    is_stall = stalls(pause, np.where(is_inside, since, MISSING))
    # An orchestrator that time and again goes on just when all its tasks have ended waits for them, wherever it pauses.
    has_run_dry = np.roll(np.maximum.accumulate(task_end[in_order]), 1) <= resumed
    if count(after_all := stalls(pause, np.where(has_run_dry, since, MISSING))) >= _HABIT:
        is_stall |= after_all
    return pick(retired[is_stall], np.searchsorted(resumed[is_stall], submitted, "right") - 1)


def stalls(pause: Ints, since_a_row_ended: Ints) -> Mask:
    """In a busy run some row has always just ended, so a pause must also be very long, or one of many such."""
    by_length = np.sort(pause)
    quickest, median = by_length[_QUICKEST], by_length[len(pause) // 2]
    is_prompt = (since_a_row_ended >= 0) & (since_a_row_ended <= _PROMPT_SHARE * pause + _WAKING * quickest)

    paused = pause > _SHORT_PAUSE * quickest
    stalled: Mask = paused & is_prompt
    if count(stalled) >= max(_HABIT, _HABIT_SHARE * count(paused)):
        return stalled
    stalled &= pause > _LONG_PAUSE * median
    if count(stalled) == 1:
        stalled[:_SMALLEST_RING] = False
    return stalled
