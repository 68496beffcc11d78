"""Stage kernels early; and for advice, which kernels, and which producers must get the flag for that."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.schedule.holds import is_staged, starts_together
from swimlane.analysis.schedule.recorded import Links
from swimlane.analysis.schedule.staging import has_flags, unflagged_edges
from swimlane.analysis.simulation.changes.change import Candidate, Listed, apply_changes
from swimlane.analysis.simulation.changes.evidence import Evidence, PathByFamily
from swimlane.analysis.simulation.changes.selection import each_named
from swimlane.analysis.simulation.model import Model, has_stamps
from swimlane.analysis.simulation.runtime.engine import Outcome
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.analysis.units import us
from swimlane.model.columns import Ints, Mask, count, distinct, marked, max_by
from swimlane.model.launch import Launch
from swimlane.model.tables import TASK_KIND_NAMES
from swimlane.model.values import Count, Text, Time

_MOST_CONSIDERED = 15  # families, those with the longest waits; the rest have little to gain
_STAGED_AT_ONCE = 5  # families in one piece of advice, so that it stays one edit
_WORTH_A_SEARCH = 0.15  # of the run, in waits that staging could shorten; the second way costs two runs of the model
_MOST_NAMED = 8  # producers, so that the sentence stays readable


class Early(Listed):
    option = "--early"
    metavar = "K,..."
    meaning = "The tasks of K are staged early where there is room."
    saves_hand_overs = True
    advice_kind = "early"
    most_advised = 1  # two sets of kernels to stage would overlap

    def apply(self, program: Program, launch: Launch) -> Program:
        flagged, edges = program.tasks.flagged, program.edges
        for selected in each_named(launch, self.texts):
            flagged = flagged | marked(len(flagged), edges.pred[selected.among(program)[edges.succ]])
        return replace(program, tasks=replace(program.tasks, flagged=flagged))

    def remarks(self, model: Model, changed: Program) -> Iterator[Text]:
        if not has_stamps(model.schedule):
            yield Text("Early dispatch may gain less: only a capture at level 2 tells how much of a gap it can remove.")
        for selected in each_named(model.schedule.launch, self.texts):
            if left := count(selected.among(changed) & changed.tasks.together):
                yield Text("The model does not stage sync_start tasks, and {} has {:,}.", selected.name, left)

    def already_so(self, model: Model, changed: Program) -> Iterator[Text]:
        if len(changed.fused_away):  # a fused task is not what either of its parts was
            return
        for name, tasks in each_named(model.schedule.launch, self.texts):
            waiting = tasks[model.schedule.gate[tasks] >= 0]
            if not len(waiting):
                yield Text("--early {} changes nothing: its tasks wait for no other kernel.", name)
            elif model.program.stageable[waiting].all():
                yield Text("--early {} changes nothing: its tasks are already staged where there is room.", name)

    @classmethod
    def candidates(cls, evidence: Evidence) -> Iterator[Candidate]:
        """One hand-over is short, so several families are staged together. Two ways to choose them are tried."""
        if not evidence.costs.know_hand_overs:
            return
        path = evidence.path
        unflagged = unflagged_edges(path.schedule.launch)
        steps = _kept_from_staging(path, unflagged)
        names = [path.names[family] for family, _ in path.largest(path.wait, steps)[:_MOST_CONSIDERED]]
        longest = names[:_STAGED_AT_ONCE]
        if longest:
            yield _candidate(path, steps, unflagged, longest)
        if len(names) > len(longest) and path.wait[steps].sum() >= _WORTH_A_SEARCH * path.schedule.makespan:
            gaining = _gaining_most(names, evidence.model_for(names))
            if gaining and set(gaining) != set(longest):
                yield _candidate(path, steps, unflagged, gaining)


def _candidate(path: PathByFamily, stageable: Mask, unflagged: Links, names: list[str]) -> Candidate:
    is_chosen = np.array([name in names for name in path.names])
    steps = stageable & is_chosen[path.family]
    wait = int(path.wait[steps].sum())
    producers = _producers(path, unflagged, is_chosen)
    hand_overs = "the hand-over" if count(steps) == 1 else Count(count(steps), "hand-over")
    proviso = "" if has_flags(path.schedule.launch) else " (some may have it already)"
    return Candidate(
        change=Early(names),
        against="scheduling",
        target=",".join(names),
        families=names,
        producers=producers,
        evidence=Text("The path waits {} in all for {}.", Time(us(wait)), hand_overs),
        assumption=Text("With the early-dispatch flag on {}{}", _listed(producers), proviso),
        promise=wait,
    )


def _kept_from_staging(path: PathByFamily, unflagged: Links) -> Mask:
    """The steps of the path that a flag on their producers could stage."""
    schedule = path.schedule
    lacks_a_flag = marked(len(schedule.start), unflagged.succ)
    return path.after_producer & ~is_staged(schedule)[path.row] & (lacks_a_flag & ~starts_together(schedule))[path.task]


def _gaining_most(names: list[str], model: Model) -> list[str]:
    """A long wait may be for cores or for the threads, and stay. One run with all staged shows which waits go."""
    path = PathByFamily(model.schedule)
    present = [name for name in names if name in path.names]  # a stretch of a long run may lack some

    def step_times(outcome: Outcome) -> Ints:
        end = max_by(model.program.layout.task, outcome.end, len(model.program.tasks))
        return np.diff(end[path.task], prepend=0)

    gain = step_times(model.outcome) - step_times(apply_changes(model, [Early(present)]).outcome)
    gaining = [path.names[family] for family, _ in path.largest(gain, path.is_named)]
    return [name for name in gaining if name in names][:_STAGED_AT_ONCE]


def _producers(path: PathByFamily, edges: Links, is_chosen: Mask) -> list[str]:
    """Of all tasks of the chosen families. A producer without rows goes by its kind."""
    launch = path.schedule.launch
    family_of_row = path.family_of_kernel[launch.kernels.of_row]
    is_consumer = marked(len(launch.tasks), launch.rows.task[is_chosen[family_of_row]])
    is_producer = marked(len(launch.tasks), edges.pred[is_consumer[edges.succ]])
    families = distinct(family_of_row[is_producer[launch.rows.task]]).tolist()
    kinds = distinct(launch.tasks.kind[is_producer & ~launch.timed]).tolist()
    return [*(path.names[family] for family in families), *(f"{TASK_KIND_NAMES[kind]} tasks" for kind in kinds)]


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
