"""Many captures at once."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor
from typing import TYPE_CHECKING

from swimlane.api.arguments import public
from swimlane.batches.job import KernelLine, RunLine, stored_kernels
from swimlane.batches.page import batch_document, outcome_page
from swimlane.batches.runner import run_batch
from swimlane.model.defaults import BATCH_FOLDER
from swimlane.model.findings import Finding
from swimlane.pipeline.options import PathLike, TraceOptions, as_path, parse_drawing
from swimlane.reports.progress import in_notebook

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack


@public(TraceOptions)
def batch(
    roots: PathLike | Iterable[PathLike],
    output_dir: PathLike = BATCH_FOLDER,
    *,
    executor: Executor | None = None,
    jobs: int | None = None,
    format: str = "json",
    force: bool = False,
    progress: bool = True,
    **options: Unpack[TraceOptions],
) -> pd.DataFrame:
    """Convert every capture under the given folders, files or globs, and return a line for each.

    Traces, `summary.csv` and `kernels.csv` go to `output_dir`. A capture that fails has its message in `error`;
    a notebook also shows the outcome, unless `progress` is off.
    What is up to date is skipped unless `force` is set. The work runs on `jobs` local processes (by default one
    for each core), or on any `executor` whose workers see the same files. The other options are `convert`'s.
    """
    from swimlane.reports.record_frames import records_frame

    drawing = parse_drawing(options)
    notes: list[Finding] = []
    lines = run_batch(
        roots,
        as_path(output_dir),
        drawing,
        executor=executor,
        jobs=jobs,
        format=format,
        force=force,
        progress=progress,
        tell_notes=notes.extend,
    )
    if progress and in_notebook():
        from swimlane.reports.html.notebook import LiveView, display

        display(batch_document(lines).outcome, lambda: LiveView(list(outcome_page(lines, notes))))
    return records_frame(RunLine, lines)


@public()
def batch_kernels(runs: pd.DataFrame) -> pd.DataFrame:
    """A line for each kernel of each run in `runs`, which is what `batch` returned or any selection of its lines."""
    from swimlane.reports.record_frames import records_frame

    converted = runs.dropna(subset="trace")
    lines = [kernel for _, run in converted.iterrows() for kernel in stored_kernels(run.dropna().to_dict())]
    return records_frame(KernelLine, lines)
