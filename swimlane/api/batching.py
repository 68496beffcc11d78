"""Many captures at once."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import Executor
from typing import TYPE_CHECKING

from swimlane.batches.job import KernelLine, RunLine, stored_kernels
from swimlane.batches.runner import run_batch
from swimlane.model.defaults import BATCH_FOLDER
from swimlane.pipeline.options import PathLike, TraceOptions, as_path, parse_drawing

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack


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

    Traces, `summary.csv` and `kernels.csv` go to `output_dir`. A capture that fails has its message in `error`.
    What is up to date is skipped unless `force` is set. The work runs on `jobs` local processes (by default one
    for each core), or on any `executor` whose workers see the same files. The other options are `convert`'s.
    """
    from swimlane.reports.record_frames import records_frame

    drawing = parse_drawing(options)
    lines = run_batch(
        roots, as_path(output_dir), drawing, executor=executor, jobs=jobs, format=format, force=force, progress=progress
    )
    return records_frame(RunLine, lines)


def batch_kernels(runs: pd.DataFrame) -> pd.DataFrame:
    """A line for each kernel of each run in `runs`, which is what `batch` returned or any selection of its lines."""
    from swimlane.reports.record_frames import records_frame

    converted = runs.dropna(subset="trace")
    lines = [kernel for _, run in converted.iterrows() for kernel in stored_kernels(run.dropna().to_dict())]
    return records_frame(KernelLine, lines)
