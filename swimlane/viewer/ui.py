"""Ways into the Perfetto UI: its links, and a notebook's button that carries a trace."""

import gzip
import re
from typing import TYPE_CHECKING
from urllib.parse import quote

import orjson

from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.pipeline.options import Drawing
from swimlane.pipeline.run import Run
from swimlane.pipeline.tracing import encode, timeline_of
from swimlane.timeline.options import ONE_ROW_LANES, View

if TYPE_CHECKING:
    from swimlane.reports.html.notebook import LiveView

# Perfetto collapses every group, and before v53 it sorts those of a JSON trace by size. There the one-row lanes are
# pinned, and the other groups stay shut so that the cores are in view. Only in JSON does a label end in a pid or tid.
_NOT_THE_CORES = "|".join(view.title for view in View if view is not View.WORKER)
_SHOW_ALL = [
    {"id": "dev.perfetto.ExpandTracksByRegex", "args": ["."]},
    {"id": "dev.perfetto.CollapseTracksByRegex", "args": [rf"({_NOT_THE_CORES}) \d+$"]},
    *({"id": "dev.perfetto.PinTracksByRegex", "args": [f"^{lane} "]} for lane in ONE_ROW_LANES.values()),
]
_STARTUP = f"startupCommands={quote(orjson.dumps(_SHOW_ALL), safe='')}"
_MAX_BUTTON_BYTES = 48 * 2**20  # it is saved with the notebook


def ui_origin(ui_url: str) -> str:
    """The origin that a browser reports for a page at this address."""
    match = re.fullmatch(r"(https?)://([\w.\[\]:-]+?)(?::(\d+))?(?:/[!-~]*)?", ui_url, re.ASCII)
    if not match:
        raise UsageError(f"'{ui_url}' is not the address of a Perfetto UI, such as https://ui.perfetto.dev.")
    scheme, host, port = match.groups()
    origin = f"{scheme}://{host.lower()}"
    default_port = "443" if scheme == "https" else "80"
    return origin if port in (None, default_port) else f"{origin}:{port}"


def trace_link(ui_url: str, trace_url: str) -> str:
    return f"{ui_url.rstrip('/')}/#!/?url={trace_url}"


def expanding(link: str) -> str:
    """The same link, but it opens on the layers, the stages, the path and the cores."""
    return f"{link}&{_STARTUP}"


def viewer_link(ui_url: str) -> str:
    """An empty viewer, which expands the trace that it is handed."""
    return f"{ui_url.rstrip('/')}/#!/viewer?{_STARTUP}"


class PerfettoButton:
    """Shows as an "Open in Perfetto" button when it is the value of a notebook's cell."""

    def __init__(self, view: "LiveView") -> None:
        self._view = view

    def __repr__(self) -> str:
        return "<Open in Perfetto: a button in a trusted notebook; in a terminal, use `swimlane open`>"

    def _repr_html_(self) -> str:
        return self._view.html

    def _ipython_display_(self) -> None:
        from swimlane.reports.html.notebook import display

        display(repr(self), lambda: self._view)


def perfetto_button(run: Run, ui_url: str, drawing: Drawing) -> PerfettoButton:
    from swimlane.reports.html.notebook import button_view

    ui_origin(ui_url)
    timeline, _ = timeline_of(run.placed, drawing)
    trace = gzip.compress(b"".join(encode(timeline, as_protobuf=True)), 3, mtime=0)
    if len(trace) > _MAX_BUTTON_BYTES:
        raise SwimlaneError(
            f"{run.path}: the trace is {len(trace) >> 20} MiB, too large to store in a notebook. "
            "Give overview=True, cut it with from_time and to_time, or use `swimlane open`."
        )
    return PerfettoButton(button_view(viewer_link(ui_url), run.title, trace))
