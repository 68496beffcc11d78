"""The makespan, the use of the cores, and the bounds."""

from collections.abc import Iterator

from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.model.tables import CORE_TYPES
from swimlane.reports.page import (
    Element,
    Facts,
    Heading,
    Medium,
    counted,
    micros,
    percent,
    time_and_share,
)


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    yield Heading("Time")
    yield Facts(list(_facts(figures)))


def _facts(figures: CaptureFigures) -> Iterator[tuple[str, str]]:
    def share(time: float | None) -> str:
        return time_and_share(time, figures.makespan_us)

    bounds = figures.bounds
    yield "Makespan", f"{micros(figures.makespan_us)}; {counted(figures.rows, 'row')}, {counted(figures.tasks, 'task')}"
    for core_type in CORE_TYPES:
        if shares := [core.utilization or 0 for core in figures.cores if core.core_type == core_type]:
            spread = f"{counted(len(shares), 'core')}, from {percent(min(shares))} to {percent(max(shares))}"
            yield f"{core_type.upper()} utilisation", f"{percent(getattr(figures.utilization, core_type))}; {spread}"
    yield "Work bound", share(bounds.work_us)
    if figures.static_path:
        chain = counted(len(figures.static_path.tasks), "task")
        yield "Dependency bound", f"{share(bounds.dependency_us)}; static path of {chain}"
        method = "the same order on each core, replayed without hand-over delays"
        yield "No scheduler delay", f"{share(bounds.no_delay_makespan_us)}; {method}"
        yield "Graph coverage", percent(figures.graph_coverage)
    yield "Largest saving", f"{share(bounds.max_saving_us)}; the makespan minus the larger bound"
