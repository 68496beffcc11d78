"""Draw launches. Several launches, several ranks and a before/after pair are all a list of parts."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import MISSING, missing
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.coreless import draw_graph_executions, draw_markers
from swimlane.timeline.cores import draw_dispatches, draw_kernels
from swimlane.timeline.counters import draw_busy_cores, draw_overhead, draw_queue_depths
from swimlane.timeline.critical import draw_critical_path
from swimlane.timeline.dependencies import Bars, draw_dependencies, draw_violations
from swimlane.timeline.handoffs import Handles, draw_handoffs
from swimlane.timeline.model import Timeline
from swimlane.timeline.options import Options, View
from swimlane.timeline.texts import TaskTexts
from swimlane.timeline.threads import draw_phases, draw_steps


class Part(Struct, frozen=True, eq=False):
    """A launch, the label of its groups, and where its time 0 lies."""

    label: str
    schedule: Schedule
    offset_ns: int = 0


def build_timeline(parts: Sequence[Part], options: Options) -> Timeline:
    canvas = Canvas(options)
    sharing = Counter(part.label for part in parts)
    for part in parts:
        canvas.begin(part.label, part.offset_ns, part.schedule.launch.number if sharing[part.label] > 1 else None)
        _draw_launch(canvas, part.schedule)
    return canvas.finish()


def _draw_launch(canvas: Canvas, schedule: Schedule) -> None:
    launch, rows, texts = schedule.launch, schedule.launch.rows, TaskTexts(schedule)
    path = observed_path(schedule) if launch.has_graph else None
    if path:
        draw_critical_path(canvas, texts, path)
    draw_violations(canvas, texts)
    draw_graph_executions(canvas, texts)
    handles = Handles(
        step=draw_steps(canvas, texts),
        phase=draw_phases(canvas, texts),
        kernel=draw_kernels(canvas, texts),
        dispatch=draw_dispatches(canvas, texts),
    )

    kernels = Bars(View.WORKER, rows.start, rows.end, handles.kernel, missing(0)).plus(draw_markers(canvas, texts))
    dispatch = np.where(rows.has_scheduler_timing, rows.dispatch, MISSING)
    for bars in (kernels, Bars(View.SCHEDULER, dispatch, rows.finish, handles.dispatch, missing(0))):
        draw_dependencies(canvas, texts, bars, path)
    if canvas.options.arrows == "all":
        draw_handoffs(canvas, schedule, handles)

    draw_busy_cores(canvas, schedule)
    draw_queue_depths(canvas, launch.phases)
    if canvas.options.overhead:
        draw_overhead(canvas, schedule)
