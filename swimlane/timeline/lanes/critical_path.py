"""The Critical Path lane: the path's rows and the named waits between them, in one row."""

import numpy as np

from swimlane.analysis.schedule.critical_path import CAUSES, observed_path
from swimlane.model.columns import MISSING
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Instant, Text
from swimlane.timeline.options import ONE_ROW_LANES, View
from swimlane.timeline.texts import TaskTexts, constant


def draw_critical_path(canvas: Canvas, texts: TaskTexts) -> None:
    launch, schedule = texts.launch, texts.schedule
    if not launch.has_graph:
        return
    path = observed_path(schedule)
    selected = canvas.options.selected(launch, launch.rows)[path.row]

    adds_time = path.compute > 0
    task = path.task[adds_time]
    kernel = Text(path.kernel[adds_time], launch.kernels.names)
    canvas.slices(
        canvas.named_track(View.CRITICAL, ONE_ROW_LANES[View.CRITICAL], len(task)),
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
        selected=selected[adds_time],
    )

    step, cause = np.nonzero(np.diff(path.waits, axis=1))
    name = Text(cause, [f"wait: {words}" for words in CAUSES.values()])
    canvas.slices(
        canvas.named_track(View.CRITICAL, ONE_ROW_LANES[View.CRITICAL], len(step)),
        path.waits[step, cause],
        path.waits[step, cause + 1],
        name=name,
        colour=constant("wait", len(step)),
        arguments={"before": texts.label(path.task[step])},
        selected=selected[step],
    )
