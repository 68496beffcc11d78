"""When the orchestrator submitted each task, and what it waited for: as recorded, or as the dispatches give it away.

Below level 4 a capture records no submission. There a task was submitted late if it went out long after its producers
had ended, though cores and a thread were free for it, and no task that follows it in the program went out earlier.
The others were submitted in time for all we know.
"""

from typing import NamedTuple

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import chip_of, cores_by_type, row_threads
from swimlane.analysis.schedule.dag import positions
from swimlane.analysis.schedule.holds import release_of, ring_anchor, starts_together, submission_time
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.simulation.runtime.costs import FEWEST_HAND_OVERS, Costs, served_first
from swimlane.analysis.simulation.runtime.ring import filled_ring
from swimlane.model.columns import (
    MISSING,
    Ints,
    Mask,
    argmin_by,
    count,
    distinct,
    fill_missing,
    marked,
    median,
    missing,
    order_by,
    pick,
    run_starts,
)

USUAL_PACE = 1000  # nanoseconds for a submission on a2a3, for a capture that records none

_SLOW_PACE = 3500  # seen on hardware, in a program whose edges are all inferred
_STALL = 4  # times the length of a quick submission; a shorter wait for a slot may be a coincidence
_UNEXPLAINED = 8000  # nanoseconds beyond a thread's work; on hardware, tasks that were submitted in time wait less
_SCATTER = 1.5  # a thread's work can take this much longer than its rows suggest
_FIXED_IN_ROWS = 4  # what a hand-over costs besides its rows
_HEAD_START = 10_000  # on hardware, the first dispatch comes at least about this long after the first submission
_ON_PACE = 0.9  # a late task that the steady pace explains to this share was waiting for that pace


class SubmissionColumns(Struct, frozen=True, eq=False, kw_only=True):
    """The fields of `Program` and `ProgramTasks` that say when each task is submitted."""

    order: Ints
    cost: Ints
    reads: Ints
    anchor: Ints
    slots: Ints
    pace: int
    link: int


class _Submitted(NamedTuple):
    time: Ints
    anchor: Ints
    slots: Ints
    slot_freed: Ints
    pace: int


def submission_columns(schedule: Schedule, costs: Costs, began: int, *, slow: bool) -> SubmissionColumns:
    """Time 0 is `began`. A task without a record is submitted along with the task before it."""
    in_order = _in_order(schedule)
    is_recorded = (schedule.submitted >= 0).any()
    submitted = _recorded(schedule, in_order) if is_recorded else _inferred(schedule, costs, began, slow)
    reads, done = _first_of_each(schedule.awaited, in_order), schedule.finish_or_end
    waited_until = np.maximum.reduce([pick(done, submitted.anchor), pick(done, reads), submitted.slot_freed])
    return SubmissionColumns(
        order=positions(in_order),
        cost=costs_between(in_order, submitted.time - began, waited_until - began),
        reads=reads,
        anchor=submitted.anchor,
        slots=submitted.slots,
        pace=submitted.pace,
        link=_link_cost(schedule, waited_until),
    )


def _recorded(schedule: Schedule, in_order: Ints) -> _Submitted:
    """A stall that the ring of slots does not explain, as for heap, stays tied to the task that seems to end it."""
    began, ended = schedule.submission_began, schedule.submitted
    lengths = np.sort((ended - began)[ended >= 0])
    held_after = began + _STALL * lengths[len(lengths) // 10]
    slots, freed = filled_ring(schedule, in_order, ended, np.where(ended > held_after, held_after, MISSING))
    anchor = _first_of_each(pick(schedule.launch.rows.task, ring_anchor(schedule)), in_order)
    time = np.where(schedule.start >= 0, submission_time(schedule), ended)
    return _Submitted(time, np.where(freed > began, MISSING, anchor), slots, freed, USUAL_PACE)


def _link_cost(schedule: Schedule, waited_until: Ints) -> int:
    """How much longer a submission takes for each producer: the slope between tasks with few and tasks with many."""
    began = schedule.submission_began
    plain = waited_until < began
    length = (schedule.submitted - began)[plain]
    producers = np.bincount(schedule.binding.succ, minlength=len(began))[plain]
    many = producers * len(producers) > producers.sum()
    if not many.any():
        return 0
    longer, more = (median(each[many]) - median(each[~many]) for each in (length, producers))
    return max(round(longer / more), 0)


def costs_between(in_order: Ints, submitted: Ints, waited_until: Ints) -> Ints:
    """The orchestrator's own time for each task: from the submission before it, or from the end of its wait."""
    times = np.maximum.accumulate(np.maximum(submitted[in_order], 0))
    since = np.maximum(np.concatenate([[0], times[:-1]]), waited_until[in_order])
    return np.asarray(np.maximum(times - since, 0)[positions(in_order)])


def _first_of_each(awaited: Ints, in_order: Ints) -> Ints:
    """Only the first task after a wait has to wait. The others follow it."""
    first = in_order[run_starts(awaited[in_order])]
    return np.where(marked(len(awaited), first), awaited, MISSING)


def _in_order(schedule: Schedule) -> Ints:
    """By their records. A task without one comes just after the last of its producers."""
    by_graph = order_by(schedule.graph_place)
    known = np.maximum.accumulate(schedule.submitted[by_graph])[schedule.graph_place]
    return order_by(fill_missing(schedule.submitted, known), schedule.graph_place)


def submitted_late(schedule: Schedule, costs: Costs) -> Mask:
    """None if the capture records submissions, or its hand-overs are too distorted to tell."""
    rows, size = schedule.launch.rows, len(schedule.start)
    late = np.zeros(size, np.bool_)
    if (schedule.submitted >= 0).any() or costs.counting or not costs.notice.per_row:
        return late
    sent = rows.sent
    first_row = argmin_by(rows.task, sent, size)
    task = np.flatnonzero((first_row >= 0) & (pick(sent, first_row) <= _latest_possible(schedule)))
    task = task[~starts_together(schedule)[task]]
    row = first_row[task]
    released = np.maximum(np.maximum(release_of(schedule).time, schedule.noticed)[task], sent.min())
    since = np.maximum(released, _last_without_room(schedule, task, sent[row]))
    work = costs.notice.per_row * (_FIXED_IN_ROWS + _rows_handled(schedule, row, since, costs))
    late[task] = sent[row] - since > _SCATTER * work + _UNEXPLAINED
    return late


def _inferred(schedule: Schedule, costs: Costs, began: int, slow: bool) -> _Submitted:
    """The orchestrator goes at a steady pace, and pauses for slots and for tasks.

    A pause that does not end just after a task has no known cause, so it is left out, and shows as the model's error.
    """
    place, size = schedule.graph_place, len(schedule.start)
    in_order = order_by(place)
    late, by = submitted_late(schedule, costs), _latest_possible(schedule)
    slots, freed = filled_ring(schedule, in_order, by, np.where(late, by - _UNEXPLAINED, MISSING))
    late, latest = late[in_order], np.maximum(by[in_order] - costs.dispatch.first_row - began, 0)
    pace = _pace(latest, late, slow)
    paced = (pace * np.arange(size) - _HEAD_START).clip(0)
    paced += np.maximum.accumulate(np.where(freed >= 0, freed - began + pace - paced[place], 0).clip(0)[in_order])
    opens_the_run = (latest <= _HEAD_START) & (schedule.launch.timed & (schedule.gate < 0))[in_order]

    done = schedule.finish_or_end
    by_done = order_by(done)[count(done < 0) :]
    last_done = pick(by_done, np.searchsorted(done[by_done], began + latest, "right") - 1)
    waited_until = pick(done, last_done) - began
    resumes = late & (last_done >= 0) & (latest - waited_until <= _UNEXPLAINED)

    behind = np.maximum.accumulate(np.where(resumes, latest - paced, 0).clip(0))
    times = np.clip(paced + behind, np.maximum.accumulate(np.where(opens_the_run, latest, 0)), latest)
    since = np.maximum(np.concatenate([[0], times[:-1]]), freed[in_order] - began)
    is_wait = resumes & (waited_until - since > _UNEXPLAINED)
    return _Submitted(began + times[place], np.where(is_wait, last_done, MISSING)[place], slots, freed, pace)


def steady_submissions(schedule: Schedule, costs: Costs, *, slow: bool) -> Ints:
    """For a capture that records none: when each task is submitted if the orchestrator never waits."""
    in_order = order_by(schedule.graph_place)
    latest = np.maximum(_latest_possible(schedule) - schedule.run_start, 0)
    pace = _pace(latest[in_order], submitted_late(schedule, costs)[in_order], slow)
    return np.asarray(schedule.run_start + (pace * schedule.graph_place - _HEAD_START).clip(0))


def _pace(latest: Ints, late: Mask, slow: bool) -> int:
    """The slowest that lets every task go out in time, if several waited for just that; else the usual one at most.

    Under the guess that the orchestrator is `slow`, any late task is put down to its pace.
    """
    bound = (latest[1:] + _HEAD_START) / np.arange(1, len(latest))
    slowest = float(bound.min()) if len(bound) else USUAL_PACE
    is_shown = late.any() if slow else count(late[1:] & (_ON_PACE * bound <= slowest)) >= FEWEST_HAND_OVERS
    return int(slowest if is_shown else min(slowest, _SLOW_PACE if slow else USUAL_PACE))


def _latest_possible(schedule: Schedule) -> Ints:
    """A task was submitted before it, or any task after it, went out."""
    rows, sent = schedule.launch.rows, schedule.launch.rows.sent
    first = pick(sent, argmin_by(rows.task, sent, len(schedule.start)))
    backwards = order_by(-schedule.graph_place)
    latest = np.minimum.accumulate(np.where(first >= 0, first, sent.max())[backwards])
    return latest[::-1][schedule.graph_place]


def _last_without_room(schedule: Schedule, task: Ints, until: Ints) -> Ints:
    """When most cores of a task's type were last taken before these times, or a task with priority last went out."""
    rows, sent = schedule.launch.rows, schedule.launch.rows.sent
    left, last = fill_missing(rows.finish, rows.end), missing(len(task))
    for core_type in schedule.core_types.values():
        own = rows.core_type == core_type
        times, step = np.concatenate([sent[own], left[own]]), np.repeat([1, -1], count(own))
        in_order = order_by(times)
        was_full = 2 * (np.cumsum(step[in_order]) - step[in_order]) > cores_by_type(schedule.launch)[core_type]
        last = np.where(
            schedule.runs_on(core_type)[task], np.maximum(last, _last_before(times[in_order][was_full], until)), last
        )
    goes_first = served_first(schedule)
    return np.where(goes_first[task], last, np.maximum(last, _last_before(np.sort(sent[goes_first[rows.task]]), until)))


def _last_before(times: Ints, until: Ints) -> Ints:
    return pick(times, np.searchsorted(times, until) - 1)


def _rows_handled(schedule: Schedule, row: Ints, since: Ints, costs: Costs) -> Ints:
    """How many rows were noticed or prepared from these times until each of these rows went out."""
    rows, chip = schedule.launch.rows, chip_of(schedule.launch)
    sent, thread, task = rows.sent, row_threads(schedule.launch), rows.task[row]
    stamps, of_thread = np.concatenate([sent, fill_missing(rows.finish, rows.end)]), np.tile(thread, 2)
    handled = np.zeros(len(row), np.int64)
    if not rows.has_scheduler_timing.any():  # rows that ended earlier may be unnoticed, and the batch arrives later
        most = len(chip.cores) // chip.threads
        since = since - most * costs.notice.per_row
        handled = np.minimum(pick(schedule.row_count, schedule.gate[task]), most).clip(0)
        handled += np.minimum(schedule.row_count[task], most)
    for number in distinct(thread[row]).tolist():
        own, times = thread[row] == number, np.sort(stamps[of_thread == number])
        handled[own] += np.searchsorted(times, sent[row][own], "right") - np.searchsorted(times, since[own], "right")
    return handled
