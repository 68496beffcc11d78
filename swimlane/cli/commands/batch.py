"""`swimlane batch`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from swimlane.cli import options as opt
from swimlane.cli.console import show, show_text, show_wrote, tell, tell_findings
from swimlane.model.defaults import BATCH_FOLDER
from swimlane.reports.page import counted


def command(
    roots: Annotated[list[str], Argument(metavar="ROOT...", help="Folders to search, records files, or globs.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="DIR", help="For the traces, summary.csv and kernels.csv.")
    ] = Path(BATCH_FOLDER),
    jobs: Annotated[
        int | None, Option("--jobs", "-j", min=1, help="Processes to use. Default: one for each core.")
    ] = None,
    format: Annotated[str, Option("--format", metavar="FORMAT", help="json, json.gz, pftrace or pftrace.gz.")] = "json",
    force: Annotated[bool, Option("--force", help="Convert what is up to date, too.")] = False,
    *,
    drawing: opt.Drawing,
) -> None:
    """Convert every capture under the given roots, in parallel, with a line for each in summary.csv.

    Example: swimlane batch examples -o traces
    """
    from swimlane.batches.page import batch_page
    from swimlane.batches.runner import run_batch

    try:
        lines = run_batch(
            roots, output, drawing, jobs=jobs, format=format, force=force, progress=True, tell_notes=tell_findings
        )
    except KeyboardInterrupt:
        tell("Interrupted. The same command goes on from here.")
        raise
    errors = [line.error for line in lines if line.error]
    skipped = sum(line.skipped for line in lines)
    for error in errors:
        tell(f"error: {error}")
    show(batch_page(lines))
    show_text("")
    outcome = f"{len(lines) - len(errors) - skipped:,} converted, {skipped:,} up to date, {len(errors):,} failed"
    show_wrote(output / "summary.csv", f"{counted(len(lines), 'capture')}; {outcome}")
    raise Exit(1 if errors else 0)
