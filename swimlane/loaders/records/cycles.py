"""Generations R4 to R6: core rows and scheduler rows kept apart, with times in counter ticks."""

from collections.abc import Sequence
from typing import TypeAlias, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.loaders.content import RecordsContent, id_layout_of
from swimlane.loaders.decoding import fields
from swimlane.loaders.decoding.document import Document
from swimlane.loaders.host.clocks import Clock, align_with_host
from swimlane.loaders.records.common import core_types, level_from_content, note_missing_phases
from swimlane.loaders.records.cycle_phases import read_host_records, read_lifecycle, read_phases, read_steps
from swimlane.loaders.records.cycle_rows import CoreRows, RawRows, SchedulerRows, join_rows, read_raw_rows
from swimlane.loaders.records.metadata import Metadata, other_metadata, read_metadata, reported_losses, row_core_types
from swimlane.model import phase_kinds
from swimlane.model.columns import MISSING, Ints, fill_missing, marked, order_by, run_starts
from swimlane.model.findings import FindingKind, make_finding
from swimlane.model.ids import IdLayout
from swimlane.model.launch import Setting
from swimlane.model.tables import Intervals

_R6_KEYS = ("scheduler_tasks", "scheduler_records", "aicpu_lifecycle_records")


_Records: TypeAlias = CoreRows | SchedulerRows | Intervals
_Table = TypeVar("_Table", bound=_Records)


def read_cycle_form(document: Document, level: int | None, generation: str) -> RecordsContent:
    metadata = read_metadata(document)
    document.ignore("aicpu_tasks", "aicpu_scheduler_phases")  # not read where their R6 successors are
    raw = read_raw_rows(document)
    phases, scheduler_cores = read_phases(document)
    steps = read_steps(document)
    lifecycle = read_lifecycle(document)
    replayed_epoch = int(raw.cores.epoch.max(initial=MISSING)) if metadata.is_replayed_window else MISSING
    generation = "R6" if _is_r6(document, metadata, raw) else generation
    if starts := _find_launch_starts(document, metadata, raw, (phases, steps, lifecycle)):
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
    launched = core_types(document, "metadata.core_types[{}]", list(metadata.core_types))
    rows = replace(rows, core_type=row_core_types(document, launched, rows.core_id))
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
            core_types=tuple(launched.tolist()),
            clock_hz=metadata.clock_freq_hz,
            counter_zero_ns=None if on_host else clock.first_ns,
            host_orchestrated=on_host,
            host_clock=clocks.host_clock,
            host_zero_ns=clocks.host_zero_ns,
            metadata=other_metadata(document),
        ),
        replayed_epoch=replayed_epoch if replayed_epoch >= 0 else None,
        rows=rows,
        phases=phases.with_stamps(clocks.device_ns),
        steps=host_steps.with_stamps(clocks.host_ns) if on_host else steps.with_stamps(clocks.device_ns),
        uploads=uploads.with_stamps(clocks.host_ns),
        lifecycle=lifecycle.with_stamps(clocks.device_ns),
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


class _LaunchStarts(Struct, frozen=True, eq=False):
    """The number of each launch, and the tick at which it begins. Both rise."""

    number: Ints
    tick: Ints

    def launch_of(self, table: _Records) -> Ints:
        """The last launch to begin by each record's stamp; the first launch for an earlier one."""
        if isinstance(table, SchedulerRows):
            stamp = fill_missing(table.dispatch, table.finish)
        else:
            stamp = fill_missing(table.start, table.end)
        return np.searchsorted(self.tick[1:], stamp, "right")

    def assign(self, table: _Table) -> _Table:
        """The table with its launches' numbers as epochs."""
        return replace(table, epoch=self.number[self.launch_of(table)])


def _find_launch_starts(
    document: Document, metadata: Metadata, raw: RawRows, threads: Sequence[Intervals]
) -> _LaunchStarts | None:
    """None for a file in which the records' own epochs, if any, are all there is to know.

    Launches begin at the file's marks, and replays where a core's dispatch tokens begin again.
    Replays that share no core cannot be told apart.
    """
    if not (metadata.run_boundaries or metadata.dropped_run_boundaries or metadata.is_replayed_window):
        return None
    starts = _marked_starts(document, metadata)
    if metadata.is_replayed_window or metadata.dropped_run_boundaries:
        unmarked = _unmarked_starts(raw, starts.launch_of(raw.cores), threads)
        if len(unmarked):
            ticks = np.sort(np.concatenate([starts.tick, unmarked]))
            starts = _LaunchStarts(starts.number[0] + np.arange(len(ticks)), ticks)
    message = (
        "The runtime lost the marks of launches. They are told apart only where a core's dispatch tokens "
        "begin again, so some may be merged. Capture fewer launches at a time."
    )
    document.note(make_finding(FindingKind.LAUNCH_MARKS_LOST, message, metadata.dropped_run_boundaries or 0))
    if metadata.run_boundaries:
        tables: list[_Records] = [raw.cores, raw.scheduled, *threads]
        used = marked(len(starts.tick), *map(starts.launch_of, tables))
        empty = starts.number[~used]
        message = "The file marks launches that have no records; they are not counted."
        document.note(make_finding(FindingKind.EMPTY_LAUNCH, message, len(empty), (f"mark {each}" for each in empty)))
    return starts


def _marked_starts(document: Document, metadata: Metadata) -> _LaunchStarts:
    place = "metadata.run_boundaries"
    marks = metadata.run_boundaries or [(0, 0)]
    number = np.array([number for number, _ in marks], np.int64)
    tick = fields.unsigned(document, place, [tick for _, tick in marks]).view(np.int64)
    out_of_order = np.flatnonzero((np.diff(number) <= 0) | (np.diff(tick) < 0))
    if len(out_of_order):
        raise document.error(f"{place}[{out_of_order[0] + 1}]", "launch numbers and their starts must rise")
    return _LaunchStarts(number, tick)


def _unmarked_starts(raw: RawRows, launch: Ints, threads: Sequence[Intervals]) -> Ints:
    """Each launch is taken to begin after the longest silence between the rows that prove it to be another."""
    silence_start, silence_end = _silences(raw, threads)
    starts = []
    for earliest, latest in _common_windows(*_token_restarts(raw, launch)):
        first = np.searchsorted(silence_start, earliest)
        beyond = np.searchsorted(silence_end, latest, "right")
        lengths = silence_end[first:beyond] - silence_start[first:beyond]
        starts.append(silence_end[first + lengths.argmax()] if len(lengths) else latest)
    return np.array(starts, np.int64)


def _token_restarts(raw: RawRows, launch: Ints) -> tuple[Ints, Ints]:
    """For rows of one core that cannot be of one launch: the end of the earlier, and the start of the later."""
    rows = raw.cores
    # Tokens that count dispatches must rise. Task ids in their place can only be seen to repeat.
    group = (launch, rows.core_id) if raw.tokens_count_dispatches else (launch, rows.core_id, rows.token)
    order = order_by(*group, rows.start)
    order = order[(rows.start[order] >= 0) & (rows.end[order] >= rows.start[order])]
    follows = ~run_starts(*(key[order] for key in group))[1:]
    earlier = order[:-1][follows]
    later = order[1:][follows]
    restarts = (rows.token[later] <= rows.token[earlier]) & (rows.start[later] > rows.end[earlier])
    return rows.end[earlier[restarts]], rows.start[later[restarts]]


def _common_windows(earliest: Ints, latest: Ints) -> list[tuple[int, int]]:
    """The fewest stretches such that each given one contains one of them: all cores restart for the same launch."""
    order = order_by(latest)
    windows: list[tuple[int, int]] = []
    for low, high in zip(earliest[order].tolist(), latest[order].tolist(), strict=True):
        if windows and low < windows[-1][1]:
            common_low, common_high = windows[-1]
            windows[-1] = max(common_low, low), common_high
        else:
            windows.append((low, high))
    return windows


def _silences(raw: RawRows, threads: Sequence[Intervals]) -> tuple[Ints, Ints]:
    """The start and the end of each stretch in which no core or thread works."""
    working = [table.take(~table.is_kind(phase_kinds.IDLE)) for table in threads]
    start = np.concatenate([raw.cores.start, raw.scheduled.dispatch, *(table.start for table in working)])
    end = np.concatenate([raw.cores.end, raw.scheduled.finish, *(table.end for table in working)])
    order = order_by(start)
    order = order[start[order] >= 0]
    busy_until = np.maximum.accumulate(np.maximum(start, end)[order])[:-1]
    next_start = start[order][1:]
    silent = busy_until < next_start
    return busy_until[silent], next_start[silent]
