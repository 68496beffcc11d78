"""What to change, each with the arguments that try it in `swimlane simulate`."""

import shlex
from collections.abc import Iterator

from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.reports.page import Element, Heading, Medium, Place, Sentences


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    basis = figures.advice_basis
    if basis is None or not figures.advice:
        return
    scope = "the run" if basis.whole_run else "a typical stretch"
    yield Heading(f"Advice, from a model that is {basis.model_error_pct:+.1f}% from {scope}")
    yield Sentences(
        [f"{each.sentence}  {shlex.join(each.change)}" for each in figures.advice],
        bulleted=True,
        places=[Place(kernels=each.kernels) for each in figures.advice],
    )
    if medium.lists_everything:
        yield Sentences(["The savings do not add up. `swimlane simulate` takes these arguments, alone or together."])
