"""What the threads' steps cost, measured from dispatch and finish stamps.

A thread's stamps are a sequence of steps. Each could begin once it was possible and the step before it was over, so
the time from the later of those two to its stamp is what it cost. That time is a sum of the parts that the step had.
"""

from typing import NamedTuple

import numpy as np

from swimlane.analysis.schedule.chip import row_threads
from swimlane.analysis.schedule.holds import is_staged, starts_together, submission_time
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.row_groups import block_of_row
from swimlane.analysis.schedule.staging import may_be_staged
from swimlane.analysis.schedule.transfers import transfer_time
from swimlane.analysis.simulation.runtime.costs import (
    Costs,
    Service,
    count_hand_overs,
    mix_tasks,
    served_first,
    stagger,
    usual,
    without_outliers,
)
from swimlane.model.columns import (
    MISSING,
    Floats,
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
from swimlane.model.tables import TaskKind


class _Parts(NamedTuple):
    """See `Costs` and `Service`."""

    notice_row: int
    notice_waking: int
    notice_turning: int
    dispatch_row: int
    dispatch_task: int
    dispatch_batch: int
    dispatch_round: int  # before the first batch after idling or noticing
    dummy: int
    complete: int
    release: int


# Parts that a capture cannot tell apart share their time in these proportions, which are about those of hardware.
# Those with 0 are charged only where the capture shows them.
_USUAL = _Parts(600, 400, 400, 400, 0, 800, 200, 600, 0, 0)
_DOUBT = _Parts(600, 600, 600, 400, 400, 800, 800, 600, 400, 50)  # how far each may well be from that
_LEAST_NOISE = 10  # nanoseconds, which is half a tick of a2a3's clock


def costs_from_stamps(schedule: Schedule, late: Mask) -> Costs:
    rows = schedule.launch.rows
    released = _released(schedule)
    previous_end = pick(rows.end, schedule.previous_row)
    was_queued = (rows.dispatch >= 0) & (rows.dispatch < previous_end)
    is_plain = (rows.dispatch >= 0) & ~is_staged(schedule) & ~starts_together(schedule)[rows.task]

    pickup, send = _pickup(schedule, np.flatnonzero(is_plain & ~was_queued))
    after_receive = usual(_known(elapsed(rows.receive, rows.start)[is_plain]), otherwise=pickup)
    waited_for_core = is_plain & (released + pickup < previous_end) & ~late[rows.task]
    waited_for_core &= ~_was_overtaken(schedule, released)
    is_behind_a_row = was_queued | ((rows.dispatch >= 0) & (rows.dispatch < pick(rows.finish, schedule.previous_row)))
    counting = schedule.launch.setting.pmu_on
    rows_per_core = 1 if (counting or waited_for_core.any()) and not is_behind_a_row.any() else 2
    parts = _parts_of_steps(schedule, released, late)
    return Costs(
        notice=Service(per_row=parts.notice_row, waking=parts.notice_waking, turning=parts.notice_turning),
        complete=parts.complete,
        release=parts.release,
        dispatch=Service(
            per_row=parts.dispatch_row,
            per_task=parts.dispatch_task,
            waking=parts.dispatch_batch + parts.dispatch_round,
            turning=parts.dispatch_batch + parts.dispatch_round,
            again=parts.dispatch_batch,
        ),
        dummy=parts.dummy,
        pickup=pickup,
        send=send,
        switch=usual((rows.start - previous_end)[is_plain & was_queued], otherwise=after_receive),
        resume=usual(_resume_times(schedule, released, previous_end), otherwise=after_receive),
        rows_per_core=rows_per_core,
        counting=counting,
        in_batches=_sends_batches(schedule, np.flatnonzero(is_plain & ~is_behind_a_row)),
        hand_overs=count_hand_overs(schedule),
    )


def _pickup(schedule: Schedule, on_idle_cores: Ints) -> tuple[int, int]:
    """How soon the first row of a batch starts, and how much later each further one."""
    rows, thread = schedule.launch.rows, row_threads(schedule.launch)
    row = on_idle_cores[order_by(thread[on_idle_cores], rows.dispatch[on_idle_cores], rows.start[on_idle_cores])]
    begins = np.flatnonzero(run_starts(thread[row], rows.dispatch[row]))
    return usual((rows.start - rows.dispatch)[row[begins]]), stagger(rows.start[row], begins)


def _sends_batches(schedule: Schedule, on_idle_cores: Ints) -> bool:
    """Unless a thread gave idle cores several blocks of a task, and no two had the same stamp."""
    rows, thread = schedule.launch.rows, row_threads(schedule.launch)
    row = on_idle_cores[order_by(rows.task[on_idle_cores], thread[on_idle_cores], rows.dispatch[on_idle_cores])]
    is_further_block = ~run_starts(rows.task[row], thread[row]) & run_starts(block_of_row(schedule)[row])
    is_further_block &= pick(rows.finish, schedule.previous_row[row]) < np.roll(rows.dispatch[row], 1)
    return not is_further_block.any() or not run_starts(rows.dispatch[row])[is_further_block].all()


def _known(times: Ints) -> Ints:
    return times[times >= 0]


def _released(schedule: Schedule) -> Ints:
    """When the scheduler could first have dispatched each row, given a core. Missing if nothing tells."""
    noticed = schedule.noticed
    if (transfer := transfer_time(schedule)).any():
        done = schedule.finish + transfer
        noticed = pick(done, schedule.last_producer(done))
    return np.asarray(np.maximum(noticed, submission_time(schedule))[schedule.launch.rows.task])


def _resume_times(schedule: Schedule, released: Ints, previous_end: Ints) -> Ints:
    """For each staged task, how soon the first of its rows that stood ready on a free core started."""
    rows = schedule.launch.rows
    stood_ready = is_staged(schedule) & (previous_end <= released)
    return _known(min_by(rows.task[stood_ready], elapsed(released, rows.start)[stood_ready], len(schedule.start)))


class _Steps(NamedTuple):
    """The rows that a thread stamped at one instant are one step."""

    time: Ints
    rows: Ints
    is_dispatch: Mask
    parts: Ints  # a line for each step: how often it had each of `_Parts`


def _parts_of_steps(schedule: Schedule, released: Ints, late: Mask) -> _Parts:
    """Least squares, drawn towards the usual proportions as far as the steps' scatter leaves room for doubt."""
    steps = _steps(schedule, released, late)
    time, usual = steps.time.astype(np.float64), np.array(_USUAL, np.float64)
    is_notice_part = np.array([name.startswith("notice") for name in _Parts._fields])
    scale = np.zeros(len(usual))
    for chosen, parts in ((~steps.is_dispatch, is_notice_part), (steps.is_dispatch, ~is_notice_part)):
        time[chosen] = without_outliers(steps.time[chosen])
        scale[parts] = time[chosen].sum() / max((steps.parts[chosen] @ usual).sum(), 1)

    weight = 1 / np.sqrt(steps.rows)  # a longer step scatters more
    terms, time = steps.parts * weight[:, None], time * weight
    gram, moment = terms.T @ terms, terms.T @ time
    best, _, rank, _ = np.linalg.lstsq(gram, moment, rcond=None)
    noise = max(float(np.square(time - terms @ best).sum()) / max(len(time) - int(rank), 1), _LEAST_NOISE**2)
    pull = noise / np.maximum(scale * _DOUBT, 1) ** 2
    return _Parts(*map(round, _solve_without_negatives(gram + np.diag(pull), moment + pull * scale * usual).tolist()))


def _solve_without_negatives(gram: Floats, moment: Floats) -> Floats:
    """A cost that comes out below zero is none, and the others are found again without it."""
    kept = np.ones(len(moment), np.bool_)
    while True:
        costs = np.zeros(len(moment))
        costs[kept] = np.linalg.solve(gram[np.ix_(kept, kept)], moment[kept])
        if costs.min() >= 0:
            return costs
        kept[(costs * np.sqrt(gram.diagonal())).argmin()] = False


def _steps(schedule: Schedule, released: Ints, late: Mask) -> _Steps:
    rows = schedule.launch.rows
    stamp = np.concatenate([rows.finish, rows.dispatch])
    is_dispatch = np.repeat([False, True], len(rows))
    thread, task = np.tile(row_threads(schedule.launch), 2), np.tile(rows.task, 2)
    order = order_by(thread, stamp, is_dispatch, task)
    is_first = run_starts(thread[order], stamp[order], is_dispatch[order])
    begins = np.flatnonzero(is_first)

    def over_steps(combine: np.ufunc, of_finish: Ints | Mask, of_dispatch: Ints | Mask) -> Ints:
        return np.asarray(combine.reduceat(np.concatenate([of_finish, of_dispatch])[order], begins, dtype=np.int64))

    stamp, is_dispatch, no = stamp[order[begins]], is_dispatch[order[begins]], np.zeros(len(rows), np.bool_)
    size = np.diff(begins, append=len(order))
    tasks = np.add.reduceat(is_first | run_starts(task[order]), begins, dtype=np.int64)
    is_last_row = marked(len(rows), argmax_by(rows.task, rows.finish, len(schedule.start)))
    edges = schedule.binding
    was_submitted = schedule.submitted[edges.succ] <= schedule.finish[edges.pred]
    consumers = np.bincount(edges.pred[was_submitted], minlength=len(schedule.start))[rows.task]

    dispatchable, may_be_held_back = _dispatchable(schedule, released)
    possible = over_steps(np.maximum, rows.end, dispatchable)
    free = np.where(run_starts(thread[order[begins]]), MISSING, np.roll(stamp, 1))
    was_idle = free < possible
    turns = ~was_idle & run_starts(is_dispatch)
    parts = {
        "notice_row": ~is_dispatch * size,
        "notice_waking": ~is_dispatch & was_idle,
        "notice_turning": ~is_dispatch & turns,
        "dispatch_row": is_dispatch * size,
        "dispatch_task": is_dispatch * tasks,
        "dispatch_batch": is_dispatch,
        "dispatch_round": is_dispatch & (was_idle | turns),
        "dummy": is_dispatch & (free <= possible) & (over_steps(np.maximum, no, _dummy_ready(schedule)) == possible),
        "complete": ~was_idle * np.roll(over_steps(np.add, is_last_row, no), 1),
        "release": ~was_idle * np.roll(over_steps(np.add, is_last_row * consumers, no), 1),
    }
    # A thread that had nothing to do may have waited for a rule, and one that turns from noticing did not.
    is_unclear = (over_steps(np.maximum, no, may_be_held_back) > 0) & ~turns
    began = rows.dispatch.min(where=rows.dispatch >= 0, initial=stamp.max())  # the threads may start long after a task
    is_known = (
        (stamp >= 0)
        & (np.maximum(possible, free) >= began)
        & (possible >= 0)
        & ~is_unclear
        & (over_steps(np.maximum, no, late[rows.task]) == 0)
    )
    time = stamp - np.maximum(possible, free)
    counts = np.column_stack([parts[name] for name in _Parts._fields])
    return _Steps(time[is_known], size[is_known], is_dispatch[is_known], counts[is_known])


def _dispatchable(schedule: Schedule, released: Ints) -> tuple[Ints, Mask]:
    """When each row had been released and had room; and the rows that may have waited for other tasks after that."""
    rows, previous, staged = schedule.launch.rows, schedule.previous_row, is_staged(schedule)
    previous_finish = pick(rows.finish, previous)
    is_behind_a_row = previous_finish > rows.dispatch
    room_made = np.where(is_behind_a_row, pick(previous_finish, previous), previous_finish)
    together = starts_together(schedule)[rows.task]
    time = np.where(together, MISSING, np.maximum(np.where(staged, _stageable(schedule), released), room_made))
    return time, staged | may_be_staged(schedule)[rows.task] | is_behind_a_row | _was_overtaken(schedule, time)


def _was_overtaken(schedule: Schedule, since: Ints) -> Mask:
    """The rows that a MIX or `sync_start` task went ahead of, between these times and their dispatch."""
    rows = schedule.launch.rows
    is_mix = mix_tasks(schedule)[rows.task]
    goes_first = np.sort(rows.dispatch[served_first(schedule)[rows.task]])
    return ~is_mix & (np.searchsorted(goes_first, rows.dispatch) > np.searchsorted(goes_first, since, "right"))


def _stageable(schedule: Schedule) -> Ints:
    """When each row's task was submitted, and all blocks of its producers were on their way."""
    rows, links, size = schedule.launch.rows, schedule.binding, len(schedule.start)
    launched = schedule.through_untimed(np.maximum(max_by(rows.task, rows.dispatch, size), schedule.noticed))
    return np.asarray(np.maximum(max_by(links.succ, launched[links.pred], size), submission_time(schedule))[rows.task])


def _dummy_ready(schedule: Schedule) -> Ints:
    """For each row, when the last dummy task that it waits for could be retired."""
    launch, size = schedule.launch, len(schedule.start)
    links = schedule.binding.where((~launch.timed & (launch.tasks.kind != TaskKind.ALLOC))[schedule.binding.pred])
    return max_by(links.succ, schedule.noticed[links.pred], size)[launch.rows.task]
