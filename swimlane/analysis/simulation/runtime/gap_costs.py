"""The costs of a level-1 capture, which has no dispatch or finish stamps, measured from its gaps.

The staggered starts of a wide task show what a dispatch costs. The gap between a producer and its first consumer
grows with the number of rows that had to be noticed, which shows what noticing one costs.
"""

import numpy as np

from swimlane.analysis.schedule.chip import row_threads
from swimlane.analysis.schedule.holds import starts_together
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.simulation.runtime.costs import (
    FEWEST_HAND_OVERS,
    Costs,
    Service,
    count_hand_overs,
    usual,
    without_outliers,
)
from swimlane.model.columns import (
    Ints,
    argmin_by,
    elapsed,
    fill_missing,
    max_before,
    max_by,
    min_by,
    order_by,
    pick,
    place_in_run,
    run_starts,
)

_TRIED_COSTS = 40  # over a range of 1 to 100, so that neighbours are an eighth apart
_MOST_PER_ROW = 10_000  # more is a wait with a cause of its own, and no cost of each row
_CLEARLY_BETTER = 0.9  # of the likely cost's misfit; a smaller improvement is noise


def costs_from_gaps(schedule: Schedule) -> Costs:
    rows = schedule.launch.rows
    received = fill_missing(rows.receive, rows.start)
    ready = schedule.ready[rows.task]
    previous_end = pick(rows.end, schedule.previous_row)
    is_plain = (received >= ready) & ~starts_together(schedule)[rows.task]

    pickup = usual(elapsed(received, rows.start)[is_plain])
    # Once a task's first row has ended, its stagger also holds the time for noticing.
    only_dispatching = received < min_by(rows.task, rows.end, len(schedule.start))[rows.task]
    on_free_cores = np.flatnonzero(is_plain & only_dispatching & (previous_end <= ready))
    per_dispatch = usual(_staggers(schedule, received, on_free_cores))
    per_notice, hand_over = _noticing(schedule, received, likely=per_dispatch)
    switches = (rows.start - previous_end)[is_plain & (previous_end >= 0) & (ready + hand_over < previous_end)]
    if hand_over:  # a longer gap went by way of the scheduler, so its row was not queued
        switches = switches[switches <= hand_over + pickup]
    return Costs(
        notice=Service(first_row=min(per_notice, hand_over), per_row=per_notice),
        release=0,
        dispatch=Service(first_row=max(hand_over - per_notice, 0), per_row=per_dispatch),
        pickup=pickup,
        switch=usual(switches, otherwise=pickup),
        resume=pickup,
        rows_per_core=2,
        hand_overs=count_hand_overs(schedule),
    )


def _staggers(schedule: Schedule, received: Ints, on_free_cores: Ints) -> Ints:
    """For each row, its share of the time in which its thread handed out the rows of its task."""
    task, thread = schedule.launch.rows.task[on_free_cores], row_threads(schedule.launch)[on_free_cores]
    if not len(task):
        return task
    order = order_by(task, thread, received[on_free_cores])
    begins = np.flatnonzero(run_starts(task[order], thread[order]))
    times = received[on_free_cores][order]
    further_rows = np.diff(begins, append=len(order)) - 1
    return np.repeat((times[begins + further_rows] - times[begins]) // np.maximum(further_rows, 1), further_rows)


def _noticing(schedule: Schedule, received: Ints, likely: int) -> tuple[int, int]:
    """The cost of noticing a row that explains the gaps best, and the gap that is left when only one row ends."""
    rows, size = schedule.launch.rows, len(schedule.start)
    handed_over = min_by(rows.task, received, size)
    consumer = _first_consumers(schedule, handed_over)
    if not len(consumer):
        return likely, 0
    producer = schedule.gate[consumer]
    thread = row_threads(schedule.launch)
    order = order_by(thread, rows.end)
    new_thread = run_starts(thread[order])
    task, end, earlier_rows = rows.task[order], rows.end[order], place_in_run(new_thread)

    def gaps_left(per_row: int) -> Ints:
        """If each thread notices its rows in order of their end, `per_row` apart."""
        head_start = (len(order) - earlier_rows) * per_row
        noticed = np.maximum(max_before(new_thread, end + head_start) - head_start, end)
        return handed_over[consumer] - max_by(task, noticed, size)[producer]

    def misfit(per_row: int) -> float:
        gaps = gaps_left(per_row)
        return float(np.abs(gaps - max(np.median(gaps), per_row)).sum())

    tried = np.geomspace(1e-2, 1, _TRIED_COSTS) * min(usual(gaps_left(0)), _MOST_PER_ROW)
    best = min(map(round, tried.tolist()), key=misfit)
    is_shown = len(consumer) >= FEWEST_HAND_OVERS and misfit(best) < _CLEARLY_BETTER * misfit(likely)
    per_row = best if is_shown else likely
    return per_row, round(without_outliers(gaps_left(per_row)).mean())


def _first_consumers(schedule: Schedule, handed_over: Ints) -> Ints:
    """Of the tasks that one producer released and that found a free core, the first. The others queued behind it."""
    tasks = np.flatnonzero(schedule.launch.timed & (schedule.gate >= 0))
    ready = schedule.ready[tasks]
    tasks = tasks[(schedule.core_free[schedule.first_row[tasks]] <= ready) & (handed_over[tasks] >= ready)]
    first = argmin_by(schedule.gate[tasks], handed_over[tasks], len(handed_over))
    return tasks[first[first >= 0]]
