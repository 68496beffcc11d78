"""Where the time went: a line for each launch, then the ledger, the use of the cores and the bounds."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.briefs import LaunchBrief
from swimlane.analysis.units import ratio
from swimlane.model.tables import CORE_TYPES
from swimlane.model.values import TIMES_IN_US, Count, Option, Share, Text, Time, Unit, time_with_share
from swimlane.reports.page import Cell, Column, Element, Fact, Facts, Heading, Medium, Place, Table
from swimlane.reports.record_frames import records_frame
from swimlane.reports.sections.section import Frames, Section

if TYPE_CHECKING:
    import pandas as pd

_LISTED_LAUNCHES = 40  # about a screen
HEADLINE_COLUMNS = (
    Column("Rows", "How many times a kernel was dispatched to a core."),
    Column("Makespan", "From the first kernel's start to the last one's end."),
    Column("AIC", "The share of that time in which the matrix cores are busy."),
    Column("AIV", "The share of that time in which the vector cores are busy."),
)
PATH_COLUMNS = (
    Column("Path tasks", "The time in which a kernel of the critical path runs."),
    Column("Path waits", "The time in which the critical path waits."),
)
_LAUNCH_HEADER = (
    Column("Launch", Text("Its number for {}, and its rank.", Option("launch"))),
    *HEADLINE_COLUMNS,
    Column("Work bound", "The busy time for each core: no schedule is shorter."),
    Column("Dep. bound", "The longest chain of dependencies: no schedule is shorter."),
    *PATH_COLUMNS,
)
REMEDIES = {
    "work": "faster kernels",
    "shape": "more blocks, fuller waves, fewer edges",
    "submission": "a quicker orchestrator, larger rings",
    "scheduling": "early dispatch, fused or coarser tasks",
}
_LEDGER_HEADER = (
    Column("Part", "The parts add up to the makespan, and the largest is its limit."),
    Column("Remedy", "What makes this part smaller."),
    Column(Unit("us", otherwise="Time"), "Its time."),
    Column("Share", "Its share of the makespan."),
)


def _launches(figures: Analysis, medium: Medium) -> Iterator[Element]:
    if not has_several_launches(figures):
        return
    launches = figures.launches
    longest = sorted(launches, key=lambda brief: -(brief.makespan_us or 0))[:_LISTED_LAUNCHES]
    selection = f", the {len(longest)} longest of {len(launches)}" if len(longest) < len(launches) else ""
    yield Heading(Text("Launches{}{}", selection, TIMES_IN_US))
    shown = sorted(longest, key=lambda brief: brief.launch)
    places = [Place(launch=brief.launch, rank=brief.rank) for brief in shown]
    yield Table(_LAUNCH_HEADER, [_launch_cells(brief) for brief in shown], places=places)


def has_several_launches(figures: Analysis) -> bool:
    """More than one for each rank."""
    return len(figures.launches) > len({brief.rank for brief in figures.launches})


def _launch_cells(brief: LaunchBrief) -> list[Cell]:
    times = (brief.bounds.work_us, brief.bounds.dependency_us, brief.critical_compute_us, brief.critical_wait_us)
    return [
        f"{brief.launch} {brief.rank or ''}".strip(),
        brief.rows,
        Time(brief.makespan_us),
        Share(brief.utilization.aic),
        Share(brief.utilization.aiv),
        *map(Time, times),
    ]


def ledger_section(figures: Analysis, medium: Medium) -> Iterator[Element]:
    yield Heading(
        Text("Time: {}, {}, {}", Time(figures.makespan_us), Count(figures.rows, "row"), Count(figures.tasks, "task"))
    )
    if figures.ledger:
        rows = [
            (part_name(part, figures), REMEDIES[part], Time(time), Share(ratio(time, figures.makespan_us or 0)))
            for part, time in figures.ledger.largest_first()
            if time
        ]
        yield Table(_LEDGER_HEADER, rows, text_columns=2)
    facts = list(_use_of_cores(figures))
    if medium.lists_everything:
        facts += _bounds(figures)
    yield Facts(facts)


def part_name(part: str, figures: Analysis) -> str:
    trust = figures.trust
    tells_them_apart = trust.has_submissions and trust.has_one_clock
    return "scheduling or submission" if part == "scheduling" and not tells_them_apart else part


def _use_of_cores(figures: Analysis) -> Iterator[Fact]:
    if not figures.trust.tells_idle_time:
        return
    for core_type in CORE_TYPES:
        if cores := [core for core in figures.cores if core.core_type == core_type]:
            shares = [core.utilization or 0 for core in cores]
            spread = str(Count(len(cores), "core"))
            if min(shares) < max(shares):
                spread += f", from {Share(min(shares))} to {Share(max(shares))}"
            if unused := sum(not core.rows for core in cores):
                spread += f"; {unused:,} ran nothing"
            yield f"{core_type.upper()} utilisation", f"{Share(getattr(figures.utilization, core_type))}; {spread}"


def _bounds(figures: Analysis) -> Iterator[Fact]:
    bounds = figures.bounds
    static_us = figures.static_path.length_us if figures.static_path else None
    lines = (
        ("No core works", figures.idle_us, "all cores are idle at once"),
        (
            "Work bound",
            bounds.work_us,
            f"the busy time of the {str(bounds.work_core_type).upper()} cores, spread evenly",
        ),
        ("Dependency bound", bounds.dependency_us, "the longest chain of tasks, each at its least time"),
        ("Lower bound", bounds.lower_us, "no schedule is shorter"),
        ("Ideal schedule", bounds.ideal_us, "the best found, with no delays"),
        (
            "No scheduler delay",
            bounds.no_delay_makespan_us,
            "the recorded order on each core, with no hand-over delays",
        ),
        ("Largest saving", bounds.max_saving_us, "the makespan minus the lower bound"),
        ("Static path", static_us, "the runtime's figure, by the tasks' recorded spans; it is no bound"),
    )
    for label, time, meaning in lines:
        if time is not None:
            yield label, Text("{}; {}", time_with_share(time, figures.makespan_us), meaning)
    if figures.graph_coverage is not None:
        yield "Graph coverage", Share(figures.graph_coverage)


SECTIONS = (Section(_launches), Section(ledger_section))


class TimeFrames(Frames):
    @cached_property
    def launches(self) -> pd.DataFrame:
        """A line for each launch, with its rank."""
        briefs = self._figures.launches
        return (
            records_frame(LaunchBrief, briefs)
            .drop(columns=["utilization", "bounds"])
            .assign(
                utilization_aic=np.array([brief.utilization.aic for brief in briefs], float),
                utilization_aiv=np.array([brief.utilization.aiv for brief in briefs], float),
                work_us=np.array([brief.bounds.work_us for brief in briefs], float),
                dependency_us=np.array([brief.bounds.dependency_us for brief in briefs], float),
            )
        )
