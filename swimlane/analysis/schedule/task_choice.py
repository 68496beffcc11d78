"""The task that a user means by a label, an id or a kernel's name."""

from typing import NamedTuple

import numpy as np

from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import task_slack
from swimlane.model.columns import Ints, distinct, order_by, sum_by
from swimlane.model.errors import SwimlaneError
from swimlane.model.names import kernels_named, no_such_kernel


class TaskChoice(NamedTuple):
    task: int
    one_of: int | None  # how many tasks the kernel has, if one was named


def choose_task(schedule: Schedule, name: str | int, window_rows: Ints | None = None) -> TaskChoice:
    """A kernel stands for its task with the most time on the critical path, or else with the least slack."""
    launch = schedule.launch
    try:
        return TaskChoice(launch.find_task(name), None)
    except SwimlaneError as error:
        kernels = set(kernels_named(str(name), launch.kernels.names))
        if not kernels:
            raise SwimlaneError(f"{error} {no_such_kernel(str(name), launch.kernels.names)}") from None

    row = np.arange(len(launch.rows)) if window_rows is None else window_rows
    tasks = distinct(launch.rows.task[row[launch.kernels.rows_named(kernels)[row]]])
    if not len(tasks):
        raise SwimlaneError(f"No task of '{name}' runs in the window. Widen it, or give a task's label.")
    keys = [schedule.start[tasks] - schedule.end[tasks]]  # at last, the longest
    if launch.has_graph:
        path = observed_path(schedule)
        on_path = sum_by(path.task, path.compute_end - path.waits[:, 0], len(launch.tasks))
        keys = [-on_path[tasks], task_slack(schedule)[tasks], *keys]
    return TaskChoice(int(tasks[order_by(*keys)[0]]), len(tasks))
