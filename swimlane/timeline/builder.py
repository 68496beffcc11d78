"""Draw launches. Several launches, several ranks and a before/after pair are all a list of parts."""

from collections.abc import Sequence

from msgspec.structs import replace

from swimlane.analysis.placed import Placed, by_label
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.timeline.arrows.dependencies import Bars, draw_dependencies
from swimlane.timeline.arrows.handoffs import HandoffSlices, draw_handoffs
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Timeline
from swimlane.timeline.lanes.coreless import draw_graph_executions, draw_markers
from swimlane.timeline.lanes.cores import draw_dispatches, draw_kernels
from swimlane.timeline.lanes.counters import draw_busy_cores, draw_overhead, draw_queue_depths
from swimlane.timeline.lanes.critical_path import draw_critical_path
from swimlane.timeline.lanes.host import draw_host_call, host_lead_ns
from swimlane.timeline.lanes.overview import LaunchSpan, draw_overview
from swimlane.timeline.lanes.stretches import draw_stretches
from swimlane.timeline.lanes.threads import draw_phases, draw_steps
from swimlane.timeline.lanes.violations import draw_violations
from swimlane.timeline.options import DrawOptions
from swimlane.timeline.texts import TaskTexts


def build_timeline(parts: Sequence[Placed], options: DrawOptions) -> Timeline:
    canvas = Canvas(options)
    lead_ns = host_lead_ns(((part.launch.host_call, part.offset_ns) for part in parts), options)
    parts = [replace(part, offset_ns=part.offset_ns + lead_ns) for part in parts]
    end_ns = max(part.schedule.run_end + part.offset_ns for part in parts)
    for label, own in by_label(parts).items():
        for part in own:
            canvas.begin(label, part.offset_ns, part.launch.number if len(own) > 1 else None)
            _draw_launch(canvas, part.schedule)
            draw_host_call(canvas, part.launch.host_call, (-part.offset_ns, end_ns - part.offset_ns))
        if options.overviews:
            canvas.begin(label, 0, None)
            launches = [LaunchSpan(part.launch.number, *part.extent) for part in own]
            draw_overview(canvas, options.overviews[label].excerpts, launches)
    return canvas.finish()


def _draw_launch(canvas: Canvas, schedule: Schedule) -> None:
    """The order of drawing does not matter: `View` gives the order on screen."""
    texts = TaskTexts(schedule)
    draw_stretches(canvas, schedule)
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
    draw_queue_depths(canvas, schedule.launch.phases)
    if canvas.options.overhead:
        draw_overhead(canvas, schedule)
