"""Load one records file with its companions, and split it into launches."""

import itertools
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.content import NO_GRAPH, GraphContent, RecordsContent
from swimlane.loaders.decoding.files import read_head
from swimlane.loaders.folders.companions import Companions
from swimlane.loaders.folders.file_names import GRAPH_NAMES
from swimlane.loaders.folders.recognition import is_records_file
from swimlane.loaders.graph.choice import choose_graph, is_submit_trace, read_graph_file, reading_ahead
from swimlane.loaders.graph.sharing import share_graph
from swimlane.loaders.linking import link
from swimlane.loaders.names import choose_names
from swimlane.loaders.records.cleaning import clean
from swimlane.loaders.records.common import epochs_by_time
from swimlane.loaders.records.generations import read_records
from swimlane.model.columns import Ids, count, distinct, factorize, lookup, marked, split_by
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.ids import IdLayout
from swimlane.model.launch import Files, Launch, Recording, Setting
from swimlane.model.tables import Intervals, Rows

_Timed = TypeVar("_Timed", bound=Rows | Intervals)

_GRAPH_TEXT = re.compile(r'"(edges|tensors|scope|kernel_ids)"\s*:|"task_id"\s*:\s*"')


def load_recording(path: Path, given: Companions) -> Recording:
    with reading_ahead(path, given) as read_graph:
        content = clean(read_records(path))
        has_task_ids = content.setting.id_layout is not IdLayout.CORE_COUNTERS
        graph = choose_graph(path, given, content.fanout, read_graph) if has_task_ids else NO_GRAPH
    setting = content.setting
    if graph.id_layout and setting.id_layout is IdLayout.RINGS:
        setting = replace(setting, id_layout=graph.id_layout)
    names = choose_names(path, given)
    findings = content.findings + graph.findings + names.findings + _fanout_beyond(graph, content.fanout)
    launches, findings = link_launches(replace(content, setting=setting), graph, names.by_id, findings)
    if not names.by_id and not names.findings:
        findings += _ask_for_names(launches)
    return Recording(Files(path, graph.path, names.paths), launches[0].setting, launches, findings)


def link_launches(
    content: RecordsContent, graph: GraphContent, names: Mapping[int, str], findings: list[Finding]
) -> tuple[list[Launch], list[Finding]]:
    """The launches of a file, and the findings of reading it with those that splitting it adds."""
    epochs, parts = zip(*_by_epoch(content), strict=True)
    graphs, sharing = share_graph(graph, list(map(_recorded_tasks, parts))) if len(parts) > 1 else ([graph], [])
    findings = findings + sharing
    setting = replace(content.setting, loading_codes=frozenset(finding.code for finding in findings))
    if content.replayed_epoch is not None:
        epochs = (content.replayed_epoch,) * len(parts)
    launches = [
        link(replace(part, setting=setting), own_graph, names, number, epoch)
        for number, (epoch, part, own_graph) in enumerate(zip(epochs, parts, graphs, strict=True))
    ]
    return launches, findings


def _recorded_tasks(content: RecordsContent) -> Ids:
    return distinct(np.concatenate([content.rows.task_id, content.phases.task_id, content.steps.task_id]))


def _ask_for_names(launches: list[Launch]) -> list[Finding]:
    message = (
        "Kernels have no names, and are shown by their ids. Put the run's name_map*.json beside the records, "
        "or give it with --func-names, or the program's kernel_config.py with -k."
    )
    return make_finding(FindingKind.NO_NAMES, message, any((launch.rows.func_id >= 0).any() for launch in launches))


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


def number_launches(recordings: list[Recording]) -> list[Recording]:
    """Number the launches through all the recordings of a capture."""
    numbers = itertools.count()
    return [
        replace(recording, launches=[replace(launch, number=next(numbers)) for launch in recording.launches])
        for recording in recordings
    ]


def lone_graph_file(path: Path) -> Path | None:
    """The graph file that `path` is, or that it holds without any records."""
    if path.is_dir():
        if any(is_records_file(file) for file in path.iterdir() if file.is_file()):
            return None
        return next((path / name for name in GRAPH_NAMES if (path / name).is_file()), None)
    is_graph = (
        is_submit_trace(path)
        or path.name in GRAPH_NAMES
        or (not is_records_file(path) and _GRAPH_TEXT.search(read_head(path)))
    )
    return path if is_graph else None


def load_lone_graph(path: Path, given: Companions) -> Recording:
    graph = read_graph_file(path)
    names = choose_names(path, given)
    setting = Setting(generation="none", level=0, id_layout=graph.id_layout or IdLayout.RINGS)
    launch = link(RecordsContent(setting=setting), graph, names.by_id, 0, None)
    return Recording(Files(path, path, names.paths), setting, [launch], graph.findings + names.findings)
