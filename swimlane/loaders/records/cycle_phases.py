"""Scheduler, orchestrator, lifecycle and host records of the raw-cycle form, with times as the file has them."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.decoding import fields
from swimlane.loaders.decoding.document import Document
from swimlane.loaders.decoding.fields import Natural, NaturalOrNone, Record, Uint64
from swimlane.loaders.host.clocks import ticks
from swimlane.loaders.records.common import ON_CORE, PhaseFields, QueueFields, phase_columns, queue_columns
from swimlane.model import phase_kinds
from swimlane.model.columns import MISSING, Ints
from swimlane.model.findings import FindingKind, make_finding
from swimlane.model.tables import Intervals, Phases, Steps, Uploads

_LIFECYCLE_STAGES = {
    "handshake": ("handshake_start", "handshake_complete"),
    "config": ("config_start", "topology_complete"),
    "context_publish": ("context_publish_start", "context_publish_complete"),
    "bootstrap_wait": ("bootstrap_wait_start", "bootstrap_complete"),
    "register_release": ("register_release_start", "register_release_end"),
    "exit_signal": ("exit_signal_start", "exit_signal_end"),
    "exit_wait": ("exit_wait_start", "exit_wait_end"),
}


class CyclePhase(PhaseFields, kw_only=True):
    kind: str
    start_cycles: Uint64
    end_cycles: Uint64
    run_epoch: NaturalOrNone = MISSING


class PhaseMetrics(QueueFields, kw_only=True):
    record_index: Natural


class StreamCapture(Record, kw_only=True):
    committed: Natural | None = None
    dropped: Natural | None = None
    truncated: bool | None = None


class Stream(Record, kw_only=True):
    scheduler_id: Natural
    records: list[CyclePhase]
    metrics: list[PhaseMetrics] | None = None
    capture: StreamCapture | None = None
    platform: Any = None
    runtime: Any = None
    producer: str | None = None
    worker_id: NaturalOrNone | None = None
    core_type: Any = None
    physical_core_id: Any = None


class SchedulerRecords(Record, kw_only=True):
    schema_version: int | None = None
    streams: list[Stream]


class CycleSubmit(Record, kw_only=True):
    submit_idx: NaturalOrNone = MISSING
    task_id: Uint64 | None = None
    start_cycles: Uint64
    end_cycles: Uint64
    run_epoch: NaturalOrNone = MISSING


class HostSubmit(Record, kw_only=True):
    submit_idx: NaturalOrNone = MISSING
    task_id: Uint64 | None = None
    start_host_ns: Uint64
    end_host_ns: Uint64
    run_epoch: NaturalOrNone = MISSING


class HostUpload(Record, kw_only=True):
    phase: str
    start_host_ns: Uint64
    end_host_ns: Uint64
    detail: NaturalOrNone = MISSING


def read_phases(document: Document) -> tuple[Phases, dict[int, int]]:
    """The phases, and for each scheduler that runs on a core, that core."""
    block: SchedulerRecords | None = document.get("scheduler_records", SchedulerRecords)
    if block is None or not block.streams:
        key = "aicpu_scheduler_phases"
        return _phases(document, key, document.get(key, list[list[CyclePhase]], [])), {}
    streams = block.streams
    _note_stream_losses(document, streams)
    phases = _phases(document, "scheduler_records", [stream.records for stream in streams])
    thread = fields.integers(streams, "scheduler_id")[phases.thread]
    scheduler_cores = {
        stream.scheduler_id: stream.worker_id
        for stream in streams
        if stream.producer == ON_CORE and stream.worker_id is not None and stream.worker_id >= 0
    }
    return replace(_with_metrics(document, phases, streams), thread=thread), scheduler_cores


def read_steps(document: Document) -> Steps:
    return _submits(document, "aicpu_orchestrator_phases", CycleSubmit, "cycles")


def read_host_records(document: Document) -> tuple[Steps, Uploads]:
    key = "host_device_uploads"
    records = document.get(key, list[HostUpload], [])
    kind, kind_names = fields.categories(fields.values(records, "phase"))
    uploads = Uploads.of(
        len(records),
        kind=kind,
        kind_names=kind_names,
        thread=np.zeros(len(records), np.int64),
        size_bytes=fields.integers(records, "detail"),
        **_stamps(document, key, records, "host_ns"),
    )
    return _submits(document, "host_orchestrator_phases", HostSubmit, "host_ns"), uploads


def read_lifecycle(document: Document) -> Intervals:
    key = "aicpu_lifecycle_records"
    records = document.get(key, list[dict[str, Any]], [])
    known = {f"{name}_cycles" for pair in _LIFECYCLE_STAGES.values() for name in pair} | {
        "aicpu_thread_id",
        "run_epoch",
    }
    document.note_unknown(f"{key}.{name}" for record in records for name in record.keys() - known)

    def column(name: str, default: int) -> Ints:
        numbers = document.convert(
            f"{key}[].{name}", [record.get(name, default) for record in records], list[Uint64 | None]
        )
        return fields.unsigned(document, f"{key}[].{name}", numbers).view(np.int64)

    def stamps(side: int) -> Ints:
        return ticks(
            np.concatenate([column(f"{pair[side]}_cycles", 0) for pair in _LIFECYCLE_STAGES.values()]).view(np.uint64)
        )

    if not records:
        return Intervals.of(0)
    stages = len(_LIFECYCLE_STAGES)
    table = Intervals.of(
        stages * len(records),
        kind=np.repeat(np.arange(stages), len(records)),
        kind_names=tuple(_LIFECYCLE_STAGES),
        thread=np.tile(np.maximum(column("aicpu_thread_id", 0), 0), stages),
        epoch=np.tile(np.maximum(column("run_epoch", MISSING), MISSING), stages),
        start=stamps(0),
        end=stamps(1),
    )
    return table.take((table.start >= 0) | (table.end >= 0))  # a thread skips the stages that are not its job


def _stamps(document: Document, key: str, records: list[Any], unit: str) -> dict[str, Ints]:
    return {
        side: ticks(fields.unsigned(document, f"{key}[].{side}_{unit}", fields.values(records, f"{side}_{unit}")))
        for side in ("start", "end")
    }


def _phases(document: Document, key: str, threads: list[list[CyclePhase]]) -> Phases:
    records, thread = fields.flatten(threads)
    kind, kind_names = fields.categories(fields.values(records, "kind"))
    return Phases.of(
        len(records),
        thread=thread,
        kind=kind,
        kind_names=kind_names,
        epoch=fields.integers(records, "run_epoch"),
        task_id=fields.optional_task_ids(document, f"{key}[].task_id", records),
        **_stamps(document, key, records, "cycles"),
        **phase_columns(records),
    )


def _submits(document: Document, key: str, shape: type[Record], unit: str) -> Steps:
    records, thread = fields.flatten(document.get(key, list[list[shape]], []))  # type: ignore[valid-type]
    return Steps.of(
        len(records),
        thread=thread,
        kind=np.zeros(len(records), np.int64),
        kind_names=(phase_kinds.SUBMIT,),
        epoch=fields.integers(records, "run_epoch"),
        submit_idx=fields.integers(records, "submit_idx"),
        task_id=fields.optional_task_ids(document, f"{key}[].task_id", records),
        **_stamps(document, key, records, unit),
    )


def _with_metrics(document: Document, phases: Phases, streams: list[Stream]) -> Phases:
    metrics, stream = fields.flatten([stream.metrics or () for stream in streams])
    index = fields.integers(metrics, "record_index")
    lengths = np.array([len(stream.records) for stream in streams], np.int64)
    valid = index < lengths[stream]
    message = "Scheduler metrics point to records that their stream does not have; they are not shown."
    document.note(make_finding(FindingKind.UNMATCHED_METRICS, message, len(metrics) - int(valid.sum())))
    record = ((np.cumsum(lengths) - lengths)[stream] + index)[valid]
    columns = {}
    for name, values in queue_columns(metrics).items():
        if (values >= 0).any():
            columns[name] = np.array(getattr(phases, name))
            columns[name][record] = np.maximum(columns[name][record], values[valid])
    return replace(phases, **columns)


def _note_stream_losses(document: Document, streams: list[Stream]) -> None:
    message = "The runtime reports lost scheduler records. Capture a shorter run, or at a lower level."
    for stream in streams:
        if capture := stream.capture:
            lost = (capture.dropped or 0) + max(0, (capture.committed or 0) - len(stream.records))
            examples = [f"thread {stream.scheduler_id}" + (" (truncated)" if capture.truncated else "")]
            document.note(make_finding(FindingKind.PHASES_DROPPED, message, lost or bool(capture.truncated), examples))
