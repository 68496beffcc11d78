"""Warnings that the runs of a comparison differ in more than one edit."""

from collections.abc import Collection, Mapping

from swimlane.analysis.comparison.repeat import Repeat
from swimlane.analysis.comparison.structure import Structure, are_different_programs
from swimlane.model.findings import Finding, FindingKind, make_finding


def mismatches(base: Mapping[str, Repeat], new: Mapping[str, Repeat]) -> list[Finding]:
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


def different_programs(base: Structure, new: Structure) -> list[Finding]:
    shared, named = len(base.kernels.keys() & new.kernels.keys()), len(base.kernels | new.kernels)
    message = f"The sides look like different programs: they share {shared:,} of their {named:,} kernels."
    return make_finding(FindingKind.DIFFERENT_PROGRAMS, message, are_different_programs(base, new))
