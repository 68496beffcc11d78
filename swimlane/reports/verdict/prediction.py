"""What limits a prediction, in words; and the prediction as `--json` gives it."""

from collections.abc import Collection, Iterator
from typing import Literal

from msgspec import Struct

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.staging import misses_flags
from swimlane.analysis.simulation.alternatives import THE_OTHER
from swimlane.analysis.simulation.model import MAX_CORES, Fit, Model, Obstacle, Submissions, has_stamps, submissions_of
from swimlane.analysis.simulation.prediction import Prediction
from swimlane.analysis.simulation.what_if import WhatIf
from swimlane.analysis.units import us
from swimlane.model.values import Code, Command, Option, PercentChange, Text, Time, joined
from swimlane.reports.verdict.doubts import doubt_sentence

ASSUMPTIONS = (
    "The program is placed anew by a model of the scheduler, with costs measured from this capture. "
    "Kernels are taken not to slow each other down, and to do the same work however it is divided."
)
WITHOUT_FLAGS = (
    "The capture does not tell which tasks have the early-dispatch flag, so the model stages only those that were "
    "seen staged. A deps.json with the flags may give other figures."
)
SUBMISSIONS_DO: dict[Submissions, str] = {"keep": "keep their times", "follow": "follow the run"}


def notes_on(prediction: Prediction, collectives: Collection[str] = ()) -> list[Text]:
    notes = [
        *_doubts(prediction, collectives),
        *_luck(prediction),
        *_remarks(prediction),
        *_reversal(prediction),
        *_why_no_effect(prediction),
        *_alternative(prediction),
    ]
    return [*notes, Text(WITHOUT_FLAGS)] if misses_flags(prediction.run) else notes


def obstacle_sentence(obstacle: Obstacle, schedule: Schedule) -> Text:
    """Why there is no prediction, and the remedy."""
    check = Text("Check the capture with {}.", Code("swimlane validate"))
    match obstacle:
        case "no_time":
            return Text("No kernel took any time, so there is nothing to simulate. {}", check)
        case "no_graph":
            return Text(
                "A prediction needs the dependency graph. Run the program with dependency capture (dep_gen) on, "
                "and put deps.json beside the records or give it with {}.",
                Option("deps_json"),
            )
        case "too_many_cores":
            return Text("The model takes up to {:,} cores of each type. {}", MAX_CORES, check)
        case "unsound_rows":
            doubts = map(doubt_sentence, trust_of(schedule).row_doubts)
            return joined(["A prediction needs every row, whole and sound.", *doubts], " ")


def misfit_sentence(fit: Fit) -> Text:
    return Text(
        "The scheduler's model is {:.0f}% away from the recorded run, whose waits or placement it does not reproduce.",
        fit.distance_pct,
    )


def _doubts(prediction: Prediction, collectives: Collection[str]) -> Iterator[Text]:
    if not prediction.model.fit.is_trusted:
        yield misfit_sentence(prediction.model.fit) + " Do not rely on the prediction."
    if doubts := trust_of(prediction.run).doubts:
        yield joined(["The prediction is in doubt.", *map(doubt_sentence, doubts)], " ")
    if shared := [name for name in prediction.run.launch.kernels.names if name in collectives]:
        yield Text("Only this rank is modelled: the time of {} includes its wait for the others.", joined(shared))


def _remarks(prediction: Prediction) -> Iterator[Text]:
    costs = prediction.model.costs
    if any(change.saves_hand_overs for change in prediction.changes) and not costs.know_hand_overs:
        yield Text(
            "A hand-over is taken to cost {}, going by {:,} in this capture. "
            "If that time is a transfer or a late submission, the change will not save it.",
            Time(us(costs.hand_over)),
            costs.hand_overs,
        )
    for change in prediction.changes:
        yield from change.remarks(prediction.model, prediction.changed.program)


def _why_no_effect(prediction: Prediction) -> Iterator[Text]:
    model, changed = prediction.model, prediction.changed
    if reasons := [reason for change in prediction.changes for reason in change.already_so(model, changed.program)]:
        yield from reasons
    elif prediction.changes and changed.makespan == model.makespan:
        yield Text(
            "The run ends when it did: what was changed is off the model's critical path, "
            "or waits for something else, such as a core or its submission."
        )


def _luck(prediction: Prediction) -> Iterator[Text]:
    if not prediction.change and (by_chance := prediction.changed.makespan - prediction.model.makespan):
        time = Time(us(by_chance), signed=True)
        yield Text("The model's run changed by {} through the luck of placement, which is not counted.", time)


def _reversal(prediction: Prediction) -> Iterator[Text]:
    if smaller := prediction.reversal:
        yield Text(
            "A smaller speed-up gains more: {} gives {}. The order in which tasks get their cores makes the "
            "difference, so take this figure as uncertain by {:.1f} points.",
            Command(smaller.arguments),
            PercentChange(100 * smaller.change),
            100 * (prediction.change - smaller.change),
        )


def _alternative(prediction: Prediction) -> Iterator[Text]:
    if other := prediction.alternative:
        yield Text(
            "Submissions are taken to {}, which the capture cannot prove. If they {}: {}{} ({}).",
            SUBMISSIONS_DO[THE_OTHER[other.submissions]],
            SUBMISSIONS_DO[other.submissions],
            "at best " if other.at_most else "",
            Time(prediction.makespan_us_after(other.change)),
            PercentChange(100 * other.change),
        )


class MeasuredCosts(Struct, frozen=True, kw_only=True):
    """The model's costs. `first_` is for the first row of a thread's round, and the other for each further row."""

    source: Literal["stamps", "gaps"]
    threads: int
    rows_per_core: int
    first_notice_us: float
    notice_us: float
    release_us: float
    first_dispatch_us: float
    dispatch_us: float
    pickup_us: float
    switch_us: float
    resume_us: float


class AlternativeJson(Struct, frozen=True):
    """The prediction if submissions did the other thing."""

    submissions: Submissions
    makespan_us: float
    change_pct: float
    at_most: bool  # the gain is only a bound


class PredictionJson(Struct, frozen=True, kw_only=True):
    """`makespan_us` is `changed_model_us`, scaled so that no change gives `recorded_us`."""

    launch: int
    rank: str | None
    change: list[str]
    recorded_us: float
    model_us: float
    model_error_pct: float
    changed_model_us: float
    makespan_us: float
    change_pct: float
    submissions: Submissions | None  # whether they keep their times or follow the run; null if none is recorded
    alternative: AlternativeJson | None  # only where it differs by more than a point
    costs: MeasuredCosts
    notes: list[str]
    assumptions: str = ASSUMPTIONS


class WhatIfJson(Struct, frozen=True, kw_only=True):
    """The figures are null if the model cannot be run, and `notes` says why."""

    factors: dict[str, float]
    makespan_us: float | None = None
    change_pct: float | None = None
    model_us: float | None = None  # the unchanged program in the model
    alternative: AlternativeJson | None = None
    unscaled_halves: list[str] = []  # kernels that share MIX tasks with the scaled ones, and so still hold those up
    notes: list[str]
    assumptions: str = ASSUMPTIONS


def prediction_json(prediction: Prediction, rank: str, notes: list[str]) -> PredictionJson:
    return PredictionJson(
        launch=prediction.run.launch.number,
        rank=rank or None,
        change=prediction.arguments,
        recorded_us=us(prediction.run.makespan),
        model_us=us(prediction.model.makespan),
        model_error_pct=prediction.model.fit.error_pct,
        changed_model_us=us(prediction.changed.makespan),
        makespan_us=prediction.makespan_us,
        change_pct=prediction.change_pct,
        submissions=submissions_of(prediction.run),
        alternative=_alternative_json(prediction),
        costs=measured_costs(prediction.model),
        notes=notes,
    )


def what_if_json(asked: WhatIf) -> WhatIfJson:
    answer = asked.answer
    if not isinstance(answer, Prediction):
        return WhatIfJson(factors=asked.factors, notes=[str(obstacle_sentence(answer, asked.run))])
    return WhatIfJson(
        factors=asked.factors,
        makespan_us=answer.makespan_us,
        change_pct=answer.change_pct,
        model_us=us(answer.model.makespan),
        alternative=_alternative_json(answer),
        unscaled_halves=asked.unscaled_halves,
        notes=list(map(str, notes_on(answer))),
    )


def _alternative_json(prediction: Prediction) -> AlternativeJson | None:
    other = prediction.alternative
    if other is None:
        return None
    makespan_us = prediction.makespan_us_after(other.change)
    return AlternativeJson(other.submissions, makespan_us, 100 * other.change, other.at_most)


def measured_costs(model: Model) -> MeasuredCosts:
    costs = model.costs
    return MeasuredCosts(
        source="stamps" if has_stamps(model.schedule) else "gaps",
        threads=model.program.chip.threads,
        rows_per_core=costs.rows_per_core,
        first_notice_us=us(costs.notice.first_row),
        notice_us=us(costs.notice.per_row),
        release_us=us(costs.release),
        first_dispatch_us=us(costs.dispatch.first_row),
        dispatch_us=us(costs.dispatch.per_row),
        pickup_us=us(costs.pickup),
        switch_us=us(costs.switch),
        resume_us=us(costs.resume),
    )
