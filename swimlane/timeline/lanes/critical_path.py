"""The Critical Path lane: the path's tasks and the named waits between them, in one row."""

import numpy as np

from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.waits import CAUSES
from swimlane.model.columns import MISSING, marked
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Instant, Text
from swimlane.timeline.options import View
from swimlane.timeline.texts import TaskTexts

PATH_LANE = "Path"


def draw_critical_path(canvas: Canvas, texts: TaskTexts) -> None:
    launch, schedule = texts.launch, texts.schedule
    if not launch.has_graph:
        return
    path = observed_path(schedule)
    selected = marked(len(launch.tasks), launch.rows.task[canvas.options.selected(launch, launch.rows)])

    adds_time = path.compute > 0
    task = path.task[adds_time]
    kernel = Text(schedule.kernel[task], launch.kernels.names)
    canvas.slices(
        canvas.named_track(View.CRITICAL, PATH_LANE, len(task)),
        path.compute_start[adds_time],
        path.compute_end[adds_time],
        name=texts.titled(kernel, task),
        colour=kernel,
        arguments={
            "taskId": texts.task_id(task),
            "kernel": kernel,
            "start_us": Instant(schedule.start[task]),
            **texts.criticality(task),
            "core_freed_by": texts.label(np.where(path.after_core, np.roll(path.task, 1), MISSING)[adds_time]),
        },
        selected=selected[task],
    )

    step, cause = np.nonzero(np.diff(path.waits, axis=1))
    name = Text(cause, [f"wait: {words}" for words in CAUSES.values()])
    canvas.slices(
        canvas.named_track(View.CRITICAL, PATH_LANE, len(step)),
        path.waits[step, cause],
        path.waits[step, cause + 1],
        name=name,
        colour=name,
        arguments={"before": texts.label(path.task[step])},
        selected=selected[path.task[step]],
    )
