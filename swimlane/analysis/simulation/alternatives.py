"""The prediction if submissions did the other thing: a capture cannot prove whether they would follow a changed run.

In the unchanged program, both ways give the same run.
"""

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.schedule.holds import submission_time
from swimlane.analysis.simulation.changes.change import apply_changes
from swimlane.analysis.simulation.excerpts import Excerpts
from swimlane.analysis.simulation.luck import counted_change
from swimlane.analysis.simulation.model import Submissions, submissions_of
from swimlane.analysis.simulation.prediction import Advice, Alternative, Prediction
from swimlane.analysis.simulation.runtime.engine import Outcome
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.model.columns import max_by, missing, order_by, pick

THE_OTHER: dict[Submissions, Submissions] = {"keep": "follow", "follow": "keep"}

_NOTABLE_DIFFERENCE = 0.01  # of the makespan; two runs of one program differ by as much
_MOST_ROWS_FOR_A_THIRD_RUN = 50_000  # beyond it a run of the model is felt, so a bound must do


def with_alternative(prediction: Prediction) -> Prediction:
    assumed = submissions_of(prediction.run)
    if assumed is None or not prediction.changes:
        return prediction
    if assumed == "follow" and len(prediction.changed.program.rows) > _MOST_ROWS_FOR_A_THIRD_RUN:
        best = _change_until_last_submission(prediction)
        if best - prediction.change > _NOTABLE_DIFFERENCE:
            return _if_notable(prediction, Alternative("keep", best, at_most=True))
    return _if_notable(prediction, Alternative(THE_OTHER[assumed], _change_otherwise(prediction)))


def with_alternatives(advice: list[Advice], excerpts: Excerpts) -> list[Advice]:
    """The largest saving runs into the submissions first. If they do not matter to it, the rest are not tried again."""
    if not advice or (first := _for_advice(advice[0], excerpts)).prediction.alternative is None:
        return advice
    return [first, *(_for_advice(each, excerpts) for each in advice[1:])]


def _for_advice(advice: Advice, excerpts: Excerpts) -> Advice:
    prediction, run = advice.prediction, advice.prediction.run
    assumed = submissions_of(run)
    if assumed is None or (excerpts.is_whole and _differs_only_after_submissions(prediction)):
        return advice
    if assumed == "follow" and not excerpts.is_whole:
        # A stretch cannot show what fixed submissions do to the whole run, but it cannot end before the last of them.
        saving = min(prediction.saving, run.run_end - int(submission_time(run).max()))
        alternative = Alternative("keep", -saving / run.makespan, at_most=True)
    else:
        change = excerpts.change_of_run(_change_otherwise(prediction), prediction.model, advice.kernels)
        alternative = Alternative(THE_OTHER[assumed], change)
    return replace(advice, prediction=_if_notable(prediction, alternative))


def _if_notable(prediction: Prediction, alternative: Alternative) -> Prediction:
    is_notable = abs(alternative.change - prediction.change) > _NOTABLE_DIFFERENCE
    return replace(prediction, alternative=alternative) if is_notable else prediction


def _change_otherwise(prediction: Prediction) -> float:
    model, changes = prediction.model, prediction.changes
    retimed = _keeping_their_times if submissions_of(model.schedule) == "follow" else _following_the_run
    otherwise = replace(model, program=retimed(model.program, model.outcome))
    return counted_change(model.makespan, apply_changes(otherwise, changes).makespan, changes)


def _change_until_last_submission(prediction: Prediction) -> float:
    """If submissions keep their times, the run cannot end before its last task with rows is submitted."""
    model, changed = prediction.model, prediction.changed
    last = model.outcome.submitted[np.flatnonzero(changed.program.tasks.blocks)].max()
    return float(last - changed.outcome.start.min()) / max(model.makespan, 1) - 1


def _differs_only_after_submissions(prediction: Prediction) -> bool:
    """Then submissions that follow the run keep their times too."""
    before, after = prediction.model.outcome, prediction.changed.outcome
    last_submission = before.submitted.max()
    ends_before, ends_after = (np.sort(each.end[each.end <= last_submission]) for each in (before, after))
    return np.array_equal(ends_before, ends_after)


def _keeping_their_times(program: Program, outcome: Outcome) -> Program:
    """The orchestrator goes at its own pace."""
    tasks = replace(program.tasks, anchor=missing(len(program.tasks)), submit_delay=outcome.submitted)
    return replace(program, tasks=tasks)


def _following_the_run(program: Program, outcome: Outcome) -> Program:
    """The orchestrator waits for room: each submission keeps its distance from the last retirement before it."""
    retired = max_by(program.layout.task, outcome.finish, len(program.tasks))
    retired = np.where(retired >= 0, retired + program.tasks.transfer, retired)
    in_order = order_by(retired)[np.count_nonzero(retired < 0) :]
    anchor = pick(in_order, np.searchsorted(retired[in_order], outcome.submitted) - 1)
    delay = outcome.submitted - np.maximum(pick(retired, anchor), 0)
    return replace(program, tasks=replace(program.tasks, anchor=anchor, submit_delay=delay))
