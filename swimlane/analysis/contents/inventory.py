"""What a capture holds: the figures of `swimlane info`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from swimlane.analysis.checks.integrity import graph_coverage
from swimlane.analysis.placed import Placed, by_label
from swimlane.analysis.schedule.threads import submissions
from swimlane.analysis.units import us
from swimlane.model.columns import Ints, count, distinct, factorize
from swimlane.model.findings import Finding
from swimlane.model.launch import GraphSource
from swimlane.model.paths import valid_text
from swimlane.model.tables import CORE_TYPES, TASK_KIND_NAMES, EdgeSource, Intervals

LEVEL_INCLUDES = ("core timing", "dispatch and finish", "scheduler phases", "orchestrator phases")


class FilesUsed(Struct, frozen=True):
    records: str
    graph: str | None
    names: list[str]
    counters: str | None
    source: list[str]  # the files in which kernels were found


class TimeRange(Struct, frozen=True):
    first_start_us: float | None
    last_end_us: float | None
    first_dispatch_us: float | None
    last_finish_us: float | None


class ThreadRecords(Struct, frozen=True):
    thread: int
    records: int
    by_kind: dict[str, int]


class LaunchLine(Struct, frozen=True):
    launch: int
    rank: str | None
    run_epoch: int | None
    rows: int
    tasks: int
    edges: int
    graph_coverage: float | None
    time_range: TimeRange


class Contents(Struct, frozen=True, kw_only=True):
    """Counts are summed over launches."""

    files: FilesUsed
    generation: str
    level: int
    level_includes: list[str]
    clock_hz: int | None
    host_orchestrated: bool
    host_clock_uncertainty_us: float | None
    rows: int
    damaged_rows: int
    rows_by_core_type: dict[str, int]
    rows_by_task_kind: dict[str, int]
    tasks: int
    tasks_by_kind: dict[str, int]
    cores: dict[str, list[int]]
    launched_cores: int | None
    time_range: TimeRange
    scheduler_threads: list[ThreadRecords]
    orchestrator_threads: list[ThreadRecords]
    submissions: int | None
    uploads: int
    lifecycle_stages: int
    core_to_thread: list[int]
    kernel_names: dict[int, str]
    edges: int
    edge_source: GraphSource
    edges_complete: bool
    edges_by_source: dict[str, int]
    launches: list[LaunchLine]
    metadata: dict[str, Any]


class Inventory(Contents, frozen=True, kw_only=True):
    """With several ranks, what belongs to a file is the first one's, and `ranks` has each file's."""

    ranks: dict[str, Contents]
    findings: list[Finding]


def inventory(placed: Sequence[Placed], findings: list[Finding]) -> Inventory:
    by_file = by_label(placed)
    ranks = {label: _contents(own) for label, own in by_file.items()} if len(by_file) > 1 else {}
    return Inventory(**asdict(_contents(placed)), ranks=ranks, findings=findings)


def _contents(placed: Sequence[Placed]) -> Contents:
    first, setting, files = placed[0].launch, placed[0].recording.setting, placed[0].recording.files
    launches = [each.launch for each in placed]
    lines = list(map(launch_line, placed))
    core_type, core_id = (np.concatenate([getattr(each.cores, name) for each in launches]) for name in ("type", "id"))
    sources = np.concatenate([launch.edges.sources for launch in launches])
    counts = [total for launch in launches if (total := submissions(launch)) is not None]
    return Contents(
        files=FilesUsed(
            valid_text(files.records),
            valid_text(files.graph) if files.graph else None,
            list(map(valid_text, files.names)),
            valid_text(first.counters.path) if first.counters else None,
            sorted({site.place.file for own in first.sites.values() for site in own}),
        ),
        generation=setting.generation,
        level=setting.level,
        level_includes=list(LEVEL_INCLUDES[: setting.level]),
        clock_hz=setting.clock_hz,
        host_orchestrated=setting.host_orchestrated,
        host_clock_uncertainty_us=us(setting.host_clock.uncertainty_ns) if setting.host_clock else None,
        rows=sum(line.rows for line in lines),
        damaged_rows=sum(len(launch.damaged_rows) for launch in launches),
        rows_by_core_type=_tally(CORE_TYPES, (launch.rows.core_type for launch in launches)),
        rows_by_task_kind=_tally(TASK_KIND_NAMES, (launch.tasks.kind[launch.rows.task] for launch in launches)),
        tasks=sum(line.tasks for line in lines),
        tasks_by_kind=_tally(TASK_KIND_NAMES, (launch.tasks.kind for launch in launches)),
        cores={name: distinct(core_id[core_type == code]).tolist() for code, name in enumerate(CORE_TYPES)},
        launched_cores=setting.launched_cores,
        time_range=_time_range(placed),
        scheduler_threads=_threads(launch.phases for launch in launches),
        orchestrator_threads=_threads(launch.steps for launch in launches),
        submissions=sum(counts) if counts else None,
        uploads=sum(len(launch.uploads) for launch in launches),
        lifecycle_stages=sum(len(launch.lifecycle) for launch in launches),
        core_to_thread=list(setting.core_to_thread),
        kernel_names=dict(sorted(first.kernel_names.items())),
        edges=len(sources),
        edge_source=first.graph_source,
        edges_complete=all(launch.graph_is_complete for launch in launches),
        edges_by_source=edges_by_source(sources),
        launches=lines,
        metadata=setting.metadata,
    )


def edges_by_source(sources: Ints) -> dict[str, int]:
    """An edge that exists for two reasons counts under both."""
    return {
        name.lower(): edges
        for name, flag in EdgeSource.__members__.items()
        if (edges := count(sources & int(flag) > 0))
    }


def launch_line(placed: Placed) -> LaunchLine:
    launch = placed.launch
    return LaunchLine(
        launch=launch.number,
        rank=placed.rank or None,
        run_epoch=launch.epoch,
        rows=len(launch.rows),
        tasks=count(launch.timed),
        edges=len(launch.edges),
        graph_coverage=graph_coverage(launch),
        time_range=_time_range([placed]),
    )


def _time_range(placed: Sequence[Placed]) -> TimeRange:
    def known(name: str) -> Ints:
        return np.concatenate(
            [(column := getattr(each.launch.rows, name))[column >= 0] + each.offset_ns for each in placed]
        )

    start, end, dispatch, finish = map(known, ("start", "end", "dispatch", "finish"))
    ends = ((start, np.min), (end, np.max), (dispatch, np.min), (finish, np.max))
    return TimeRange(*(us(extreme(times)) if len(times) else None for times, extreme in ends))


def _tally(names: Sequence[str], codes: Iterable[Ints]) -> dict[str, int]:
    counts = np.bincount(np.concatenate(list(codes)), minlength=len(names)).tolist()
    return {name: total for name, total in zip(names, counts, strict=True) if total}


def _threads(tables: Iterable[Intervals]) -> list[ThreadRecords]:
    kinds: dict[int, Counter[str]] = {}
    for table in tables:
        sample, codes = factorize(table.thread, table.kind)
        for thread, kind, total in zip(
            table.thread[sample].tolist(), table.kind[sample].tolist(), np.bincount(codes).tolist(), strict=True
        ):
            kinds.setdefault(thread, Counter())[table.kind_names[kind]] += total
    return [ThreadRecords(thread, kinds[thread].total(), dict(kinds[thread].most_common())) for thread in sorted(kinds)]
