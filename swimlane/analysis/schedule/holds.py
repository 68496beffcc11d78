"""What holds a row back besides a running producer and its own core. No file flags any of these; the stamps show them.

- An asynchronous producer releases its consumers only when its transfer has ended.
- A `sync_start` task waits until all of its cores are free.
- A staged row is on its core before its producers are known to have ended.
- A task is submitted late, because the orchestrator is slow or had to wait for the run.
"""

from heapq import heappop, heappush

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.analysis.schedule.threads import core_threads, phase_holding
from swimlane.model import phase_kinds
from swimlane.model.columns import (
    MISSING,
    Ints,
    Mask,
    argmax_by,
    fill_missing,
    marked,
    max_by,
    min_by,
    missing,
    order_by,
    pick,
    split_by,
)

_STAMP_JITTER_TICKS = 2
_USUAL_CLOCK_HZ = 50_000_000
_STALL_IN_SUBMISSIONS = 20  # a pause of this many usual submissions is a stall
_PROMPT_SHARE_OF_STALL = 0.1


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
def transfer_time(schedule: Schedule) -> Ints:
    """For each task, the time from its finish until a poll saw its transfer end; 0 for most.

    A poll says how many transfers ended, but not whose. It is put down to the producers that had been waiting longest
    among those whose consumers were submitted, had a core, and were still dispatched only after it.
    """
    phases = schedule.launch.phases
    transfer = np.zeros(len(schedule.start), np.int64)
    poll = np.flatnonzero(phases.is_kind(phase_kinds.ASYNC_POLL) & (phases.tasks_processed > 0))
    if not len(poll):
        return transfer
    poll = poll[order_by(phases.end[poll])]
    last_poll = _last_poll_before_consumers(schedule, phases.start[poll])

    waiting: list[tuple[int, int]] = []
    for phase, producers in zip(poll[::-1].tolist(), split_by(last_poll, len(poll))[::-1], strict=True):
        for task in producers.tolist():
            heappush(waiting, (int(schedule.finish[task]), task))
        for _ in range(min(len(waiting), phases.tasks_processed[phase])):
            finish, task = heappop(waiting)
            transfer[task] = max(0, phases.end[phase] - finish) if finish <= phases.start[phase] else 0
    # A poll can outlast the start of what it released.
    links = schedule.binding
    first_consumer = min_by(links.pred, schedule.start[links.succ], len(transfer))
    return np.asarray(np.minimum(transfer, np.maximum(first_consumer - schedule.end, 0)))


def _last_poll_before_consumers(schedule: Schedule, poll_start: Ints) -> Ints:
    """For each task that a poll may have released, the last such poll."""
    links, size = schedule.binding, len(schedule.start)
    first_dispatch = min_by(links.pred, schedule.dispatch[links.succ], size)
    poll = np.searchsorted(poll_start, first_dispatch, "right") - 1
    began = pick(poll_start, poll)

    consumer = np.flatnonzero((schedule.gate >= 0) & schedule.launch.timed)
    otherwise_free = np.maximum(schedule.submitted[consumer], schedule.core_free[schedule.first_row[consumer]])
    held_one_up = marked(size, schedule.gate[consumer[otherwise_free < began[schedule.gate[consumer]]]])
    return np.where(held_one_up & (schedule.finish >= 0) & (schedule.finish <= began), poll, MISSING)


@once_per_schedule
def starts_together(schedule: Schedule) -> Mask:
    """The `sync_start` tasks: no row starts before the last of their cores is free.

    The sign is a row that had nothing else to wait for, or a dispatch for which all threads paused.
    """
    launch, rows, size = schedule.launch, schedule.launch.rows, len(schedule.start)
    all_free = max_by(rows.task, schedule.core_free, size)
    all_started = max_by(rows.task, rows.start, size)

    handed_over = fill_missing(rows.dispatch, fill_missing(rows.receive, rows.start))
    released = np.maximum(release_of(schedule).time, schedule.noticed)[rows.task]
    could_start = min_by(rows.task, np.maximum.reduce([handed_over, schedule.core_free, released]), size)
    has_sign = all_free - could_start > all_started - all_free
    if launch.phases.is_kind(*phase_kinds.DRAINING).any():
        thread = core_threads(launch)[launch.cores.of_row]
        has_sign |= marked(size, rows.task[phase_holding(launch, phase_kinds.DRAINING, thread, rows.dispatch) >= 0])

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


@once_per_schedule
def submission_time(schedule: Schedule) -> Ints:
    """When the scheduler could have each task. A submission's record can end after the task's dispatch."""
    first_stamp = np.minimum(fill_missing(schedule.dispatch, schedule.start), schedule.start)
    return np.minimum(schedule.submitted, first_stamp)


@once_per_schedule
def submission_anchor(schedule: Schedule) -> Ints:
    """For each task, the row whose end let a stalled orchestrator go on to submit it, if there is one.

    The orchestrator stalls while a ring is full, until tasks retire. From then on its submissions follow the run,
    and would move with it. The sign is a long pause that ends just after a row does.
    """
    rows, submitted = schedule.launch.rows, schedule.submitted
    times = np.sort(submitted[submitted >= 0])
    if len(times) < 2 or not len(rows):
        return missing(len(submitted))
    pause = np.diff(times)
    stall = np.flatnonzero(pause > _STALL_IN_SUBMISSIONS * np.sort(pause)[len(pause) // 2])
    resumed = times[stall + 1]
    by_end = order_by(rows.end)
    retired = pick(by_end, np.searchsorted(rows.end[by_end], resumed) - 1)
    is_prompt = (retired >= 0) & (resumed - rows.end[retired] <= _PROMPT_SHARE_OF_STALL * pause[stall])

    anchor = pick(retired[is_prompt], np.searchsorted(resumed[is_prompt], submitted, "right") - 1)
    return np.where(pick(rows.end, anchor) < submission_time(schedule), anchor, MISSING)
