"""Why one task started when it did."""

from typing import NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.schedule.critical_path import WaitsByCause, observed_path, time_by_cause
from swimlane.analysis.schedule.holds import core_blocker, release_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import task_slack
from swimlane.analysis.schedule.staging import Staging, stagings
from swimlane.analysis.schedule.waits import waits_by_cause
from swimlane.analysis.units import us_or_none
from swimlane.model.columns import Ints, distinct, order_by, sum_by
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import Launch
from swimlane.model.names import kernels_named, no_such_kernel
from swimlane.model.tables import TASK_KIND_NAMES


class Neighbour(Struct, frozen=True):
    """`end_us` of a task without a row is that of the last timed task that it waits for."""

    task: str
    kernel: str
    end_us: float | None


class TaskStory(Struct, frozen=True, kw_only=True):
    """`waits_us` divide the time from `ready_us`, or the run's start if it has no timed producer, to `start_us`."""

    task: str
    task_id: str
    kind: str
    kernel: str
    rows: int
    core: str | None = None
    submitted_us: float | None
    ready_us: float | None
    dispatch_us: float | None
    start_us: float | None
    end_us: float | None
    finish_us: float | None
    waited_for: Neighbour | None
    awaited_value: Neighbour | None  # the last task for whose value the orchestrator waited before submitting this
    awaited_value_is_guess: bool
    previous_on_core: Neighbour | None = None
    waits_us: WaitsByCause | None = None
    slack_us: float | None
    on_critical_path: bool | None
    producers: list[Neighbour]  # the last to end first
    consumers: list[str]
    staging: Staging
    one_of: int | None = None  # how many tasks the kernel has, if the task was chosen by its kernel


def explain_task(schedule: Schedule, name: str | int, window_rows: Ints | None = None) -> TaskStory:
    task, one_of = _choose_task(schedule, name, window_rows)
    launch, rows, edges = schedule.launch, schedule.launch.rows, schedule.launch.edges
    trust = trust_of(schedule)
    has_path = trust.tells_path and len(rows) > 0

    def neighbour(other: int, end: int) -> Neighbour:
        return Neighbour(launch.labels[other], schedule.kernel_name(other), us_or_none(end))

    def ran_before(row: int) -> Neighbour:
        return Neighbour(launch.labels[rows.task[row]], _kernel_of(launch, row), us_or_none(rows.end[row]))

    producers, gate, row = edges.pred[edges.succ == task], release_of(schedule).producer[task], schedule.first_row[task]
    writer = schedule.awaited[task]
    story = TaskStory(
        task=launch.labels[task],
        task_id=str(launch.tasks.id[task]),
        kind=TASK_KIND_NAMES[launch.tasks.kind[task]],
        kernel=schedule.kernel_name(task),
        rows=int(schedule.row_count[task]),
        submitted_us=us_or_none(schedule.submitted[task]),
        ready_us=us_or_none(schedule.ready[task]),
        dispatch_us=us_or_none(rows.dispatch[row]) if row >= 0 else None,
        start_us=us_or_none(schedule.start[task]),
        end_us=us_or_none(schedule.end[task]),
        finish_us=us_or_none(schedule.finish[task]),
        waited_for=ran_before(schedule.last_row[gate]) if gate >= 0 else None,
        awaited_value=ran_before(schedule.last_row[writer]) if writer >= 0 else None,
        awaited_value_is_guess=bool(writer >= 0) and schedule.guesses_reads,
        slack_us=us_or_none(task_slack(schedule)[task]) if has_path else None,
        on_critical_path=bool((observed_path(schedule).task == task).any()) if has_path else None,
        producers=[neighbour(at, schedule.done[at]) for at in producers[order_by(-schedule.done[producers])].tolist()],
        consumers=[launch.labels[at] for at in edges.succ[edges.pred == task].tolist()],
        staging=stagings(schedule, np.array([task]))[0],
        one_of=one_of,
    )
    if row < 0:
        return story
    previous = core_blocker(schedule)[row]
    since = max(schedule.ready[task], schedule.run_start)
    story = replace(story, kernel=_kernel_of(launch, row), core=launch.cores.names[launch.cores.of_row[row]])
    if not trust.tells_idle_time:
        return replace(story, waited_for=None, ready_us=None)
    return replace(
        story,
        previous_on_core=ran_before(previous) if previous >= 0 else None,
        waits_us=time_by_cause(schedule, waits_by_cause(schedule, np.array([row]), np.array([since]))),
    )


def _kernel_of(launch: Launch, row: int) -> str:
    """The row's own: a MIX task has a kernel for each type of core."""
    return str(launch.kernels.names[launch.kernels.of_row[row]])


class _TaskChoice(NamedTuple):
    task: int
    one_of: int | None  # how many tasks the kernel has, if one was named


def _choose_task(schedule: Schedule, name: str | int, window_rows: Ints | None = None) -> _TaskChoice:
    """The task that a user means by a label, an id or a kernel's name.

    A kernel stands for its task with the most time on the critical path, or else with the least slack.
    """
    launch = schedule.launch
    try:
        return _TaskChoice(launch.find_task(name), None)
    except SwimlaneError as error:
        kernels = set(kernels_named(str(name), launch.kernels.names))
        if not kernels:
            raise SwimlaneError(f"{error} {no_such_kernel(str(name), launch.kernels.names)}") from None

    row = np.arange(len(launch.rows)) if window_rows is None else window_rows
    tasks = distinct(launch.rows.task[row[launch.kernels.rows_named(kernels)[row]]])
    if not len(tasks):
        raise SwimlaneError(f"No task of '{name}' runs in the window. Widen it, or give a task's label.")
    keys = [schedule.start[tasks] - schedule.end[tasks]]  # at last, the longest
    if trust_of(schedule).tells_path:
        path = observed_path(schedule)
        on_path = sum_by(path.task, path.compute_end - path.waits[:, 0], len(launch.tasks))
        keys = [-on_path[tasks], task_slack(schedule)[tasks], *keys]
    return _TaskChoice(int(tasks[order_by(*keys)[0]]), len(tasks))
