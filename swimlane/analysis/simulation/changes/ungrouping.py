"""Make a task of each block."""

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.schedule.dag import positions
from swimlane.analysis.schedule.recorded import Links
from swimlane.analysis.simulation.changes.change import Kernels
from swimlane.analysis.simulation.changes.graph import distinct_edges, require_room_for_edges
from swimlane.analysis.simulation.changes.selection import each_named
from swimlane.analysis.simulation.changes.work import with_work, work_of
from swimlane.analysis.simulation.runtime.program import Program, ProgramTasks
from swimlane.analysis.simulation.unknowns import Unknowns
from swimlane.model.columns import (
    Ints,
    Mask,
    expand_ranges,
    median,
    missing,
    order_by,
    pick,
    place_in_run,
    run_starts,
    sum_by,
)
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import Launch
from swimlane.model.values import Option


class Ungroup(Kernels):
    option = "--ungroup"

    def apply(self, program: Program, launch: Launch, unknowns: Unknowns) -> Program:
        chosen = np.zeros(len(program.tasks), np.bool_)
        for selected in each_named(launch, self.texts):
            has_blocks = selected.among(program) & (program.tasks.blocks > 1)
            if not has_blocks.any():
                raise SwimlaneError(f"Each task of {selected.name} has one block, so there is nothing to ungroup.")
            if program.tasks.together[has_blocks].any():
                raise SwimlaneError(
                    f"{selected.name} starts its blocks together (sync_start), which separate tasks cannot. "
                    f"If they need not, add {Option('sync_start', {selected.name: False})}."
                )
            chosen |= has_blocks
        return _ungrouped(program, chosen, _submission_costs(program, launch))


def _submission_costs(program: Program, launch: Launch) -> Ints:
    """What one more task like each would cost the orchestrator: its own record, and the usual gap between records."""
    tasks, steps = program.tasks, launch.steps.take(launch.steps.task >= 0)
    if not len(steps):
        return np.full(len(tasks), program.pace)
    recorded = sum_by(steps.task, steps.end - steps.start, len(tasks))
    gaps = np.sort(steps.start)[1:] - np.sort(steps.end)[:-1]
    cost = recorded + (max(int(median(gaps)), 0) if len(gaps) else 0)
    may_have_stalled = (tasks.anchor >= 0) | (tasks.slots > 0)
    return np.where(may_have_stalled, np.minimum(cost, tasks.submit_cost), cost)


def _ungrouped(program: Program, chosen: Mask, submission: Ints) -> Program:
    """A task keeps its first block. Each other block is a new task, which is submitted just after it."""
    tasks, size = program.tasks, len(program.tasks)
    copies = np.where(chosen, tasks.blocks, 1)
    origin = np.repeat(np.arange(size), copies - 1)
    first_added = size + np.cumsum(copies - 1) - (copies - 1)

    def copy(task: Ints, nth: Ints) -> Ints:
        return np.where(nth > 0, first_added[task] + nth - 1, task)

    def last_copy(task: Ints) -> Ints:
        return pick(copy(np.arange(size), copies - 1), task)

    edges = distinct_edges(program.edges)
    pairs = copies[edges.pred] * copies[edges.succ]
    require_room_for_edges(int(pairs.sum()) - len(pairs), "Ungrouping")
    pred, succ = np.repeat(edges.pred, pairs), np.repeat(edges.succ, pairs)
    nth_pred, nth_succ = np.divmod(expand_ranges(np.zeros_like(pairs), pairs), copies[succ])

    cost = submission[origin]
    added = replace(tasks.take(origin), submit_cost=cost, reads=missing(len(origin)), anchor=missing(len(origin)))
    tasks = ProgramTasks.joined([replace(tasks, reads=last_copy(tasks.reads), anchor=last_copy(tasks.anchor)), added])
    tasks = replace(tasks, submit_order=positions(order_by(tasks.submit_order)))

    work = work_of(program)
    owner = np.where(chosen[work.task], copy(work.task, place_in_run(run_starts(work.task))), work.task)
    ungrouped = replace(program, tasks=tasks, edges=Links(copy(pred, nth_pred), copy(succ, nth_succ)))
    return with_work(program, ungrouped, replace(work, task=owner).take(order_by(owner)))
