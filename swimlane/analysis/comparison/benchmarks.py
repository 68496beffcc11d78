"""Benchmark logs before and after. A process is one repeat, since its rounds share one memory layout and clock."""

from collections.abc import Iterator, Sequence
from statistics import fmean, median
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from swimlane.analysis.comparison.significance import Judgement, interval_of_change, judgement, percent_change
from swimlane.model.benchmark import BenchLog, ProgramTime
from swimlane.model.findings import Finding, FindingKind, idle_option, make_finding
from swimlane.model.values import Option

Flaw = Literal["failed", "no_timing", "unfinished", "fewer_programs", "fewer_ranks"]


class FlawedLog(Struct, frozen=True):
    path: str
    flaw: Flaw
    line: int | None = None


class LogSide(Struct, frozen=True):
    """A log's time is the median of its rounds, added up over its programs; null if it lacks one."""

    logs: list[str]
    times_us: list[float | None]
    mean_us: float | None
    median_us: float | None


class ProgramChange(Struct, frozen=True):
    """The n-th program of each log. Times are means over the logs."""

    name: str | None
    base_us: float
    new_us: float
    change_pct: float | None
    interval_pct: tuple[float, float] | None


class BenchmarkFigures(Judgement, frozen=True, kw_only=True):
    by_fastest_rank: bool
    base: LogSide
    new: LogSide
    programs: list[ProgramChange]  # empty if a log is flawed


class BenchmarkChange(BenchmarkFigures, frozen=True, kw_only=True):
    flawed: list[FlawedLog]  # the new side's first; with any, the verdict is `unknown` and the gate fails


def benchmark_change(
    base: Sequence[BenchLog], new: Sequence[BenchLog], findings: list[Finding], *, paired: bool, fastest: bool
) -> BenchmarkChange:
    """With `fastest`, a program counts by the least median among its ranks, which leaves out their start skew."""
    logs = [*base, *new]
    of_base, of_new = list(_flawed(base, logs)), list(_flawed(new, logs))
    has_ranks = any(timing.rank_medians_us for log in logs for timing in log.timings)
    times = [[[_time(each, fastest=fastest) for each in log.timings] for log in side] for side in (base, new)]
    before, after = _side(base, times[0]), _side(new, times[1])
    judged = judgement(
        [time for time in before.times_us if time],
        [time for time in after.times_us if time],
        [
            *findings,
            *_cautions(base, new),
            *idle_option(Option("rank", "fastest"), "no log lists ranks", fastest > has_ranks),
        ],
        paired=paired,
        base_is_complete=not of_base,
        new_is_complete=not of_new,
    )
    return BenchmarkChange(
        **asdict(judged),
        by_fastest_rank=fastest and has_ranks,
        base=before,
        new=after,
        programs=[] if of_base or of_new else list(_programs(times[0], times[1], new[0].kernels, paired=paired)),
        flawed=of_new + of_base,
    )


def _time(timing: ProgramTime, *, fastest: bool) -> float:
    """0 if there is none. If a rank has no timing, neither the slowest nor the fastest is known."""
    ranks = [time or 0 for time in timing.rank_medians_us]
    if not timing.median_us or not all(ranks):
        return 0
    return min(ranks) if fastest and ranks else timing.median_us


def _side(logs: Sequence[BenchLog], times: list[list[float]]) -> LogSide:
    totals = [sum(own) if own and all(own) else None for own in times]
    known = [total for total in totals if total]
    return LogSide(
        [log.path for log in logs], totals, fmean(known) if known else None, median(known) if known else None
    )


def _flawed(side: Sequence[BenchLog], all_logs: Sequence[BenchLog]) -> Iterator[FlawedLog]:
    """Every log should hold as much as any other: less work is no gain."""
    programs = max(len(log.timings) for log in all_logs)
    ranks = max(map(_rank_count, all_logs))
    shows_validation = any(log.has_passed for log in all_logs)
    for log in side:
        untimed = [timing.line for timing in log.timings if not _time(timing, fastest=False)]
        if log.failed_at:
            yield FlawedLog(log.path, "failed", log.failed_at)
        elif untimed or not log.timings:
            yield FlawedLog(log.path, "no_timing", untimed[0] if untimed else None)
        elif shows_validation and not log.has_passed:
            yield FlawedLog(log.path, "unfinished")
        elif len(log.timings) < programs:
            yield FlawedLog(log.path, "fewer_programs")
        elif _rank_count(log) < ranks:
            yield FlawedLog(log.path, "fewer_ranks")


def _rank_count(log: BenchLog) -> int:
    return sum(max(len(timing.rank_medians_us), 1) for timing in log.timings)


def _programs(
    base: list[list[float]], new: list[list[float]], names: list[str], *, paired: bool
) -> Iterator[ProgramChange]:
    for at, (before, after) in enumerate(zip(zip(*base, strict=True), zip(*new, strict=True), strict=True)):
        yield ProgramChange(
            name=names[at] if len(names) == len(new[0]) else None,
            base_us=fmean(before),
            new_us=fmean(after),
            change_pct=percent_change(before, after),
            interval_pct=interval_of_change(before, after, paired=paired),
        )


def _cautions(base: Sequence[BenchLog], new: Sequence[BenchLog]) -> Iterator[Finding]:
    logs = [*base, *new]
    for kind, message, paths in (
        (
            FindingKind.NOT_VALIDATED,
            "No log ends with PASS, so nothing shows that the results were right. Keep the logs to their ends.",
            [] if any(log.has_passed or log.failed_at for log in logs) else [log.path for log in logs],
        ),
        (
            FindingKind.SEVERAL_PROGRAMS,
            "A log has several timings, which are added up as the programs of one process. "
            "If they are repeats, give each process a file of its own.",
            [log.path for log in logs if len(log.timings) > 1],
        ),
        (
            FindingKind.ROUGH_TIMING,
            "The harness could not tell the rounds apart (fallback_flattened), so the times are only indicative.",
            [log.path for log in logs if log.is_flattened],
        ),
        (
            FindingKind.ROUGH_TIMING,
            "Some rounds have no timing and count as 0, so the median may be too low.",
            [log.path for log in logs if log.has_untimed_rounds],
        ),
    ):
        yield from make_finding(kind, message, len(paths), paths)
    names = list(dict.fromkeys(" + ".join(log.kernels) for log in logs if log.kernels))
    message = "The logs name different programs, so the change may not be that of one edit."
    yield from make_finding(FindingKind.DIFFERENT_PROGRAMS, message, len(names) > 1, [" against ".join(names)])
