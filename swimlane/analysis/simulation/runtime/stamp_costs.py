"""The costs, measured from dispatch and finish stamps."""

import numpy as np

from swimlane.analysis.schedule.chip import row_threads
from swimlane.analysis.schedule.holds import is_staged, starts_together, submission_time
from swimlane.analysis.schedule.recorded import Schedule, block_of_row
from swimlane.analysis.schedule.transfers import transfer_time
from swimlane.analysis.simulation.runtime.costs import Costs, Service, count_hand_overs, stagger, usual
from swimlane.analysis.simulation.runtime.steps import parts_of_steps, was_overtaken
from swimlane.model.columns import Ints, Mask, elapsed, min_by, order_by, pick, run_starts


def costs_from_stamps(schedule: Schedule, late: Mask) -> Costs:
    rows = schedule.launch.rows
    released = _released(schedule)
    previous_end = pick(rows.end, schedule.previous_row)
    was_queued = (rows.dispatch >= 0) & (rows.dispatch < previous_end)
    is_plain = (rows.dispatch >= 0) & ~is_staged(schedule) & ~starts_together(schedule)[rows.task]

    pickup, send = _pickup(schedule, np.flatnonzero(is_plain & ~was_queued))
    after_receive = usual(_known(elapsed(rows.receive, rows.start)[is_plain]), otherwise=pickup)
    waited_for_core = is_plain & (released + pickup < previous_end) & ~late[rows.task]
    waited_for_core &= ~was_overtaken(schedule, released)
    is_behind_a_row = was_queued | ((rows.dispatch >= 0) & (rows.dispatch < pick(rows.finish, schedule.previous_row)))
    counting = schedule.launch.setting.pmu_on
    rows_per_core = 1 if (counting or waited_for_core.any()) and not is_behind_a_row.any() else 2
    parts = parts_of_steps(schedule, released, late)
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
