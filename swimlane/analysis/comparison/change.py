"""Before and after: what changed between two sets of runs, and whether that is more than their jitter."""

from collections.abc import Callable, Collection, Mapping, Sequence
from statistics import median

from msgspec import Struct
from msgspec.structs import asdict, replace

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.comparison.completeness import Extent, Shortfall, shortfalls
from swimlane.analysis.comparison.course import Course, course_of
from swimlane.analysis.comparison.expectation import Unpredicted, Version, expected
from swimlane.analysis.comparison.kernel_changes import KernelChange, kernel_changes
from swimlane.analysis.comparison.profile import Headline, Profile, mean_of_known, profile, within_layers
from swimlane.analysis.comparison.shifts import Shift, shifts_between
from swimlane.analysis.comparison.significance import Judgement, judgement
from swimlane.analysis.comparison.structure import (
    Structure,
    StructureChange,
    are_different_programs,
    is_steady,
    structure_changes,
    structure_of,
)
from swimlane.analysis.comparison.task_waits import TaskPair
from swimlane.analysis.figures.cores import Utilization
from swimlane.analysis.placed import Placed
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.simulation.prediction import LEAST_CHANGE, Prediction
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.names import kernel_family

_RETIMED = 0.15  # of a kernel's busy time; on hardware, long kernels that were not edited moved by up to 6%


class Repeat(Struct, frozen=True, kw_only=True):
    """What a comparison keeps of one run. With several chips, `profile` and `course` are the longest one's."""

    profile: Profile
    layered: Profile | None
    course: Course
    extent: Extent
    structures: dict[str, Structure]  # of each rank
    level: int
    pmu_on: bool
    tells_idle_time: bool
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


class ChangeFigures(Judgement, frozen=True, kw_only=True):
    base: Side
    new: Side
    kernels: list[KernelChange]  # by family; what changed most comes first
    walls_within_layer: bool  # whether the kernels' wall times are those of a median layer
    task: TaskPair | None = None


class Change(ChangeFigures, frozen=True, kw_only=True):
    """With what a report puts into words."""

    shortfalls: list[Shortfall]  # the new side's first; with any, the verdict is `unknown`
    structure: list[StructureChange] | None  # None if a loss, or a lack of names, would pass for a change
    shifts: list[Shift]  # the largest first; they add up to the change in mean makespan
    predicted: Prediction | Unpredicted | None = None  # None without a change of structure

    @property
    def is_of_different_programs(self) -> bool:
        return any(finding.code == FindingKind.DIFFERENT_PROGRAMS.code for finding in self.findings)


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


def by_family(placed: Placed) -> Placed:
    """The same launch with each kernel named for its family, since copies get new numbers and swap places."""
    names = {func_id: kernel_family(name) for func_id, name in placed.launch.kernel_names.items()}
    if names == placed.launch.kernel_names:
        return placed
    return replace(placed, schedule=Schedule(replace(placed.launch, kernel_names=names)))


def repeat_of(
    ranks: Mapping[str, Sequence[Placed]],
    all_ranks: Mapping[str, Sequence[Placed]],
    extent: Extent,
    *,
    late_rank: str | None,
    waiting_ranks: Sequence[str],
    start_skew_us: float | None,
) -> Repeat:
    """A run on several chips lasts as long as the longest of `ranks`. The launches must be `by_family`."""
    profiles = {rank: profile(own) for rank, own in ranks.items()}
    longest = max(profiles, key=lambda rank: (profiles[rank].makespan_us, profiles[rank].rows))
    return Repeat(
        profile=profiles[longest],
        layered=within_layers(profiles[longest], ranks[longest]),
        course=course_of(ranks[longest]),
        extent=extent,
        structures={rank: structure_of([part.schedule for part in own]) for rank, own in all_ranks.items()},
        level=max(part.launch.setting.level for part in ranks[longest]),
        pmu_on=any(part.launch.setting.pmu_on for part in ranks[longest]),
        tells_idle_time=all(trust_of(part.schedule).tells_idle_time for part in ranks[longest]),
        rank=longest or None,
        late_rank=late_rank,
        waits_for_late=longest in waiting_ranks,
        start_skew_us=start_skew_us,
    )


def change(base: SideRuns, new: SideRuns, findings: list[Finding], *, paired: bool = False) -> Change:
    """With `paired`, the i-th runs of the two sides are a pair."""
    before = _side(base.repeats)
    after = _side(new.repeats)
    of_base, of_new = shortfalls(base.extents, new.extents)
    of_base = [Shortfall(None, finding) for finding in base.passed_over] + of_base
    of_new = [Shortfall(None, finding) for finding in new.passed_over] + of_new
    is_whole = not of_base and not of_new
    structures = _structures(base, new, before.typical_rank)
    findings = findings + _mismatches(base.repeats, new.repeats)
    if is_whole:
        findings += _different_programs(structures[0][0], structures[1][0])
    judged = judgement(
        before.makespans_us,
        after.makespans_us,
        findings,
        paired=paired,
        base_is_complete=not of_base,
        new_is_complete=not of_new,
    )
    by_layer = bool(base.layered and new.layered)
    profiles = (base.layered, new.layered) if by_layer else (base.profiles, new.profiles)
    has_paths = all(run.tells_idle_time for side in (base, new) for run in side.repeats.values())
    return Change(
        **asdict(judged),
        shortfalls=of_new + of_base,
        base=before,
        new=after,
        structure=structure_changes(*structures) if is_whole else None,
        shifts=shifts_between(base.courses, new.courses, base.repeats[before.typical].course) if has_paths else [],
        kernels=kernel_changes(*profiles, paired=paired),
        walls_within_layer=by_layer,
    )


def with_prediction(
    change: Change, base: SideRuns, new: SideRuns, launches: Callable[[], Sequence[Schedule]]
) -> Change:
    """`launches` loads one of each side's median run, and is called only if there is something to predict."""
    if not change.structure or change.is_of_different_programs:
        return change
    runs = [*base.repeats.values(), *new.repeats.values()]
    structures = _structures(base, new, None)
    is_one_program = all([each.programs for each in run.structures.values()] == [1] and not run.rank for run in runs)
    if not is_one_program or len({run.profile.launches for run in runs}) > 1:
        return replace(change, predicted="several_parts")
    if not all(map(is_steady, structures)):
        return replace(change, predicted="unlike_repeats")
    if _has_retimed_kernel(change, runs[0].profile):
        return replace(change, predicted="kernel_times")
    before = {kernel.kernel: kernel.base_busy_us or 0 for kernel in change.kernels}
    after = {kernel.kernel: kernel.new_busy_us or 0 for kernel in change.kernels}
    versions = map(Version, launches(), (side[0] for side in structures), (before, after))
    return replace(change, predicted=expected(next(versions), next(versions), change.structure))


def _has_retimed_kernel(change: Change, base: Profile) -> bool:
    """Whether a kernel whose work was not divided anew, or fused, changed so much that its code must have."""
    structure = change.structure or []
    redone = {each.kernel for each in structure if each.what in ("blocks", "tasks")}
    moved = sum(kernel.base_busy_us or 0 for kernel in change.kernels if kernel.status == "removed")
    for kernel in change.kernels:
        if kernel.status == "both" and kernel.kernel not in redone:
            unexplained = max(kernel.busy_change_us - moved, -kernel.busy_change_us)
            matters = unexplained / base.cores_used[kernel.kernel] > LEAST_CHANGE * base.makespan_us
            if matters and unexplained > _RETIMED * (kernel.base_busy_us or 0):
                return True
    return False


def _structures(base: SideRuns, new: SideRuns, rank: str | None) -> tuple[list[Structure], list[Structure]]:
    """Ranks may differ by their data, so one that all runs have is held against itself."""
    runs = [*base.repeats.values(), *new.repeats.values()]
    shared = [name for name in (rank or "", *runs[0].structures) if all(name in run.structures for run in runs)]
    structures = [run.structures[shared[0] if shared else run.rank or ""] for run in runs]
    return structures[: len(base.repeats)], structures[len(base.repeats) :]


def _different_programs(base: Structure, new: Structure) -> list[Finding]:
    shared, named = len(base.kernels.keys() & new.kernels.keys()), len(base.kernels | new.kernels)
    message = f"The sides look like different programs: they share {shared:,} of their {named:,} kernels."
    return make_finding(FindingKind.DIFFERENT_PROGRAMS, message, are_different_programs(base, new))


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
    findings += _unequal_profiling(base.values(), new.values())
    for name, side in (("base", base), ("new", new)):
        kernels = next(iter(side.values())).profile.kernels.keys()
        unlike = [path for path, run in side.items() if run.profile.kernels.keys() != kernels]
        message = f"The {name} runs do not all have the same kernels, so they may not be repeats of one program."
        findings += make_finding(FindingKind.UNLIKE_REPEATS, message, len(unlike), unlike)
    return findings


def _unequal_profiling(base: Collection[Repeat], new: Collection[Repeat]) -> list[Finding]:
    runs = [*base, *new]
    before, after = ("/".join(map(str, sorted({run.level for run in side}))) for side in (base, new))
    levels = (
        f"The sides were captured at levels {before} and {after}. Capturing more costs time, "
        "so the change is not the program's alone. Capture all runs at one level."
    )
    counters = "Only some runs counted hardware events, which slows every hand-over. Capture all runs without counters."
    return [
        *make_finding(FindingKind.UNEQUAL_PROFILING, levels, len({run.level for run in runs}) > 1),
        *make_finding(FindingKind.UNEQUAL_PROFILING, counters, len({run.pmu_on for run in runs}) > 1),
    ]


def _side(repeats: Mapping[str, Repeat]) -> Side:
    runs = [repeat.profile for repeat in repeats.values()]
    makespans = [run.makespan_us for run in runs]
    late_ranks = [repeat.late_rank for repeat in repeats.values()]
    typical = typical_run(repeats)
    late = next((rank for rank in set(late_ranks) if late_ranks.count(rank) > len(runs) / 2), None)
    tells_path = all(repeat.tells_idle_time for repeat in repeats.values())
    return Side(
        captures=list(repeats),
        makespans_us=makespans,
        makespan_us=mean_of_known(makespans) or 0.0,
        median_us=median(makespans),
        utilization=Utilization(
            mean_of_known(run.utilization.aic for run in runs), mean_of_known(run.utilization.aiv for run in runs)
        ),
        critical_compute_us=mean_of_known(run.critical_compute_us for run in runs if tells_path),
        critical_wait_us=mean_of_known(run.critical_wait_us for run in runs if tells_path),
        start_skew_us=mean_of_known(repeat.start_skew_us for repeat in repeats.values()),
        late_rank=late,
        waits_for_late=repeats[typical].waits_for_late and repeats[typical].late_rank == late,
        typical=typical,
        typical_rank=repeats[typical].rank,
    )
