"""Many captures at once."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import astuple

from swimlane.api.arguments import PathLike, TraceOptions, as_list, as_path
from swimlane.api.conversion import parse_trace_options
from swimlane.batches.job import Job, Outcome, stored_kernels, trace_name
from swimlane.batches.lines import KernelLine, RunLine
from swimlane.batches.pool import default_workers, on_executor, on_processes
from swimlane.loaders.folders.discovery import is_records_file, natural_order, records_below
from swimlane.model.defaults import BATCH_FOLDER
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.paths import valid_text
from swimlane.reports.csv import as_csv
from swimlane.reports.progress import progress_bar
from swimlane.writers.output import prepare_folder, write_file

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack

FORMATS = ("json", "json.gz", "pftrace", "pftrace.gz")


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
    from swimlane.reports.records_frame import records_frame

    lines = run_batch(
        roots, as_path(output_dir), options, executor=executor, jobs=jobs, format=format, force=force, progress=progress
    )
    return records_frame(RunLine, lines)


def batch_kernels(runs: pd.DataFrame) -> pd.DataFrame:
    """A line for each kernel of each run in `runs`, which is what `batch` returned or any selection of its lines."""
    from swimlane.reports.records_frame import records_frame

    lines: list[KernelLine] = []
    for trace in runs["trace"].dropna():
        if (kernels := stored_kernels(Path(trace))) is None:
            raise SwimlaneError(f"{trace}: its figures are no longer in the batch's folder. Run the batch again.")
        lines += kernels
    return records_frame(KernelLine, lines)


def run_batch(
    roots: PathLike | Iterable[PathLike],
    folder: Path,
    options: TraceOptions,
    *,
    executor: Executor | None = None,
    jobs: int | None,
    format: str,
    force: bool,
    progress: bool,
) -> list[RunLine]:
    if format not in FORMATS:
        raise UsageError(f"'{format}' is not a trace format. Choose from: {', '.join(FORMATS)}.")
    if jobs is not None and jobs < 1:
        raise UsageError("The number of jobs must be at least 1.")
    options = _canonical(options)
    captures, problems = _find([roots] if isinstance(roots, str | os.PathLike) else list(roots))
    folder = prepare_folder(folder).resolve()
    work = [Job(records, folder / trace_name(records, f".{format}"), options) for records in captures]
    done = {job.records: outcome for job in work if not force and (outcome := job.finished_earlier())}
    waiting, workers = [job for job in work if job.records not in done], jobs or default_workers()
    with progress_bar(progress) as report:
        report("Converting", len(done), len(work))
        for job, outcome in on_executor(waiting, executor, workers) if executor else on_processes(waiting, workers):
            done[job.records] = outcome
            report("Converting", len(done), len(work))
    outcomes = [done[records] for records in captures] + problems
    lines = [outcome.line for outcome in outcomes]
    write_file(folder / "summary.csv", [as_csv(RunLine.__struct_fields__, map(astuple, lines))])
    kernels = (astuple(kernel) for outcome in outcomes for kernel in outcome.kernels)
    write_file(folder / "kernels.csv", [as_csv(KernelLine.__struct_fields__, kernels)])
    return lines


def _canonical(options: TraceOptions) -> TraceOptions:
    """One spelling for each choice, so that a command and a notebook find each other's work up to date."""
    general = parse_trace_options(options)
    return TraceOptions(
        arrows=general.arrows,
        overhead=general.overhead,
        from_time=None if general.from_ns is None else f"{general.from_ns}ns",
        to_time=None if general.to_ns is None else f"{general.to_ns}ns",
        kernels=sorted(as_list(options.get("kernels", ()))),
        cores=sorted(general.cores),
        views=sorted(view.option for view in general.views),
    )


def _find(roots: list[PathLike]) -> tuple[list[Path], list[Outcome]]:
    """The records files, each once, and a failed line for each root that has none."""
    captures: dict[Path, Path] = {}
    problems = []
    for root in roots:
        try:
            files = list(_captures_at(as_path(root)))
            problem = (
                ""
                if files
                else f"{root}: no capture was found there. Name a folder that holds records files, or a glob."
            )
        except (SwimlaneError, OSError) as error:
            files, problem = [], str(error)
        for file in files:
            captures.setdefault(file.resolve(), file.parent.resolve() / file.name)
        if problem:
            problems.append(Outcome(RunLine(path=valid_text(root), error=valid_text(problem))))
    if not captures:
        raise SwimlaneError(
            str(problems[0].line.error) if problems else "No root was given. Name a folder that holds captures."
        )
    return list(captures.values()), problems


def _captures_at(root: Path) -> Iterator[Path]:
    matches = [root] if root.exists() else sorted(map(Path, glob.glob(str(root), recursive=True)), key=natural_order)  # noqa: PTH207
    for path in matches:
        if path.is_dir():
            yield from records_below(path)
        elif path == root or is_records_file(path):
            yield path
