"""The lanes that set the run against its graph: the Critical Path, and the Order Violations."""

import numpy as np

from swimlane.analysis.schedule.critical_path import CAUSES, observed_path
from swimlane.model.columns import MISSING
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Instant, Text
from swimlane.timeline.options import ONE_ROW_LANES, View
from swimlane.timeline.texts import TaskTexts, constant


def draw_critical_path(canvas: Canvas, texts: TaskTexts) -> None:
    """The path's rows and the named waits between them, in one row."""
    launch, schedule = texts.launch, texts.schedule
    if not texts.tells_path.any():
        return
    path = observed_path(schedule)
    selected = canvas.options.selected(launch, launch.rows)[path.row]

    is_told = texts.tells_path[path.task]
    adds_time = (path.compute > 0) & is_told
    task = path.task[adds_time]
    kernel = Text(path.kernel[adds_time], launch.kernels.names)
    canvas.slices(
        canvas.named_track(View.CRITICAL, ONE_ROW_LANES[View.CRITICAL], len(task)),
        path.compute_start[adds_time],
        path.compute_end[adds_time],
        launch=texts.launch_of_task[task],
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

    step, cause = np.nonzero(path.waits_by_cause * is_told[:, None])
    name = Text(cause, [f"wait: {words}" for words in CAUSES.values()])
    canvas.slices(
        canvas.named_track(View.CRITICAL, ONE_ROW_LANES[View.CRITICAL], len(step)),
        path.waits[step, cause],
        path.waits[step, cause + 1],
        launch=texts.launch_of_task[path.task[step]],
        name=name,
        colour=constant("wait", len(step)),
        arguments={"before": texts.label(path.task[step])},
        selected=selected[step],
    )


def draw_violations(canvas: Canvas, texts: TaskTexts) -> None:
    """A bar from the consumer's start to its producer's end, since an arrow cannot point back in time."""
    schedule = texts.schedule
    links = schedule.violations
    if not len(links.pred):
        return
    producer, consumer = texts.label(links.pred), texts.label(links.succ)
    pairs = zip(producer.codes.tolist(), consumer.codes.tolist(), strict=True)
    names = [f"order violation({producer.table[pred]} -> {consumer.table[succ]})" for pred, succ in pairs]
    canvas.slices(
        canvas.named_track(View.VIOLATIONS, "Violations", len(names)),
        schedule.start[links.succ],
        schedule.end[links.pred],
        launch=texts.launch_of_task[links.succ],
        name=Text(np.arange(len(names)), names),
        arguments={"producer": producer, "consumer": consumer},
    )
