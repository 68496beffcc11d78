"""`swimlane convert`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from swimlane.cli import options as opt
from swimlane.cli.console import show, show_text, tell, tell_findings, wrote_line
from swimlane.model.defaults import PERFETTO_UI
from swimlane.model.paths import is_protobuf_name
from swimlane.reports.page import counted

if TYPE_CHECKING:
    from swimlane.pipeline.tracing import Trace

_COMFORTABLE_JSON_BYTES = 200 * 10**6
_COMFORTABLE_SLICES = 300_000


def command(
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
    *,
    inputs: opt.Inputs,
    drawing: opt.Drawing,
) -> None:
    """Write a capture as a Perfetto trace, and print the time of each kernel.

    Example: swimlane convert examples/level4 -o layer.pftrace --arrows gating
    """
    from swimlane.analysis.contents.totals import totals
    from swimlane.cli.inputs import working_on
    from swimlane.pipeline.tracing import trace_path, write_trace
    from swimlane.reports.totals import kernel_table, total_lines

    with working_on(capture, inputs) as (run, progress):
        trace = write_trace(
            run.placed, trace_path(output, run.folder, run.recordings[0].files.records), drawing, run.inputs, progress
        )
    tell_findings(run.findings + trace.findings)
    if verbose or len(run.placed) > 1:
        from swimlane.reports.inventory import inventory_page, launches_table

        show(inventory_page(run.inventory) if verbose else launches_table(run.inventory))
        show_text("")
    figures = totals(run.placed)
    show(kernel_table(figures))
    show_text("\n".join(["", *total_lines(figures), "", *trace_lines(trace)]))
    advise_on_size(trace)
    if open_trace:
        from swimlane.cli.commands.open import serve

        serve(trace.path, ui_url, no_browser)


def trace_lines(trace: "Trace") -> list[str]:
    lines = [wrote_line(trace.path, f"{counted(trace.slices, 'slice')}, {counted(trace.arrows, 'arrow')}")]
    if trace.slices_left_out:
        left_out = f"{counted(trace.slices_left_out, 'slice')} and {counted(trace.arrows_left_out, 'arrow')}"
        lines.append(f"The selection left out {left_out}; printed figures are those of the whole run.")
    if trace.backward_arrows:
        lines.append(f"Not drawn: {counted(trace.backward_arrows, 'arrow')} back in time, which Perfetto cannot show.")
    return lines


def advise_on_size(trace: "Trace") -> None:
    if trace.size_bytes > _COMFORTABLE_JSON_BYTES and not is_protobuf_name(trace.path.name):
        tell(
            f"info: {trace.size_bytes / 1e6:,.0f} MB of JSON is too large to open comfortably. "
            "-o trace.pftrace is much smaller and loads faster; --overview, or --from and --to, open at once."
        )
    elif trace.slices > _COMFORTABLE_SLICES:
        tell("info: A trace of this size is slow to open. --overview, or --from and --to, open at once.")
