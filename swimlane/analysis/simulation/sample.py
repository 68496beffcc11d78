"""The stretches of a run that are simulated in its place. A short run is its own sample.

A prediction takes a dozen runs of the model, and advice several times as many. So a long run is cut where it is
quietest, stretches that are alike are put together, and one of each kind stands for the time that its kind takes.
"""

from collections.abc import Collection
from functools import cached_property
from math import isclose
from typing import TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.holds import submission_anchor, submission_time
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.analysis.schedule.row_groups import families_of
from swimlane.analysis.simulation.model import model_of, submissions_of
from swimlane.analysis.simulation.runtime.submissions import steady_submissions
from swimlane.analysis.simulation.unknowns import LIKELIEST, Unknowns
from swimlane.model.columns import MISSING, Floats, Ints, Mask, marked, missing, pick, sum_by
from swimlane.model.launch import Launch
from swimlane.model.tables import Rows, Steps

_MOST_ROWS_WHOLE = 3000  # up to here, all of advice takes less than a second
_FEWEST_ROWS = 500  # of a stretch; several waves on a full chip, so that its two ends matter little
_MOST_ROWS = 1500  # room to find a quiet place for the cut
_MOST_OVERLAP = 0.1  # of a stretch's time: how far its rows may reach into the next, which the model will not see
_ALIKE_WITHIN = 0.1  # the share of their work and of their path in which two stretches of one kind may differ
_NEGLIGIBLE = 0.01  # of the makespan; what is unlike the rest and takes less cannot make a change a gain
_MOST_KINDS = 6  # each costs as much as a run of one layer

_OfTasks = TypeVar("_OfTasks", Rows, Steps)


class Stretch(Struct, frozen=True, eq=False):
    schedule: Schedule
    share: float  # of the run's makespan, which is spent in stretches like this one


class Sample(Struct, frozen=True, eq=False, dict=True):
    run: Schedule
    stretches: list[Stretch]

    @classmethod
    def whole(cls, run: Schedule) -> "Sample":
        return cls(run, [Stretch(run, 1.0)])

    @cached_property
    def is_whole(self) -> bool:
        return self.stretches[0].schedule is self.run

    def is_typical_for(self, kernels: Collection[str]) -> bool:
        """Whether these kernels keep as many cores busy in the stretches as they do in the run."""

        def busy_cores(schedule: Schedule) -> float:
            rows, is_named = schedule.launch.rows, schedule.launch.kernels.rows_named(kernels)
            return int((rows.end - rows.start)[is_named].sum()) / max(schedule.makespan, 1)

        in_sample = sum(stretch.share * busy_cores(stretch.schedule) for stretch in self.stretches)
        return isclose(in_sample, busy_cores(self.run), rel_tol=_ALIKE_WITHIN)

    def within_submissions(self, change: float, tasks_left: float = 1, unknowns: Unknowns = LIKELIEST) -> float:
        """The run's change, given that of its stretches, which cannot show it catching up with its orchestrator.

        A task of the path starts no sooner than it is submitted, which is sooner if only a share of the tasks is left.
        """
        if self.is_whole or unknowns.submissions == "follow":
            return change
        run, task = self.run, observed_path(self.run).task
        time = self._slow_submissions if unknowns.slow else self._submissions
        task = task[(time[task] >= 0) & ((unknowns.submissions == "keep") | (submission_anchor(run)[task] < 0))]
        submitted = tasks_left * (time[task] - run.run_start)
        ends = submitted + (1 + change) * (run.run_end - run.start[task])
        return max(change, float(ends.max(initial=0)) / run.makespan - 1)

    @cached_property
    def _submissions(self) -> Ints:
        if submissions_of(self.run):
            return submission_time(self.run)
        return steady_submissions(self.run, model_of(self.stretches[0].schedule).costs, slow=False)

    @cached_property
    def _slow_submissions(self) -> Ints:
        return steady_submissions(self.run, model_of(self.stretches[0].schedule).costs, slow=True)


@once_per_schedule
def sample_of(run: Schedule) -> Sample:
    if len(run.launch.rows) <= _MOST_ROWS_WHOLE:
        return Sample.whole(run)
    stretch_of_task, time = _cut(run)
    if len(time) == 1:
        return Sample.whole(run)
    stretches = [
        Stretch(Schedule(_part_of(run, stretch_of_task == typical)), share)
        for typical, share in _kinds(_make_up(run, stretch_of_task, len(time)), time / time.sum())
    ]
    return Sample(run, stretches)


def _cut(run: Schedule) -> tuple[Ints, Ints]:
    """The stretch of each task that has rows, and the time of each stretch. The times add up to the makespan."""
    task = run.launch.rows.task[np.flatnonzero(marked(len(run.launch.rows), run.first_row))]
    rows_before = np.concatenate([[0], np.cumsum(run.row_count[task])])
    start, ended_before = run.start[task], np.roll(np.maximum.accumulate(run.end[task]), 1)
    quiet = start - ended_before

    cuts, passed = [0], 0
    while rows_before[-1] - rows_before[passed] > _MOST_ROWS:
        earliest, latest = np.searchsorted(rows_before, rows_before[passed] + np.array([_FEWEST_ROWS, _MOST_ROWS]))
        if earliest == len(task):
            break
        passed = int(earliest + quiet[earliest : latest + 1].argmax())
        if -quiet[passed] <= _MOST_OVERLAP * (start[passed] - start[cuts[-1]]):
            cuts.append(passed)
    stretch = missing(len(run.start))
    stretch[task] = np.cumsum(marked(len(task), np.array(cuts))) - 1
    return stretch, np.diff(start[cuts], append=run.run_end)


def _make_up(run: Schedule, stretch_of_task: Ints, size: int) -> Floats:
    """A line for each stretch: each family's share of the work, then its share of the path in kernels and in waits."""
    rows, families, path = run.launch.rows, families_of(run), observed_path(run)
    width = len(families.names)
    cell = stretch_of_task[rows.task] * width + families.of_row
    wait = path.compute_start - path.waits[:, 0]

    def by_family(cells: Ints, time: Ints) -> Ints:
        return sum_by(cells, time, size * width).reshape(size, width)

    work = by_family(cell, rows.end - rows.start)
    on_path = np.hstack([by_family(cell[path.row], path.compute), by_family(cell[path.row], wait)])
    return np.hstack([time / np.maximum(time.sum(axis=1, keepdims=True), 1) for time in (work, on_path)])


def _kinds(make_up: Floats, share: Floats) -> list[tuple[int, float]]:
    """The most typical stretch of each kind, and the kind's share. The least like any so far founds the next kind."""

    def distance_from(line: Floats) -> Floats:
        return np.asarray(np.abs(make_up - line).sum(axis=1) / 4)  # from 0 to 1, since each line adds up to 2

    def most_typical(members: Mask) -> int:
        middle = np.average(make_up, axis=0, weights=share * members)
        return int(np.where(members, distance_from(middle), np.inf).argmin())

    takes_time = share > 0
    distances = [distance_from(make_up[most_typical(takes_time)])]
    while len(distances) < _MOST_KINDS:
        nearest = np.min(distances, axis=0)
        unlike = share * (nearest > _ALIKE_WITHIN)
        if unlike.sum() < _NEGLIGIBLE:
            break
        distances.append(distance_from(make_up[(unlike * nearest).argmax()]))
    kinds = [takes_time & (np.argmin(distances, axis=0) == kind) for kind in range(len(distances))]
    return [(most_typical(members), float(share[members].sum())) for members in kinds]


def _part_of(schedule: Schedule, timed: Mask) -> Launch:
    """The launch of these tasks alone, with the tasks without rows that follow them."""
    launch, edges = schedule.launch, schedule.launch.edges
    kept = timed | ((schedule.stands_for >= 0) & timed[schedule.stands_for])
    index = np.where(kept, np.cumsum(kept) - 1, MISSING)
    tasks = launch.tasks.take(kept)

    def of_kept_tasks(table: _OfTasks) -> _OfTasks:
        own = table.take(pick(index, table.task) >= 0)
        return replace(own, task=index[own.task])

    rows = of_kept_tasks(launch.rows)
    phases = launch.phases.take((launch.phases.end >= rows.start[0]) & (launch.phases.start <= rows.end.max()))
    edges = edges.take(kept[edges.pred] & kept[edges.succ])
    return replace(
        launch,
        tasks=replace(tasks, parent=pick(index, tasks.parent)),
        rows=rows,
        damaged_rows=of_kept_tasks(launch.damaged_rows),
        steps=of_kept_tasks(launch.steps),
        phases=replace(phases, task=pick(index, phases.task)),
        edges=replace(edges, pred=index[edges.pred], succ=index[edges.succ]),
    )
