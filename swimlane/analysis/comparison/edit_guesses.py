"""Arguments of `simulate` that might have made a change of structure."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from msgspec import Struct

from swimlane.analysis.comparison.structure import Structure, StructureChange

_Option: TypeAlias = tuple[str, str]

_LEAST_WORK_KEPT = 0.5  # of a removed kernel's time; if less turns up in its neighbour, it was deleted and not fused


class Version(Struct, frozen=True, eq=False):
    """A side's program."""

    structure: Structure
    busy_us: dict[str, float]  # of each kernel


def guesses(base: Version, new: Version, changes: Sequence[StructureChange]) -> Iterator[list[_Option]]:
    """The simplest first; none if a change has no option."""
    fused = _fusions(base, new, changes)
    parts = {name for pair in fused for name in pair}
    if any(each.what in ("added", "removed") and each.kernel not in {*parts, *fused.values()} for each in changes):
        return
    edges = _edge_options(base.structure, changes, parts)
    if edges is None:
        return
    options = [("--fuse", ",".join(pair)) for pair in fused] + edges
    regrouped = {change.kernel for change in changes if change.what == "tasks"} - parts
    resized: list[_Option] = []
    for change in changes:
        name = change.kernel
        if change.what == "flag" and change.new is True:
            options.append(("--flag", name))
        elif change.what == "sync_start":
            options.append(("--sync-start", f"{name}={'on' if change.new else 'off'}"))
        elif change.what == "blocks" and isinstance(change.new, int):
            (resized if name in regrouped | parts else options).append(("--blocks", f"{name}={change.new}"))
    for (first, _), name in fused.items():
        if name not in parts:
            resized.append(("--blocks", f"{first}={max(new.structure.kernels[name].blocks)}"))
    for limits_groups in (False, True)[: 1 + bool(regrouped)]:
        grouping = [_grouping(name, base, new, limits_groups=limits_groups) for name in sorted(regrouped)]
        yield options + grouping
        if resized:
            yield options + grouping + resized


def _grouping(name: str, base: Version, new: Version, *, limits_groups: bool) -> _Option:
    before, after = base.structure.kernels[name], new.structure.kernels[name]
    if after.tasks > before.tasks:
        return "--ungroup", name
    return "--group", f"{name}={max(after.blocks)}" if limits_groups else name


def _fusions(base: Version, new: Version, changes: Sequence[StructureChange]) -> dict[tuple[str, str], str]:
    """Producers and consumers whose work has moved into one kernel, with its name: one of theirs, or a new one."""
    removed = {change.kernel for change in changes if change.what == "removed"}
    added = [change.kernel for change in changes if change.what == "added"]
    fused: dict[tuple[str, str], str] = {}
    for consumer, kernel in base.structure.kernels.items():
        for producer in sorted(kernel.producers or ()):
            pair = producer, consumer
            gone = removed.intersection(pair)
            if not gone or producer == consumer:
                continue
            work = sum(base.busy_us[name] for name in gone)
            for heir in [name for name in pair if name not in gone] or added:
                gained = new.busy_us.get(heir, 0) - base.busy_us.get(heir, 0)
                if heir not in fused.values() and gained > _LEAST_WORK_KEPT * work:
                    fused[pair] = heir
                    removed -= gone
                    break
    return fused


def _edge_options(base: Structure, changes: Sequence[StructureChange], fused: set[str]) -> list[_Option] | None:
    """None if some edges between two kernels came or went and others stayed, which no option says."""
    counts = {
        (producer, change.kernel): (before, change.new[producer])
        for change in changes
        if change.what == "edges" and isinstance(change.base, dict) and isinstance(change.new, dict)
        for producer, before in change.base.items()
        if fused.isdisjoint([producer, change.kernel])
    }
    dropped = [pair for pair, (_, after) in counts.items() if not after]

    def waited(producer: str, consumer: str) -> bool:
        return producer in (base.kernels[consumer].producers or ())

    options = [("--drop-edge", ":".join(pair)) for pair in dropped]
    for (producer, consumer), (before, after) in counts.items():
        # `--drop-edge` keeps the order that passed through the edge, for which the program needs edges of its own.
        bridges = after > before and any(
            (consumer == second and waited(producer, first)) or (producer == first and waited(second, consumer))
            for first, second in dropped
        )
        if after and not bridges:
            if before:
                return None
            options.append(("--add-edge", f"{producer}:{consumer}"))
    return options
