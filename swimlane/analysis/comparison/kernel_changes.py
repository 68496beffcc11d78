"""How each kernel differs between two sets of runs."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from swimlane.analysis.comparison.profile import KernelProfile, Profile, mean_of_known
from swimlane.analysis.comparison.significance import interval_of_change
from swimlane.analysis.units import ratio
from swimlane.model.columns import Mask
from swimlane.model.names import UNKNOWN_KERNEL

Status = Literal["both", "added", "removed"]

_NUMBERED = re.compile(r"(?P<stem>.+?)(?:_(?P<number>[0-9]{1,9}))?(?P<half>_ai[cv])?", re.DOTALL)
_MADE_UP = re.compile(rf"{UNKNOWN_KERNEL}|func_[0-9]+_[a-z]+")  # see `kernel_name`
_JITTER = 0.1  # busy times that differ by less than this share speak for the same kernel, run again


class KernelChange(Struct, frozen=True, kw_only=True):
    """Means over the runs; a side that never ran the kernel has null figures."""

    kernel: str
    status: Status
    base_rows: float | None
    new_rows: float | None
    base_busy_us: float | None
    new_busy_us: float | None
    busy_change_us: float
    busy_change_pct: float | None
    base_wall_us: float | None
    new_wall_us: float | None
    base_critical_us: float | None
    new_critical_us: float | None
    wall_change_us: float
    interval_pct: tuple[float, float] | None  # of `busy_change_pct`; it holds for each kernel alone
    renamed_from: str | None  # its name in the base, if that has another numeric suffix


def renamed_kernels(base: Sequence[Profile], new: Sequence[Profile]) -> dict[str, str]:
    """The new name of each base kernel that the compiler numbered anew: `mm_3` may have become `mm_4`."""
    before = _mean_busy_us(base)
    after = _mean_busy_us(new)
    new_copies = _copies(after)
    renamed: dict[str, str] = {}
    for stem, copies in _copies(before).items():
        successors = new_copies.get(stem, [])
        pairs = _renumbering({name: before[name] for name in copies}, {name: after[name] for name in successors})
        renamed |= {old: now for old, now in pairs.items() if old != now}
        if pairs:  # a copy that is gone must not pass for the one that took over its number
            renamed |= {old: f"{old} of the base" for old in copies if old not in pairs and old in after}
    return renamed


def names_cannot_match(base: Collection[str], new: Collection[str]) -> bool:
    """Whether the sides share no kernel merely because one of them lacks its names."""
    return set(base).isdisjoint(new) and any(all(map(_MADE_UP.fullmatch, names)) for names in (base, new))


def kernel_changes(
    base: Sequence[Profile], new: Sequence[Profile], renamed: Mapping[str, str], *, paired: bool
) -> list[KernelChange]:
    """What changed most comes first, by its wall time in all layers plus its busy time for each core that it uses."""
    before = [{renamed.get(name, name): kernel for name, kernel in run.kernels.items()} for run in base]
    after = [run.kernels for run in new]
    old_names = {now: old for old, now in renamed.items()}
    cores: dict[str, int] = {}
    layers: dict[str, int] = {}
    for run, names in [*((run, renamed) for run in base), *((run, {}) for run in new)]:
        cores |= {names.get(name, name): used for name, used in run.cores_used.items()}
        layers |= {names.get(name, name): used for name, used in run.layers_used.items()}

    def size(change: KernelChange) -> float:
        in_wall = abs(change.wall_change_us) * layers.get(change.kernel, 1)
        return in_wall + abs(change.busy_change_us) / cores[change.kernel]

    changes = [
        _kernel_change(name, _in_each_run(name, before), _in_each_run(name, after), old_names.get(name), paired=paired)
        for name in sorted(cores)
    ]
    return sorted(changes, key=size, reverse=True)


def _mean_busy_us(runs: Sequence[Profile]) -> dict[str, float]:
    names = {name for run in runs for name in run.kernels}
    return {
        name: mean_of_known(run.kernels[name].busy_us for run in runs if name in run.kernels) or 0 for name in names
    }


def _renumbering(before: dict[str, float], after: dict[str, float]) -> dict[str, str]:
    """One kernel's copies, paired in order; or nothing, if going by their names leaves no more changes to explain.

    The side with more copies is taken to have them in one place, where the times on either side of it fit best.
    """
    shared = [name for name in before if name in after]
    changed = _differ([before[name] for name in shared], [after[name] for name in shared])
    changes_by_name = len(before.keys() ^ after.keys()) + changed.sum()

    size = min(len(before), len(after))
    if not size:
        return {}
    old, now = list(before.values()), list(after.values())
    from_front = _differ(old[:size], now[:size])
    from_back = _differ(old[-size:], now[-size:])
    changed_if_cut_at = from_back.sum() + np.concatenate([[0], np.cumsum(from_front) - np.cumsum(from_back)])
    cut = size - int(changed_if_cut_at[::-1].argmin())
    extra = abs(len(before) - len(after))
    # Where the counts differ, a pair of unlike times may as well be one copy removed and another added.
    if extra + changed_if_cut_at[cut] * (2 if extra else 1) >= changes_by_name:
        return {}
    old_names, new_names = (names[:cut] + names[len(names) - size + cut :] for names in (list(before), list(after)))
    return dict(zip(old_names, new_names, strict=True))


def _differ(before: Sequence[float], after: Sequence[float]) -> Mask:
    return ~np.isclose(after, before, rtol=_JITTER)


def _copies(names: Collection[str]) -> dict[str, list[str]]:
    """The names that differ only in their number, in its order."""
    parts = [match for name in names if (match := _NUMBERED.fullmatch(name))]
    copies: dict[str, list[str]] = {}
    for match in sorted(parts, key=lambda match: (int(match["number"] or -1), match.string)):
        copies.setdefault(match["stem"] + (match["half"] or ""), []).append(match.string)
    return copies


def _in_each_run(name: str, runs: Sequence[Mapping[str, KernelProfile]]) -> list[KernelProfile]:
    """Empty if no run has the kernel."""
    if not any(name in run for run in runs):
        return []
    return [run.get(name, KernelProfile()) for run in runs]


def _kernel_change(
    name: str, base: list[KernelProfile], new: list[KernelProfile], renamed_from: str | None, *, paired: bool
) -> KernelChange:
    base_busy = [run.busy_us for run in base]
    new_busy = [run.busy_us for run in new]
    base_wall = [run.wall_us for run in base]
    new_wall = [run.wall_us for run in new]
    busy_change = _change_in_mean(base_busy, new_busy)
    return KernelChange(
        kernel=name,
        status="added" if not base else "removed" if not new else "both",
        base_rows=mean_of_known(run.rows for run in base),
        new_rows=mean_of_known(run.rows for run in new),
        base_busy_us=mean_of_known(base_busy),
        new_busy_us=mean_of_known(new_busy),
        busy_change_us=busy_change,
        busy_change_pct=ratio(100 * busy_change, mean_of_known(base_busy) or 0),
        base_wall_us=mean_of_known(base_wall),
        new_wall_us=mean_of_known(new_wall),
        base_critical_us=mean_of_known(run.critical_us for run in base),
        new_critical_us=mean_of_known(run.critical_us for run in new),
        wall_change_us=_change_in_mean(base_wall, new_wall),
        interval_pct=interval_of_change(base_busy, new_busy, paired=paired),
        renamed_from=renamed_from,
    )


def _change_in_mean(base: list[float], new: list[float]) -> float:
    return round((mean_of_known(new) or 0) - (mean_of_known(base) or 0), 9)
