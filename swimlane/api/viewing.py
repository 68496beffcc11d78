"""Get a trace in front of Perfetto: a temporary file for a command, or a button for a notebook."""

import gzip
import re
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from swimlane.api.arguments import TraceOptions, ui_origin
from swimlane.api.conversion import encode, timeline_of, write_trace
from swimlane.api.run import Run
from swimlane.loaders.folders.discovery import is_trace
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.reports.progress import ShowProgress, silent
from swimlane.viewer.links import viewer_link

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
    return PerfettoButton(
        render("button.html", viewer=viewer_link(ui_url), title=run.title, trace_base64=b64encode(trace).decode())
    )


def is_finished_trace(path: Path, options: Mapping[str, object]) -> bool:
    """Whether there is nothing to convert; then no option can apply."""
    if not is_trace(path):
        return False
    if any(value not in (None, [], "all") and value is not False for value in options.values()):
        raise UsageError(f"{path}: a finished trace is used as it is. For these options, give its capture.")
    return True


@contextmanager
def temporary_trace(run: Run, suffix: str, options: TraceOptions, report: ShowProgress = silent) -> Iterator[Path]:
    """It is always fresh, leaves nothing behind, and needs no right to write beside the capture."""
    with TemporaryDirectory(prefix="swimlane-") as folder:
        yield write_trace(
            run.parts,
            Path(folder, re.sub(r"[^A-Za-z0-9_-]", "_", run.title[:100] or "trace") + suffix),
            options,
            (),
            report,
        ).path
