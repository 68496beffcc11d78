"""The commands that make or use a trace: `convert`, `open`, `batch` and `query`."""

from contextlib import nullcontext
from pathlib import Path
from textwrap import fill
from typing import Annotated

from typer import Argument, Exit, Option

from swimlane.cli import options as opt
from swimlane.cli.console import (
    advise_on_size,
    show,
    show_bytes,
    show_json,
    show_text,
    show_wrote,
    tell,
    tell_findings,
    tell_if_idle,
)
from swimlane.model.defaults import BATCH_FOLDER, PERFETTO_UI
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.findings import troubles
from swimlane.model.paths import valid_text
from swimlane.model.values import Count
from swimlane.reports.page import Sentences, Table
from swimlane.reports.text import printable

_PORT = 9001  # the only one that the content policy of ui.perfetto.dev allows
_TIMEOUT_S = 300
# A browser that refuses sends no request at all, so this cannot be detected, only said beforehand.
_IF_REFUSED = (
    "Chrome asks for permission to reach apps on this device (local network access); "
    "if that was refused, allow it in the site's settings."
)


def convert(
    capture: opt.CaptureArgument = None,
    output: Annotated[
        str | None,  # a Path would lose the slash that marks a folder
        Option(
            "--output",
            "-o",
            metavar="PATH",
            help="The trace: .json or .pftrace, either with .gz. Default: merged_swimlane.json beside the input.",
        ),
    ] = None,
    verbose: Annotated[bool, Option("--verbose", "-v", help="Also dump what the capture holds.")] = False,
    open_trace: Annotated[bool, Option("--open", help="Then open the trace in Perfetto.")] = False,
    no_browser: opt.NoBrowser = False,
    ui_url: opt.UiUrl = PERFETTO_UI,
    as_json: opt.AsJson = False,
    *,
    inputs: opt.Inputs,
    drawing: opt.Drawing,
) -> None:
    """Write a capture as a Perfetto trace, and print the time of each kernel.

    Example: swimlane convert examples/level4 -o layer.pftrace --arrows gating
    """
    from swimlane.cli.conversion import conversion_document, show_conversion
    from swimlane.cli.inputs import working_on
    from swimlane.pipeline.tracing import convert_run

    if as_json and open_trace:
        raise UsageError("Choose one of --json and --open. `swimlane open` takes the trace afterwards.")
    is_for_browser = no_browser or ui_url != PERFETTO_UI
    tell_if_idle("--no-browser or --ui-url", "only --open serves the trace", is_for_browser and not open_trace)
    with working_on(capture, inputs) as (run, progress):
        trace = convert_run(run, output, drawing, progress)
    tell_findings(trace.findings)
    if as_json:
        show_json(conversion_document(run, trace, verbose=verbose))
    else:
        show_conversion(run, trace, verbose=verbose)
    advise_on_size(trace)
    if open_trace:
        _serve(trace.path, ui_url, no_browser)


def open_in_perfetto(
    capture: Annotated[
        Path | None,
        Argument(
            metavar="[CAPTURE_OR_TRACE]",
            help="Default: the newest capture under outputs/ or build_output/.",
            readable=False,
        ),
    ] = None,
    no_browser: opt.NoBrowser = False,
    ui_url: opt.UiUrl = PERFETTO_UI,
    port: Annotated[int, Option("--port", min=0, max=65535, help="ui.perfetto.dev accepts only 9001.")] = _PORT,
    timeout: Annotated[
        float, Option("--timeout", min=0, metavar="SECONDS", help="How long to wait for the browser.")
    ] = _TIMEOUT_S,
    *,
    inputs: opt.Inputs,
    drawing: opt.DrawingBySize,
) -> None:
    """Open a capture or a trace in ui.perfetto.dev. Nothing is uploaded.

    Example: swimlane open examples/level4 --arrows gating
    """
    from swimlane.cli.inputs import trace_of
    from swimlane.viewer.ui import ui_origin

    ui_origin(ui_url)
    with trace_of(capture, ".pftrace", inputs, drawing) as (trace, findings):
        tell_findings(findings)
        _serve(trace, ui_url, no_browser, port, timeout)


def batch(
    roots: Annotated[list[str], Argument(metavar="ROOT...", help="Folders to search, records, traces, or globs.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="For the traces, summary.csv and kernels.csv.")
    ] = Path(BATCH_FOLDER),
    jobs: Annotated[
        int | None, Option("--jobs", "-j", min=1, help="Processes to use. Default: one for each core.")
    ] = None,
    format: Annotated[str, Option("--format", metavar="FORMAT", help="json, json.gz, pftrace or pftrace.gz.")] = "json",
    force: Annotated[bool, Option("--force", help="Convert what is up to date, too.")] = False,
    as_json: opt.AsJson = False,
    *,
    drawing: opt.Drawing,
) -> None:
    """Convert every capture under the given roots, in parallel, with a line for each in summary.csv.

    Example: swimlane batch examples -o traces
    """
    from swimlane.batches.page import batch_document, batch_page
    from swimlane.batches.runner import run_batch

    try:
        lines = run_batch(
            roots, output, drawing, jobs=jobs, format=format, force=force, progress=True, tell_notes=tell_findings
        )
    except KeyboardInterrupt:
        tell("Interrupted. The same command goes on from here.")
        raise
    result = batch_document(lines)
    for line in lines:
        if line.error:
            tell(f"error: {line.error}")
    if as_json:
        show_json(result)
    else:
        show(batch_page(lines))
        show_text("")
        show_wrote(output / "summary.csv", f"{Count(len(lines), 'capture')}; {result.outcome}")
    raise Exit(1 if result.failed else 0)


def query(
    capture: Annotated[
        Path, Argument(metavar="CAPTURE_OR_TRACE", help="A capture is converted first, as JSON.", readable=False)
    ],
    sql: Annotated[str, Argument(metavar="SQL", help="PerfettoSQL.")],
    as_json: opt.AsJson = False,
    csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    perfetto_shell: Annotated[
        Path | None,
        Option(
            "--perfetto-shell",
            help="A local trace processor. Default: PERFETTO_SHELL, else a download.",
            readable=False,
        ),
    ] = None,
    *,
    inputs: opt.Inputs,
) -> None:
    """Run PerfettoSQL on a capture or a trace.

    Example: swimlane query examples/level4 "select name, dur from slice order by dur desc limit 5"
    """
    from swimlane.cli.inputs import trace_of
    from swimlane.reports.text import as_csv
    from swimlane.viewer.sql import QUERIED_FORMAT, find_shell, run_query

    if as_json and csv:
        raise UsageError("Choose one of --json and --csv.")
    with trace_of(capture, QUERIED_FORMAT, inputs) as (trace, findings):
        tell_findings(troubles(findings))
        header, rows = run_query(trace, sql, find_shell(perfetto_shell))
    if as_json:
        keys = [name if name not in header[:at] else f"{name}_{at}" for at, name in enumerate(header)]
        show_json([dict(zip(keys, row, strict=True)) for row in rows])
    elif csv:
        show_bytes(as_csv(header, rows))
    else:
        text_columns = max((at + 1 for row in rows for at, cell in enumerate(row) if isinstance(cell, str)), default=0)
        cells = [["NULL" if cell is None else str(cell) for cell in row] for row in rows]
        show([Table(header, cells, text_columns) if rows else Sentences(["No rows."])])


def _serve(trace: Path, ui_url: str, no_browser: bool, port: int = _PORT, timeout: float = _TIMEOUT_S) -> None:
    import getpass
    import socket

    from swimlane.viewer.server import HOST, TraceServer, browser_at
    from swimlane.viewer.ui import expanding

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
        if server.origin == PERFETTO_UI and server.server_port != _PORT:
            tell(f"warning: {PERFETTO_UI} fetches only from port {_PORT}. Forward it to this one, or drag the file.")
        tell(f"Waiting up to {timeout:g} s for the browser; Ctrl-C stops.")
        with nullcontext() if no_browser else browser_at(expanding(server.link)):
            fetched = server.serve_once(timeout)
        if not fetched:
            raise SwimlaneError(
                f"No browser fetched the trace within {timeout:g} s. {_IF_REFUSED} "
                f"Or drag a trace from `swimlane convert` into {server.origin}, which needs no permission."
            )
    tell("Perfetto has the trace.")
