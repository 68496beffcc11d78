"""The recorded schedule as one graph of rows, walked backwards for slack and forwards for what-if estimates.

A row starts a fixed hand-over delay after the later of its task's producers and the previous row on its core.
"""

import numpy as np

from swimlane.analysis.schedule.dag import longest_paths, positions
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import Ints, max_by, min_by, order_by


class Replay:
    """Nodes are the rows, then an entry and an exit for each task that has not exactly one row."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        rows = schedule.launch.rows
        others = np.flatnonzero(schedule.row_count != 1)
        timed = schedule.launch.timed[others]
        entry, exit_ = schedule.first_row.copy(), schedule.first_row.copy()
        entry[others] = len(rows) + np.arange(len(others))
        exit_[others] = entry[others] + np.where(timed, len(others), 0)  # without rows, the entry is the exit

        shared = np.flatnonzero(schedule.row_count[rows.task] > 1)
        previous = schedule.previous_row
        queued = np.flatnonzero((previous >= 0) & (rows.end[previous] <= rows.start))
        links = schedule.binding
        source = np.concatenate([exit_[links.pred], entry[rows.task[shared]], shared, previous[queued]])
        target = np.concatenate([entry[links.succ], shared, exit_[rows.task[shared]], queued])

        # Time orders the nodes; the graph's rank breaks the ties between kernels of no length.
        done = np.maximum(schedule.done[others], schedule.run_start)
        entered = np.where(timed, schedule.start[others], done)
        start, self._end = np.concatenate([rows.start, entered, done]), np.concatenate([rows.end, entered, done])
        task = np.concatenate([rows.task, others, others])
        stage = np.repeat([1, 0, 2], [len(rows), len(others), len(others)])
        place = positions(order_by(start, self._end, schedule.graph_place[task], stage))
        order = order_by(place[source])
        self._source, self._target = source[order], target[order]

        # An entry passes on when its producers end, not when its first row starts.
        self._end[entry[others]] = np.maximum(schedule.ready[others], schedule.run_start)
        free = np.maximum(max_by(target, self._end[source], len(start)), schedule.run_start)
        self._delay = rows.start - free[: len(rows)]
        self._duration = rows.end - rows.start

    def task_slack(self) -> Ints:
        """How much later each task could end without moving the end of the run: the least slack of its rows."""
        schedule, rows = self._schedule, self._schedule.launch.rows
        weight = self._of_nodes(self._delay + self._duration)
        following = longest_paths(self._target[::-1], self._source[::-1], weight, np.zeros_like(weight))
        return min_by(rows.task, schedule.run_end - rows.end - following[: len(rows)], len(schedule.start))

    def makespan(self, duration: Ints | None = None, *, with_delays: bool = True) -> int:
        """The makespan with other row durations, or without hand-over delays. No row starts before it was submitted."""
        schedule, rows = self._schedule, self._schedule.launch.rows
        delay = self._delay if with_delays else np.zeros_like(self._delay)
        weight = self._of_nodes(delay + (self._duration if duration is None else duration))
        not_before = np.minimum(schedule.submitted[rows.task], rows.start) - delay
        free = longest_paths(
            self._source, self._target, weight, np.maximum(self._of_nodes(not_before), schedule.run_start)
        )
        return int((free + weight).max(initial=schedule.run_start)) - schedule.run_start

    def _of_nodes(self, of_rows: Ints) -> Ints:
        return np.concatenate([of_rows, np.zeros(len(self._end) - len(of_rows), np.int64)])
