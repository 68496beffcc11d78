"""The estimate of `analyze --what-if`."""

from collections.abc import Iterator

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.simulation.prediction import Prediction
from swimlane.analysis.units import us
from swimlane.model.values import PercentChange, Text, Time
from swimlane.reports.page import Element, Heading, Medium, Sentences
from swimlane.reports.verdict.prediction import ASSUMPTIONS, notes_on, obstacle_sentence


def section(figures: Analysis, medium: Medium) -> Iterator[Element]:
    estimate = figures.what_if
    if estimate is None:
        return
    yield Heading("What if " + ", ".join(f"{kernel} x {factor:g}" for kernel, factor in estimate.factors.items()))
    answer = estimate.answer
    if not isinstance(answer, Prediction):
        yield Sentences([obstacle_sentence(answer, estimate.run)])
        return
    result = Text(
        "Estimated makespan {}, against {} ({}). Unchanged, the model takes {}.",
        Time(answer.makespan_us),
        Time(us(answer.run.makespan)),
        PercentChange(answer.change_pct),
        Time(us(answer.model.makespan)),
    )
    yield Sentences([result, *notes_on(answer), ASSUMPTIONS])
