"""What the scheduler and the orchestrator cost."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from swimlane.analysis.figures.scheduler import KindTime, Overhead, SchedulerFigures, ThreadBudget
from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.analysis.units import ratio
from swimlane.model.tables import CORE_TYPES
from swimlane.reports.frames.records import records_frame
from swimlane.reports.page import (
    Column,
    Element,
    Facts,
    Heading,
    Medium,
    Table,
    counted,
    micros,
    number,
    percent,
)

if TYPE_CHECKING:
    import pandas as pd

_HEADER = (
    Column(
        "Per row, in us",
        "Head: from dispatch to start, without waiting for the core (queueing) or a producer. Tail: end to finish.",
    ),
    Column("Mean", "Over all rows.", is_time=True),
    Column("p50", "The median.", is_time=True),
    Column("p90", "Nine rows in ten take no longer than this.", is_time=True),
    Column("p99", "99 rows in 100 take no longer than this.", is_time=True),
    Column("Max", "The longest.", is_time=True),
)


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    scheduler = figures.scheduler
    facts = [*_overhead_facts(figures.overhead), *_facts(scheduler)]
    spreads = {
        "Head, without queueing": scheduler.head,
        "Queueing on the core": scheduler.queueing,
        "Receive to start": scheduler.setup,
        "Tail": scheduler.tail,
    }
    rows = [
        [name, *map(number, (each.mean_us, each.p50_us, each.p90_us, each.p99_us, each.max_us))]
        for name, each in spreads.items()
        if each
    ]
    if facts or rows:
        yield Heading("Scheduler")
        yield Facts(facts)
        yield Table(_HEADER, rows)


def frame(figures: CaptureFigures) -> pd.DataFrame:
    threads = figures.scheduler.threads
    phases = [phase for thread in threads for phase in thread.phases]
    table = records_frame(KindTime, phases, launch=figures.launch).rename(columns={"kind": "phase"})
    table.insert(1, "thread", np.array([thread.thread for thread in threads for _ in thread.phases], np.int64))
    return table


def _overhead_facts(overhead: Overhead) -> Iterator[tuple[str, str]]:
    if overhead.has is not None:
        by_type = ", ".join(f"{name.upper()} {percent(getattr(overhead, name))}" for name in CORE_TYPES)
        every = f"on every type {percent(overhead.all)}, on every type with work {percent(overhead.has)}"
        yield "Overhead", f"a core idles beside ready work: {by_type}; {every}"


def _facts(figures: SchedulerFigures) -> Iterator[tuple[str, str]]:
    for gaps in figures.switches:
        if gaps.count:
            each_core = f"{number(gaps.min_core_us)} to {micros(gaps.max_core_us)} a core"
            yield (
                f"{gaps.core_type.upper()} switches",
                f"{counted(gaps.count, 'gap')} of {micros(gaps.mean_us)} on average; {each_core}",
            )
    for thread in figures.threads:
        yield f"Thread {thread.thread}", _budget(thread)
    if figures.pop_hit_rate is not None:
        yield (
            "Pop hit rate",
            f"{percent(figures.pop_hit_rate)} ({figures.pop_hits:,} hits, {figures.pop_misses:,} misses)",
        )
    for label, degree in (("Fan-in", figures.fan_in), ("Fan-out", figures.fan_out)):
        if degree:
            yield label, f"mean {number(degree.mean)}, largest {degree.max:,} ({degree.max_task})"
    if cost := figures.orchestrator:
        yield (
            "Orchestrator",
            f"{counted(cost.submissions or 0, 'submission')} in {micros(cost.total_us)}: {_shares(cost.steps)}",
        )


def _budget(thread: ThreadBudget) -> str:
    loops = f", {counted(thread.loops, 'loop')}" if thread.loops else ""
    if not thread.span_us:
        return f"{counted(thread.tasks, 'task')}{loops}; its phases took no time"
    between = percent(ratio(thread.between_phases_us, thread.span_us))
    return f"{counted(thread.tasks, 'task')}{loops}: {_shares(thread.phases)}, between phases {between}"


def _shares(kinds: list[KindTime]) -> str:
    return ", ".join(f"{each.kind} {percent(each.share)}" for each in kinds)
