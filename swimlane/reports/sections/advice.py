"""What to change, each with the arguments that try it in `swimlane simulate`."""

import shlex
from collections.abc import Iterator

from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.analysis.simulation.prediction import WITHOUT_FLAGS
from swimlane.reports.page import Element, Heading, Medium, Place, Sentences

_TOP_PIECES = 3


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    basis = figures.advice_basis
    if basis is None or not figures.advice:
        return
    scope = "the run" if basis.whole_run else "a typical stretch"
    direction = "faster" if basis.model_error_pct < 0 else "slower"
    shown = figures.advice[:_TOP_PIECES] if medium is Medium.TEXT else figures.advice
    title = "Advice" if len(shown) == len(figures.advice) else f"Advice, {len(shown)} of {len(figures.advice)}"
    yield Heading(f"{title}, from a model that is {abs(basis.model_error_pct):.1f}% {direction} than {scope}")
    yield Sentences(
        [f"{each.sentence}  {shlex.join(each.change)}" for each in shown],
        bulleted=True,
        places=[Place(kernels=each.kernels) for each in shown],
    )
    if basis.misses_flags:
        yield Sentences([WITHOUT_FLAGS])
    if medium.lists_everything:
        yield Sentences(["The savings do not add up. `swimlane simulate` takes these arguments, alone or together."])
