"""Give kernels the early-dispatch flag: those that are named, or the producers of those that are to be staged."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.schedule.recorded import Links
from swimlane.analysis.schedule.staging import has_flags
from swimlane.analysis.simulation.changes.chains import Chains
from swimlane.analysis.simulation.changes.change import Candidate, Kernels
from swimlane.analysis.simulation.changes.edits import edit_at
from swimlane.analysis.simulation.changes.graph import refuse_waiters
from swimlane.analysis.simulation.changes.selection import Selected, each_named, family_of_task, names_a_label
from swimlane.analysis.simulation.model import Model, has_stamps
from swimlane.analysis.simulation.runtime.program import Program, Role, reached_from
from swimlane.analysis.simulation.unknowns import Unknowns
from swimlane.analysis.units import us
from swimlane.model.columns import Mask, count, marked
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import Launch
from swimlane.model.names import kernel_family
from swimlane.model.tables import TASK_KIND_NAMES, TaskKind
from swimlane.model.values import Count, Option, Text, Time, Words, joined, listed

_STAGED_AT_ONCE = 5  # families in one piece of advice, so that it stays one edit
_MOST_NAMED = 3  # kernels in the sentence; its arguments name them all
_WITHOUT_STAMPS = Text("Early dispatch may gain less: only a capture at level 2 tells how much of a gap it can remove.")
_NO_KERNELS = {
    TaskKind.DUMMY: "dummy tasks, which PyPTO cannot flag",
    TaskKind.PREDICATED_OFF: "tasks that were predicated off, through which staging does not pass",
    TaskKind.GRAPH: "sub-graphs, through which staging does not pass",
    TaskKind.UNTIMED: "untimed tasks, which may be dummies",
}


class Flag(Kernels):
    option = "--flag"
    saves_hand_overs = True
    advice_kind = "early"

    def apply(self, program: Program, launch: Launch, unknowns: Unknowns) -> Program:
        for selected in self._named(launch):
            refuse_waiters(program, selected, "flagged")
            if (selected.among(program) & _in_cluster(program, launch)).any():
                raise SwimlaneError(f"{selected.name} cannot be flagged: its pl.spmd lies inside pl.cluster().")
            program = _with_flags(program, selected.among(program))
        return program

    @property
    def arguments(self) -> list[str]:
        """Advice flags many kernels, so they share one option unless a name has a comma."""
        return super().arguments if any("," in text for text in self.texts) else [self.option, ",".join(self.texts)]

    def _named(self, launch: Launch) -> Iterator[Selected]:
        for text in self.texts:
            if text not in launch.kernels.names and (text in TASK_KIND_NAMES or names_a_label(launch, text)):
                raise SwimlaneError(
                    f"'{text}' is no kernel. The flag is set where a kernel is written, so it is on all of that "
                    "kernel's tasks, and never on a dummy or another task that runs on no core."
                )
        return each_named(launch, self.texts)

    def remarks(self, model: Model, changed: Program) -> Iterator[Text]:
        launch = model.schedule.launch
        if not has_stamps(model.schedule):
            yield _WITHOUT_STAMPS
        for selected in self._named(launch):
            consumers = _consumers(changed, selected.among(changed))
            if (left := consumers & ~changed.stageable & (changed.tasks.blocks > 0)).any():
                kernels = listed(_kernels_in(changed, launch, left))
                yield Text(
                    "After {}, {} still cannot be staged: {}.", selected.name, kernels, _bars(changed, launch, left)
                )

    def already_so(self, program: Program, launch: Launch) -> Iterator[Text]:
        for selected in self._named(launch):
            if program.tasks.flagged[selected.among(program)].all():
                yield Text("{} changes nothing: its tasks have the flag already.", Option("flag", selected.name))

    @classmethod
    def candidates(cls, chains: Chains) -> Iterator[Candidate]:
        """One hand-over is short, so several families are staged together."""
        program, launch, schedule = chains.program, chains.launch, chains.schedule
        if not chains.costs.know_hand_overs:
            return
        possible = _with_flags(program, _can_take_flag(program, launch)).stageable
        follows_others = _consumers(program, (program.tasks.blocks > 0) & ~chains.is_editable)
        barred = chains.of_families(chains.families_in(follows_others))
        kept_back = chains.after_producer & possible & ~program.stageable & ~barred
        # Staging saves the time after the last producer was noticed.
        noticed = np.clip(schedule.noticed, chains.ready, schedule.start)
        families = chains.largest(kept_back, noticed, schedule.start)[:_STAGED_AT_ONCE]
        if not families:
            return
        names, wait = [family.name for family in families], sum(family.time for family in families)
        producers = chains.families_in(_to_flag(program, launch, chains.of_families(names)) & ~program.tasks.flagged)
        named = listed(producers) if len(producers) <= _MOST_NAMED else Count(len(producers), "kernel")
        yield Candidate(
            change=cls(producers),
            against="scheduling",
            families=names,
            producers=producers,
            action=Text("flag {} for early dispatch", named),
            assumption=Text("" if has_flags(launch) else "if not done already"),
            evidence=Text("The path waits {} for the dispatch of {}.", Time(us(wait)), listed(names)),
            edit=edit_at(launch, producers, "add allow_early_resolve=True to {}"),
            promise=wait,
        )


class Early(Kernels):
    option = "--early"
    saves_hand_overs = True

    def apply(self, program: Program, launch: Launch, unknowns: Unknowns) -> Program:
        named = np.any([selected.among(program) for selected in each_named(launch, self.texts)], axis=0)
        changed = _with_flags(program, _to_flag(program, launch, named))
        if _producers(program, named).any() and not changed.stageable[named].any():
            raise SwimlaneError(f"{listed(self.texts)} cannot be staged: {_bars(changed, launch, named)}.")
        return changed

    def remarks(self, model: Model, changed: Program) -> Iterator[Text]:
        launch = model.schedule.launch
        if not has_stamps(model.schedule):
            yield _WITHOUT_STAMPS
        for selected in each_named(launch, self.texts):
            if (left := selected.among(changed) & _has_producer(changed) & ~changed.stageable).any():
                tasks = Count(count(left), "task")
                yield Text("{} cannot be staged in {}: {}.", selected.name, tasks, _bars(changed, launch, left))

    def already_so(self, program: Program, launch: Launch) -> Iterator[Text]:
        for selected in each_named(launch, self.texts):
            asked, waiting = Option("early", selected.name), selected.among(program) & _has_producer(program)
            if not waiting.any():
                yield Text("{} changes nothing: its tasks wait for no other kernel.", asked)
            elif program.stageable[waiting].all():
                yield Text("{} changes nothing: its tasks are already staged where there is room.", asked)


def _with_flags(program: Program, tasks: Mask) -> Program:
    return replace(program, tasks=replace(program.tasks, flagged=program.tasks.flagged | tasks))


def _to_flag(program: Program, launch: Launch, consumers: Mask) -> Mask:
    """The flag is set where a kernel is written, so its other tasks get it too."""
    return _whole_families(program, _producers(program, consumers)) & _can_take_flag(program, launch)


def _consumers(program: Program, producers: Mask) -> Mask:
    return reached_from(producers, program.edges, program.tasks.role == Role.JUNCTION)


def _has_producer(program: Program) -> Mask:
    role = program.tasks.role
    return _consumers(program, (role != Role.JUNCTION) & (role != Role.ALLOC))


def _producers(program: Program, consumers: Mask) -> Mask:
    """Those that decide whether these tasks may be staged: the direct ones, alloc tasks apart."""
    edges, role = program.edges, program.tasks.role
    found = reached_from(consumers, Links(edges.succ, edges.pred), role == Role.JUNCTION)
    decides: Mask = found & (role != Role.JUNCTION) & (role != Role.ALLOC)
    return decides


def _can_take_flag(program: Program, launch: Launch) -> Mask:
    tasks = program.tasks
    return (tasks.blocks > 0) & ~_whole_families(program, tasks.waiter) & ~_in_cluster(program, launch)


def _whole_families(program: Program, tasks: Mask) -> Mask:
    if not tasks.any():
        return tasks
    family = family_of_task(program)
    return tasks | ((family >= 0) & marked(len(family), family[tasks])[family])


def _in_cluster(program: Program, launch: Launch) -> Mask:
    inside = {name for name, sites in launch.sites.items() if sites and all(site.in_cluster for site in sites)}
    return Selected("", launch.rows.task[launch.kernels.rows_named(inside)]).among(program)


def _kernels_in(program: Program, launch: Launch, tasks: Mask) -> list[str]:
    kernels = launch.kernels
    present = marked(len(kernels.names), kernels.of_row[tasks[program.done_by][launch.rows.task]])
    return list(dict.fromkeys(kernel_family(kernels.names[kernel]) for kernel in np.flatnonzero(present)))


def _bars(program: Program, launch: Launch, tasks: Mask) -> Text:
    """Why these tasks cannot be staged."""
    producers = _producers(program, tasks)
    unflagged, is_waiter = producers & ~program.tasks.flagged, _whole_families(program, program.tasks.waiter)
    in_cluster = _in_cluster(program, launch)
    kinds = launch.tasks.kind[(producers & (program.tasks.role == Role.DUMMY))[: len(launch.tasks)]]
    awaited: list[Words] = [words for kind, words in _NO_KERNELS.items() if kind in kinds]
    for which, why in (
        (is_waiter, "which as a waiter (defer_wait) cannot be flagged"),
        (in_cluster, "which inside pl.cluster() cannot be flagged"),
        (~is_waiter & ~in_cluster, "without the flag"),
    ):
        if names := _kernels_in(program, launch, unflagged & which):
            awaited.append(Text("{}, {}", listed(names), why))
    reasons = [Text("it waits for {}", joined(awaited, ", and for "))] if awaited else []
    if program.tasks.predicated[tasks].any():
        reasons.append(Text("a task with a predicate never is"))
    return joined(reasons, "; ")
