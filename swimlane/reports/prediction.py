"""What `swimlane simulate` prints."""

import shlex
from collections.abc import Iterator

from swimlane.analysis.simulation.prediction import MeasuredCosts, Prediction
from swimlane.reports.page import Element, Facts, Heading, Sentences, micros


def prediction_page(prediction: Prediction, *, names_launch: bool = False, verbose: bool = False) -> Iterator[Element]:
    subject = " ".join(filter(None, [prediction.rank, f"launch {prediction.launch}"]))
    change = _change(prediction)
    yield Heading(f"Prediction for {subject}: {change}" if names_launch else f"Prediction: {change}")
    yield Facts(
        [
            ("Recorded", micros(prediction.recorded_us)),
            ("Model, unchanged", f"{micros(prediction.model_us)} ({prediction.model_error_pct:+.1f}% from recorded)"),
            ("Model, changed", micros(prediction.changed_model_us)),
            ("Predicted", f"{micros(prediction.makespan_us)} ({prediction.change_pct:+.1f}%)"),
        ]
    )
    yield Sentences([*prediction.notes, prediction.assumptions])
    if verbose:
        yield from _costs(prediction.costs)


def not_a_recording(prediction: Prediction) -> str:
    """What every output says about the model's run."""
    return (
        f"This run is predicted, not recorded: it is the scheduler's model with {_change(prediction)}. "
        f"Compare it with the unchanged program in the model, `simulate(capture).predicted`, which takes "
        f"{micros(prediction.model_us)}, and not with the recorded {micros(prediction.recorded_us)}."
    )


def _change(prediction: Prediction) -> str:
    return shlex.join(prediction.change) or "no change"


def _costs(costs: MeasuredCosts) -> Iterator[Element]:
    yield Heading(f"Costs, measured from the capture's {costs.source}")
    yield Facts(
        [
            ("Scheduler threads", str(costs.threads)),
            ("Rows that a core holds", str(costs.rows_per_core)),
            ("Noticing a row", f"{micros(costs.notice_us)}; the first of a round {micros(costs.first_notice_us)}"),
            ("Releasing a consumer", micros(costs.release_us)),
            ("Dispatching a row", f"{micros(costs.dispatch_us)}; the first {micros(costs.first_dispatch_us)}"),
            ("Pick-up", micros(costs.pickup_us)),
            ("Switch on a core", micros(costs.switch_us)),
            ("Start of a staged row", micros(costs.resume_us)),
        ]
    )
