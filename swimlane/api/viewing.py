"""Get a trace in front of Perfetto: a temporary file for a command, or a button for a notebook."""

import gzip
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from swimlane.api.arguments import TraceOptions, ui_origin
from swimlane.api.capture import Run
from swimlane.api.conversion import encode, timeline_of, write_trace
from swimlane.model.errors import SwimlaneError
from swimlane.model.names import valid_text
from swimlane.reports.progress import Report, silent

_MAX_BUTTON_BYTES = 48 * 2**20


class PerfettoButton:
    """Shows as an "Open in Perfetto" button when it is the value of a notebook's cell."""

    def __init__(self, html: str) -> None:
        self._html = html

    def __repr__(self) -> str:
        return "<Open in Perfetto: a button in a trusted notebook; in a terminal, use `swimlane open`>"

    def _repr_html_(self) -> str:
        return self._html


def perfetto_button(run: Run, ui_url: str, options: TraceOptions) -> PerfettoButton:
    from swimlane.reports.html import render

    ui_origin(ui_url)
    trace = gzip.compress(b"".join(encode(timeline_of(run.parts, options), as_protobuf=True)), 3, mtime=0)
    if len(trace) > _MAX_BUTTON_BYTES:
        raise SwimlaneError(
            f"{run.path}: the trace is {len(trace) >> 20} MiB, too large to store in a notebook. "
            "Cut it with from_time and to_time, or use `swimlane open`."
        )
    title = valid_text(run.folder.resolve().name)
    return PerfettoButton(
        render("button.html", ui_url=ui_url.rstrip("/"), title=title, trace_base64=b64encode(trace).decode())
    )


@contextmanager
def temporary_trace(run: Run, suffix: str, options: TraceOptions, report: Report = silent) -> Iterator[Path]:
    """It is always fresh, leaves nothing behind, and needs no right to write beside the capture."""
    with TemporaryDirectory(prefix="swimlane-") as folder:
        yield write_trace(run.parts, Path(folder, run.folder.resolve().name[:100] + suffix), options, (), report).path
