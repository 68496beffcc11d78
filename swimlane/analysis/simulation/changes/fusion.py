"""Join tasks to the producers that they directly follow."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.schedule.chip import NO_CORE, shape_name
from swimlane.analysis.schedule.dag import topological_places
from swimlane.analysis.schedule.recorded import Links
from swimlane.analysis.simulation.changes.change import Candidate, Pairs
from swimlane.analysis.simulation.changes.evidence import Evidence
from swimlane.analysis.simulation.changes.selection import Selected, by_kernel, pair_of
from swimlane.analysis.simulation.runtime.program import Program, ProgramTasks, deal_out_work
from swimlane.analysis.units import us
from swimlane.model.columns import Ints, factorize, marked, max_by, order_by, pick
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import Launch
from swimlane.model.values import Text, Time


class Fuse(Pairs):
    option = "--fuse"
    metavar = "A,B"
    meaning = "A task of B that directly follows one task of A joins it."
    separator = ","
    saves_hand_overs = True
    advice_kind = "fuse"

    def apply(self, program: Program, launch: Launch) -> Program:
        for pair in self.texts:
            program = _fuse(program, *pair_of(launch, pair, self.separator, by_kernel))
        return program

    @classmethod
    def candidates(cls, evidence: Evidence) -> Iterator[Candidate]:
        """The hand-overs of the path between two kernels on the same type of core."""
        if not evidence.costs.know_hand_overs:
            return
        path = evidence.path
        waits: Counter[tuple[int, int]] = Counter()
        for step in np.flatnonzero(path.after_producer & (path.shape == np.roll(path.shape, 1))).tolist():
            waits[path.family[step - 1], path.family[step]] += int(path.wait[step])
        for (producer, consumer), wait in waits.most_common():
            first, second = path.names[producer], path.names[consumer]
            between = f"tasks of {first}" if first == second else f"{first} and {second}"
            yield Candidate(
                change=cls([(first, second)]),
                against="scheduling",
                target=f"{first},{second}",
                families=list(dict.fromkeys([first, second])),
                evidence=Text("The path waits {} between {}.", Time(us(wait)), between),
                assumption=Text("Fused, if the work stays the same"),
                promise=wait,
            )


def _fuse(program: Program, first: Selected, second: Selected) -> Program:
    """The fused task has the work and the edges of both, and is submitted when the first was.

    The task that joined it stays behind with no blocks and no edges, so that all others keep their indices.
    """
    joins = _joins(program, first, second)
    host = _hosts(joins, len(program.tasks))
    edges = _distinct(Links(host[program.edges.pred], host[program.edges.succ]))
    place = topological_places(edges.pred, edges.succ, order_by(program.tasks.turn))
    if (place[edges.pred] > place[edges.succ]).any():
        raise SwimlaneError(
            f"Fusing {first.name} and {second.name} would close a cycle: {second.name} also waits for a task that "
            f"waits for {first.name}. Fuse that task too, or drop one of its edges."
        )
    tasks = _fused_tasks(program.tasks, host)
    rows = deal_out_work(program, tasks, host)
    fused = replace(program, tasks=tasks, rows=rows, edges=edges, done_by=host[program.done_by])
    return _with_kernel(fused, host[joins.succ], f"{first.name}+{second.name}")


def _joins(program: Program, first: Selected, second: Selected) -> Links:
    """The edges from a task of `first` to a task of `second` that has no other."""
    edges, shape = program.edges, program.tasks.shape
    between = _distinct(edges.where(first.among(program)[edges.pred] & second.among(program)[edges.succ]))
    if not len(between.pred):
        raise SwimlaneError(
            f"No task of {second.name} directly follows a task of {first.name}, so there is nothing to fuse. "
            "Name the producer first; `swimlane graph` shows the edges."
        )
    joins = between.where(np.bincount(between.succ)[between.succ] == 1)
    if not len(joins.pred):
        raise SwimlaneError(
            f"Each task of {second.name} follows several tasks of {first.name}, and can join only one. "
            "Fuse kernels whose tasks follow each other one to one."
        )
    if (differs := shape[joins.pred] != shape[joins.succ]).any():
        producer, consumer = (shape_name(int(shape[tasks[differs][0]])) for tasks in (joins.pred, joins.succ))
        raise SwimlaneError(
            f"Fusing {first.name} and {second.name} would join two core types, {producer} and {consumer}. "
            "Fuse kernels that run on the same cores."
        )
    if program.tasks.transfer[joins.pred].any():
        raise SwimlaneError(
            f"{second.name} waits for a transfer that {first.name} starts, and would in a fused task too. "
            "Fuse kernels that follow each other at once."
        )
    return joins


def _hosts(joins: Links, size: int) -> Ints:
    """The task that each task ends up in: the head of its chain of joins."""
    host = np.arange(size)
    host[joins.succ] = joins.pred
    while (host[host] != host).any():
        host = host[host]
    return host


def _distinct(edges: Links) -> Links:
    edges = edges.where(edges.pred != edges.succ)
    sample, _ = factorize(edges.pred, edges.succ)
    return Links(edges.pred[sample], edges.succ[sample])


def _fused_tasks(tasks: ProgramTasks, host: Ints) -> ProgramTasks:
    size = len(tasks)
    return replace(
        tasks,
        shape=np.where(host == np.arange(size), tasks.shape, NO_CORE),
        blocks=np.maximum(max_by(host, tasks.blocks, size), 0),
        together=marked(size, host[tasks.together]),
        transfer=np.maximum(max_by(host, tasks.transfer, size), 0),
        reads=pick(host, tasks.reads),
        anchor=pick(host, tasks.anchor),
    )


def _with_kernel(program: Program, tasks: Ints, name: str) -> Program:
    func_id = max([int(program.rows.func_id.max()), *program.kernel_names]) + 1
    renamed = marked(len(program.tasks), tasks)[program.layout.task]
    rows = replace(program.rows, func_id=np.where(renamed, func_id, program.rows.func_id))
    return replace(program, rows=rows, kernel_names=program.kernel_names | {func_id: name})
