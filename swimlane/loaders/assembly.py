"""Tables, a graph and names to a recording: the corrections that every source gets, and the split into launches."""

import itertools
from typing import Any, TypeVar

import numpy as np
from msgspec.structs import asdict, replace

from swimlane.loaders.content import INTERVAL_TABLES, GraphContent, RecordsContent
from swimlane.loaders.folders.companions import CompanionReader
from swimlane.loaders.graph.sharing import share_graph
from swimlane.loaders.linking import LinkedGraph, link, recorded_tasks
from swimlane.loaders.names import Names
from swimlane.loaders.records.common import epochs_by_time, types_by_numbering
from swimlane.model.columns import (
    count,
    distinct,
    factorize,
    lookup,
    marked,
    order_by,
    run_starts,
    split_by,
    with_ties_broken,
)
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.launch import Files, Recording, core_name
from swimlane.model.tables import AIC, AIV, Intervals, Rows

_Timed = TypeVar("_Timed", bound=Rows | Intervals)


def assemble(content: RecordsContent, graph: GraphContent, names: Names, companions: CompanionReader) -> Recording:
    """Records, traces and lone graphs all end here, so a correction or a check that is added here holds for each."""
    content = _clean(_with_true_core_types(content))
    findings = content.findings + companions.findings + graph.findings + names.findings
    findings += _fanout_beyond(graph, content.fanout)
    epochs, parts = zip(*_by_epoch(content), strict=True)
    graphs, sharing = share_graph(graph, list(map(recorded_tasks, parts))) if len(parts) > 1 else ([graph], [])
    findings += sharing
    setting = replace(content.setting, loading_codes=frozenset(finding.code for finding in findings))
    if content.replayed_epoch is not None:
        epochs = (content.replayed_epoch,) * len(parts)
    linked = {own: LinkedGraph(own) for own in set(graphs)}
    launches = [
        link(replace(part, setting=setting), linked[own_graph], names.by_id, number, epoch)
        for number, (epoch, part, own_graph) in enumerate(zip(epochs, parts, graphs, strict=True))
    ]
    files = Files(companions.owner, graph.path, names.paths, tuple(companions.files_read))
    return Recording(files, setting, launches, findings)


def number_launches(recordings: list[Recording]) -> list[Recording]:
    """Number the launches through all the recordings of a capture."""
    numbers = itertools.count()
    return [
        replace(recording, launches=[replace(launch, number=next(numbers)) for launch in recording.launches])
        for recording in recordings
    ]


def _with_true_core_types(content: RecordsContent) -> RecordsContent:
    """Some runtimes mark every core as aic."""
    stated = content.setting.core_types
    numbered = types_by_numbering(len(stated))
    if not len(numbered) or AIV in stated:
        return content
    clusters = count(numbered == AIC)
    message = (
        f"metadata.core_types marks all {len(stated)} cores as aic, but a chip has two AIV cores for each AIC core. "
        f"The types are taken from the numbering: cores from {clusters} on are AIV."
    )
    return replace(
        content,
        setting=replace(content.setting, core_types=tuple(numbered.tolist())),
        rows=replace(content.rows, core_type=np.where(content.rows.core_id < clusters, AIC, AIV)),
        findings=make_finding(FindingKind.CORE_TYPES_CORRECTED, message, len(stated) - clusters) + content.findings,
    )


def _clean(content: RecordsContent) -> RecordsContent:
    """Put records in one order, whatever order the file has, and account for those that cannot be drawn."""
    findings = list(content.findings)
    rows = _sort_table(content.rows, content.rows.start, content.rows.core_id)
    if content.setting.has_joined_rows:  # raw rows have a token, which told copies apart before the join
        rows = _without_copies(rows, findings)
    intervals = {name: _repair_intervals(getattr(content, name), findings) for name in INTERVAL_TABLES}
    return replace(content, rows=rows, findings=findings, **intervals)


def _columns(table: Rows | Intervals) -> list[Any]:
    return [column for column in asdict(table).values() if isinstance(column, np.ndarray) and column.ndim == 1]


def _sort_table(table: Any, *keys: Any) -> Any:
    """Sort by the keys, and break the few ties by every other column."""
    order = order_by(*keys)
    return table.take(with_ties_broken(order, run_starts(*(key[order] for key in keys)), _columns(table)))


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


def _fanout_beyond(graph: GraphContent, fanout: GraphContent) -> list[Finding]:
    """Fanout is a subset of the true edges, so an edge that only it knows speaks against the graph."""
    if not len(fanout.pred) or not graph.path:
        return []
    sample, pair = factorize(np.concatenate([graph.pred, fanout.pred]), np.concatenate([graph.succ, fanout.succ]))
    unknown = ~marked(len(sample), pair[: len(graph.pred)])
    message = (
        f"The rows' fanout has edges that {graph.path.name} lacks; they are not drawn. "
        "The graph may be incomplete or belong to another run: capture it again."
    )
    return make_finding(FindingKind.FANOUT_BEYOND_GRAPH, message, count(unknown))


def _by_epoch(content: RecordsContent) -> list[tuple[int | None, RecordsContent]]:
    rows, intervals = content.rows, (content.phases, content.steps, content.lifecycle)
    epochs = distinct(np.concatenate([table.epoch[table.epoch >= 0] for table in (rows, *intervals)]))
    if len(epochs) < 2:
        return [(int(epochs[0]) if len(epochs) else None, content)]
    stamps = [(rows.epoch, time) for time in (rows.dispatch, rows.start, rows.end, rows.finish)]
    stamps += [(table.epoch, table.start) for table in intervals]
    known_epoch, known_time = map(np.concatenate, zip(*stamps, strict=True))

    def split(table: _Timed, *, nearest: bool = False) -> list[_Timed]:
        epoch = epochs_by_time(table.epoch, table.start, known_epoch, known_time, nearest=nearest)
        return [table.take(index) for index in split_by(lookup(epochs, epoch), len(epochs))]  # type: ignore[misc]

    parts = zip(
        epochs.tolist(),
        split(content.rows),
        split(content.phases, nearest=True),
        split(content.steps),
        split(content.uploads),
        split(content.lifecycle, nearest=True),
        strict=True,
    )
    return [
        (epoch, replace(content, rows=rows, phases=phases, steps=steps, uploads=uploads, lifecycle=lifecycle))
        for epoch, rows, phases, steps, uploads, lifecycle in parts
    ]
