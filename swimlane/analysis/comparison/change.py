"""Before and after: what changed between two sets of runs, and whether that is more than their jitter."""

from collections.abc import Mapping, Sequence
from statistics import median

from msgspec import Struct

from swimlane.analysis.comparison.completeness import Extent, Shortfall, shortfalls
from swimlane.analysis.comparison.course import Course, course_of
from swimlane.analysis.comparison.kernel_changes import KernelChange, kernel_changes, renamed_kernels
from swimlane.analysis.comparison.profile import Headline, Profile, mean_of_known, profile, within_layers
from swimlane.analysis.comparison.shifts import Shift, shifts_between
from swimlane.analysis.comparison.significance import CONFIDENCE, Verdict, exceeds_limit, judge
from swimlane.analysis.figures.cores import Utilization
from swimlane.analysis.placed import Placed
from swimlane.analysis.units import ratio
from swimlane.model.findings import Finding, FindingKind, make_finding


class Repeat(Struct, frozen=True, kw_only=True):
    """What a comparison keeps of one run. With several chips, `profile` and `course` are the longest one's."""

    profile: Profile
    layered: Profile | None
    course: Course
    extent: Extent
    rank: str | None
    late_rank: str | None
    waits_for_late: bool  # `rank` is seen to wait for `late_rank`, in a collective
    start_skew_us: float | None


class Side(Headline, frozen=True):
    """Means over the runs."""

    captures: list[str]
    makespans_us: list[float]
    median_us: float
    start_skew_us: float | None  # between the ranks of a run
    late_rank: str | None  # if it is the same in most runs
    waits_for_late: bool  # `typical_rank` is seen to wait for it, in a collective
    typical: str  # the capture with the median makespan; shifts lie on the clock of the base's
    typical_rank: str | None  # the rank that stands for it


class ChangeFigures(Struct, frozen=True, kw_only=True):
    verdict: Verdict
    makespan_change_pct: float | None
    interval_pct: tuple[float, float] | None
    confidence: float
    paired: bool
    new_is_complete: bool  # no new run lacks data, or holds less than a base run
    base: Side
    new: Side
    kernels: list[KernelChange]  # what changed most comes first
    walls_within_layer: bool  # whether the kernels' wall times are those of a median layer
    findings: list[Finding]


class Change(ChangeFigures, frozen=True, kw_only=True):
    """With what a report puts into words."""

    shortfalls: list[Shortfall]  # the new side's first; with any, the verdict is `unknown`
    shifts: list[Shift]  # the largest first; they add up to the change in mean makespan

    def exceeds(self, limit_pct: float) -> bool:
        return exceeds_limit(self.makespan_change_pct or 0, self.verdict, self.interval_pct, limit_pct)


class SideRuns(Struct, frozen=True):
    """One side of a comparison."""

    repeats: dict[str, Repeat]  # by the capture's path
    passed_over: list[Finding] = []  # what might have been further repeats

    @property
    def profiles(self) -> list[Profile]:
        return [repeat.profile for repeat in self.repeats.values()]

    @property
    def layered(self) -> list[Profile]:
        """Empty unless every run has layers."""
        profiles = [repeat.layered for repeat in self.repeats.values() if repeat.layered]
        return profiles if len(profiles) == len(self.repeats) else []

    @property
    def courses(self) -> list[Course]:
        return [repeat.course for repeat in self.repeats.values()]

    @property
    def extents(self) -> dict[str, Extent]:
        return {path: repeat.extent for path, repeat in self.repeats.items()}


def repeat_of(
    ranks: Mapping[str, Sequence[Placed]],
    extent: Extent,
    *,
    late_rank: str | None,
    waiting_ranks: Sequence[str],
    start_skew_us: float | None,
) -> Repeat:
    """A run on several chips lasts as long as the longest."""
    profiles = {rank: profile(own) for rank, own in ranks.items()}
    longest = max(profiles, key=lambda rank: (profiles[rank].makespan_us, profiles[rank].rows))
    return Repeat(
        profile=profiles[longest],
        layered=within_layers(profiles[longest], ranks[longest]),
        course=course_of(ranks[longest]),
        extent=extent,
        rank=longest or None,
        late_rank=late_rank,
        waits_for_late=longest in waiting_ranks,
        start_skew_us=start_skew_us,
    )


def change(base: SideRuns, new: SideRuns, findings: list[Finding], *, paired: bool = False) -> Change:
    """With `paired`, the i-th runs of the two sides are a pair."""
    before = _side(base.repeats)
    after = _side(new.repeats)
    renamed = renamed_kernels(base.profiles, new.profiles)
    of_base, of_new = shortfalls(base.extents, new.extents, renamed)
    of_base = [Shortfall(None, finding) for finding in base.passed_over] + of_base
    of_new = [Shortfall(None, finding) for finding in new.passed_over] + of_new
    lacks_data = bool(of_base or of_new)
    verdict, interval = judge(before.makespans_us, after.makespans_us, paired=paired)
    by_layer = bool(base.layered and new.layered)
    profiles = (base.layered, new.layered) if by_layer else (base.profiles, new.profiles)
    return Change(
        verdict="unknown" if lacks_data else verdict,
        makespan_change_pct=ratio(100 * (after.makespan_us - before.makespan_us), before.makespan_us),
        interval_pct=None if lacks_data else interval,
        confidence=CONFIDENCE,
        paired=paired,
        shortfalls=of_new + of_base,
        new_is_complete=not of_new,
        base=before,
        new=after,
        shifts=shifts_between(base.courses, new.courses, base.repeats[before.typical].course, renamed),
        kernels=kernel_changes(*profiles, renamed, paired=paired),
        walls_within_layer=by_layer,
        findings=findings + _mismatches(base.repeats, new.repeats),
    )


def typical_run(repeats: Mapping[str, Repeat]) -> str:
    """The run with the median makespan."""
    by_makespan = sorted(repeats, key=lambda path: repeats[path].profile.makespan_us)
    return by_makespan[(len(by_makespan) - 1) // 2]


def _mismatches(base: Mapping[str, Repeat], new: Mapping[str, Repeat]) -> list[Finding]:
    counts = sorted({run.profile.launches for side in (base, new) for run in side.values()})
    message = "The runs have different numbers of launches, and each run's launches are added up."
    findings = make_finding(
        FindingKind.UNEQUAL_LAUNCHES, message, len(counts) > 1, [" against ".join(map(str, counts))]
    )
    for name, side in (("base", base), ("new", new)):
        kernels = next(iter(side.values())).profile.kernels.keys()
        unlike = [path for path, run in side.items() if run.profile.kernels.keys() != kernels]
        message = f"The {name} runs do not all have the same kernels, so they may not be repeats of one program."
        findings += make_finding(FindingKind.UNLIKE_REPEATS, message, len(unlike), unlike)
    return findings


def _side(repeats: Mapping[str, Repeat]) -> Side:
    runs = [repeat.profile for repeat in repeats.values()]
    makespans = [run.makespan_us for run in runs]
    late_ranks = [repeat.late_rank for repeat in repeats.values()]
    typical = typical_run(repeats)
    late = next((rank for rank in set(late_ranks) if late_ranks.count(rank) > len(runs) / 2), None)
    return Side(
        captures=list(repeats),
        makespans_us=makespans,
        makespan_us=mean_of_known(makespans) or 0.0,
        median_us=median(makespans),
        utilization=Utilization(
            mean_of_known(run.utilization.aic for run in runs), mean_of_known(run.utilization.aiv for run in runs)
        ),
        critical_compute_us=mean_of_known(run.critical_compute_us for run in runs),
        critical_wait_us=mean_of_known(run.critical_wait_us for run in runs),
        start_skew_us=mean_of_known(repeat.start_skew_us for repeat in repeats.values()),
        late_rank=late,
        waits_for_late=repeats[typical].waits_for_late and repeats[typical].late_rank == late,
        typical=typical,
        typical_rank=repeats[typical].rank,
    )
