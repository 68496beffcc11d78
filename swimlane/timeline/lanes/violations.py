"""The Order Violations lane."""

import numpy as np

from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Text
from swimlane.timeline.options import View
from swimlane.timeline.texts import TaskTexts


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
