"""Where launches begin in a file whose records do not tell them apart: at its marks, and where tokens begin again."""

from collections.abc import Sequence
from typing import TypeAlias, TypeVar

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.loaders.decoding import fields
from swimlane.loaders.decoding.document import Document
from swimlane.loaders.records.cycle_rows import CoreRows, RawRows, SchedulerRows
from swimlane.loaders.records.metadata import Metadata
from swimlane.model import phase_kinds
from swimlane.model.columns import Ints, fill_missing, marked, order_by, run_starts
from swimlane.model.findings import FindingKind, make_finding
from swimlane.model.tables import Intervals

_Records: TypeAlias = CoreRows | SchedulerRows | Intervals
_Table = TypeVar("_Table", bound=_Records)


class LaunchStarts(Struct, frozen=True, eq=False):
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


def find_launch_starts(
    document: Document, metadata: Metadata, raw: RawRows, threads: Sequence[Intervals]
) -> LaunchStarts | None:
    """None for a file in which the records' own epochs, if any, are all there is to know."""
    if not (metadata.run_boundaries or metadata.dropped_run_boundaries or metadata.is_replayed_window):
        return None
    starts = _marked_starts(document, metadata)
    if metadata.is_replayed_window or metadata.dropped_run_boundaries:
        unmarked = _unmarked_starts(raw, starts.launch_of(raw.cores), threads)
        if len(unmarked):
            ticks = np.sort(np.concatenate([starts.tick, unmarked]))
            starts = LaunchStarts(starts.number[0] + np.arange(len(ticks)), ticks)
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


def _marked_starts(document: Document, metadata: Metadata) -> LaunchStarts:
    place = "metadata.run_boundaries"
    marks = metadata.run_boundaries or [(0, 0)]
    number = np.array([number for number, _ in marks], np.int64)
    tick = fields.unsigned(document, place, [tick for _, tick in marks]).view(np.int64)
    out_of_order = np.flatnonzero((np.diff(number) <= 0) | (np.diff(tick) < 0))
    if len(out_of_order):
        raise document.error(f"{place}[{out_of_order[0] + 1}]", "launch numbers and their starts must rise")
    return LaunchStarts(number, tick)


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
