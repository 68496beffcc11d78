"""One capture of a batch: convert it, and keep its figures so that a rerun can skip it."""

import os
import re
from collections.abc import Mapping
from hashlib import sha256
from math import isclose
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from swimlane.analysis.comparison.profile import profile, within_layers
from swimlane.loaders.folders.companions import nearby_files
from swimlane.model.caller import is_command, serving
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import troubles
from swimlane.model.paths import valid_text
from swimlane.pipeline.options import Drawing
from swimlane.pipeline.run import Run, load_run
from swimlane.pipeline.tracing import write_trace
from swimlane.writers.output import write_file

_STATE_FOLDER = ".swimlane"
_STATE_VERSION = 1

_Stamps = list[tuple[bytes, tuple[int, ...]]]


def _digest_code(package: Path) -> str:
    """Installs from git share a version number, so it takes the code to tell whether a result still holds."""
    return sha256(b"".join(path.read_bytes() for path in sorted(package.rglob("*.py")))).hexdigest()


_CODE = _digest_code(Path(__file__).parents[1])  # now, since a notebook may outlive an upgrade


class RunLine(Struct, frozen=True, kw_only=True):
    """A line of the summary. Several launches are added up."""

    path: str
    generation: str | None = None
    level: int | None = None
    launches: int | None = None
    rows: int | None = None
    makespan_us: float | None = None
    utilization_aic: float | None = None
    utilization_aiv: float | None = None
    critical_compute_us: float | None = None
    critical_wait_us: float | None = None
    findings: int | None = None  # warnings and errors
    finding_codes: str | None = None
    trace: str | None = None
    skipped: bool = False  # it was up to date
    error: str | None = None
    kernels_digest: str | None = None  # ties the line to its kernels' figures, which a later batch may replace


class KernelLine(Struct, frozen=True):
    path: str
    kernel: str
    rows: int
    busy_us: float
    wall_us: float
    critical_us: float | None


class Outcome(Struct, frozen=True):
    line: RunLine
    kernels: list[KernelLine] = []


class _State(Struct, frozen=True):
    """A cache beside the traces. One that cannot be read, or is of another version, only costs a conversion."""

    version: int
    fingerprint: str
    trace_stamp: tuple[int, ...]
    outcome: Outcome
    sources: _Stamps = []  # only loading the capture tells which these are


class Job(Struct, frozen=True):
    """Paths are absolute, since a worker may have another working folder."""

    records: Path
    trace: Path
    drawing: Drawing
    for_command: bool = msgspec.field(default_factory=is_command)  # a worker words its errors for the batch's caller

    def failed(self, problem: str) -> Outcome:
        return Outcome(RunLine(path=valid_text(self.records), error=valid_text(problem)))

    def fingerprint(self) -> str:
        files = [(str(path), _stamp(path), _access(path)) for path in (self.records, *nearby_files(self.records))]
        return sha256(ascii((_CODE, self.drawing, files)).encode()).hexdigest()

    def finished_earlier(self) -> Outcome | None:
        state = _read_state(self.trace)
        if not state or state.trace_stamp != _stamp(self.trace) or state.fingerprint != self.fingerprint():
            return None
        if any(_stamp(Path(os.fsdecode(path))) != stamp for path, stamp in state.sources):
            return None
        return Outcome(
            msgspec.structs.replace(state.outcome.line, trace=valid_text(self.trace), skipped=True),
            state.outcome.kernels,
        )


def trace_name(records: Path, suffix: str) -> str:
    """Readable, and unique by a hash of the path, so that it does not depend on what else is in the batch."""
    words = [*records.parent.parts[1:][-3:], records.name.partition(".")[0]]
    slug = re.sub(r"[^\w.-]+", "_", valid_text("-".join(word for word in words if not word.endswith("_records"))))
    short = slug.encode()[-150:].decode(errors="ignore").lstrip(".-")
    return os.fsdecode(f"{short}-{sha256(os.fsencode(records)).hexdigest()[:12]}{suffix}".encode())


def has_trace_name(path: Path) -> bool:
    """Whether `trace_name` could have named this file."""
    return bool(re.search(r"-[0-9a-f]{12}\.json(\.gz)?$", path.name))


def stored_kernels(line: Mapping[Any, Any]) -> list[KernelLine]:
    """The kernels of a summary's line. Where it has no digest, its other figures must tell that they are its own."""
    trace = line["trace"]
    state = _read_state(Path(trace))
    if state is None:
        raise SwimlaneError(f"{trace}: its figures are no longer in the batch's folder. Run the batch again.")
    for column in ("kernels_digest", "rows", "makespan_us", "utilization_aic", "utilization_aiv"):
        if column in line and not _is_same(line[column], getattr(state.outcome.line, column)):
            raise SwimlaneError(
                f"{trace}: a later batch has replaced its figures. "
                "Use that batch's table; to keep both, give each batch its own folder."
            )
    return state.outcome.kernels


def _is_same(given: object, stored: object) -> bool:
    """A number may have lost its last digit on the way through a CSV file."""
    if isinstance(given, float) and isinstance(stored, float):
        return isclose(given, stored)
    return given == stored


def run_job(job: Job) -> Outcome:
    try:
        fingerprint = job.fingerprint()  # first, so that an input that changes meanwhile is read again next time
        with serving(command=job.for_command):
            run = load_run(job.records)
        sources = [(os.fsencode(path), _stamp(path)) for each in run.recordings for path in each.files.sought]
        outcome = _convert(job, run)
        write_file(
            _state_path(job.trace),
            [msgspec.json.encode(_State(_STATE_VERSION, fingerprint, _stamp(job.trace), outcome, sources))],
            inputs=[job.trace],
        )
    except SwimlaneError as error:
        return job.failed(str(error) if str(error).startswith(str(job.records)) else f"{job.records}: {error}")
    return outcome


def _convert(job: Job, run: Run) -> Outcome:
    path = valid_text(job.records)
    write_trace(run.placed, job.trace, job.drawing, run.inputs)
    whole = profile(run.placed)
    figures = within_layers(whole, run.placed) or whole
    setting = run.recordings[0].setting
    codes = [finding.code for finding in troubles(run.findings)]
    kernels = [KernelLine(path, name, *msgspec.structs.astuple(each)) for name, each in figures.kernels.items()]
    line = RunLine(
        path=path,
        generation=setting.generation,
        level=setting.level,
        launches=len(run.schedules),
        rows=figures.rows,
        makespan_us=figures.makespan_us if figures.rows else None,
        utilization_aic=figures.utilization.aic,
        utilization_aiv=figures.utilization.aiv,
        critical_compute_us=figures.critical_compute_us,
        critical_wait_us=figures.critical_wait_us,
        findings=len(codes),
        finding_codes=" ".join(codes),
        trace=valid_text(job.trace),
        kernels_digest=f"k{sha256(msgspec.json.encode(kernels)).hexdigest()[:12]}",  # a letter keeps it text in CSV
    )
    return Outcome(line, kernels)


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_size, status.st_mtime_ns


def _access(path: Path) -> tuple[int, ...]:
    """A capture that was made private needs its outputs made private too."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_mode, status.st_gid


def _state_path(trace: Path) -> Path:
    return trace.parent / _STATE_FOLDER / f"{trace.name}.state"


def _read_state(trace: Path) -> _State | None:
    try:
        state = msgspec.json.decode(_state_path(trace).read_bytes(), type=_State)
    except (OSError, msgspec.DecodeError):
        return None
    return state if state.version == _STATE_VERSION else None
