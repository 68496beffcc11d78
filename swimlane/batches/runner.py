"""A batch from end to end: find the captures, convert those that are not up to date, and write the two tables."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from pathlib import Path

from msgspec.structs import astuple

from swimlane.batches.job import Job, KernelLine, Outcome, RunLine, trace_name
from swimlane.batches.pool import default_workers, on_executor, on_processes
from swimlane.batches.roots import find_captures
from swimlane.model.errors import UsageError
from swimlane.model.findings import Finding
from swimlane.pipeline.destination import refuse_foreign_table
from swimlane.pipeline.options import Drawing, PathLike
from swimlane.reports.progress import progress_bar
from swimlane.reports.text import as_csv
from swimlane.writers.output import prepare_folder, remove_partials, write_file

FORMATS = ("json", "json.gz", "pftrace", "pftrace.gz")
_SUMMARY = "summary.csv"
_KERNELS = "kernels.csv"


def run_batch(
    roots: PathLike | Iterable[PathLike],
    folder: Path,
    drawing: Drawing,
    *,
    executor: Executor | None = None,
    jobs: int | None,
    format: str,
    force: bool,
    progress: bool,
    tell_notes: Callable[[list[Finding]], None] | None = None,
) -> list[RunLine]:
    if format not in FORMATS:
        raise UsageError(f"'{format}' is not a trace format. Choose from: {', '.join(FORMATS)}.")
    if jobs is not None and jobs < 1:
        raise UsageError("The number of jobs must be at least 1.")
    captures, problems, notes = find_captures([roots] if isinstance(roots, str | os.PathLike) else list(roots))
    if tell_notes:
        tell_notes(notes)
    folder = prepare_folder(folder).resolve()
    refuse_foreign_table(folder / _SUMMARY, RunLine.__struct_fields__)
    refuse_foreign_table(folder / _KERNELS, KernelLine.__struct_fields__)
    work = [Job(records, folder / trace_name(records, f".{format}"), drawing) for records in captures]
    remove_partials(folder, (job.trace.name for job in work))
    outcomes = _do(work, executor, jobs or default_workers(), force=force, progress=progress) + problems
    # A trace is as private as all the files of its capture.
    sources = [path for job in work for path in (job.records, job.trace) if os.path.exists(path)]  # noqa: PTH110
    _write_tables(outcomes, folder, sources)
    return [outcome.line for outcome in outcomes]


def _do(work: Sequence[Job], executor: Executor | None, workers: int, *, force: bool, progress: bool) -> list[Outcome]:
    """The outcome of each job, in their order."""
    done = {job.records: outcome for job in work if not force and (outcome := job.finished_earlier())}
    waiting = [job for job in work if job.records not in done]
    finishing = on_executor(waiting, executor, workers) if executor else on_processes(waiting, workers)
    with progress_bar(progress) as show_progress:
        show_progress("Converting", len(done), len(work))
        for job, outcome in finishing:
            done[job.records] = outcome
            show_progress("Converting", len(done), len(work))
    return [done[job.records] for job in work]


def _write_tables(outcomes: Sequence[Outcome], folder: Path, sources: Sequence[Path]) -> None:
    runs = (astuple(outcome.line) for outcome in outcomes)
    write_file(folder / _SUMMARY, [as_csv(RunLine.__struct_fields__, runs)], inputs=sources)
    kernels = (astuple(kernel) for outcome in outcomes for kernel in outcome.kernels)
    write_file(folder / _KERNELS, [as_csv(KernelLine.__struct_fields__, kernels)], inputs=sources)
