"""A launch as the page holds it: chosen rows as columns, with their tasks, edges and waits, and a summary of the rest.

`assets/timeline/model.js` reads them. Times are nanoseconds on the launch's clock. A column named `..._step` holds
differences, which compress better.
"""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.checks.trust import has_known_past, trust_of
from swimlane.analysis.contents.binning import bin_run
from swimlane.analysis.placed import Placed
from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.holds import is_staged, release_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import task_slack
from swimlane.analysis.schedule.waits import waits_by_cause
from swimlane.model.columns import Ints, Mask, marked, missing, pick, run_starts
from swimlane.reports.html.timeline.panels import Stretch


class RowColumns(Struct, rename="camel"):
    start_step: list[int]
    duration: list[int]
    core: list[int]
    kernel: list[int]
    task_step: list[int]
    is_staged: list[bool]
    waits: list[list[int]]  # a column for each cause
    counters: dict[str, list[int]]  # empty unless they were counted in this very run


class TaskColumns(Struct, rename="camel"):
    label: list[str]
    first_kernel: list[int]  # of the rows that start first and end last; a MIX task has several
    last_kernel: list[int]
    kind: list[int]
    start_step: list[int]
    duration: list[int]
    row_count: list[int]
    slack: list[int]
    has_known_past: list[bool]
    last_producer_step: list[int]  # from the task itself; 0 if it has none


class EdgeColumns(Struct, rename="camel"):
    producer_step: list[int]
    consumer_step: list[int]  # from the edge's producer


class PathColumns(Struct):
    row: list[int] = []
    waits: list[list[int]] = []


class Detail(Struct):
    cores: list[str]
    rows: RowColumns
    tasks: TaskColumns
    edges: EdgeColumns
    path: PathColumns


def detail_of(schedule: Schedule, kept_rows: Mask, kernel_codes: Ints) -> Detail:
    """The tasks are those of the rows, and their neighbours. `kernel_codes` maps the launch's kernels to the page's."""
    launch = schedule.launch
    size = len(launch.tasks)
    row = np.flatnonzero(kept_rows)
    has_kept_row = marked(size, launch.rows.task[row])
    edges = launch.edges.take(launch.edges.orders & (has_kept_row[launch.edges.pred] | has_kept_row[launch.edges.succ]))
    gates = release_of(schedule).producer[has_kept_row]
    kept_tasks = has_kept_row | marked(size, edges.pred, edges.succ, gates[gates >= 0])
    task_codes = _codes(kept_tasks)
    return Detail(
        cores=launch.cores.names,
        rows=_row_columns(schedule, row, task_codes, kernel_codes),
        tasks=_task_columns(schedule, np.flatnonzero(kept_tasks), task_codes, kernel_codes),
        edges=EdgeColumns(_steps(task_codes[edges.pred]), (task_codes[edges.succ] - task_codes[edges.pred]).tolist()),
        path=_path_columns(schedule, _codes(kept_rows)) if trust_of(schedule).tells_path else PathColumns(),
    )


def _row_columns(schedule: Schedule, row: Ints, task_codes: Ints, kernel_codes: Ints) -> RowColumns:
    launch = schedule.launch
    rows = launch.rows
    # Without a graph, all that can be told is how long the core stood idle.
    free_to_start = schedule.ready[rows.task[row]] if launch.has_graph else schedule.core_free[row]
    waits = waits_by_cause(schedule, row, np.maximum(free_to_start, schedule.run_start))
    counters = launch.counters.columns_of(rows.counted[row]) if launch.counters and launch.counters.same_run else {}
    return RowColumns(
        start_step=_steps(rows.start[row]),
        duration=(rows.end[row] - rows.start[row]).tolist(),
        core=launch.cores.of_row[row].tolist(),
        kernel=kernel_codes[launch.kernels.of_row[row]].tolist(),
        task_step=_steps(task_codes[rows.task[row]]),
        is_staged=is_staged(schedule)[row].tolist(),
        waits=np.where(trust_of(schedule).tells_idle_time, waits.T, 0).tolist(),
        counters={name: column.tolist() for name, column in counters.items()},
    )


def _task_columns(schedule: Schedule, task: Ints, task_codes: Ints, kernel_codes: Ints) -> TaskColumns:
    launch = schedule.launch
    gate = pick(task_codes, release_of(schedule).producer[task])
    kernel_of_row = kernel_codes[launch.kernels.of_row]
    return TaskColumns(
        label=[launch.labels[each] for each in task.tolist()],
        first_kernel=pick(kernel_of_row, schedule.first_row[task]).tolist(),
        last_kernel=pick(kernel_of_row, schedule.last_row[task]).tolist(),
        kind=launch.tasks.kind[task].tolist(),
        start_step=_steps(schedule.start[task]),
        duration=(schedule.end[task] - schedule.start[task]).tolist(),
        row_count=schedule.row_count[task].tolist(),
        slack=(task_slack(schedule)[task] if trust_of(schedule).tells_path else missing(len(task))).tolist(),
        has_known_past=has_known_past(schedule)[task].tolist(),
        last_producer_step=np.where(gate >= 0, gate - task_codes[task], 0).tolist(),
    )


def _path_columns(schedule: Schedule, row_codes: Ints) -> PathColumns:
    path = observed_path(schedule)
    row = row_codes[path.row]
    kept = row >= 0
    return PathColumns(row[kept].tolist(), path.waits_by_cause[kept].T.tolist())


def _codes(kept: Mask) -> Ints:
    """Each entry's place among those that are kept; missing for the others."""
    codes = missing(len(kept))
    codes[kept] = np.arange(np.count_nonzero(kept))
    return codes


def _steps(values: Ints) -> list[int]:
    steps: list[int] = np.diff(values, prepend=0).tolist()
    return steps


class SummaryLane(Struct, rename="camel"):
    core: str | None  # None for the critical path
    kernel: list[int]
    busy_percent: list[int]


class Summary(Struct, rename="camel"):
    is_detailed: list[bool]
    stretches: list[Stretch]  # those that are summarised
    lanes: list[SummaryLane]


class Bins:
    """A launch with too many rows for the page: equal bins of time, a few with their rows and the rest summarised."""

    def __init__(self, placed: Placed, count: int) -> None:
        schedule = self._schedule = placed.schedule
        self._on_own_clock = replace(placed, label="", offset_ns=0)
        self._edges = np.linspace(schedule.run_start, schedule.run_end, count + 1)
        self._first_bin = self._bin_at(schedule.launch.rows.start)
        self._last_bin = self._bin_at(schedule.launch.rows.end)
        self._is_detailed = np.zeros(count, np.bool_)

    def keep_rows(self, stretches: Sequence[Stretch], most_rows: int) -> None:
        """Keep the rows of each stretch in turn, from its start and for as long as there is room."""
        starting_rows = np.bincount(self._first_bin, minlength=len(self._is_detailed))
        for stretch in stretches:
            first, last = self._bin_at(np.array(stretch))
            fresh = first + np.flatnonzero(~self._is_detailed[first : last + 1])
            room = most_rows - starting_rows[self._is_detailed].sum()
            self._is_detailed[fresh[np.cumsum(starting_rows[fresh]) <= room]] = True

    @property
    def kept_rows(self) -> Mask:
        """The rows that reach into a detailed bin."""
        detailed_before = np.concatenate([[0], np.cumsum(self._is_detailed)])
        kept: Mask = detailed_before[self._last_bin + 1] > detailed_before[self._first_bin]
        return kept

    @property
    def stretches(self) -> list[tuple[Stretch, bool]]:
        """They tile the launch. Each says whether its rows are kept."""
        firsts = np.flatnonzero(run_starts(self._is_detailed)).tolist()
        return [
            ((round(self._edges[first]), round(self._edges[after])), bool(self._is_detailed[first]))
            for first, after in zip(firsts, [*firsts[1:], len(self._is_detailed)], strict=True)
        ]

    def summary(self, kernel_codes: dict[str, int]) -> Summary:
        binned = bin_run([self._on_own_clock], len(self._is_detailed))
        codes = np.array([kernel_codes[name] for name in binned.kernels])
        lanes = [
            SummaryLane(
                core=lane.name if lane.core_type >= 0 else None,
                kernel=codes[lane.kernel].tolist(),
                busy_percent=np.ceil(np.round(100 * lane.busy, 6)).astype(int).tolist(),  # a short row still shows
            )
            for lane in binned.lanes
        ]
        return Summary(
            self._is_detailed.tolist(), [stretch for stretch, is_kept in self.stretches if not is_kept], lanes
        )

    def _bin_at(self, times: Ints) -> Ints:
        return np.searchsorted(self._edges[1:-1], times, side="right")
