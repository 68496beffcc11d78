"""A batch from end to end: find the captures, convert those that are not up to date, and write the two tables."""

import glob
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import astuple

from swimlane.batches.job import Job, KernelLine, Outcome, RunLine, has_trace_name, trace_name
from swimlane.batches.pool import default_workers, on_executor, on_processes
from swimlane.loaders.folders.discovery import Survey, find_capture, survey
from swimlane.loaders.folders.recognition import stands_for_its_run
from swimlane.loaders.folders.walk import PassedOver, as_findings, natural_order
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.findings import Finding
from swimlane.model.paths import valid_text
from swimlane.pipeline.destination import refuse_foreign_table
from swimlane.pipeline.options import Drawing, PathLike, as_path
from swimlane.reports.progress import progress_bar
from swimlane.reports.text import as_csv
from swimlane.writers.output import prepare_folder, remove_partials, write_file

FORMATS = ("json", "json.gz", "pftrace", "pftrace.gz")
_SUMMARY = "summary.csv"
_KERNELS = "kernels.csv"


class _Found(NamedTuple):
    captures: list[Path]  # the records files, or the traces that stand for them, each once
    problems: list[Outcome]  # a failed line for each root that has none, and each place that lacks one
    notes: list[Finding]  # on what else was passed over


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
    named = [roots] if isinstance(roots, str | os.PathLike) else list(roots)
    captures, problems, notes = _find_captures(named, folder)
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


def _find_captures(roots: Sequence[PathLike], output: Path) -> _Found:
    if not roots:
        raise SwimlaneError("No root was given. Name a folder that holds captures.")
    captures: dict[Path, Path] = {}
    problems: dict[str, Outcome] = {}
    harmless: list[PassedOver] = []
    for root in roots:
        try:
            found = _search(root, output)
        except (SwimlaneError, OSError) as error:
            problems[str(error)] = _failed(root, str(error))
            continue
        for file in found.records:
            captures.setdefault(file.resolve(), file.parent.resolve() / file.name)
        for each in found.all_passed_over:
            if each.lacks_data:
                problems[each.place] = _failed(each.path, f"{each.place}: {each.message}", each.kind.code)
            else:
                harmless.append(each)
    if not captures:
        raise SwimlaneError(next(iter(problems.values())).line.error)
    return _Found(list(captures.values()), list(problems.values()), as_findings(harmless))


def _failed(path: PathLike, error: str, code: str | None = None) -> Outcome:
    return Outcome(RunLine(path=valid_text(path), finding_codes=code, error=valid_text(error)))


def _search(root: PathLike, output: Path) -> Survey:
    named = as_path(root)
    if os.path.isfile(named):  # noqa: PTH113 - unlike Path.is_file, it never raises
        return Survey([find_capture(named)], [])
    places = [named] if os.path.lexists(named) else _expand_glob(named)
    asked_for = set(places)

    def is_a_run(trace: Path) -> bool:
        """A batch's traces are copies, so they count only if asked for, and never in the folder being written."""
        if has_trace_name(trace):
            is_asked_for = trace in asked_for or trace.parent in asked_for
            if not is_asked_for or os.path.realpath(trace.parent) == os.path.realpath(output):
                return False
        return stands_for_its_run(trace)

    found = survey(*places, takes_trace=is_a_run)
    if not found.runs and not any(each.lacks_data for each in found.passed_over):
        raise SwimlaneError(
            f"{root}: no capture was found there. Name a folder that holds records files or finished traces, or a glob."
        )
    return found


def _expand_glob(pattern: Path) -> list[Path]:
    matches = glob.glob(str(pattern), recursive=True)  # noqa: PTH207 - Path.glob takes no absolute pattern
    return sorted(map(Path, matches), key=natural_order)
