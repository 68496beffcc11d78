"""Make the tasks of B wait for those of A, which keeps unhurried work off the cores."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from swimlane.analysis.schedule.dag import longest_paths
from swimlane.analysis.schedule.recorded import Links
from swimlane.analysis.simulation.changes.chains import Chains
from swimlane.analysis.simulation.changes.change import Candidate, Pairs
from swimlane.analysis.simulation.changes.edits import Edit, edit_at, sites_of
from swimlane.analysis.simulation.changes.graph import CycleError, require_room_for_edges, with_edges
from swimlane.analysis.simulation.changes.selection import Selected, by_kernel_or_label, pair_of
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.analysis.simulation.unknowns import Unknowns
from swimlane.analysis.units import us
from swimlane.model.columns import expand_ranges, max_by, order_by, run_starts
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import Launch
from swimlane.model.values import Text, Time


class AddEdge(Pairs):
    option = "--add-edge"
    separator = ":"
    advice_kind = "order"
    most_tried = 2

    def apply(self, program: Program, launch: Launch, unknowns: Unknowns) -> Program:
        for pair in self.texts:
            program = _add_edges(program, *pair_of(launch, pair, self.separator, by_kernel_or_label))
        return program

    @classmethod
    def candidates(cls, chains: Chains) -> Iterator[Candidate]:
        """A task of the path that waited for a core, which a task with less work after it had taken."""
        program, path = chains.program, chains.path
        steps = np.flatnonzero(path.after_core)
        urgent, holder = path.task[steps], path.task[steps - 1]
        is_pair = (
            chains.is_editable[urgent] & chains.is_editable[holder] & (chains.family[urgent] != chains.family[holder])
        )
        if not is_pair.any():
            return
        length = np.maximum(max_by(program.layout.task, program.rows.duration, len(program.tasks)), 0)
        edges = chains.schedule.binding
        after = longest_paths(edges.succ[::-1], edges.pred[::-1], length, np.zeros_like(length))
        held = path.compute_end[steps - 1] - np.maximum(chains.ready[urgent], path.compute_start[steps - 1])
        waits: Counter[tuple[str, str]] = Counter()
        for each in np.flatnonzero(is_pair & (after[holder] + length[holder] < after[urgent])).tolist():
            waits[chains.names[chains.family[urgent[each]]], chains.names[chains.family[holder[each]]]] += held[each]
        for (first, second), wait in waits.most_common(cls.most_tried):
            yield Candidate(
                change=cls([(first, second)]),
                against="shape",
                families=[first, second],
                action=Text("make {} wait for {}", second, first),
                evidence=Text("{} waits {} for cores that the less urgent {} has.", first, Time(us(wait)), second),
                edit=_edit(chains.launch, first, second),
                promise=int(wait),
            )


def _edit(launch: Launch, first: str, second: str) -> Edit:
    handle, *others = {site.handle for site in sites_of(launch, first)} or {None}
    has_handle = handle and not others
    producer = edit_at(launch, [first], "{}" if has_handle else "{}, opened with ... as tid")
    is_loop = any(site.is_loop for site in sites_of(launch, second))
    rewritten = ", written as with pl.spmd(n, ...) as other:," if is_loop else ","
    consumer = edit_at(launch, [second], "{}")
    words = Text("add deps=[{}] to {}{}", handle if has_handle else "tid", consumer.words, rewritten)
    return Edit(Text("{} and submit it after {}", words, producer.words), sorted({*producer.source, *consumer.source}))


def _add_edges(program: Program, producers: Selected, consumers: Selected) -> Program:
    """The orchestrator submits runs of A and runs of B in turn, a pair for each layer or turn of a loop."""
    in_a, in_b = producers.among(program), consumers.among(program)
    if (in_a & in_b).any():
        raise SwimlaneError(f"{producers.name} and {consumers.name} share a task, which cannot wait for itself.")
    named = np.flatnonzero(in_a | in_b)
    named = named[order_by(program.tasks.submit_order[named])]
    starts = run_starts(in_a[named])
    run, first = np.cumsum(starts) - 1, np.flatnonzero(starts)
    awaited = run[in_b[named]] ^ 1  # the other run of its pair; or the run before, for a last one that has no pair
    awaited = np.where(awaited < len(first), awaited, awaited - 2)
    sizes = np.bincount(run)[awaited]
    require_room_for_edges(int(sizes.sum()), f"Making {consumers.name} wait for {producers.name}")
    added = Links(named[expand_ranges(first[awaited], sizes)], np.repeat(named[in_b[named]], sizes))
    try:
        return with_edges(program, program.edges.joined(added))
    except CycleError:
        raise SwimlaneError(
            f"{consumers.name} cannot wait for {producers.name}, which itself waits for {consumers.name}: "
            "that would close a cycle. Name the task that is to run first before the colon."
        ) from None
