"""`swimlane query`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from swimlane.cli import options as opt
from swimlane.cli.console import show, show_bytes, show_json, tell_findings
from swimlane.model.errors import UsageError
from swimlane.model.findings import troubles
from swimlane.reports.page import Sentences, Table


def command(
    source: Annotated[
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
    from swimlane.reports.csv import as_csv
    from swimlane.viewer.sql import QUERIED_FORMAT, find_shell, run_query

    if as_json and csv:
        raise UsageError("Choose one of --json and --csv.")
    with trace_of(source, QUERIED_FORMAT, inputs) as (trace, findings):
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
