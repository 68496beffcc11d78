"""Draw launches. Several launches, several ranks and a before/after pair are all a list of `Placed`.

The launches of one file are drawn at once, as a stack (see `model/stack.py`).
"""

from collections.abc import Sequence

from msgspec.structs import replace

from swimlane.analysis.placed import Placed, by_label, by_stack
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.timeline.arrows import Bars, HandoffSlices, draw_dependencies, draw_handoffs
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Timeline
from swimlane.timeline.lanes.counters import draw_busy_cores, draw_overhead, draw_queue_depths
from swimlane.timeline.lanes.host import draw_host_calls, host_lead_ns
from swimlane.timeline.lanes.order import draw_critical_path, draw_violations
from swimlane.timeline.lanes.outline import draw_outline, draw_overview
from swimlane.timeline.lanes.tasks import draw_dispatches, draw_graph_executions, draw_kernels, draw_markers
from swimlane.timeline.lanes.threads import draw_phases, draw_steps
from swimlane.timeline.options import DrawOptions
from swimlane.timeline.texts import TaskTexts


def build_timeline(launches: Sequence[Placed], options: DrawOptions) -> Timeline:
    canvas = Canvas(options)
    lead_ns = host_lead_ns(launches, options)
    launches = [replace(placed, offset_ns=placed.offset_ns + lead_ns) for placed in launches]
    end_ns = max(placed.end for placed in launches)
    for label, own in by_label(launches).items():
        for stack, offset_ns in by_stack(own):
            canvas.begin(label, offset_ns, [part.launch.number for part in stack.parts] if len(own) > 1 else [])
            _draw_stack(canvas, stack)
            draw_host_calls(canvas, stack.launch, (-offset_ns, end_ns - offset_ns))
        if options.overviews:
            canvas.begin(label, 0)
            draw_overview(canvas, options.overviews[label].excerpts, own)
    return canvas.finish()


def _draw_stack(canvas: Canvas, schedule: Schedule) -> None:
    """The order of drawing does not matter: `View` gives the order on screen."""
    texts = TaskTexts(schedule)
    draw_outline(canvas, schedule)
    draw_critical_path(canvas, texts)
    draw_violations(canvas, texts)
    draw_graph_executions(canvas, texts)
    slice_ids = HandoffSlices(
        step=draw_steps(canvas, texts),
        phase=draw_phases(canvas, texts),
        kernel=draw_kernels(canvas, texts),
        dispatch=draw_dispatches(canvas, texts),
    )
    markers = draw_markers(canvas, texts)

    rows = schedule.launch.rows
    draw_dependencies(canvas, texts, Bars.of_kernels(rows, slice_ids.kernel).plus(markers))
    draw_dependencies(canvas, texts, Bars.of_dispatches(rows, slice_ids.dispatch))
    if canvas.options.arrows == "all":
        draw_handoffs(canvas, schedule, slice_ids)

    draw_busy_cores(canvas, schedule)
    draw_queue_depths(canvas, schedule.launch)
    if canvas.options.overhead:
        draw_overhead(canvas, schedule)
