"""What to change, each with the arguments that try it in `swimlane simulate`; and the estimate of `--what-if`."""

from collections.abc import Iterator

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.simulation.prediction import Prediction
from swimlane.analysis.units import us
from swimlane.model.values import Code, Command, PercentChange, Text, Time
from swimlane.reports.page import Element, Heading, Medium, Place, Sentences
from swimlane.reports.verdict.advice import advice_sentence
from swimlane.reports.verdict.prediction import ASSUMPTIONS, WITHOUT_FLAGS, notes_on, obstacle_sentence

_TOP_PIECES = 3  # so that the plain text stays short


def advice_section(figures: Analysis, medium: Medium) -> Iterator[Element]:
    basis = figures.advice_basis
    if basis is None or not figures.advice:
        return
    scope = "the run" if basis.whole_run else "a typical stretch"
    direction = "faster" if basis.model_error_pct < 0 else "slower"
    shown = figures.advice[:_TOP_PIECES] if medium is Medium.TEXT else figures.advice
    title = "Advice" if len(shown) == len(figures.advice) else f"Advice, {len(shown)} of {len(figures.advice)}"
    yield Heading(f"{title}, from a model that is {abs(basis.model_error_pct):.1f}% {direction} than {scope}")
    yield Sentences(
        [Text("{}  {}", advice_sentence(each), Command(each.prediction.arguments)) for each in shown],
        bulleted=True,
        places=[Place(kernels=each.kernels) for each in shown],
    )
    if basis.misses_flags:
        yield Sentences([WITHOUT_FLAGS])
    if medium.lists_everything:
        simulate = Code("swimlane simulate")
        yield Sentences([Text("The savings do not add up. {} takes these arguments, alone or together.", simulate)])


def what_if_section(figures: Analysis, medium: Medium) -> Iterator[Element]:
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
