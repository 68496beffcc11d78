"""The lanes that set the run against its graph: the Critical Path, and the Order Violations."""

import numpy as np

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.schedule.critical_path import CAUSES, observed_path
from swimlane.model.columns import MISSING
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Instant, Text
from swimlane.timeline.options import ONE_ROW_LANES, View
from swimlane.timeline.texts import TaskTexts, constant


def draw_critical_path(canvas: Canvas, texts: TaskTexts) -> None:
    """The path's rows and the named waits between them, in one row."""
    launch, schedule = texts.launch, texts.schedule
    if not trust_of(schedule).tells_path:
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


def draw_violations(canvas: Canvas, texts: TaskTexts) -> None:
    """A bar from the consumer's start to its producer's end, since an arrow cannot point back in time."""
    schedule = texts.schedule
    links = schedule.violations
    if not len(links.pred):
        return
    labels = texts.launch.labels
    pairs = zip(links.pred.tolist(), links.succ.tolist(), strict=True)
    names = [f"order violation({labels[pred]} -> {labels[succ]})" for pred, succ in pairs]
    canvas.slices(
        canvas.named_track(View.VIOLATIONS, "Violations", len(names)),
        schedule.start[links.succ],
        schedule.end[links.pred],
        name=Text(np.arange(len(names)), names),
        arguments={"producer": texts.label(links.pred), "consumer": texts.label(links.succ)},
    )
