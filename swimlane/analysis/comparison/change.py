"""Before and after: what changed between two sets of runs, and whether that is more than their jitter."""

from collections.abc import Mapping, Sequence
from statistics import median
from typing import Literal

from msgspec import Struct

from swimlane.analysis.comparison.completeness import Extent, extent_of, shortfalls
from swimlane.analysis.comparison.course import Course, course_of
from swimlane.analysis.comparison.kernel_changes import KernelChange, kernel_changes, renamed_kernels
from swimlane.analysis.comparison.profile import Headline, Profile, mean_of_known, profile, within_layers
from swimlane.analysis.comparison.shifts import Shift, shifts_between
from swimlane.analysis.comparison.significance import CONFIDENCE, interval_of_change
from swimlane.analysis.figures.cores import Utilization
from swimlane.analysis.ranks.group import RankGroup
from swimlane.analysis.ranks.lateness import start_skew_us
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.units import ratio
from swimlane.model.findings import Finding, FindingKind, make_finding

Verdict = Literal["faster", "slower", "no_change", "unknown"]

SAME_WITHIN_PCT = 5  # no runs prove equality: `no_change` says that they rule out a larger change than this


class Repeat(Struct, frozen=True, kw_only=True):
    """What a comparison keeps of one run. With several chips, `profile` and `course` are the longest one's."""

    profile: Profile
    layered: Profile | None
    course: Course
    extent: Extent
    rank: str | None
    late_rank: str | None
    start_skew_us: float | None


class Side(Headline, frozen=True):
    """Means over the runs."""

    captures: list[str]
    makespans_us: list[float]
    median_us: float
    start_skew_us: float | None  # between the ranks of a run
    late_rank: str | None  # if it is the same in most runs
    typical: str  # the capture with the median makespan; shifts lie on the clock of the base's
    typical_rank: str | None  # the rank that stands for it


class Change(Struct, frozen=True, kw_only=True):
    verdict: Verdict
    makespan_change_pct: float | None
    interval_pct: tuple[float, float] | None
    confidence: float
    paired: bool
    doubts: list[str]  # which runs lack data; with any, the verdict is `unknown`
    new_is_complete: bool  # no new run lacks data, or holds less than a base run
    base: Side
    new: Side
    shifts: list[Shift]  # the largest first; they add up to the change in mean makespan
    kernels: list[KernelChange]  # what changed most comes first
    walls_within_layer: bool  # whether the kernels' wall times are those of a median layer
    findings: list[Finding]

    def exceeds(self, limit_pct: float) -> bool:
        return exceeds_limit(self.makespan_change_pct or 0, self.interval_pct, limit_pct)


class SideRuns(Struct, frozen=True):
    """One side of a comparison."""

    repeats: dict[str, Repeat]  # by the capture's path
    passed_over: list[str] = []  # a sentence for each thing that might have been a further repeat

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
    by_rank: Mapping[str, Sequence[Schedule]],
    chips: RankGroup,
    findings: Sequence[Finding],
    passed_over: Sequence[Finding],
) -> Repeat:
    """A run on several chips lasts as long as the longest."""
    profiles = {rank: profile(schedules) for rank, schedules in by_rank.items()}
    longest = max(profiles, key=lambda rank: (profiles[rank].makespan_us, profiles[rank].rows))
    return Repeat(
        profile=profiles[longest],
        layered=within_layers(profiles[longest], by_rank[longest]),
        course=course_of(by_rank[longest]),
        extent=extent_of(by_rank, findings, passed_over),
        rank=longest or None,
        late_rank=chips.lateness.late,
        start_skew_us=start_skew_us(chips.timings),
    )


def change(base: SideRuns, new: SideRuns, findings: list[Finding], *, paired: bool = False) -> Change:
    """With `paired`, the i-th runs of the two sides are a pair."""
    before = _side(base.repeats)
    after = _side(new.repeats)
    renamed = renamed_kernels(base.profiles, new.profiles)
    base_doubts, new_doubts = shortfalls(base.extents, new.extents, renamed)
    doubts = [*new.passed_over, *new_doubts, *base.passed_over, *base_doubts]
    verdict, interval = judge(before.makespans_us, after.makespans_us, paired=paired)
    by_layer = bool(base.layered and new.layered)
    profiles = (base.layered, new.layered) if by_layer else (base.profiles, new.profiles)
    return Change(
        verdict="unknown" if doubts else verdict,
        makespan_change_pct=ratio(100 * (after.makespan_us - before.makespan_us), before.makespan_us),
        interval_pct=None if doubts else interval,
        confidence=CONFIDENCE,
        paired=paired,
        doubts=doubts,
        new_is_complete=not new.passed_over and not new_doubts,
        base=before,
        new=after,
        shifts=shifts_between(base.courses, new.courses, base.repeats[before.typical].course, renamed),
        kernels=kernel_changes(*profiles, renamed, paired=paired),
        walls_within_layer=by_layer,
        findings=findings + _mismatches(base.repeats, new.repeats),
    )


def judge(
    base: Sequence[float], new: Sequence[float], *, paired: bool = False
) -> tuple[Verdict, tuple[float, float] | None]:
    """The verdict, and the confidence interval of the change in the mean, in percent of the base's mean."""
    interval = interval_of_change(base, new, paired=paired)
    if interval is None:
        return "unknown", None
    low, high = interval
    if low > 0:
        return "slower", interval
    if high < 0:
        return "faster", interval
    return "no_change" if max(-low, high) <= SAME_WITHIN_PCT else "unknown", interval


def exceeds_limit(change_pct: float, interval_pct: tuple[float, float] | None, limit_pct: float) -> bool:
    """The gate. Neither figure that it reads falls when a new run gets slower, so that never makes a failure pass.

    A negative limit asks for a gain, and jitter is no excuse for the lack of one.
    """
    may_be_jitter = interval_pct is not None and interval_pct[0] <= 0 <= limit_pct
    return change_pct > limit_pct and not may_be_jitter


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
        late_rank=next((rank for rank in set(late_ranks) if late_ranks.count(rank) > len(runs) / 2), None),
        typical=typical,
        typical_rank=repeats[typical].rank,
    )
