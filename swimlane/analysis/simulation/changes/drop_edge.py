"""Drop the edges from the tasks of A to those of B, and nothing else that they implied.

B still waits for A's other producers, and B's consumers still wait for A. So that a long chain does not need an edge
for every pair, each task of A gets a junction that stands for its inputs, and each task of B one for what it skipped:

    before:  p --> a --> b --> c        after:  p --> a --------------> skipped(b) --> c
                                                p --> inputs(a) --> b ---------------> c
"""

from collections.abc import Iterator
from functools import reduce

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.schedule.dag import longest_paths
from swimlane.analysis.schedule.recorded import Links
from swimlane.analysis.simulation.changes.chains import Chains
from swimlane.analysis.simulation.changes.change import Candidate, Pairs
from swimlane.analysis.simulation.changes.edits import edit_at
from swimlane.analysis.simulation.changes.selection import Selected, by_kernel_or_label, pair_of
from swimlane.analysis.simulation.runtime.program import Program, ProgramTasks
from swimlane.analysis.simulation.unknowns import Unknowns
from swimlane.model.columns import Ints, Mask, count, order_by, pick
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import Launch
from swimlane.model.values import Count, Subcommand, Text

_SHORTEST_CHAIN = 3  # two tasks of a kernel in a row are too common to question
_EDIT = "exempt the shared tensor t with no_dep_args=[t] or pl.no_dep(t) in {}, and declare its true edges with deps="


class DropEdge(Pairs):
    option = "--drop-edge"
    separator = ":"
    saves_hand_overs = True
    advice_kind = "edge"

    def apply(self, program: Program, launch: Launch, unknowns: Unknowns) -> Program:
        for pair in self.texts:
            program = _drop_edges(program, *pair_of(launch, pair, self.separator, by_kernel_or_label))
        return program

    @classmethod
    def candidates(cls, chains: Chains) -> Iterator[Candidate]:
        """A chain of one family's tasks. It is a question, since only the author knows."""
        follows_its_own = chains.after_producer & (chains.family == pick(chains.family, chains.producer))
        chained = np.flatnonzero(follows_its_own)
        chained = chained[order_by(chains.schedule.graph_place[chained])]
        ones = np.ones(len(chains.family), np.int64)
        length = longest_paths(chains.producer[chained], chained, ones, ones)
        for family in chains.largest(follows_its_own, chains.ready, chains.schedule.end):
            name, longest = family.name, int(length[family.tasks].max())
            if longest >= _SHORTEST_CHAIN:
                yield Candidate(
                    change=cls([(name, name)]),
                    against="shape",
                    families=[name],
                    action=Text("break the chain of {}", name),
                    assumption=Text("if its tasks touch separate data"),
                    evidence=Text("{} of {} wait for each other in a chain; must they?", Count(longest, "task"), name),
                    edit=edit_at(chains.launch, [name], _EDIT),
                    promise=family.time,
                )


def _drop_edges(program: Program, producers: Selected, consumers: Selected) -> Program:
    edges, size = program.edges, len(program.tasks)
    in_a, in_b = producers.among(program), consumers.among(program)
    is_dropped = in_a[edges.pred] & in_b[edges.succ]
    if not is_dropped.any():
        raise SwimlaneError(
            f"No task of {consumers.name} waits directly for a task of {producers.name}, so there is no edge to drop. "
            f"Name the producer first; {Subcommand('graph')} shows the edges."
        )
    inputs = _junctions(in_a, first=size)
    skipped = _junctions(in_b, first=size + count(in_a))
    dropped, into_a, out_of_b = edges.where(is_dropped), edges.where(in_a[edges.succ]), edges.where(in_b[edges.pred])
    parts = [
        edges.where(~is_dropped),
        Links(inputs[into_a.pred], inputs[into_a.succ]),
        Links(inputs[dropped.pred], dropped.succ),
        Links(dropped.pred, skipped[dropped.succ]),
        Links(skipped[out_of_b.pred], skipped[out_of_b.succ]),
    ]
    return replace(
        program,
        tasks=ProgramTasks.joined([program.tasks, ProgramTasks.junctions(count(in_a) + count(in_b))]),
        edges=reduce(Links.joined, parts),
    )


def _junctions(chosen: Mask, first: int) -> Ints:
    """A new index for each chosen task. Any other task stands for itself."""
    return np.where(chosen, first + np.cumsum(chosen) - 1, np.arange(len(chosen)))
