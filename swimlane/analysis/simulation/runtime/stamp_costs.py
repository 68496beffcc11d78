"""The costs, measured from dispatch and finish stamps.

A thread's stamps are a sequence of steps. Each could begin once it was possible and the step before it was over, so
the time from the later of those two to its stamp is what it cost, with whatever else the thread did meanwhile.
"""

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.schedule.chip import row_threads
from swimlane.analysis.schedule.holds import is_staged, starts_together, submission_time
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.transfers import transfer_time
from swimlane.analysis.simulation.runtime.costs import Costs, Service, count_hand_overs, usual, without_outliers
from swimlane.model.columns import (
    MISSING,
    Ints,
    Mask,
    argmax_by,
    elapsed,
    marked,
    max_by,
    min_by,
    order_by,
    pick,
    run_starts,
)

_USUAL_MOST_PER_ROW = 2000  # more than this is believed only if steps within a round show it
_TELLING_SPREAD = 8  # in numbers of consumers; with less, a slope is mostly noise


class _Steps(Struct, frozen=True, eq=False):
    """The rows that a thread stamped at one instant are one step."""

    rows: Ints
    time: Ints
    begins_round: Mask  # the thread was idle, or had been taking the other kind of step
    is_dispatch: Mask
    behind_consumers: Ints  # how many the step before had to release, if that held this one up


def costs_from_stamps(schedule: Schedule) -> Costs:
    rows = schedule.launch.rows
    released = _released(schedule)
    previous_end = pick(rows.end, schedule.previous_row)
    was_queued = (rows.dispatch >= 0) & (rows.dispatch < previous_end)
    is_plain = (rows.dispatch >= 0) & ~is_staged(schedule) & ~starts_together(schedule)[rows.task]

    pickup = usual((rows.start - rows.dispatch)[is_plain & ~was_queued])
    after_receive = usual(_known(elapsed(rows.receive, rows.start)[is_plain]), otherwise=pickup)
    waited_for_core = released + pickup < previous_end
    rows_per_core = 1 if waited_for_core.any() and not was_queued.any() else 2
    steps = _steps(schedule, released, _room_made(schedule, rows_per_core))
    release = _release_cost(steps)
    steps = replace(steps, time=steps.time - release * steps.behind_consumers)
    return Costs(
        release=release,
        notice=_service(steps, ~steps.is_dispatch),
        dispatch=_service(steps, steps.is_dispatch),
        pickup=pickup,
        switch=usual((rows.start - previous_end)[is_plain & was_queued], otherwise=after_receive),
        resume=usual(_resume_times(schedule, released, previous_end), otherwise=after_receive),
        rows_per_core=rows_per_core,
        hand_overs=count_hand_overs(schedule),
    )


def _known(times: Ints) -> Ints:
    return times[times >= 0]


def _released(schedule: Schedule) -> Ints:
    """When the scheduler could first have dispatched each row, given a core. Missing if nothing tells."""
    noticed = schedule.noticed
    if (transfer := transfer_time(schedule)).any():
        done = schedule.finish + transfer
        noticed = pick(done, schedule.last_producer(done))
    return np.asarray(np.maximum(noticed, submission_time(schedule))[schedule.launch.rows.task])


def _stageable(schedule: Schedule) -> Ints:
    """When each row's task was submitted, and all blocks of its producers were on their way."""
    rows, links, size = schedule.launch.rows, schedule.binding, len(schedule.start)
    launched = schedule.through_untimed(np.maximum(max_by(rows.task, rows.dispatch, size), schedule.noticed))
    return np.asarray(np.maximum(max_by(links.succ, launched[links.pred], size), submission_time(schedule))[rows.task])


def _steps(schedule: Schedule, released: Ints, room_made: Ints) -> _Steps:
    rows = schedule.launch.rows
    has_own_pace = starts_together(schedule)[rows.task]
    wanted = np.where(is_staged(schedule), _stageable(schedule), released)
    dispatchable = np.where(has_own_pace, MISSING, np.maximum(wanted, room_made))

    stamp = np.concatenate([rows.finish, rows.dispatch])
    possible = np.concatenate([rows.end, dispatchable])
    is_dispatch = np.repeat([False, True], len(rows))
    thread = np.tile(row_threads(schedule.launch), 2)
    order = order_by(thread, stamp, is_dispatch)
    begins = np.flatnonzero(run_starts(thread[order], stamp[order], is_dispatch[order]))
    first = order[begins]

    possible = np.maximum.reduceat(possible[order], begins)
    free = np.where(run_starts(thread[first]), MISSING, np.roll(stamp[first], 1))
    consumers = np.add.reduceat(np.pad(_consumers_released(schedule), (0, len(rows)))[order], begins)
    # Nothing tells when a task without producers was ready, but it was once its thread had begun with it.
    continues_task = ~run_starts(thread[order], is_dispatch[order], np.tile(rows.task, 2)[order])[begins]
    is_known = (stamp[first] >= 0) & ((possible >= 0) | (continues_task & ~np.tile(has_own_pace, 2)[first]))
    return _Steps(
        rows=np.diff(begins, append=len(order))[is_known],
        time=(stamp[first] - np.maximum(possible, free))[is_known],
        begins_round=((free <= possible) | run_starts(is_dispatch[first]))[is_known],
        is_dispatch=is_dispatch[first][is_known],
        behind_consumers=np.where(possible <= free, np.roll(consumers, 1), 0)[is_known],
    )


def _consumers_released(schedule: Schedule) -> Ints:
    """For the last row of each task to be noticed, the task's consumers; 0 for the others."""
    rows, size = schedule.launch.rows, len(schedule.start)
    is_last = marked(len(rows), argmax_by(rows.task, rows.finish, size))
    return np.where(is_last, np.bincount(schedule.binding.pred, minlength=size)[rows.task], 0)


def _room_made(schedule: Schedule, rows_per_core: int) -> Ints:
    """When each row's core could take it: at the last finish on that core before its dispatch."""
    rows, previous = schedule.launch.rows, schedule.previous_row
    previous_finish = pick(rows.finish, previous)
    if rows_per_core == 1:
        return np.minimum(previous_finish, rows.dispatch)
    return np.where(previous_finish <= rows.dispatch, previous_finish, pick(previous_finish, previous))


def _release_cost(steps: _Steps) -> int:
    """How the step after the last finish of a task grows with that task's consumers."""
    after = steps.behind_consumers > 0
    consumers = steps.behind_consumers[after]
    if not len(consumers) or np.ptp(consumers) < _TELLING_SPREAD:
        return 0
    terms = np.column_stack([consumers, steps.rows[after], steps.is_dispatch[after], np.ones(len(consumers))])
    (per_consumer, *_), *_ = np.linalg.lstsq(terms, without_outliers(steps.time[after]), rcond=None)
    return max(0, round(float(per_consumer)))


def _service(steps: _Steps, chosen: Mask) -> Service:
    """A step takes `per_row` for each row, and a fixed time more if it begins a round.

    These are least squares, weighted so that the steps' times add up to what was measured.
    """
    time, rows, begins_round = without_outliers(steps.time[chosen]), steps.rows[chosen], steps.begins_round[chosen]
    if not len(time):
        return Service(0, 0)
    weight = 1 / np.sqrt(rows)
    terms = np.column_stack([rows * weight, begins_round * weight])
    (per_row, _), _, rank, _ = np.linalg.lstsq(terms, time * weight, rcond=None)
    if rank < 2:  # nothing tells the two apart
        per_row = time.sum() / rows.sum()
    within_rounds = time[~begins_round].sum() / max(rows[~begins_round].sum(), 1)
    if not 0 <= per_row <= max(_USUAL_MOST_PER_ROW, 2 * within_rounds):  # as after one long wait before a wide task
        per_row = within_rounds
    if not begins_round.any():
        return Service(first_row=round(per_row), per_row=round(per_row))
    per_round = np.average((time - per_row * rows)[begins_round], weights=1 / rows[begins_round])
    return Service(first_row=max(0, round(per_row + per_round)), per_row=round(per_row))


def _resume_times(schedule: Schedule, released: Ints, previous_end: Ints) -> Ints:
    """For each staged task, how soon the first of its rows that stood ready on a free core started."""
    rows = schedule.launch.rows
    stood_ready = is_staged(schedule) & (previous_end <= released)
    return _known(min_by(rows.task[stood_ready], elapsed(released, rows.start)[stood_ready], len(schedule.start)))
