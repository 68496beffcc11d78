"""The estimate of `analyze --what-if`."""

from collections.abc import Iterator

from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.reports.page import Element, Heading, Medium, Sentences, micros, number


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    estimate = figures.what_if
    if estimate is None:
        return
    yield Heading("What if " + ", ".join(f"{kernel} x {factor:g}" for kernel, factor in estimate.factors.items()))
    if estimate.makespan_us is None:
        yield Sentences(estimate.notes)
        return
    change = number(estimate.change_pct, 1, signed=True)
    result = (
        f"Estimated makespan {micros(estimate.makespan_us)}, against {micros(figures.makespan_us)} ({change}%). "
        f"Unchanged, the model takes {micros(estimate.model_us)}."
    )
    yield Sentences([result, *estimate.notes, estimate.assumptions])
