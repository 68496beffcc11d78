"""A notebook's button that carries a trace and hands it to the Perfetto UI."""

import gzip
from base64 import b64encode

from swimlane.model.errors import SwimlaneError
from swimlane.pipeline.options import Drawing
from swimlane.pipeline.run import Run
from swimlane.pipeline.tracing import encode, timeline_of
from swimlane.viewer.links import ui_origin, viewer_link

_MAX_BUTTON_BYTES = 48 * 2**20


class PerfettoButton:
    """Shows as an "Open in Perfetto" button when it is the value of a notebook's cell."""

    def __init__(self, html: str) -> None:
        self._html = html

    def __repr__(self) -> str:
        return "<Open in Perfetto: a button in a trusted notebook; in a terminal, use `swimlane open`>"

    def _repr_html_(self) -> str:
        return self._html


def perfetto_button(run: Run, ui_url: str, drawing: Drawing) -> PerfettoButton:
    from swimlane.reports.html.documents import render

    ui_origin(ui_url)
    timeline, _ = timeline_of(run.placed, drawing)
    trace = gzip.compress(b"".join(encode(timeline, as_protobuf=True)), 3, mtime=0)
    if len(trace) > _MAX_BUTTON_BYTES:
        raise SwimlaneError(
            f"{run.path}: the trace is {len(trace) >> 20} MiB, too large to store in a notebook. "
            "Give overview=True, cut it with from_time and to_time, or use `swimlane open`."
        )
    return PerfettoButton(
        render("button.html", viewer=viewer_link(ui_url), title=run.title, trace_base64=b64encode(trace).decode())
    )
