"""Generations R4 to R6: core rows and scheduler rows kept apart, with times in counter ticks."""

from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from swimlane.loaders.content import RecordsContent, id_layout_of
from swimlane.loaders.decoding.document import Document
from swimlane.loaders.host.clocks import Clock, align_with_host
from swimlane.loaders.records.common import level_from_content, note_missing_phases
from swimlane.loaders.records.cycle_phases import read_host_records, read_lifecycle, read_phases, read_steps
from swimlane.loaders.records.cycle_rows import RawRows, join_rows, read_raw_rows
from swimlane.loaders.records.launch_starts import find_launch_starts
from swimlane.loaders.records.metadata import (
    Metadata,
    launched_core_types,
    other_metadata,
    read_metadata,
    reported_losses,
    row_core_types,
)
from swimlane.model.columns import MISSING, Ints
from swimlane.model.findings import FindingKind, make_finding
from swimlane.model.ids import IdLayout
from swimlane.model.launch import Setting
from swimlane.model.tables import Intervals

_R6_KEYS = ("scheduler_tasks", "scheduler_records", "aicpu_lifecycle_records")

_Table = TypeVar("_Table", bound=Intervals)


def read_cycle_form(document: Document, level: int | None, generation: str) -> RecordsContent:
    metadata = read_metadata(document)
    document.ignore("aicpu_tasks", "aicpu_scheduler_phases")  # not read where their R6 successors are
    raw = read_raw_rows(document)
    phases, scheduler_cores = read_phases(document)
    steps = read_steps(document)
    lifecycle = read_lifecycle(document)
    replayed_epoch = int(raw.cores.epoch.max(initial=MISSING)) if metadata.is_replayed_window else MISSING
    generation = "R6" if _is_r6(document, metadata, raw) else generation
    if starts := find_launch_starts(document, metadata, raw, (phases, steps, lifecycle)):
        raw = replace(raw, cores=starts.assign(raw.cores), scheduled=starts.assign(raw.scheduled))
        phases = starts.assign(phases)
        steps = starts.assign(steps)
        lifecycle = starts.assign(lifecycle)

    host_steps, uploads = read_host_records(document)
    on_host = metadata.orchestrator_source == "host" or metadata.host_capture is not None or len(host_steps) > 0
    if len(host_steps) and len(steps):
        raise document.error("host_orchestrator_phases", "the file also has aicpu_orchestrator_phases")
    on_host &= not len(steps)

    stamps = [raw.cores.receive, raw.cores.start, raw.cores.end, raw.scheduled.dispatch, raw.scheduled.finish]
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

    rows = join_rows(document, raw, clocks.device_ns)
    core_types = launched_core_types(document, metadata)
    rows = replace(rows, core_type=row_core_types(document, core_types, rows.core_id))
    level = level or level_from_content(
        has_steps=len(steps) + len(host_steps) > 0, has_phases=len(phases) > 0, has_finishes=len(raw.scheduled) > 0
    )
    content = RecordsContent(
        setting=Setting(
            generation=generation,
            level=level,
            id_layout=id_layout_of(metadata.runtime) or IdLayout.RINGS,
            core_to_thread=metadata.core_to_thread,
            launched_cores=metadata.num_cores,
            scheduler_cores=scheduler_cores,
            core_types=tuple(core_types.tolist()),
            clock_hz=metadata.clock_freq_hz,
            host_orchestrated=on_host,
            host_clock=clocks.host_clock,
            host_zero_ns=clocks.host_zero_ns,
            metadata=other_metadata(document),
        ),
        replayed_epoch=replayed_epoch if replayed_epoch >= 0 else None,
        rows=rows,
        phases=_in_nanoseconds(phases, clocks.device_ns),
        steps=_in_nanoseconds(host_steps, clocks.host_ns) if on_host else _in_nanoseconds(steps, clocks.device_ns),
        uploads=_in_nanoseconds(uploads, clocks.host_ns),
        lifecycle=_in_nanoseconds(lifecycle, clocks.device_ns),
    )
    note_missing_phases(document, content)
    document.note(reported_losses(metadata, len(host_steps)))
    message = f"The runtime '{metadata.runtime}' is not known, so task labels may be wrong. Ids are exact."
    document.note(
        make_finding(
            FindingKind.UNKNOWN_RUNTIME, message, bool(metadata.runtime and not id_layout_of(metadata.runtime))
        )
    )
    return content


def _is_r6(document: Document, metadata: Metadata, raw: RawRows) -> bool:
    has_new_metadata = bool(metadata.runtime or metadata.run_boundaries)
    return has_new_metadata or any(key in document for key in _R6_KEYS) or bool((raw.cores.epoch >= 0).any())


def _in_nanoseconds(table: _Table, to_ns: Callable[[Ints], Ints]) -> _Table:
    return replace(table, start=to_ns(table.start), end=to_ns(table.end))
