"""The ledger of the makespan, the use of the cores, and the bounds."""

from collections.abc import Iterator

from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.analysis.units import ratio
from swimlane.model.tables import CORE_TYPES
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
    time_and_share,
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
    Column("us", "Its time.", is_time=True),
    Column("Share", "Its share of the makespan."),
)


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    yield Heading(
        f"Time: {micros(figures.makespan_us)}, {counted(figures.rows, 'row')}, {counted(figures.tasks, 'task')}"
    )
    if figures.ledger:
        rows = [
            [part, REMEDIES[part], number(time), percent(ratio(time, figures.makespan_us or 0))]
            for part, time in figures.ledger.largest_first()
            if time
        ]
        yield Table(_LEDGER_HEADER, rows, text_columns=2)
    facts = list(_use_of_cores(figures))
    if medium.lists_everything:
        facts += _bounds(figures)
    yield Facts(facts)


def _use_of_cores(figures: CaptureFigures) -> Iterator[tuple[str, str]]:
    for core_type in CORE_TYPES:
        if cores := [core for core in figures.cores if core.core_type == core_type]:
            shares = [core.utilization or 0 for core in cores]
            spread = f"{counted(len(cores), 'core')}, from {percent(min(shares))} to {percent(max(shares))}"
            if unused := sum(not core.rows for core in cores):
                spread += f"; {unused:,} ran nothing"
            yield f"{core_type.upper()} utilisation", f"{percent(getattr(figures.utilization, core_type))}; {spread}"


def _bounds(figures: CaptureFigures) -> Iterator[tuple[str, str]]:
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
            yield label, f"{time_and_share(time, figures.makespan_us)}; {meaning}"
    if figures.graph_coverage is not None:
        yield "Graph coverage", percent(figures.graph_coverage)
