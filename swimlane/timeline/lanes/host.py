"""The Host group: the call that ran a launch, from the host's log.

A call begins long before the device and can outlast it many times. So it is cut to the run, which leaves the trace's
times and its first screen to the kernels, unless the views name the host.
"""

from collections.abc import Iterable

import numpy as np

from swimlane.analysis.placed import Placed
from swimlane.model.columns import MISSING
from swimlane.model.launch import HostCall, HostSpan, Launch
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Text, Time
from swimlane.timeline.options import DrawOptions, View


def host_lead_ns(launches: Iterable[Placed], options: DrawOptions) -> int:
    """How much later everything must be drawn for the calls to begin at 0 or after."""
    if not _is_asked_for(options):
        return 0
    starts = [
        span.start_ns + placed.offset_ns
        for placed in launches
        if (call := placed.launch.host_call)
        for span in call.spans
    ]
    return max(0, -min(starts, default=0))


def draw_host_calls(canvas: Canvas, launch: Launch, run: tuple[int, int]) -> None:
    """`run` is where the whole trace begins and ends, in the launch's time."""
    for place, part in enumerate(launch.parts):
        if part.host_call:
            _draw_call(canvas, place, part.host_call, run)


def _draw_call(canvas: Canvas, place: int, call: HostCall, run: tuple[int, int]) -> None:
    whole = _is_asked_for(canvas.options)
    if call.is_too_wide and not whole:
        return
    doubt = HostSpan("device begins in here", call.device_begins_ns, call.device_begins_ns + call.width_ns)
    lanes = {
        "Call_": [span for span in call.spans if not span.on_device],
        "Placement_": [doubt],
        "Device_": [span for span in call.spans if span.on_device],
    }
    for section, (prefix, spans) in enumerate(lanes.items()):
        _draw_spans(canvas, place, prefix, section, spans, None if whole else run)


def _is_asked_for(options: DrawOptions) -> bool:
    """An overview keeps the run's own times."""
    return View.HOST in options.views and options.views != DrawOptions().views and not options.overviews


def _draw_spans(
    canvas: Canvas, place: int, prefix: str, section: int, spans: list[HostSpan], run: tuple[int, int] | None
) -> None:
    """A lane for each depth of nesting, which the dots of a name tell."""
    if run:
        spans = [span for span in spans if span.end_ns > run[0] and span.start_ns < run[1]]
    if not spans:
        return
    start = np.array([span.start_ns for span in spans])
    end = np.array([span.end_ns for span in spans])
    depth = np.array([span.name.count(".") for span in spans])
    duration = end - start
    if run:
        start = start.clip(*run)
        end = end.clip(*run)
    canvas.slices(
        canvas.numbered_tracks(View.HOST, prefix, depth - depth.min(), section=section),
        start,
        end,
        launch=place,
        name=Text(np.arange(len(spans)), [span.name for span in spans]),
        arguments={"uncut_us": Time(np.where(end - start < duration, duration, MISSING))},
    )
