"""Make one SPMD task of many tasks of a kernel."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from swimlane.analysis.schedule.holds import Hold
from swimlane.analysis.simulation.changes.chains import Chains
from swimlane.analysis.simulation.changes.change import Assignments, Candidate, Change, require_count
from swimlane.analysis.simulation.changes.edits import edit_at
from swimlane.analysis.simulation.changes.graph import (
    CycleError,
    depths,
    distinct_edges,
    last_read,
    merged,
    refuse_waiters,
)
from swimlane.analysis.simulation.changes.selection import Selected, each_named, family_of_task
from swimlane.analysis.simulation.changes.work import MAX_BLOCKS, with_work, work_of
from swimlane.analysis.simulation.runtime.program import Program, Role
from swimlane.analysis.simulation.unknowns import Unknowns
from swimlane.analysis.units import us
from swimlane.model.columns import (
    MISSING,
    Ints,
    Mask,
    count,
    factorize,
    marked,
    max_by,
    min_by,
    order_by,
    place_in_run,
    run_starts,
    sum_by,
)
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.launch import Launch
from swimlane.model.values import Count, Option, Subcommand, Text, Time, listed

_GROUPED_AT_ONCE = 5  # families in one piece of advice, so that it stays one edit
_EDIT = "replace the loop around {} with for i in pl.spmd(n):"


class Group(Assignments[int | None]):
    option = "--group"
    form = "KERNEL or KERNEL=BLOCKS, such as gate_proj=24"
    read_value = int
    advice_kind = "group"

    @classmethod
    def from_text(cls, text: str) -> Change:
        return super().from_text(text) if "=" in text else cls({text: None})

    @classmethod
    def from_python(cls, given: Any) -> Change:
        names = [given] if isinstance(given, str) else given
        is_list = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
        return super().from_python(dict.fromkeys(names) if is_list else given)

    def to_python(self) -> object:
        return self.values if any(self.values.values()) else list(self.values)

    def check(self, name: str, value: object) -> None:
        if not name:
            raise UsageError(f"{Option('group', '')} is not {self.form}.")
        if value is not None:
            require_count(value, MAX_BLOCKS, f"blocks for '{name}'")

    @property
    def texts(self) -> list[str]:
        return [name if size is None else f"{name}={size}" for name, size in self.values.items()]

    def one_by_one(self, launch: Launch) -> Change:
        return Group({each.name: size for text, size in self.values.items() for each in each_named(launch, [text])})

    def apply(self, program: Program, launch: Launch, unknowns: Unknowns) -> Program:
        """All kernels are grouped at once, since grouping one moves the places of the others."""
        place, host = _places(program), np.arange(len(program.tasks))
        for text, size in self.values.items():
            for selected in each_named(launch, [text]):
                chosen = selected.among(program)
                host = np.where(chosen, _hosts(program, place, chosen, size), host)
                _require_a_group(program, selected, host, size)
        try:
            grouped = merged(program, host)
        except CycleError:
            raise SwimlaneError(
                f"Grouping {listed(self.values)} would close a cycle through a value that the orchestrator reads."
            ) from None
        return with_work(program, grouped, work_of(program).given_to(host))

    @classmethod
    def candidates(cls, chains: Chains) -> Iterator[Candidate]:
        """It saves the orchestrator's time wherever the tasks are, and the threads' time for their edges."""
        program, path, size = chains.program, chains.path, len(chains.names)
        tasks, family = program.tasks, chains.family
        barred = chains.families_in(tasks.waiter | tasks.predicated | tasks.together)
        host = _hosts(program, _places(program), chains.is_editable & ~chains.of_families(barred), None)
        joins = host != np.arange(len(host))
        is_late = path.held_by == Hold.SUBMISSION
        late = int((path.compute_start - path.waits[:, 0])[is_late].sum())
        is_in_time = tasks.submit_order <= tasks.submit_order[path.task[is_late]].max(initial=MISSING)
        submitting = sum_by(family[joins & is_in_time], tasks.submit_cost[joins & is_in_time], size)
        edges = np.bincount(program.edges.pred, minlength=len(host))
        releasing = sum_by(family[joins & chains.near], edges[joins & chains.near] * chains.costs.release, size)

        def candidate(chosen: list[int]) -> Candidate:
            names = [chains.names[each] for each in chosen]
            own = chains.of_families(names)
            many, few = Count(count(own), "task"), count(own & ~joins)
            waits = Text(" The path waits {} for submissions.", Time(us(late))) if submitting[chosen].any() else ""
            return Candidate(
                change=cls(dict.fromkeys(names)),
                against="scheduling",
                families=names,
                action=Text("group the tasks of {} into blocks", listed(names)),
                evidence=Text("{} could be {:,}.{}", many, few, waits),
                edit=edit_at(chains.launch, names, _EDIT),
                promise=min(late, int(submitting[chosen].sum())) + int(releasing[chosen].sum()) // program.chip.threads,
            )

        saving = submitting + releasing
        best = [each for each in order_by(-saving).tolist() if saving[each]]
        loses_overlap = marked(size, family[_gains_a_barrier(program, host)])
        harmless = [each for each in best if not loses_overlap[each]]
        # A barrier is worth trying only against a late orchestrator.
        choices = [harmless, *([best, best[:1]] if late else [])]
        for chosen in dict.fromkeys(tuple(each[:_GROUPED_AT_ONCE]) for each in choices if each):
            yield candidate(list(chosen))


def _gains_a_barrier(program: Program, host: Ints) -> Mask:
    """The hosts of groups whose tasks differ in their producers or their consumers, and would then share all."""
    edges, members = distinct_edges(program.edges), np.bincount(host, minlength=len(host))
    edges = edges.where(program.tasks.role[edges.pred] != Role.ALLOC)
    differ = []
    for own, other in ((edges.pred, edges.succ), (edges.succ, edges.pred)):
        sample, link = factorize(host[own], other)
        group = host[own[sample]]
        differ.append(group[np.bincount(link) < members[group]])
    return marked(len(host), *differ)


def _places(program: Program) -> Ints:
    """A number for each task, equal for those of one family that could be the turns of one loop.

    They lie equally deep in the graph, so none waits for another; they are needed equally soon, which tells apart the
    layers of a kernel without inputs; and the orchestrator reads no value between them.
    """
    tasks, edges, size = program.tasks, program.edges, len(program.tasks)
    depth = depths(program, edges, (tasks.blocks > 0).astype(np.int64))
    needed_at = min_by(edges.pred, depth[edges.succ], size)
    return factorize(family_of_task(program), tasks.shape, last_read(tasks), depth, needed_at)[1]


def _hosts(program: Program, place: Ints, chosen: Mask, most_blocks: int | None) -> Ints:
    """The task that each ends up in: the first to be submitted of its group."""
    tasks, host = program.tasks, np.arange(len(place))
    own = np.flatnonzero(chosen)
    own = own[order_by(place[own], tasks.submit_order[own])]
    starts = run_starts(place[own])
    if most_blocks is not None:
        widest = max_by(place[own], tasks.blocks[own], len(place))[place[own]]
        starts = place_in_run(starts) % np.maximum(most_blocks // np.maximum(widest, 1), 1) == 0
    host[own] = own[starts][np.cumsum(starts) - 1]
    return host


def _require_a_group(program: Program, selected: Selected, host: Ints, size: int | None) -> None:
    refuse_waiters(program, selected, "grouped")
    chosen = selected.among(program)
    if program.tasks.predicated[chosen].any():
        raise SwimlaneError(f"{selected.name} cannot be grouped: each task has a predicate, and one task has only one.")
    if (host[chosen] == np.flatnonzero(chosen)).all():
        fitting = "" if size is None else f" and fit in {Count(size, 'block')}"
        raise SwimlaneError(
            f"No two tasks of {selected.name} stand at the same place in the graph{fitting}, so there is nothing to "
            f"group. Tasks that wait for each other need {Option('drop_edge')} or {Option('fuse')}; "
            f"{Subcommand('graph')} shows the edges."
        )
