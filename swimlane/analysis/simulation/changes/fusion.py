"""Join tasks to the producers that they directly follow: one with one, many with one, or cube with vector."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.schedule.chip import ON_AIC, ON_AIV, ON_BOTH_AIV
from swimlane.analysis.schedule.dag import positions
from swimlane.analysis.schedule.recorded import Links
from swimlane.analysis.simulation.changes.chains import Chains
from swimlane.analysis.simulation.changes.change import Candidate, Pairs
from swimlane.analysis.simulation.changes.edits import edit_at
from swimlane.analysis.simulation.changes.graph import CycleError, depths, distinct_edges, merged, refuse_waiters
from swimlane.analysis.simulation.changes.selection import Selected, by_kernel, pair_of
from swimlane.analysis.simulation.changes.work import (
    DIVIDING,
    Work,
    block_cost,
    divided,
    slots_used,
    with_work,
    work_of,
)
from swimlane.analysis.simulation.model import Model
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.analysis.simulation.unknowns import Unknowns
from swimlane.analysis.stretches.intervals import covered_time
from swimlane.analysis.units import us
from swimlane.model.columns import Ints, Mask, factorize, marked, max_by, order_by, place_in_run, run_starts, sum_by
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import Launch
from swimlane.model.values import Option, Subcommand, Text, Time

_PAIRS_EXAMINED = 8  # those with the longest waits; each costs a pass over all edges
_LEAST_WAIT = 0.01  # of the makespan; no smaller gain can be told from the scatter of runs
_EDIT = "put the bodies of {} in one scope"
_MIX_EDIT = _EDIT + ", with optimizations=[pl.split(pl.SplitMode.UP_DOWN)]"


class Fuse(Pairs):
    option = "--fuse"
    separator = ","
    saves_hand_overs = True
    turns_on = (*DIVIDING, "overlap")
    advice_kind = "fuse"

    def apply(self, program: Program, launch: Launch, unknowns: Unknowns) -> Program:
        for pair in self.texts:
            program = _fuse(program, *pair_of(launch, pair, self.separator, by_kernel), unknowns)
        return program

    def remarks(self, model: Model, changed: Program) -> Iterator[Text]:
        yield Text("A fusion is legal only if each block needs no other block's results, and the buffers fit.")

    @classmethod
    def candidates(cls, chains: Chains) -> Iterator[Candidate]:
        """The hand-overs near the path between two kernels whose blocks pair off."""
        if not chains.costs.know_hand_overs:
            return
        program, task = chains.program, np.flatnonzero(chains.after_producer)
        sample, pair = factorize(chains.family[chains.producer[task]], chains.family[task])
        waits = covered_time(pair, chains.ready[task], chains.schedule.start[task], len(sample))
        longest = order_by(-waits)[:_PAIRS_EXAMINED]
        for each in longest[waits[longest] >= _LEAST_WAIT * chains.schedule.makespan].tolist():
            consumer = task[sample[each]]
            producer = chains.producer[consumer]
            first, second = chains.names[chains.family[producer]], chains.names[chains.family[consumer]]
            if not _pair_off(program, _joins(program, chains.of_families([first]), chains.of_families([second]))):
                continue
            names = list(dict.fromkeys([first, second]))
            is_mix = program.tasks.shape[producer] != program.tasks.shape[consumer]
            yield Candidate(
                change=cls([(first, second)]),
                against="scheduling",
                families=names,
                action=Text("fuse the tasks of {}", first) if first == second else Text("fuse {} with {}", *names),
                assumption=Text("if each block needs only its own block's results"),
                evidence=Text("The path waits {} between them.", Time(us(waits[each]))),
                edit=edit_at(chains.launch, names, _MIX_EDIT if is_mix else _EDIT),
                promise=int(waits[each]),
            )


def _fuse(program: Program, first: Selected, second: Selected, unknowns: Unknowns) -> Program:
    """The fused task has the work and the edges of all its parts."""
    joins = _joins(program, first.among(program), second.among(program))
    _require_joins(program, joins, first, second)
    host = _hosts(program, joins)
    try:
        fused = merged(program, host)
    except CycleError:
        raise SwimlaneError(
            f"Fusing {first.name} and {second.name} would close a cycle: {second.name} also waits for a task that "
            f"waits for {first.name}, or for the orchestrator to read its value. Fuse that task too, or drop an edge."
        ) from None
    shape = fused.tasks.shape
    became_mix = marked(len(host), host[program.tasks.shape != shape[host]])
    # The fused task has one flag, and it is the last part's consumers that it must open the way for.
    flagged = marked(len(host), host[program.tasks.flagged & ~marked(len(host), joins.pred)])
    tasks = replace(fused.tasks, shape=np.where(became_mix, shape | ON_BOTH_AIV, shape), flagged=flagged)
    work = _fused_work(program, _Parts(program, joins, host), tasks.shape, unknowns)
    fused = with_work(program, replace(fused, tasks=tasks), work)
    return _with_kernel(fused, host[joins.succ], f"{first.name}+{second.name}")


def _between(program: Program, in_first: Mask, in_second: Mask) -> Links:
    edges = program.edges
    return distinct_edges(edges.where(in_first[edges.pred] & in_second[edges.succ]))


def _joins(program: Program, in_first: Mask, in_second: Mask) -> Links:
    """The edges into each task of the second that has only one, or that has its producers to itself."""
    edges, size = _between(program, in_first, in_second), len(in_first)
    shares_a_producer = marked(size, edges.succ[np.bincount(edges.pred)[edges.pred] > 1])
    return edges.where((np.bincount(edges.succ)[edges.succ] == 1) | ~shares_a_producer[edges.succ])


def _require_joins(program: Program, joins: Links, first: Selected, second: Selected) -> None:
    if not len(_between(program, first.among(program), second.among(program)).pred):
        raise SwimlaneError(
            f"No task of {second.name} directly follows a task of {first.name}, so there is nothing to fuse. "
            f"Name the producer first; {Subcommand('graph')} shows the edges."
        )
    if not len(joins.pred):
        raise SwimlaneError(
            f"Each task of {second.name} follows several tasks of {first.name}, which others follow too. "
            f"Only one task can be fused with many; add {Option('group', first.name)}."
        )
    if program.tasks.transfer[joins.pred].any():
        raise SwimlaneError(
            f"{second.name} waits for a transfer that {first.name} starts, and would in a fused task too. "
            "Fuse kernels that follow each other at once."
        )
    refuse_waiters(program, second, "fused")


def _hosts(program: Program, joins: Links) -> Ints:
    """The task that each ends up in: of those joined to it, the first after all values that they need are read."""
    tasks = program.tasks
    submitted = order_by(tasks.submit_order)
    reads_before = np.cumsum(tasks.reads[submitted] >= 0, dtype=np.int64)[positions(submitted)]
    in_order = order_by(-reads_before, tasks.submit_order)
    rank = positions(in_order)
    pred, succ, head = rank[joins.pred], rank[joins.succ], np.arange(len(rank))
    while (head[pred] != head[succ]).any():
        np.minimum.at(head, np.maximum(head[pred], head[succ]), np.minimum(head[pred], head[succ]))
        while (head[head] != head).any():
            head = head[head]
    return in_order[head[rank]]


class _Parts:
    """The tasks of one shape that stand side by side in a fused task are one of its parts. Parts run in turn."""

    def __init__(self, program: Program, joins: Links, host: Ints) -> None:
        step = depths(program, joins, np.ones_like(host))
        sample, self.of_task = factorize(host, step, program.tasks.shape)
        self.host, self.shape = host[sample], program.tasks.shape[sample]
        self.blocks = sum_by(self.of_task, program.tasks.blocks, len(sample))


def _pair_off(program: Program, joins: Links) -> bool:
    """Whether all parts have equally many blocks. If not, a block of one hardly needs just one block of another."""
    tasks, host = program.tasks, _hosts(program, joins)
    if not len(joins.pred) or (tasks.transfer + tasks.predicated)[np.concatenate([joins.pred, joins.succ])].any():
        return False
    parts = _Parts(program, joins, host)
    cube_blocks = max_by(parts.host, np.where(parts.shape & ON_AIC, parts.blocks, 0), len(host))[parts.host]
    in_halves = (parts.shape == ON_AIV) & (parts.blocks == 2 * cube_blocks)
    blocks = np.where(in_halves, cube_blocks, parts.blocks)
    return bool((blocks == max_by(parts.host, blocks, len(host))[parts.host]).all())


def _fused_work(program: Program, parts: _Parts, shape: Ints, unknowns: Unknowns) -> Work:
    """A fused task has as many blocks as its widest part. The vector cores of a MIX block share work."""
    size = len(shape)
    lanes = np.where((parts.shape == ON_AIV) & (shape[parts.host] & ON_BOTH_AIV == ON_BOTH_AIV), 2, 1)
    blocks = np.maximum(max_by(parts.host, -(-parts.blocks // lanes), size), 0)
    work = divided(work_of(program).given_to(parts.of_task), blocks[parts.host] * lanes, unknowns)

    is_later = ~run_starts(parts.host)[work.task, None]  # a block pays its cost once, in its first part
    time = work.time - is_later * block_cost(work.time, unknowns)
    nth, lane = np.divmod(place_in_run(run_starts(work.task)), lanes[work.task])
    time = np.where(lane[:, None] == 1, np.roll(time, 1, axis=1), time)
    block = (np.cumsum(blocks) - blocks)[parts.host[work.task]] + nth
    task = np.repeat(np.arange(size), blocks)
    summed = np.stack([sum_by(block, column, len(task)) for column in time.T], axis=1)
    like = np.stack([max_by(block, column, len(task)) for column in work.like.T], axis=1)

    # Where parts use different cores, the last must wait for the others' results, as far as they do not overlap.
    sample, piece = factorize(block, work.task)
    in_turn = sum_by(block[sample], max_by(piece, time.max(axis=1), len(sample)), len(task))
    length = np.rint(in_turn - unknowns.overlap * (in_turn - summed.max(axis=1))).astype(np.int64)
    last_shape = parts.shape[max_by(block, work.task, len(task))]
    is_mixed = marked(size, parts.host[parts.shape != shape[parts.host]])[task]
    waits = slots_used(np.where(last_shape == ON_AIV, ON_BOTH_AIV, last_shape)) & is_mixed[:, None]
    like = np.where(like < 0, like.max(axis=1)[:, None], like)
    return Work(task=task, time=np.where(waits, length[:, None], summed), like=like)


def _with_kernel(program: Program, tasks: Ints, name: str) -> Program:
    func_id = max([int(program.rows.func_id.max()), *program.kernel_names]) + 1
    renamed = marked(len(program.tasks), tasks)[program.layout.task]
    rows = replace(program.rows, func_id=np.where(renamed, func_id, program.rows.func_id))
    return replace(program, rows=rows, kernel_names=program.kernel_names | {func_id: name})
