"""`swimlane open`."""

from contextlib import nullcontext
from pathlib import Path
from textwrap import fill
from typing import Annotated

from typer import Argument, Option

from swimlane.cli import options as opt
from swimlane.cli.console import show_text, tell, tell_findings
from swimlane.model.defaults import PERFETTO_UI
from swimlane.model.errors import SwimlaneError
from swimlane.model.paths import valid_text
from swimlane.reports.text import printable

PORT = 9001  # the only one that the content policy of ui.perfetto.dev allows
TIMEOUT_S = 300
# A browser that refuses sends no request at all, so this cannot be detected, only said beforehand.
_IF_REFUSED = (
    "Chrome asks for permission to reach apps on this device (local network access); "
    "if that was refused, allow it in the site's settings."
)


def command(
    source: Annotated[
        Path | None,
        Argument(
            metavar="[CAPTURE_OR_TRACE]",
            help="Default: the newest capture under outputs/ or build_output/.",
            readable=False,
        ),
    ] = None,
    no_browser: opt.NoBrowser = False,
    ui_url: opt.UiUrl = PERFETTO_UI,
    port: Annotated[int, Option("--port", min=0, max=65535, help="ui.perfetto.dev accepts only 9001.")] = PORT,
    timeout: Annotated[
        float, Option("--timeout", min=0, metavar="SECONDS", help="How long to wait for the browser.")
    ] = TIMEOUT_S,
    *,
    inputs: opt.Inputs,
    drawing: opt.DrawingBySize,
) -> None:
    """Open a capture or a trace in ui.perfetto.dev. Nothing is uploaded.

    Example: swimlane open examples/level4 --arrows gating
    """
    from swimlane.cli.inputs import trace_of
    from swimlane.viewer.links import ui_origin

    ui_origin(ui_url)
    with trace_of(source, ".pftrace", inputs, drawing) as (trace, findings):
        tell_findings(findings)
        serve(trace, ui_url, no_browser, port, timeout)


def serve(trace: Path, ui_url: str, no_browser: bool, port: int = PORT, timeout: float = TIMEOUT_S) -> None:
    import getpass
    import socket

    from swimlane.viewer.browser import browser_at
    from swimlane.viewer.links import expanding
    from swimlane.viewer.server import HOST, TraceServer

    with TraceServer(trace, ui_url, port) as server:
        try:
            login = f"{getpass.getuser()}@{socket.gethostname()}"
        except (KeyError, OSError):  # a container's user may have no name
            login = socket.gethostname()
        show_text(
            f"Open this link:\n  {server.link}\n"
            f"or this longer one, which also expands the cores:\n  {expanding(server.link)}\n"
            "If your browser is on another machine, first run this there:\n"
            f"  ssh -L {server.server_port}:{HOST}:{server.server_port} {login}\n"
            f"{fill(_IF_REFUSED, 100)}\n"
            f"Or drag this file into {server.origin}:\n  {printable(valid_text(trace.absolute()))}"
        )
        if server.origin == PERFETTO_UI and server.server_port != PORT:
            tell(f"warning: {PERFETTO_UI} fetches only from port {PORT}. Forward it to this one, or drag the file.")
        tell(f"Waiting up to {timeout:g} s for the browser; Ctrl-C stops.")
        with nullcontext() if no_browser else browser_at(expanding(server.link)):
            fetched = server.serve_once(timeout)
        if not fetched:
            raise SwimlaneError(
                f"No browser fetched the trace within {timeout:g} s. {_IF_REFUSED} "
                f"Or drag a trace from `swimlane convert` into {server.origin}, which needs no permission."
            )
    tell("Perfetto has the trace.")
