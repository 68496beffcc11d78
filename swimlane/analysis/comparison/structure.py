"""The structure of a program as a run shows it, and how that differs between two sets of runs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.comparison.kernel_changes import names_cannot_match
from swimlane.analysis.schedule.chip import chip_of, known_row_threads
from swimlane.analysis.schedule.holds import starts_together
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.threads import phase_holding
from swimlane.analysis.simulation.runtime.program import shapes_and_blocks
from swimlane.model.columns import count, factorize, max_by, min_by, split_by
from swimlane.model.names import kernel_family
from swimlane.model.phase_kinds import DISPATCH

What = Literal["blocks", "tasks", "flag", "sync_start", "edges", "added", "removed"]
Figure: TypeAlias = bool | int | dict[str, int] | None

_ONE_EDIT_KERNELS = 3  # a fusion removes two kernels and adds one, however small the program

_Value = TypeVar("_Value")


class KernelStructure(Struct, frozen=True, kw_only=True):
    """Of the tasks that ran. None is for what the capture cannot tell."""

    blocks: Counter[int]  # how many tasks have each number of blocks
    flagged: int | None  # how many have the early-dispatch flag
    producers: Counter[str] | None  # how many edges come from each kernel

    @property
    def tasks(self) -> int:
        return self.blocks.total()


class Structure(Struct, frozen=True):
    """One chip's part of a run. Launches of the same program count once."""

    kernels: dict[str, KernelStructure]
    programs: int
    # No capture records `sync_start`, and the stamps show it only by chance, so the signs are gathered over all runs.
    seen_together: set[str]
    seen_apart: set[str]
    written_together: dict[str, bool]  # what the source says, where all of a family's places agree


class StructureChange(Struct, frozen=True):
    """`base` and `new` depend on `what`.

    `blocks`: of each task, or where tasks differ, how many tasks have each number. `tasks`, `added`, `removed`: the
    number of tasks. `flag`: whether all tasks have it, or how many if only some do. `sync_start`: whether it is on.
    `edges`: how many come from each producer whose number changed.
    """

    kernel: str
    what: What
    base: Figure
    new: Figure


def structure_of(schedules: Sequence[Schedule]) -> Structure:
    programs: list[dict[str, KernelStructure]] = []
    together: set[str] = set()
    apart: set[str] = set()
    for schedule in (each for each in schedules if len(each.launch.rows)):
        if (kernels := _kernels(schedule)) not in programs:
            programs.append(kernels)
        together |= {schedule.kernel_name(task) for task in np.flatnonzero(starts_together(schedule)).tolist()}
        apart |= _seen_apart(schedule)
    names = dict.fromkeys(name for program in programs for name in program)
    added_up = {name: _added_up([program[name] for program in programs if name in program]) for name in names}
    return Structure(added_up, len(programs), together, apart, _written_together(schedules))


def structure_changes(base: Sequence[Structure], new: Sequence[Structure]) -> list[StructureChange]:
    """In the order in which the kernels first run; none if the sides' kernels cannot be matched.

    What differs among the repeats of a side depends on the data, and is no change of the program.
    """
    base_names, new_names = (dict.fromkeys(name for run in side for name in run.kernels) for side in (base, new))
    if names_cannot_match(base_names, new_names):
        return []
    changes: list[StructureChange] = []
    for name in base_names | new_names:
        before, after = (_agreed([run.kernels.get(name) for run in side]) for side in (base, new))
        if before and after:
            changes += _kernel_changes(name, before, after, base_names.keys() & new_names.keys())
            changes += _sync_start_change(name, base, new)
        elif before and name not in new_names:
            changes.append(StructureChange(name, "removed", before.tasks, None))
        elif after and name not in base_names:
            changes.append(StructureChange(name, "added", None, after.tasks))
    return _without_consequences(changes)


def is_steady(runs: Sequence[Structure]) -> bool:
    return all(run.kernels == runs[0].kernels for run in runs)


def are_different_programs(base: Structure, new: Structure) -> bool:
    """Whether most kernels are on one side only."""
    shared = len(base.kernels.keys() & new.kernels.keys())
    unshared = len(base.kernels.keys() ^ new.kernels.keys())
    is_most = unshared > max(shared, _ONE_EDIT_KERNELS) or not shared
    return is_most and not names_cannot_match(base.kernels, new.kernels)


def _kernels(schedule: Schedule) -> dict[str, KernelStructure]:
    launch, names = schedule.launch, schedule.launch.kernels.names
    _, blocks = shapes_and_blocks(schedule, chip_of(launch))
    producers = _producers(schedule) if trust_of(schedule).has_sound_graph else None
    one_row_a_task, _ = factorize(launch.kernels.of_row, launch.rows.task)
    members = split_by(launch.kernels.of_row[one_row_a_task], len(names))
    kernels = {}
    for kernel in sorted(range(len(names)), key=lambda kernel: one_row_a_task[members[kernel]].min()):
        tasks = launch.rows.task[one_row_a_task[members[kernel]]]
        flags = launch.tasks.early_dispatch[tasks]
        kernels[names[kernel]] = KernelStructure(
            blocks=Counter(blocks[tasks].tolist()),
            flagged=count(flags == 1) if (flags >= 0).all() else None,
            producers=None if producers is None else producers[names[kernel]],
        )
    return kernels


def _producers(schedule: Schedule) -> defaultdict[str, Counter[str]]:
    """By consumer. A task without rows, such as a dummy, stands for one edge from each kernel that it waits for."""
    names, kernel, links = schedule.launch.kernels.names, schedule.kernel, schedule.acyclic
    is_direct = (kernel[links.pred] >= 0) & (kernel[links.succ] >= 0)
    direct, others = links.where(is_direct), links.where(~is_direct)
    producers = defaultdict[str, Counter[str]](Counter)
    pairs, sizes = np.unique(kernel[direct.succ] * len(names) + kernel[direct.pred], return_counts=True)
    for pair, size in zip(pairs.tolist(), sizes.tolist(), strict=True):
        producers[names[pair // len(names)]][names[pair % len(names)]] = size
    behind = defaultdict[int, set[str]](set)
    kernel_of = kernel.tolist()
    for pred, succ in zip(others.pred.tolist(), others.succ.tolist(), strict=True):
        sources = {names[kernel_of[pred]]} if kernel_of[pred] >= 0 else behind[pred]
        if kernel_of[succ] >= 0:
            producers[names[kernel_of[succ]]].update(sources)
        else:
            behind[succ] |= sources
    return producers


def _seen_apart(schedule: Schedule) -> set[str]:
    """The kernels with a task that began while a core of its own still worked, or that two threads sent undrained."""
    launch, rows, size = schedule.launch, schedule.launch.rows, len(schedule.start)
    is_apart = max_by(rows.task, schedule.core_free, size) > schedule.start
    thread = known_row_threads(launch)
    as_usual = phase_holding(launch, (DISPATCH,), np.arange(len(rows)), thread, rows.dispatch) >= 0
    task, thread = rows.task[as_usual], thread[as_usual]
    is_apart |= (max_by(task, thread, size) > min_by(task, thread, size)) & ~starts_together(schedule)
    return {schedule.kernel_name(task) for task in np.flatnonzero(is_apart).tolist()}


def _written_together(schedules: Sequence[Schedule]) -> dict[str, bool]:
    written = defaultdict[str, set[bool | None]](set)
    for schedule in schedules:
        for name, sites in schedule.launch.sites.items():
            written[kernel_family(name)] |= {site.sync_start for site in sites}
    return {name: True in values for name, values in written.items() if values in ({True}, {False})}


def _added_up(parts: list[KernelStructure]) -> KernelStructure:
    flagged = [part.flagged for part in parts if part.flagged is not None]
    producers = [part.producers for part in parts if part.producers is not None]
    return KernelStructure(
        blocks=sum((part.blocks for part in parts), Counter()),
        flagged=sum(flagged) if len(flagged) == len(parts) else None,
        producers=sum(producers, Counter()) if len(producers) == len(parts) else None,
    )


def _agreed(runs: list[KernelStructure | None]) -> KernelStructure | None:
    """A kernel as all repeats have it; None if they differ in its tasks."""
    kernels = [kernel for kernel in runs if kernel]
    if len(kernels) < len(runs) or not _the_one([kernel.blocks for kernel in kernels]):
        return None
    return replace(
        kernels[0],
        flagged=_the_one([kernel.flagged for kernel in kernels]),
        producers=_the_one([kernel.producers for kernel in kernels]),
    )


def _the_one(values: list[_Value]) -> _Value | None:
    return values[0] if values.count(values[0]) == len(values) else None


def _sync_start_change(name: str, base: Sequence[Structure], new: Sequence[Structure]) -> list[StructureChange]:
    """By the stamps; or by the sources, if each side has its own and no stamp shows one to be stale."""
    seen = [_has_sync_start(name, side) for side in (base, new)]
    written = [_the_one([run.written_together.get(name) for run in side]) for side in (base, new)]
    is_stale = any(sign not in (None, setting) for sign, setting in zip(seen, written, strict=True))
    settings = seen if is_stale else written
    return [StructureChange(name, "sync_start", *settings)] if set(settings) == {True, False} else []


def _has_sync_start(name: str, runs: Sequence[Structure]) -> bool | None:
    if any(name in run.seen_apart for run in runs):
        return False
    return any(name in run.seen_together for run in runs) or None


def _kernel_changes(
    name: str, base: KernelStructure, new: KernelStructure, shared: set[str]
) -> Iterator[StructureChange]:
    same_tasks = base.tasks == new.tasks
    if not same_tasks:
        yield StructureChange(name, "tasks", base.tasks, new.tasks)
    if base.blocks.keys() != new.blocks.keys() or (same_tasks and base.blocks != new.blocks):
        yield StructureChange(name, "blocks", _blocks(base), _blocks(new))
    if base.flagged is not None and new.flagged is not None and base.flagged * new.tasks != new.flagged * base.tasks:
        flags = _flag(base), _flag(new)
        if same_tasks or any(isinstance(flag, bool) for flag in flags):
            yield StructureChange(name, "flag", *flags)
    if base.producers is not None and new.producers is not None:
        before, after = base.producers, new.producers
        if moved := [each for each in sorted(before | after) if each in shared and before[each] != after[each]]:
            yield StructureChange(name, "edges", *({each: side[each] for each in moved} for side in (before, after)))


def _blocks(kernel: KernelStructure) -> Figure:
    if len(kernel.blocks) == 1:
        return next(iter(kernel.blocks))
    return {str(blocks): tasks for blocks, tasks in sorted(kernel.blocks.items())}


def _flag(kernel: KernelStructure) -> Figure:
    return bool(kernel.flagged) if kernel.flagged in (0, kernel.tasks) else kernel.flagged


def _without_consequences(changes: list[StructureChange]) -> list[StructureChange]:
    """More tasks have more edges. That is no further change, unless two kernels were linked or parted."""
    resized = {change.kernel for change in changes if change.what == "tasks"}
    kept = []
    for change in changes:
        if change.what == "edges" and isinstance(change.base, dict) and isinstance(change.new, dict):
            base, new = change.base, change.new
            own = [each for each in base if resized.isdisjoint([each, change.kernel]) or not base[each] * new[each]]
            if own:
                kept.append(
                    replace(change, base={each: base[each] for each in own}, new={each: new[each] for each in own})
                )
        else:
            kept.append(change)
    return kept
