"""Put records in one order, whatever order the file has, and account for those that cannot be drawn."""

from typing import Any

import numpy as np
from msgspec.structs import asdict, replace

from swimlane.loaders.content import RecordsContent
from swimlane.model.columns import count, order_by, run_starts
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.launch import core_name
from swimlane.model.tables import Intervals, Rows


def clean(content: RecordsContent) -> RecordsContent:
    findings = list(content.findings)
    rows = _sort_table(content.rows, content.rows.start, content.rows.core_id)
    if content.setting.has_joined_rows:  # raw rows have a token, which told copies apart before the join
        rows = _without_copies(rows, findings)
    intervals = {
        name: _repair_intervals(getattr(content, name), findings)
        for name in ("phases", "steps", "uploads", "lifecycle")
    }
    return replace(content, rows=rows, findings=findings, **intervals)


def _columns(table: Rows | Intervals) -> list[Any]:
    return [column for column in asdict(table).values() if isinstance(column, np.ndarray) and column.ndim == 1]


def _sort_table(table: Any, *keys: Any) -> Any:
    """Sort by the keys, and break the few ties by every other column."""
    order = order_by(*keys)
    starts = run_starts(*(key[order] for key in keys))
    tied = ~(starts & np.roll(starts, -1))
    members = order[tied]
    order[tied] = members[order_by(np.cumsum(starts)[tied], *(column[members] for column in _columns(table)))]
    return table.take(order)


def _without_copies(rows: Rows, findings: list[Finding]) -> Rows:
    first = run_starts(*_columns(rows))
    if first.all():
        return rows
    message = "Rows are exact copies of another row; each is counted once."
    examples = (
        f"task {rows.task_id[at]} on {core_name(rows.core_type[at], rows.core_id[at])}" for at in np.flatnonzero(~first)
    )
    findings += make_finding(FindingKind.DUPLICATE_ROWS, message, count(~first), examples)
    return rows.take(first)


def _repair_intervals(table: Intervals, findings: list[Finding]) -> Intervals:
    """A record that has lost one end shrinks to the other; one that has lost both is left out."""
    unwritten = (table.start < 0) | (table.end < 0)
    backwards = ~unwritten & (table.end < table.start)
    if unwritten.any() or backwards.any():

        def examples(mask: Any) -> Any:
            return (f"{table.kind_names[table.kind[at]]} on thread {table.thread[at]}" for at in np.flatnonzero(mask))

        message = (
            "Phase records have a stamp that was never written. Each is drawn as an instant at its other stamp, if any."
        )
        findings += make_finding(FindingKind.UNWRITTEN_PHASE_STAMPS, message, count(unwritten), examples(unwritten))
        message = "Phase records end before they start. Each is drawn as an instant at its start."
        findings += make_finding(FindingKind.PHASE_ENDS_BEFORE_START, message, count(backwards), examples(backwards))
        start = np.where(table.start < 0, table.end, table.start)
        table = replace(table, start=start, end=np.maximum(start, table.end)).take(start >= 0)
    ordered: Intervals = _sort_table(table, table.thread, table.start)
    return ordered
