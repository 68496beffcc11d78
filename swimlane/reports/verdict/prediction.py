"""A prediction and what limits it, in words and as `--json` gives them."""

from collections.abc import Collection, Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.staging import misses_flags
from swimlane.analysis.simulation.guesses import Unknown
from swimlane.analysis.simulation.model import MAX_CORES, Fit, Model, Obstacle, has_stamps, submissions_of
from swimlane.analysis.simulation.prediction import Outlook, Prediction
from swimlane.analysis.simulation.unknowns import LIKELIEST, Division, Submissions, Unknowns
from swimlane.analysis.simulation.what_if import WhatIf
from swimlane.analysis.units import us
from swimlane.model.values import Option, PercentChange, Subcommand, Text, Time, joined
from swimlane.reports.page import Fact
from swimlane.reports.verdict.doubts import doubt_sentence

ASSUMPTIONS = (
    "The program is placed anew by a model of the scheduler, with costs measured from this capture. "
    "Kernels are taken to do the same work however it is divided."
)
WITHOUT_FLAGS = (
    "The capture does not tell which tasks have the early-dispatch flag, so the model stages only those that were "
    "seen staged. A deps.json with the flags may give other figures."
)
DEPENDS_ON: dict[Unknown, str] = {
    "division": "how evenly the work divides among the blocks; a capture with another number of blocks would show it",
    "block_cost": "what a block costs before it does any work; a capture with another number of blocks would show it",
    "overlap": "how far the cube and vector parts overlap once fused; a capture of the fused kernel would show it",
    "submissions": "whether the orchestrator's pauses are waits for tasks; a capture with larger rings would show it",
    "seed": "chance, such as who wins a race for a core; several captures of each version would even it out",
    "crowding": "how much busy cores slow each other down; a capture on fewer cores would show it",
    "peers": "whether this rank would only wait longer for the others; a capture of all, changed, would show it",
    "luck": "whether the recorded run was a usual one; a second capture of the same program would show it",
    "level": "waits that this capture does not explain, such as late submissions; a capture at level 4 would show them",
    "model": "how closely the model follows the scheduler; a capture of the changed program would show it",
}
_WAYS_TO_DIVIDE: tuple[Division, ...] = ("strided", "neighbours", "equal")
_OUTLOOKS: dict[Outlook, str] = {"gain": "a gain", "loss": "a loss", "unclear": "neither a clear gain nor a clear loss"}


def range_words(prediction: Prediction) -> Text:
    return Text("{} to {}", *map(PercentChange, prediction.range_pct))


def outcome_facts(prediction: Prediction) -> Iterator[Fact]:
    yield "Predicted", Text("{} ({})", Time(prediction.makespan_us), PercentChange(prediction.change_pct))
    if prediction.changes:
        yield "Range", Text("{}: {}", range_words(prediction), _OUTLOOKS[prediction.outlook])
        yield "Depends on", DEPENDS_ON[prediction.depends_on]


def notes_on(prediction: Prediction, collectives: Collection[str] = ()) -> list[Text]:
    notes = [*_doubts(prediction, collectives), *_remarks(prediction), *_why_no_effect(prediction)]
    return [*notes, Text(WITHOUT_FLAGS)] if misses_flags(prediction.run) else notes


def obstacle_sentence(obstacle: Obstacle, schedule: Schedule) -> Text:
    """Why there is no prediction, and the remedy."""
    check = Text("Check the capture with {}.", Subcommand("validate"))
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
    if not prediction.fit.is_trusted:
        yield misfit_sentence(prediction.fit) + " Do not rely on the prediction."
    if doubts := trust_of(prediction.run).doubts:
        yield joined(["The prediction is in doubt.", *map(doubt_sentence, doubts)], " ")
    if trust_of(prediction.run).pmu_on:
        yield Text("Counters were on, which slows every hand-over. Predict from a capture without them.")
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
    if prediction.depends_on == "division":
        ways = (PercentChange(prediction.change_pct_under(Unknowns(division=way))) for way in _WAYS_TO_DIVIDE)
        yield Text(
            "With every n-th piece of the work in a block: {}. With neighbours: {}. With equal shares: {}.", *ways
        )
    for change in prediction.changes:
        yield from change.remarks(prediction.model, prediction.changed.program)


def _why_no_effect(prediction: Prediction) -> Iterator[Text]:
    changes, program, launch = prediction.changes, prediction.model.program, prediction.run.launch
    reasons: list[Text] = []
    for change in changes:
        reasons += change.already_so(program, launch)
        if change is not changes[-1]:
            program = change.apply(program, launch, LIKELIEST)
    if reasons:
        yield from reasons
    elif prediction.changes and not prediction.change:
        yield Text(
            "The run ends when it did: what was changed is off the model's critical path, "
            "or waits for something else, such as a core or its submission."
        )


class MeasuredCosts(Struct, frozen=True, kw_only=True):
    """The model's costs. `first_` is for the first row of a thread's round, and the other for each further row."""

    source: Literal["stamps", "gaps"]
    threads: int
    rows_per_core: int
    first_notice_us: float
    notice_us: float
    complete_us: float  # for each task, after its last row
    release_us: float
    first_dispatch_us: float
    dispatch_us: float
    dispatch_task_us: float  # for each further task in a batch
    dummy_us: float
    pickup_us: float
    send_us: float  # how much later each further row of a batch starts
    switch_us: float
    resume_us: float


class Forecast(Struct, frozen=True, kw_only=True):
    """The keys that a prediction has wherever it appears: in `simulate`, in advice and in a comparison."""

    change: list[str]  # the arguments of `swimlane simulate`
    change_pct: float
    range_pct: tuple[float, float]
    outlook: Outlook
    depends_on: str


class PredictionJson(Forecast, frozen=True, kw_only=True):
    """`makespan_us` is `recorded_us` after the likeliest change. `changed_model_us` is one of the runs behind that."""

    launch: int
    rank: str | None
    recorded_us: float
    model_us: float
    model_error_pct: float
    changed_model_us: float
    makespan_us: float
    submissions: Submissions | None  # whether they keep their times or follow the run; null if none is recorded
    costs: MeasuredCosts
    notes: list[str]
    assumptions: str = ASSUMPTIONS


class WhatIfJson(Struct, frozen=True, kw_only=True):
    """The figures are null if the model cannot be run, and `notes` says why."""

    change: list[str]
    factors: dict[str, float]
    makespan_us: float | None = None
    change_pct: float | None = None
    range_pct: tuple[float, float] | None = None
    outlook: Outlook | None = None
    depends_on: str | None = None
    model_us: float | None = None  # the unchanged program in the model
    unscaled_halves: list[str] = []  # kernels that share MIX tasks with the scaled ones, and so still hold those up
    notes: list[str]
    assumptions: str = ASSUMPTIONS


def forecast(prediction: Prediction) -> Forecast:
    return Forecast(
        change=prediction.arguments,
        change_pct=prediction.change_pct,
        range_pct=prediction.range_pct,
        outlook=prediction.outlook,
        depends_on=DEPENDS_ON[prediction.depends_on],
    )


def prediction_json(prediction: Prediction, rank: str, notes: list[str]) -> PredictionJson:
    return PredictionJson(
        **asdict(forecast(prediction)),
        launch=prediction.run.launch.number,
        rank=rank or None,
        recorded_us=us(prediction.run.makespan),
        model_us=prediction.model_us,
        model_error_pct=prediction.fit.error_pct,
        changed_model_us=prediction.changed_model_us,
        makespan_us=prediction.makespan_us,
        submissions=submissions_of(prediction.run),
        costs=measured_costs(prediction.model),
        notes=notes,
    )


def what_if_json(asked: WhatIf, collectives: Collection[str]) -> WhatIfJson:
    answer = asked.answer
    if not isinstance(answer, Prediction):
        return WhatIfJson(
            change=asked.arguments, factors=asked.factors, notes=[str(obstacle_sentence(answer, asked.run))]
        )
    return WhatIfJson(
        **asdict(forecast(answer)),
        factors=asked.factors,
        makespan_us=answer.makespan_us,
        model_us=answer.model_us,
        unscaled_halves=asked.unscaled_halves,
        notes=list(map(str, notes_on(answer, collectives))),
    )


def measured_costs(model: Model) -> MeasuredCosts:
    costs = model.costs
    return MeasuredCosts(
        source="stamps" if has_stamps(model.schedule) else "gaps",
        threads=model.program.chip.threads,
        rows_per_core=costs.rows_per_core,
        first_notice_us=us(costs.notice.first_row),
        notice_us=us(costs.notice.per_row),
        complete_us=us(costs.complete),
        release_us=us(costs.release),
        first_dispatch_us=us(costs.dispatch.first_row),
        dispatch_us=us(costs.dispatch.per_row),
        dispatch_task_us=us(costs.dispatch.per_task),
        dummy_us=us(costs.dummy),
        pickup_us=us(costs.pickup),
        send_us=us(costs.send),
        switch_us=us(costs.switch),
        resume_us=us(costs.resume),
    )
