"""What the changes share that merge tasks or add edges: the program must stay one that can be submitted and run."""

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.schedule.chip import NO_CORE
from swimlane.analysis.schedule.dag import longest_paths, positions, topological_places
from swimlane.analysis.schedule.recorded import Links
from swimlane.analysis.simulation.changes.selection import Selected
from swimlane.analysis.simulation.runtime.program import Program, ProgramTasks, Role
from swimlane.model.columns import MISSING, Ints, argmin_by, factorize, marked, max_by, order_by, pick
from swimlane.model.errors import SwimlaneError

_MAX_ADDED_EDGES = 5_000_000  # a limit on the model's time and memory


class CycleError(SwimlaneError):
    """A task would wait for itself. The change that finds this says it in its own words."""


def merged(program: Program, host: Ints) -> Program:
    """Each task passes its edges to its `host`, and the caller deals out the blocks.

    A task that joins another stays behind with no cores and no edges, so that all others keep their indices.
    """
    tasks, size = program.tasks, len(host)
    shape = np.full(size, NO_CORE)
    np.bitwise_or.at(shape, host, tasks.shape)
    anchor = pick(host, tasks.anchor)
    tasks = replace(
        tasks,
        shape=shape,
        together=marked(size, host[tasks.together]),
        flagged=marked(size, host[tasks.flagged]),
        predicated=marked(size, host[tasks.predicated]),
        transfer=np.maximum(max_by(host, tasks.transfer, size), 0),
        reads=pick(host, tasks.reads),
        anchor=np.where(anchor == host, MISSING, anchor),
    )
    edges = Links(host[program.edges.pred], host[program.edges.succ])
    return with_edges(replace(program, tasks=tasks, done_by=host[program.done_by]), edges)


def with_edges(program: Program, edges: Links) -> Program:
    """An edge must name a task that was submitted before, so a task that now waits for a later one moves behind it."""
    edges = distinct_edges(edges)
    tasks, through_reads = program.tasks, _through_reads(program)
    waits = edges.joined(through_reads)
    pred, succ = waits.pred, waits.succ
    was = order_by(tasks.submit_order)
    place = topological_places(pred, succ, was)
    if (place[pred] >= place[succ]).any():
        raise CycleError("A task would wait for itself.")
    forward = order_by(place[pred])
    # A junction is submitted by no one, and only passes its producers' places on.
    earliest = np.where(tasks.role == Role.JUNCTION, 0, positions(was))
    latest = longest_paths(pred[forward], succ[forward], np.zeros_like(place), earliest)
    order = positions(order_by(latest, place))
    # The task before which a value was read may have moved, and the others still need that value.
    reads = tasks.reads.copy()
    first = argmin_by(through_reads.pred, order[through_reads.succ], len(tasks))
    first = first[first >= 0]
    reads[through_reads.succ[first]] = through_reads.pred[first]
    return replace(program, tasks=replace(tasks, submit_order=order, reads=reads), edges=edges)


def distinct_edges(edges: Links) -> Links:
    edges = edges.where(edges.pred != edges.succ)
    sample, _ = factorize(edges.pred, edges.succ)
    return Links(edges.pred[sample], edges.succ[sample])


def depths(program: Program, edges: Links, weight: Ints) -> Ints:
    """For each task, the largest sum of weights on a chain of these edges that leads to it."""
    place = topological_places(edges.pred, edges.succ, order_by(program.tasks.submit_order))
    forward = order_by(place[edges.pred])
    return longest_paths(edges.pred[forward], edges.succ[forward], weight, np.zeros_like(weight))


def last_read(tasks: ProgramTasks) -> Ints:
    """For each task, the last one whose value the orchestrator has waited for before it submits that task."""
    in_order = order_by(tasks.submit_order)
    reads = tasks.reads[in_order]
    reader = np.maximum.accumulate(np.where(reads >= 0, np.arange(len(reads)), MISSING))
    return pick(reads, reader)[positions(in_order)]


def require_room_for_edges(edges: int, what: str) -> None:
    if edges > _MAX_ADDED_EDGES:
        raise SwimlaneError(f"{what} would add {edges:,} edges, and a change may add {_MAX_ADDED_EDGES:,}.")


def refuse_waiters(program: Program, selected: Selected, what: str) -> None:
    if program.tasks.waiter[selected.among(program)].any():
        raise SwimlaneError(
            f"{selected.name} cannot be {what}: it waits for a transfer, and a waiter (pld.system.defer_wait) must "
            "stay one AIV block of its own, without a flag."
        )


def _through_reads(program: Program) -> Links:
    """Every task after a read depends on the task that was read, though no edge shows it."""
    read = last_read(program.tasks)
    after = np.flatnonzero((read >= 0) & (program.tasks.shape != NO_CORE))
    return Links(read[after], after)
