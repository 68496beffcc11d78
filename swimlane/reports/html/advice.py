"""Each piece of advice as a card, and the run that the first one predicts as a panel of the timeline."""

from typing import NamedTuple

from msgspec.structs import replace

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.simulation.advice import Advice
from swimlane.analysis.simulation.runtime.as_launch import as_launch
from swimlane.model.values import Command, PercentChange, Text, Time, joined
from swimlane.reports.html.timeline.panels import Panel, with_bands
from swimlane.reports.page import Fact, Facts, Place
from swimlane.reports.verdict.advice import evidence_of, imperative
from swimlane.reports.verdict.prediction import DEPENDS_ON, range_words


class AdviceCard(NamedTuple):
    title: Text
    change: PercentChange
    range: Text
    scale: list[float]  # the range's two ends and the likeliest saving, as shares of the largest on any card
    facts: Facts
    command: Command
    place: Place
    predicted_place: Place | None


def advice_cards(figures: Analysis, capture: list[str], predicted: Panel | None) -> list[AdviceCard]:
    """`capture` holds the arguments that load the launch."""
    largest_saving = min((each.prediction.range_pct[0] for each in figures.advice), default=0)
    cards: list[AdviceCard] = []
    for advice in figures.advice:
        prediction, touched = advice.prediction, list(dict.fromkeys([*advice.candidate.producers, *advice.kernels]))
        most, least = prediction.range_pct
        predicted_place = None
        if predicted and not cards:
            fused = set(predicted.main.launch.kernels.names) - set(figures.whole.launch.kernels.names)
            predicted_place = Place(kernels=touched + sorted(fused), predicted=True)
        cards.append(
            AdviceCard(
                title=imperative(advice),
                change=PercentChange(prediction.change_pct),
                range=range_words(prediction),
                scale=[round(each / largest_saving, 3) for each in (least, most, prediction.change_pct)],
                facts=Facts(_facts(advice)),
                command=Command([*(["swimlane", "simulate", *capture] if capture else []), *prediction.arguments]),
                place=Place(kernels=touched),
                predicted_place=predicted_place,
            )
        )
    return cards


def _facts(advice: Advice) -> list[Fact]:
    return [
        ("Evidence", evidence_of(advice)),
        ("Edit", advice.candidate.edit.words),
        ("Range", Text("It depends on {}.", DEPENDS_ON[advice.prediction.depends_on])),
    ]


def predicted_panel(figures: Analysis, recorded: Panel) -> Panel | None:
    """None for a long run, of which the model has run only some stretches."""
    if not figures.advice or not figures.advice[0].prediction.trial.sample.is_whole:
        return None
    advice = figures.advice[0]
    prediction = advice.prediction
    changed = prediction.changed
    placed = replace(recorded.main, schedule=Schedule(as_launch(changed.schedule, changed.program, changed.outcome)))
    times = Time(prediction.changed_model_us), Time(prediction.model_us)
    panel = Panel(
        rank=recorded.rank,
        launches=[placed],
        main=placed,
        is_described=True,
        arguments_for=lambda _: [],
        side="predicted",
        title=str(joined(["Predicted", advice.candidate.action], ": ")),
        notes=[Text("one simulated run, of {}; the unchanged program takes {} in the model", *times)],
    )
    return with_bands(panel)
