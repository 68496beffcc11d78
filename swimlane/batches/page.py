"""What `swimlane batch` prints, as a table or JSON, and what a notebook shows of a batch."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from swimlane.batches.job import RunLine
from swimlane.model.findings import Finding
from swimlane.model.values import Share, Time
from swimlane.reports.findings import finding_line
from swimlane.reports.page import Cell, Element, Heading, Sentences, Table

_LISTED = 60  # about a screen; summary.csv has them all


class BatchDocument(Struct, frozen=True, kw_only=True):
    converted: int
    up_to_date: int
    failed: int
    captures: list[RunLine]  # the lines of summary.csv

    @property
    def outcome(self) -> str:
        return f"{self.converted:,} converted, {self.up_to_date:,} up to date, {self.failed:,} failed"


def batch_document(lines: Sequence[RunLine]) -> BatchDocument:
    failed = sum(bool(line.error) for line in lines)
    up_to_date = sum(line.skipped for line in lines)
    return BatchDocument(
        converted=len(lines) - failed - up_to_date, up_to_date=up_to_date, failed=failed, captures=list(lines)
    )


def batch_page(lines: Sequence[RunLine]) -> Iterator[Element]:
    names = _short_names(lines)
    if len(lines) > _LISTED:
        lines = sorted(lines, key=lambda line: (not line.error, not line.findings))
    rows: list[list[Cell]] = [
        [
            names[line.path],
            "failed" if line.error else line.finding_codes or "",
            line.level,
            line.rows,
            Time(line.makespan_us),
            Share(line.utilization_aic),
            Share(line.utilization_aiv),
        ]
        for line in lines[:_LISTED]
    ]
    yield Table(["Capture", "Trouble", "Level", "Rows", "Makespan us", "AIC", "AIV"], rows, text_columns=2)
    if len(lines) > _LISTED:
        yield Sentences([f"And {len(lines) - _LISTED:,} more; those with trouble are listed first."])


def outcome_page(lines: Sequence[RunLine], notes: Sequence[Finding]) -> Iterator[Element]:
    """For a notebook, where the cause of a failure would be cut off in the DataFrame's last columns."""
    names = _short_names(lines)
    failures = [[names[line.path], line.error.removeprefix(f"{line.path}: ")] for line in lines if line.error]
    result = batch_document(lines)
    yield Heading(result.outcome if result.up_to_date else f"{result.converted:,} converted, {result.failed:,} failed")
    yield Table(["Failed", "Cause"], failures[:_LISTED], text_columns=2)
    if len(failures) > _LISTED:
        yield Sentences([f"And {len(failures) - _LISTED:,} more; the column `error` has them all."])
    yield Sentences(list(map(finding_line, notes)))


def _short_names(lines: Sequence[RunLine]) -> dict[str, str]:
    """What tells each capture from the others: its folder if that is enough, and without the part that all share."""
    paths = [Path(line.path) for line in lines if Path(line.path).is_absolute()]  # the others are roots, as given
    folders = [path.parent if os.path.isfile(path) else path for path in paths]  # noqa: PTH113 - it never raises
    named = folders if len(set(folders)) == len(paths) else paths
    shared = os.path.commonpath([path.parent for path in named])
    short = {path: str(name.relative_to(shared)) for path, name in zip(paths, named, strict=True)}
    return {line.path: short.get(Path(line.path), line.path) for line in lines}
