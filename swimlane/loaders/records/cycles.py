"""Generations R4 to R6: core rows and scheduler rows kept apart, with times in counter ticks."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from swimlane.loaders.content import RecordsContent, id_layout_of
from swimlane.loaders.decoding.document import Document
from swimlane.loaders.decoding.fields import Natural, NaturalOrNone
from swimlane.loaders.host.clocks import Anchors, BoundedAlignment, Clock, align_with_host
from swimlane.loaders.records.common import core_types, level_from_content, note_missing_phases
from swimlane.loaders.records.cycle_phases import read_host_records, read_lifecycle, read_phases, read_steps
from swimlane.loaders.records.cycle_rows import join_rows, read_raw_rows
from swimlane.model.catalogue import FindingKind
from swimlane.model.columns import MISSING, Ints, fill_missing, pick
from swimlane.model.findings import make_finding
from swimlane.model.ids import IdLayout
from swimlane.model.launch import Setting
from swimlane.model.tables import AIV, Intervals

_R6_KEYS = ("scheduler_tasks", "scheduler_records", "aicpu_lifecycle_records")

_Table = TypeVar("_Table", bound=Intervals)


class HostCapture(Struct, kw_only=True):
    status: str = "complete"
    expected_records: Natural | None = None
    recorded_records: Natural | None = None
    dropped_records: Natural = 0
    error: Any = None


class Metadata(Struct, kw_only=True):
    """The keys that are interpreted. `Setting.metadata` keeps the others."""

    clock_freq_hz: Annotated[int, Meta(ge=1, le=9 * 10**9)]
    num_cores: Natural | None = None
    core_types: tuple[str, ...] = ()
    core_to_thread: tuple[NaturalOrNone, ...] = ()
    runtime: str | None = None
    orchestrator_source: str | None = None
    host_orchestration_origin_ns: Annotated[int, Meta(ge=0, le=2**62)] = 0
    host_timestamp_quantization_ns: Natural = 0
    host_clock_domain_id: str | int | None = None
    host_capture: HostCapture | None = None
    clock_anchors: Anchors | None = None
    clock_alignment: BoundedAlignment | None = None
    collection: dict[str, Any] | None = None


def read_cycle_form(document: Document, level: int | None, generation: str) -> RecordsContent:
    metadata: Metadata | None = document.get("metadata", Metadata)
    if metadata is None:
        raise document.error("metadata", "it is absent, and ticks mean nothing without its clock_freq_hz")
    document.ignore("aicpu_tasks", "aicpu_scheduler_phases")  # not read where their R6 successors are
    core_rows, scheduler_rows = read_raw_rows(document)
    phases, steps, lifecycle = read_phases(document), read_steps(document), read_lifecycle(document)
    host_steps, uploads = read_host_records(document)
    on_host = metadata.orchestrator_source == "host" or metadata.host_capture is not None or len(host_steps) > 0
    if len(host_steps) and len(steps):
        raise document.error("host_orchestrator_phases", "the file also has aicpu_orchestrator_phases")
    on_host &= not len(steps)

    stamps = [core_rows.receive, core_rows.start, core_rows.end, scheduler_rows.dispatch, scheduler_rows.finish]
    stamps += [column for table in (phases, steps, lifecycle) for column in (table.start, table.end)]
    clock = Clock.fitting(stamps, metadata.clock_freq_hz)
    clocks = align_with_host(
        clock,
        host_tables=(host_steps, uploads) if on_host else None,
        stored_origin_ns=metadata.host_orchestration_origin_ns,
        anchors=metadata.clock_anchors,
        bounded=metadata.clock_alignment,
        quantization_ns=metadata.host_timestamp_quantization_ns,
        domain=None if metadata.host_clock_domain_id is None else str(metadata.host_clock_domain_id),
    )
    document.note(clocks.findings)

    rows = join_rows(document, core_rows, scheduler_rows, clocks.device_ns)
    rows = replace(rows, core_type=_row_core_types(document, metadata, rows.core_id))
    is_r6 = any(key in document for key in _R6_KEYS) or metadata.runtime or (core_rows.epoch >= 0).any()
    level = level or level_from_content(
        has_steps=len(steps) + len(host_steps) > 0, has_phases=len(phases) > 0, has_finishes=len(scheduler_rows) > 0
    )
    content = RecordsContent(
        setting=Setting(
            generation="R6" if is_r6 else generation,
            level=level,
            id_layout=id_layout_of(metadata.runtime) or IdLayout.RINGS,
            core_to_thread=metadata.core_to_thread,
            launched_cores=metadata.num_cores,
            clock_hz=metadata.clock_freq_hz,
            host_orchestrated=on_host,
            host_clock=clocks.host_clock,
            metadata=_other_metadata(document),
        ),
        rows=rows,
        phases=_in_nanoseconds(phases, clocks.device_ns),
        steps=_in_nanoseconds(host_steps, clocks.host_ns) if on_host else _in_nanoseconds(steps, clocks.device_ns),
        uploads=_in_nanoseconds(uploads, clocks.host_ns),
        lifecycle=_in_nanoseconds(lifecycle, clocks.device_ns),
    )
    note_missing_phases(document, content)
    _note_reported_losses(document, metadata, len(host_steps))
    message = f"The runtime '{metadata.runtime}' is not known, so task labels may be wrong. Ids are exact."
    document.note(
        make_finding(
            FindingKind.UNKNOWN_RUNTIME, message, bool(metadata.runtime and not id_layout_of(metadata.runtime))
        )
    )
    return content


def _in_nanoseconds(table: _Table, to_ns: Callable[[Ints], Ints]) -> _Table:
    return replace(table, start=to_ns(table.start), end=to_ns(table.end))


def _row_core_types(document: Document, metadata: Metadata, core_id: Ints) -> Ints:
    types = core_types(document, "metadata.core_types[{}]", list(metadata.core_types))
    beyond = core_id[core_id >= len(types)]
    message = "Rows name cores that metadata.core_types does not list; they are shown as AIV cores."
    document.note(make_finding(FindingKind.UNLISTED_CORES, message, len(beyond), (f"core {id_}" for id_ in beyond)))
    return fill_missing(pick(types, np.where(core_id < len(types), core_id, MISSING)), AIV)


def _other_metadata(document: Document) -> dict[str, Any]:
    shown_elsewhere = ("clock_freq_hz", "num_cores", "core_types", "core_to_thread", "clock_anchors")
    metadata = document.get("metadata", dict[str, Any])
    return {key: metadata[key] for key in sorted(metadata) if key not in shown_elsewhere}


def _note_reported_losses(document: Document, metadata: Metadata, host_records: int) -> None:
    if capture := metadata.host_capture:
        counts = {host_records, capture.expected_records, capture.recorded_records} - {None}
        if capture.status != "complete" or capture.dropped_records or len(counts) > 1:
            lost = max(capture.dropped_records, (capture.expected_records or 0) - host_records, 1)
            message = "The host did not record every submission, so the orchestrator's lane has gaps."
            document.note(make_finding(FindingKind.HOST_RECORDS_LOST, message, lost, [f"status {capture.status}"]))
    losses = {
        name: value
        for name, value in _flattened(metadata.collection or {}).items()
        if isinstance(value, int) and value > 0 and any(word in name for word in ("drop", "lost", "loss", "trunc"))
    }
    message = "The runtime's collector reports lost records. Capture a shorter run, or at a lower level."
    examples = (f"{name} {value}" for name, value in losses.items())
    document.note(make_finding(FindingKind.RECORDS_DROPPED, message, min(sum(losses.values()), 2**53), examples))


def _flattened(values: dict[str, Any]) -> dict[str, Any]:
    """The entries of an object and of the objects directly in it."""
    inner = {
        f"{name}.{key}": item
        for name, value in values.items()
        if isinstance(value, dict)
        for key, item in value.items()
    }
    return values | inner
