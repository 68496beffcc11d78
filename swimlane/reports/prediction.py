"""What `swimlane simulate` prints."""

from collections.abc import Iterator, Sequence

from swimlane.analysis.placed import Placed
from swimlane.analysis.simulation.changes.kinds import as_options
from swimlane.analysis.simulation.prediction import Prediction
from swimlane.analysis.units import us
from swimlane.model.values import Code, PercentChange, Text, Time, Words
from swimlane.reports.page import Element, Facts, Heading, Sentences
from swimlane.reports.verdict.prediction import ASSUMPTIONS, MeasuredCosts, measured_costs, outcome_facts


def prediction_page(
    prediction: Prediction, notes: Sequence[Text], *, of_launch: Placed | None = None, verbose: bool = False
) -> Iterator[Element]:
    """The launch is named if the capture has several."""
    subject = ["for", of_launch.rank, f"launch {prediction.run.launch.number}"] if of_launch else []
    yield Heading(Text("{}: {}", " ".join(filter(None, ["Prediction", *subject])), _change(prediction)))
    yield Facts(
        [
            ("Recorded", Time(us(prediction.run.makespan))),
            (
                "Model, unchanged",
                Text("{} ({} from recorded)", Time(prediction.model_us), PercentChange(prediction.fit.error_pct)),
            ),
            *outcome_facts(prediction),
        ]
    )
    if notes:
        yield Sentences(notes)
    if verbose:
        yield from _costs(measured_costs(prediction.model))
        yield Sentences([ASSUMPTIONS])


def not_a_recording(prediction: Prediction) -> Text:
    """What every output says about the model's run."""
    return Text(
        "This run is predicted, not recorded: it is the scheduler's model with {}. "
        "Compare it with the unchanged program in the model, {}, which takes {}, and not with the recorded {}.",
        _change(prediction),
        Code("simulate(capture).predicted"),
        Time(prediction.model_us),
        Time(us(prediction.run.makespan)),
    )


def _change(prediction: Prediction) -> Words:
    return as_options(prediction.arguments) if prediction.changes else "no change"


def _costs(costs: MeasuredCosts) -> Iterator[Element]:
    yield Heading(f"Costs, measured from the capture's {costs.source}")
    yield Facts(
        [
            ("Scheduler threads", str(costs.threads)),
            ("Rows that a core holds", str(costs.rows_per_core)),
            ("Noticing a row", Text("{}; the first of a round {}", Time(costs.notice_us), Time(costs.first_notice_us))),
            ("Completing a task", Text("{}; for each consumer {}", Time(costs.complete_us), Time(costs.release_us))),
            ("Dispatching a row", Text("{}; the first {}", Time(costs.dispatch_us), Time(costs.first_dispatch_us))),
            ("Each further task in a batch", Time(costs.dispatch_task_us)),
            ("Retiring a dummy task", Time(costs.dummy_us)),
            ("Pick-up", Text("{}; each further row of a batch {}", Time(costs.pickup_us), Time(costs.send_us))),
            ("Switch on a core", Time(costs.switch_us)),
            ("Start of a staged row", Time(costs.resume_us)),
        ]
    )
