"""Before and after: what changed between two sets of runs, and whether that is more than their jitter."""

from collections.abc import Collection, Mapping
from statistics import median

from msgspec.structs import asdict

from swimlane.analysis.comparison.completeness import Shortfall, shortfalls
from swimlane.analysis.comparison.expectation import Launches, Unpredicted, expected
from swimlane.analysis.comparison.kernel_changes import KernelChange, kernel_changes
from swimlane.analysis.comparison.profile import Headline, mean_of_known
from swimlane.analysis.comparison.repeat import Repeat, SideRuns, structures_of, typical_run
from swimlane.analysis.comparison.shifts import Shift, shifts_between
from swimlane.analysis.comparison.significance import Judgement, judgement
from swimlane.analysis.comparison.structure import Structure, StructureChange, are_different_programs, structure_changes
from swimlane.analysis.comparison.task_waits import TaskPair
from swimlane.analysis.figures.cores import Utilization
from swimlane.analysis.simulation.prediction import Prediction
from swimlane.model.findings import Finding, FindingKind, make_finding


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


class MeasuredChange(ChangeFigures, frozen=True, kw_only=True):
    """With what a report puts into words."""

    shortfalls: list[Shortfall]  # the new side's first; with any, the verdict is `unknown`
    structure: list[StructureChange]  # empty if a loss, or a lack of names, would pass for a change
    shifts: list[Shift]  # the largest first; they add up to the change in mean makespan
    predicted: Prediction | Unpredicted | None  # None without a change of structure

    @property
    def has_repeats(self) -> bool:
        return max(len(self.base.captures), len(self.new.captures)) > 1

    @property
    def is_of_different_programs(self) -> bool:
        return any(finding.code == FindingKind.DIFFERENT_PROGRAMS.code for finding in self.findings)


def change(
    base: SideRuns, new: SideRuns, findings: list[Finding], load: Launches, *, paired: bool = False
) -> MeasuredChange:
    """With `paired`, the i-th runs of the two sides are a pair."""
    before = _side(base.repeats)
    after = _side(new.repeats)
    of_base, of_new = shortfalls(base.extents, new.extents)
    of_base = [Shortfall(None, finding) for finding in base.passed_over] + of_base
    of_new = [Shortfall(None, finding) for finding in new.passed_over] + of_new
    is_whole = not of_base and not of_new
    structures = structures_of(base, new, before.typical_rank)
    unrelated = _different_programs(structures[0][0], structures[1][0]) if is_whole else []
    judged = judgement(
        before.makespans_us,
        after.makespans_us,
        findings + unrelated + _mismatches(base.repeats, new.repeats),
        paired=paired,
        base_is_complete=not of_base,
        new_is_complete=not of_new,
    )
    by_layer = bool(base.layered and new.layered)
    profiles = (base.layered, new.layered) if by_layer else (base.profiles, new.profiles)
    has_paths = all(run.tells_idle_time for side in (base, new) for run in side.repeats.values())
    kernels = kernel_changes(*profiles, paired=paired)
    structure = structure_changes(*structures) if is_whole else []
    return MeasuredChange(
        **asdict(judged),
        shortfalls=of_new + of_base,
        base=before,
        new=after,
        structure=structure,
        predicted=expected(base, new, structure, kernels, load) if structure and not unrelated else None,
        shifts=shifts_between(base.courses, new.courses, base.repeats[before.typical].course) if has_paths else [],
        kernels=kernels,
        walls_within_layer=by_layer,
    )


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


def _mismatches(base: Mapping[str, Repeat], new: Mapping[str, Repeat]) -> list[Finding]:
    """Warnings that the runs differ in more than one edit."""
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
    counted = "Both sides counted hardware events. Kernel times compare, but the waits and the total are distorted."
    return [
        *make_finding(FindingKind.PMU_ON, counted, all(run.pmu_on for run in runs)),
        *make_finding(FindingKind.UNEQUAL_PROFILING, levels, len({run.level for run in runs}) > 1),
        *make_finding(FindingKind.UNEQUAL_PROFILING, counters, len({run.pmu_on for run in runs}) > 1),
    ]


def _different_programs(base: Structure, new: Structure) -> list[Finding]:
    shared, named = len(base.kernels.keys() & new.kernels.keys()), len(base.kernels | new.kernels)
    message = f"The sides look like different programs: they share {shared:,} of their {named:,} kernels."
    return make_finding(FindingKind.DIFFERENT_PROGRAMS, message, are_different_programs(base, new))
