"""A long run cut into stretches that are short enough to be simulated many times.

A cut is made where the run is quietest. In a model's layers that is the same place each time.
"""

from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.simulation.changes.change import Changes
from swimlane.analysis.simulation.model import Model, model_of
from swimlane.analysis.simulation.prediction import Prediction, predict
from swimlane.model.columns import MISSING, Ints, Mask, marked, missing, pick, sum_by
from swimlane.model.launch import Launch
from swimlane.model.names import kernel_family

_FEWEST_ROWS = 400  # with the next, room to find a quiet place for the cut
_MOST_ROWS = 2000  # so that all trials together take about a tenth of a second
_USUAL_WITHIN = 0.1  # of the median work; such a stretch spares building another model


class Excerpts:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._stretch = _stretch_of_task(schedule)
        self._count = int(self._stretch.max()) + 1
        self._models: dict[int, Model] = {0: model_of(schedule)} if self._count == 1 else {}

    @property
    def is_whole(self) -> bool:
        return self._count == 1

    @property
    def models(self) -> list[Model]:
        """Those that have been asked for."""
        return list(self._models.values())

    def model_for(self, families: Collection[str]) -> Model:
        """Of a stretch with a usual amount of these families' work: if possible, one that already has its model."""
        if self.is_whole:
            return self._models[0]
        work = self._work_by_stretch(families)
        in_order = np.argsort(work, kind="stable")
        median = int(in_order[np.searchsorted(np.cumsum(work[in_order]), work.sum() / 2)])
        is_usual = np.isclose(work, work[median], rtol=_USUAL_WITHIN)
        chosen = next((stretch for stretch in self._models if is_usual[stretch]), median)
        if chosen not in self._models:
            self._models[chosen] = model_of(Schedule(_part_of(self._schedule, self._stretch == chosen)))
        return self._models[chosen]

    def predict(self, changes: Changes, families: Collection[str]) -> Prediction:
        """For the whole run, of a change to these families."""
        prediction = predict(self.model_for(families), changes)
        change = self.change_of_run(prediction.change, prediction.model, families)
        return replace(prediction, run=self._schedule, change=max(change, -1.0))

    def change_of_run(self, change: float, model: Model, families: Collection[str]) -> float:
        """What happens to some families in one stretch happens in the run as often as their work does."""
        if self.is_whole:
            return change
        work = self._work_by_stretch(families)
        stretch = next(stretch for stretch, own in self._models.items() if own is model)
        saving = round(-change * model.schedule.makespan * float(work.sum() / work[stretch]))
        return -saving / self._schedule.makespan

    def _work_by_stretch(self, families: Collection[str]) -> Ints:
        rows, kernels = self._schedule.launch.rows, self._schedule.launch.kernels
        own = np.flatnonzero(np.array([kernel_family(name) in families for name in kernels.names])[kernels.of_row])
        return sum_by(self._stretch[rows.task[own]], np.maximum(rows.end[own] - rows.start[own], 1), self._count)


def _stretch_of_task(schedule: Schedule) -> Ints:
    """Missing for a task without rows."""
    first_rows = np.flatnonzero(marked(len(schedule.launch.rows), schedule.first_row))
    task = schedule.launch.rows.task[first_rows]
    rows_before = np.concatenate([[0], np.cumsum(schedule.row_count[task])])
    quiet = schedule.start[task] - np.roll(np.maximum.accumulate(schedule.end[task]), 1)

    cuts = [0]
    while rows_before[-1] - rows_before[cuts[-1]] > _MOST_ROWS:
        earliest, latest = np.searchsorted(rows_before, rows_before[cuts[-1]] + np.array([_FEWEST_ROWS, _MOST_ROWS]))
        if earliest == len(task):
            break
        cuts.append(int(earliest + quiet[earliest : latest + 1].argmax()))
    stretch = missing(len(schedule.start))
    stretch[task] = np.cumsum(marked(len(task), np.array(cuts))) - 1
    return stretch


def _part_of(schedule: Schedule, timed: Mask) -> Launch:
    """The launch of these tasks alone, with the tasks without rows that follow them."""
    launch, edges = schedule.launch, schedule.launch.edges
    kept = timed | ((schedule.stands_for >= 0) & timed[schedule.stands_for])
    index = np.where(kept, np.cumsum(kept) - 1, MISSING)
    tasks = launch.tasks.take(kept)
    rows = launch.rows.take(kept[launch.rows.task])
    steps = launch.steps.take((launch.steps.task >= 0) & kept[launch.steps.task])
    phases = launch.phases.take((launch.phases.end >= rows.start[0]) & (launch.phases.start <= rows.end.max()))
    edges = edges.take(kept[edges.pred] & kept[edges.succ])
    return replace(
        launch,
        tasks=replace(tasks, parent=pick(index, tasks.parent)),
        rows=replace(rows, task=index[rows.task]),
        steps=replace(steps, task=index[steps.task]),
        phases=replace(phases, task=pick(index, phases.task)),
        edges=replace(edges, pred=index[edges.pred], succ=index[edges.succ]),
    )
