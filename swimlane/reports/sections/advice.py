"""What to change, with the arguments that try it in `swimlane simulate`; which kernels to tune; and `--what-if`."""

from collections.abc import Iterator

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.simulation.changes.kinds import as_options
from swimlane.analysis.simulation.leverage import SPEED_UP
from swimlane.analysis.simulation.prediction import Prediction
from swimlane.model.values import Share, Subcommand, Text, joined
from swimlane.reports.page import Element, Facts, Heading, Medium, Place, Sentences
from swimlane.reports.verdict.advice import advice_sentence
from swimlane.reports.verdict.prediction import WITHOUT_FLAGS, notes_on, obstacle_sentence, outcome_facts


def advice_section(figures: Analysis, medium: Medium) -> Iterator[Element]:
    basis = figures.advice_basis
    if basis is None or not figures.advice:
        return
    repeats = f"; it holds in most of {basis.repeats + 1} launches" if basis.repeats else ""
    yield Heading(
        f"Advice, from a model that is within {max(abs(basis.model_error_pct), 0.1):.1f}% of the run{repeats}"
    )
    if medium is not Medium.REPORT:  # which puts a card for each under the heading
        sentences = (advice_sentence(each, in_full=medium.lists_everything) for each in figures.advice)
        commands = (as_options(each.prediction.arguments) for each in figures.advice)
        yield Sentences([joined(line, "  ") for line in zip(sentences, commands, strict=True)], bulleted=True)
    if basis.misses_flags:
        yield Sentences([WITHOUT_FLAGS])
    if medium.lists_everything and len(figures.advice) > 1:
        simulate = Subcommand("simulate")
        yield Sentences([Text("The savings do not add up. {} takes these arguments, alone or together.", simulate)])


def leverage_section(figures: Analysis, medium: Medium) -> Iterator[Element]:
    if not figures.leverage:
        return
    yield Heading(Text("Leverage: what the run gains if a kernel gets {} faster", Share(SPEED_UP, 0)))
    gains = joined(Text("{} {}", each.kernel, Share(each.gain_pct / 100)) for each in figures.leverage)
    yield Sentences([gains], places=[Place(kernels=[each.kernel for each in figures.leverage])])


def what_if_section(figures: Analysis, medium: Medium) -> Iterator[Element]:
    estimate = figures.what_if
    if estimate is None:
        return
    yield Heading(Text("What if: {}", as_options(estimate.arguments)))
    answer = estimate.answer
    if not isinstance(answer, Prediction):
        yield Sentences([obstacle_sentence(answer, estimate.run)])
        return
    yield Facts(list(outcome_facts(answer)))
    if notes := notes_on(answer, figures.waiting.kernels):
        yield Sentences(notes)
