"""The page of a comparison of benchmark logs."""

from collections.abc import Iterator

from swimlane.analysis.comparison.benchmarks import BenchmarkChange, LogSide
from swimlane.model.findings import MAX_EXAMPLES
from swimlane.model.values import TIMES_IN_US, Count, PercentChange, Text, Time, Words
from swimlane.reports.comparison.doubts import flaw_sentence
from swimlane.reports.comparison.judgement import against_jitter, interval_words, verdict_heading
from swimlane.reports.findings import finding_line
from swimlane.reports.page import Cell, Element, Heading, Sentences, Table


def benchmark_page(change: BenchmarkChange, limit: int | None) -> Iterator[Element]:
    """`limit` is the number of logs that are listed for each side."""
    yield verdict_heading(change, len(change.base.logs), len(change.new.logs), lacks_data=bool(change.flawed))
    yield Sentences(list(_answer(change)))
    if change.findings:
        yield Sentences(list(map(finding_line, change.findings)), bulleted=True)
    if len(change.programs) > 1:
        yield from _programs(change)
    rounds = "its fastest rank's rounds" if change.by_fastest_rank else "its rounds"
    yield Heading(Text("Each process, by the median of {}{}", rounds, TIMES_IN_US))
    yield Table(
        ["Side", "Log", "Time"], [*_logs("base", change.base, limit), *_logs("new", change.new, limit)], text_columns=2
    )


def _answer(change: BenchmarkChange) -> Iterator[Words]:
    base, new = change.base, change.new
    if change.flawed:
        yield from map(flaw_sentence, change.flawed[:MAX_EXAMPLES])
        yield "So the two sides cannot be compared."
        return
    yield Text(
        "The effective time went from {} to {}: {}.",
        Time(base.mean_us),
        Time(new.mean_us),
        PercentChange(change.makespan_change_pct),
    )
    yield from against_jitter(change, len(base.logs), len(new.logs), (base.median_us, new.median_us))


def _programs(change: BenchmarkChange) -> Iterator[Element]:
    yield Heading(Text("Programs, in the order of the logs{}", TIMES_IN_US))
    rows: list[list[Cell]] = [
        [
            each.name or str(number),
            Time(each.base_us),
            Time(each.new_us),
            PercentChange(each.change_pct),
            interval_words(each.interval_pct),
        ]
        for number, each in enumerate(change.programs, start=1)
    ]
    yield Table(["Program", "Base", "New", "Change", "Interval"], rows)


def _logs(name: str, side: LogSide, limit: int | None) -> list[list[Cell]]:
    rows: list[list[Cell]] = [[name, log, Time(time)] for log, time in zip(side.logs, side.times_us, strict=True)]
    hidden = len(rows[limit:]) if limit else 0
    return [*rows[:limit], [name, Count(hidden, "more log"), None]] if hidden else rows
