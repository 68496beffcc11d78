"""What `swimlane convert` prints, as text and as JSON."""

from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from swimlane.analysis.contents.inventory import Inventory, launch_line
from swimlane.analysis.contents.totals import RuntimeTotals, totals
from swimlane.cli.console import show, show_text, trace_lines
from swimlane.model.findings import Finding
from swimlane.model.paths import valid_text
from swimlane.pipeline.run import Run
from swimlane.pipeline.tracing import Trace
from swimlane.reports.inventory import inventory_page, kernel_table, launches_table, total_lines


class Conversion(Struct, frozen=True, kw_only=True):
    path: str  # of the trace
    size_bytes: int  # before compression
    slices: int
    arrows: int
    slices_left_out: int  # by the selection
    arrows_left_out: int
    backward_arrows: int  # which Perfetto cannot draw
    findings: list[Finding]
    totals: RuntimeTotals  # of the whole run, whatever was selected
    info: Inventory | None  # with -v


def conversion_document(run: Run, trace: Trace, *, verbose: bool) -> Conversion:
    of_trace: dict[str, Any] = asdict(trace) | {"path": valid_text(trace.path)}
    return Conversion(**of_trace, totals=totals(run.placed), info=run.inventory if verbose else None)


def show_conversion(run: Run, trace: Trace, *, verbose: bool) -> None:
    if verbose or len(run.placed) > 1:
        show(inventory_page(run.inventory) if verbose else launches_table(list(map(launch_line, run.placed))))
        show_text("")
    figures = totals(run.placed)
    show(kernel_table(figures))
    show_text("\n".join(["", *total_lines(figures), "", *trace_lines(trace)]))
