"""How each family of kernels differs between two sets of runs."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from swimlane.analysis.comparison.profile import KernelProfile, Profile, mean_of_known
from swimlane.analysis.comparison.significance import interval_of_change
from swimlane.analysis.units import ratio, settled
from swimlane.model.names import UNKNOWN_KERNEL

Status = Literal["both", "added", "removed"]

_MADE_UP = re.compile(rf"{UNKNOWN_KERNEL}|func_[0-9]+_[a-z]+")  # see `kernel_name`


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


def names_cannot_match(base: Collection[str], new: Collection[str]) -> bool:
    """Whether the sides share no kernel merely because one of them lacks its names."""
    return set(base).isdisjoint(new) and any(all(map(_MADE_UP.fullmatch, names)) for names in (base, new))


def kernel_changes(base: Sequence[Profile], new: Sequence[Profile], *, paired: bool) -> list[KernelChange]:
    """What changed most comes first, by its wall time in all layers plus its busy time for each core that it uses."""
    before = [run.kernels for run in base]
    after = [run.kernels for run in new]
    cores = {name: used for run in (*base, *new) for name, used in run.cores_used.items()}
    layers = {name: used for run in (*base, *new) for name, used in run.layers_used.items()}

    def size(change: KernelChange) -> float:
        in_wall = abs(change.wall_change_us) * layers.get(change.kernel, 1)
        return in_wall + abs(change.busy_change_us) / cores[change.kernel]

    changes = [
        _kernel_change(name, _in_each_run(name, before), _in_each_run(name, after), paired=paired)
        for name in sorted(cores)
    ]
    return sorted(changes, key=size, reverse=True)


def _in_each_run(name: str, runs: Sequence[Mapping[str, KernelProfile]]) -> list[KernelProfile]:
    """Empty if no run has the kernel."""
    if not any(name in run for run in runs):
        return []
    return [run.get(name, KernelProfile()) for run in runs]


def _kernel_change(name: str, base: list[KernelProfile], new: list[KernelProfile], *, paired: bool) -> KernelChange:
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
    )


def _change_in_mean(base: list[float], new: list[float]) -> float:
    return settled((mean_of_known(new) or 0) - (mean_of_known(base) or 0))
