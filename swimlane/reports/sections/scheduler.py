"""How well the cores are fed: the scheduler's and the orchestrator's costs, and the idle gaps."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.figures.cores import CoreUse, IdleGap
from swimlane.analysis.figures.scheduler import KindTime, Overhead, SchedulerFigures, ThreadBudget
from swimlane.analysis.schedule.critical_path import CAUSES, main_cause
from swimlane.analysis.units import ratio
from swimlane.model.tables import CORE_TYPES
from swimlane.model.values import Count, Number, Share, Text, Time, Unit
from swimlane.reports.page import Cell, Column, Element, Fact, Facts, Heading, Medium, Place, Table
from swimlane.reports.record_frames import records_frame, spread_waits
from swimlane.reports.sections.section import Frames, Section

if TYPE_CHECKING:
    import pandas as pd

_DELAY_HEADER = (
    Column(
        Text("Per row{}", Unit(", in us")),
        "Head: from dispatch to start. Setup: from receipt to start. Neither counts a wait for the core (queueing) "
        "or for a producer. Tail: from end to finish.",
    ),
    Column("Mean", "Over all rows."),
    Column("p50", "The median."),
    Column("p90", "Nine rows in ten take no longer than this."),
    Column("p99", "99 rows in 100 take no longer than this."),
    Column("Max", "The longest."),
)


def _scheduler(figures: Analysis, medium: Medium) -> Iterator[Element]:
    scheduler = figures.scheduler
    facts = [*_overhead_facts(figures.overhead), *_facts(scheduler)]
    spreads = {
        "Head, without queueing": scheduler.head,
        "Queueing on the core": scheduler.queueing,
        "Setup": scheduler.setup,
        "Tail": scheduler.tail,
    }
    rows: list[list[Cell]] = [
        [name, *map(Time, (each.mean_us, each.p50_us, each.p90_us, each.p99_us, each.max_us))]
        for name, each in spreads.items()
        if each
    ]
    if facts or rows:
        yield Heading("Scheduler")
        yield Facts(facts)
        yield Table(_DELAY_HEADER, rows)


def _overhead_facts(overhead: Overhead) -> Iterator[Fact]:
    if overhead.has is not None:
        shares = {name: getattr(overhead, name) for name in CORE_TYPES}
        by_type = ", ".join(f"{name.upper()} {Share(share)}" for name, share in shares.items() if share is not None)
        yield "Overhead", f"{by_type}: a core idles while a task whose producers have ended is not yet dispatched"


def _facts(figures: SchedulerFigures) -> Iterator[Fact]:
    for gaps in figures.switches:
        if gaps.count:
            each_core = Text("{} to {} a core", Time(gaps.min_core_us, bare=True), Time(gaps.max_core_us))
            yield (
                f"{gaps.core_type.upper()} switches",
                Text("{} of {} on average; {}", Count(gaps.count, "gap"), Time(gaps.mean_us), each_core),
            )
    for thread in figures.threads:
        yield f"Thread {thread.thread}", _budget(thread)
    for label, degree in (("Fan-in", figures.fan_in), ("Fan-out", figures.fan_out)):
        if degree and degree.max > 1:
            yield label, f"mean {Number(degree.mean)}, largest {degree.max:,} ({degree.max_task})"
    if cost := figures.orchestrator:
        total = Text("{} in {}", Count(cost.submissions or 0, "submission"), Time(cost.total_us))
        yield "Orchestrator", total + (f": {_shares(cost.steps)}" if len(cost.steps) > 1 else "")


def _budget(thread: ThreadBudget) -> str:
    loops = f", {Count(thread.loops, 'loop')}" if thread.loops else ""
    if not thread.span_us:
        return f"{Count(thread.tasks, 'task')}{loops}; its phases took no time"
    between = Share(ratio(thread.between_phases_us, thread.span_us))
    return f"{Count(thread.tasks, 'task')}{loops}: {_shares(thread.phases)}, between phases {between}"


def _shares(kinds: list[KindTime]) -> str:
    return ", ".join(f"{each.kind} {Share(each.share)}" for each in kinds if each.time_us)


def _idle_gaps(figures: Analysis, medium: Medium) -> Iterator[Element]:
    if gaps := figures.idle_gaps:
        yield Heading("Idle gaps before a ready task" if figures.trust.tells_causes else "Gaps in which no core works")
        facts = [(Text("{} {}", gap.core, Time(gap.duration_us)), _story(gap)) for gap in gaps]
        yield Facts(facts, places=[_place(gap) for gap in gaps])


def _place(gap: IdleGap) -> Place:
    return Place(gap.start_us, gap.start_us + gap.duration_us, task=gap.next_task, core=gap.core)


def _story(gap: IdleGap) -> Text:
    story = Text("from {} until {}({})", Time(gap.start_us), gap.next_kernel, gap.next_task)
    if gap.slack_us:
        story += Text(", which has {} of slack", Time(gap.slack_us))
    cause, time = main_cause(gap.waits_us)
    return story if cause == "unattributed" else story + Text("; {} {}", CAUSES[cause], Time(time))


SECTIONS = (
    Section(_scheduler, Medium.VERBOSE | Medium.REPORT),
    Section(_idle_gaps, Medium.VERBOSE | Medium.REPORT),
)


class SchedulerFrames(Frames):
    @cached_property
    def threads(self) -> pd.DataFrame:
        """A line for each scheduler thread and kind of phase."""
        threads = self._figures.scheduler.threads
        phases = [phase for thread in threads for phase in thread.phases]
        table = records_frame(KindTime, phases, launch=self._figures.launch).rename(columns={"kind": "phase"})
        table.insert(1, "thread", np.array([thread.thread for thread in threads for _ in thread.phases], np.int64))
        return table

    @cached_property
    def idle_gaps(self) -> pd.DataFrame:
        """The largest idle gaps that may have delayed the run, and what each waited for."""
        return spread_waits(records_frame(IdleGap, self._figures.idle_gaps, launch=self._figures.launch))

    @cached_property
    def cores(self) -> pd.DataFrame:
        """A line for each launched core."""
        return records_frame(CoreUse, self._figures.cores, launch=self._figures.launch)
