"""Before and after: what changed between two sets of runs, and whether that is more than their jitter."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Literal

from msgspec import Struct

from swimlane.analysis.figures.utilization import Utilization
from swimlane.analysis.runs.headline import Headline, KernelProfile, Profile
from swimlane.analysis.runs.intervals import CONFIDENCE, margin_of_difference
from swimlane.analysis.units import ratio
from swimlane.model.catalogue import FindingKind
from swimlane.model.findings import Finding, make_finding

Verdict = Literal["faster", "slower", "no_change", "unknown"]


class Side(Headline, frozen=True):
    """Means over the runs."""

    captures: list[str]
    makespans_us: list[float]


class KernelChange(Struct, frozen=True, kw_only=True):
    """Means over the runs; a side that never ran the kernel has null figures."""

    kernel: str
    status: Literal["both", "added", "removed"]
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


class Change(Struct, frozen=True, kw_only=True):
    verdict: Verdict
    makespan_change_pct: float | None
    interval_pct: tuple[float, float] | None
    confidence: float
    base: Side
    new: Side
    kernels: list[KernelChange]  # the largest change in busy time first
    findings: list[Finding]

    def exceeds(self, limit_pct: float) -> bool:
        """Whether the makespan grew by more than the limit, unless repeats show that this may be jitter."""
        return self.verdict != "no_change" and (self.makespan_change_pct or 0) > limit_pct


def change(base: dict[str, Profile], new: dict[str, Profile], findings: list[Finding]) -> Change:
    """Each side maps a capture's path to its profile."""
    before, after = _side(base), _side(new)
    verdict, interval = judge(before.makespans_us, after.makespans_us)
    names = sorted({name for side in (base, new) for run in side.values() for name in run.kernels})
    kernels = [_kernel_change(name, list(base.values()), list(new.values())) for name in names]
    return Change(
        verdict=verdict,
        makespan_change_pct=ratio(100 * (after.makespan_us - before.makespan_us), before.makespan_us),
        interval_pct=interval,
        confidence=CONFIDENCE,
        base=before,
        new=after,
        kernels=sorted(kernels, key=lambda kernel: -abs(kernel.busy_change_us)),
        findings=findings + _mismatches(base, new),
    )


def judge(base: Sequence[float], new: Sequence[float]) -> tuple[Verdict, tuple[float, float] | None]:
    """The verdict, and the confidence interval of the change in the mean, in percent of the base's mean."""
    if min(len(base), len(new)) < 2 or not fmean(base):
        return "unknown", None
    difference, margin = fmean(new) - fmean(base), margin_of_difference(base, new)
    low, high = (100 * (difference + sign * margin) / fmean(base) for sign in (-1, 1))
    return "slower" if low > 0 else "faster" if high < 0 else "no_change", (low, high)


def _mismatches(base: dict[str, Profile], new: dict[str, Profile]) -> list[Finding]:
    counts = sorted({run.launches for side in (base, new) for run in side.values()})
    message = "The runs have different numbers of launches, and each run's launches are added up."
    findings = make_finding(
        FindingKind.UNEQUAL_LAUNCHES, message, len(counts) > 1, [" against ".join(map(str, counts))]
    )
    for name, side in (("base", base), ("new", new)):
        kernels = next(iter(side.values())).kernels.keys()
        unlike = [path for path, run in side.items() if run.kernels.keys() != kernels]
        message = f"The {name} runs do not all have the same kernels, so they may not be repeats of one program."
        findings += make_finding(FindingKind.UNLIKE_REPEATS, message, len(unlike), unlike)
    return findings


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(fmean(known), 9) if known else None


def _side(profiles: dict[str, Profile]) -> Side:
    def mean(figure: Callable[[Profile], float | None]) -> float | None:
        return _mean([figure(run) for run in profiles.values()])

    return Side(
        captures=list(profiles),
        makespans_us=[run.makespan_us for run in profiles.values()],
        makespan_us=mean(lambda run: run.makespan_us) or 0.0,
        utilization=Utilization(mean(lambda run: run.utilization.aic), mean(lambda run: run.utilization.aiv)),
        critical_compute_us=mean(lambda run: run.critical_compute_us),
        critical_wait_us=mean(lambda run: run.critical_wait_us),
    )


def _kernel_change(name: str, base: list[Profile], new: list[Profile]) -> KernelChange:
    def means(runs: list[Profile]) -> list[float | None]:
        ran = any(name in run.kernels for run in runs)
        kernels = [run.kernels.get(name, KernelProfile()) for run in runs if ran]
        return [
            _mean([getattr(kernel, field) for kernel in kernels])
            for field in ("rows", "busy_us", "wall_us", "critical_us")
        ]

    (base_rows, base_busy, base_wall, base_critical), (new_rows, new_busy, new_wall, new_critical) = (
        means(base),
        means(new),
    )
    busy_change = round((new_busy or 0) - (base_busy or 0), 9)
    return KernelChange(
        kernel=name,
        status="added" if base_rows is None else "removed" if new_rows is None else "both",
        base_rows=base_rows,
        new_rows=new_rows,
        base_busy_us=base_busy,
        new_busy_us=new_busy,
        busy_change_us=busy_change,
        busy_change_pct=ratio(100 * busy_change, base_busy or 0),
        base_wall_us=base_wall,
        new_wall_us=new_wall,
        base_critical_us=base_critical,
        new_critical_us=new_critical,
    )
