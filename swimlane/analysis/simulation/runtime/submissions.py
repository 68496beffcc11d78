"""The orchestrator's side of a program: it submits the tasks one after another, and waits for values and for room."""

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.dag import positions
from swimlane.analysis.schedule.holds import ring_anchor, submission_time
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.simulation.runtime.costs import Costs
from swimlane.analysis.simulation.runtime.late import inferred_submissions
from swimlane.model.columns import MISSING, Ints, fill_missing, marked, order_by, pick, run_starts


class Sequence(Struct, frozen=True, eq=False):
    """The columns of `ProgramTasks` that say when each task is submitted."""

    order: Ints
    cost: Ints
    reads: Ints
    anchor: Ints


def recorded_sequence(schedule: Schedule, costs: Costs, began: int) -> Sequence:
    """Time 0 is `began`. A task without a record is submitted along with the task before it."""
    submitted = np.where(schedule.start >= 0, submission_time(schedule), schedule.submitted)
    in_order = _in_order(schedule)
    reads = _first_of_each(schedule.awaited, in_order)
    anchor = _first_of_each(pick(schedule.launch.rows.task, ring_anchor(schedule)), in_order)
    if not (schedule.submitted >= 0).any():
        submitted, anchor = inferred_submissions(schedule, costs, began)
    done = fill_missing(schedule.finish, schedule.end) - began
    cost = costs_between(in_order, submitted - began, np.maximum(pick(done, anchor), pick(done, reads)))
    return Sequence(positions(in_order), cost, reads, anchor)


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
