"""What a changed program would take: the result of `swimlane simulate`."""

from collections.abc import Collection, Iterator
from typing import Literal

import numpy as np
from msgspec import Struct

from swimlane.analysis.checks.doubts import doubts_about
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.staging import misses_flags
from swimlane.analysis.simulation.changes.options import Changes
from swimlane.analysis.simulation.changes.selection import each_named, factors_by_kernel
from swimlane.analysis.simulation.model import (
    NOTABLE_DIFFERENCE,
    SUBMISSIONS_DO,
    THE_OTHER,
    Model,
    Submissions,
    Trial,
    has_stamps,
    submissions_of,
)
from swimlane.analysis.simulation.no_gain import reversal, why_no_effect
from swimlane.analysis.units import us
from swimlane.model.columns import count, distinct, marked
from swimlane.model.launch import Launch

ASSUMPTIONS = (
    "The program is placed anew by a model of the scheduler, with costs measured from this capture. "
    "Kernels are taken not to slow each other down, and to do the same work however it is divided."
)
WITHOUT_FLAGS = (
    "The capture does not tell which tasks have the early-dispatch flag, so the model stages only those that were "
    "seen staged. A deps.json with the flags may give other figures."
)

_MOST_ROWS_FOR_A_THIRD_RUN = 50_000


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


class Alternative(Struct, frozen=True):
    """The prediction if submissions did the other thing."""

    submissions: Submissions
    makespan_us: float
    change_pct: float
    at_most: bool = False  # the gain is only a bound, which spares a long run a third simulation


class Prediction(Struct, frozen=True, kw_only=True):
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
    alternative: Alternative | None  # only where it differs by more than a point
    costs: MeasuredCosts
    notes: list[str]
    assumptions: str = ASSUMPTIONS


def predict(
    model: Model, changes: Changes, trial: Trial, *, rank: str = "", collectives: Collection[str] = ()
) -> Prediction:
    schedule = model.schedule
    alternative = _alternative(model, changes, trial)
    return Prediction(
        launch=schedule.launch.number,
        rank=rank or None,
        change=changes.arguments,
        recorded_us=us(schedule.makespan),
        model_us=us(model.unchanged.makespan),
        model_error_pct=model.fit.error_pct,
        changed_model_us=us(trial.outcome.makespan),
        makespan_us=changed_makespan_us(schedule, trial.change),
        change_pct=100 * trial.change,
        submissions=submissions_of(schedule),
        alternative=alternative,
        costs=_measured_costs(model),
        notes=[*_doubts(model, collectives), *_remarks(model, changes, trial), *_about(alternative), *_flags(model)],
    )


def changed_makespan_us(schedule: Schedule, change: float) -> float:
    return us(round(schedule.makespan * (1 + change)))


def unscaled_halves(launch: Launch, changes: Changes) -> list[str]:
    """The kernels that share MIX tasks with those that are made faster, and so still hold them up."""
    rows, kernels = launch.rows, launch.kernels
    factors = factors_by_kernel(launch, changes.scale)
    is_faster = np.array([factors.get(name, 1) < 1 for name in kernels.names])[kernels.of_row]
    in_faster_task = marked(len(launch.tasks), rows.task[is_faster])[rows.task]
    return [kernels.names[kernel] for kernel in distinct(kernels.of_row[in_faster_task & ~is_faster]).tolist()]


def _alternative(model: Model, changes: Changes, trial: Trial) -> Alternative | None:
    assumed = submissions_of(model.schedule)
    if assumed is None or not changes.arguments:
        return None
    if assumed == "follow" and len(trial.program.rows) > _MOST_ROWS_FOR_A_THIRD_RUN:
        best = _change_until_last_submission(model, trial)
        if best - trial.change > NOTABLE_DIFFERENCE:
            return Alternative("keep", changed_makespan_us(model.schedule, best), 100 * best, at_most=True)
    change = model.otherwise.try_out(changes).change
    if abs(change - trial.change) <= NOTABLE_DIFFERENCE:
        return None
    return Alternative(THE_OTHER[assumed], changed_makespan_us(model.schedule, change), 100 * change)


def _change_until_last_submission(model: Model, trial: Trial) -> float:
    """If submissions keep their times, the run cannot end before its last task with rows is submitted."""
    unchanged = model.unchanged
    last = unchanged.submitted[np.flatnonzero(trial.program.tasks.blocks)].max()
    return float(last - trial.outcome.start.min()) / max(unchanged.makespan, 1) - 1


def _measured_costs(model: Model) -> MeasuredCosts:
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


def _doubts(model: Model, collectives: Collection[str]) -> Iterator[str]:
    if model.fit.doubt:
        yield f"{model.fit.doubt} Do not rely on the prediction."
    doubts = doubts_about(model.schedule)
    if doubts.about_graph or doubts.about_rows:
        yield " ".join(["The prediction is in doubt.", *doubts.about_rows, *doubts.about_graph])
    if shared := [name for name in model.schedule.launch.kernels.names if name in collectives]:
        yield f"Only this rank is modelled: the time of {', '.join(shared)} includes its wait for the others."


def _remarks(model: Model, changes: Changes, trial: Trial) -> Iterator[str]:
    launch, tasks = model.schedule.launch, trial.program.tasks
    if not trial.change and (by_chance := trial.outcome.makespan - model.unchanged.makespan):
        yield f"The model's run changed by {us(by_chance):+.2f} us through the luck of placement, which is not counted."
    if halves := unscaled_halves(launch, changes):
        yield f"MIX tasks also wait for {', '.join(halves)}; scale that too, or name the family."
    if (changes.early or changes.fuse or changes.drop_edge) and not model.costs.know_hand_overs:
        yield (
            f"A hand-over is taken to cost {us(model.costs.hand_over):.2f} us, going by {model.costs.hand_overs:,} "
            "in this capture. If that time is a transfer or a late submission, the change will not save it."
        )
    if changes.early and not has_stamps(model.schedule):
        yield "Early dispatch may gain less: only a capture at level 2 tells how much of a gap it can remove."
    for selected in each_named(launch, changes.early):
        if left := count(selected.among(trial.program) & tasks.together):
            yield f"The model does not stage sync_start tasks, and {selected.name} has {left:,}."
    yield from reversal(model, changes, trial)
    yield from why_no_effect(model, changes, trial)


def _flags(model: Model) -> Iterator[str]:
    if misses_flags(model.schedule):
        yield WITHOUT_FLAGS


def _about(alternative: Alternative | None) -> Iterator[str]:
    if alternative:
        assumed, other = SUBMISSIONS_DO[THE_OTHER[alternative.submissions]], SUBMISSIONS_DO[alternative.submissions]
        bound = "at best " if alternative.at_most else ""
        figures = f"{bound}{alternative.makespan_us:.2f} us ({alternative.change_pct:+.1f}%)"
        yield f"Submissions are taken to {assumed}, which the capture cannot prove. If they {other}: {figures}."
