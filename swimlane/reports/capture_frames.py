"""A capture's tables as DataFrames. Times are microseconds, and what is missing is NaN or NA, never 0."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.placed import Placed
from swimlane.analysis.schedule.critical_path import CAUSES, observed_path, time_by_cause
from swimlane.analysis.schedule.holds import release_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import task_slack
from swimlane.analysis.schedule.staging import extent, has_flags, staged_rows, unflagged_edges
from swimlane.analysis.schedule.waits import waits_by_cause
from swimlane.model.columns import Ints, elapsed, marked, missing
from swimlane.model.launch import Launch
from swimlane.model.tables import (
    CORE_TYPES,
    QUEUE_FIELDS,
    QUEUE_TYPES,
    TASK_KIND_NAMES,
    EdgeSource,
    Intervals,
    Rows,
    edge_source_names,
)

Columns: TypeAlias = dict[str, Any]


def capture_frame(name: str, launches: Sequence[Placed]) -> pd.DataFrame:
    frames = []
    for placed in launches:
        for columns in _TABLES[name](placed.schedule):
            frame = pd.DataFrame(columns)
            frame.insert(0, "launch", np.full(len(frame), placed.launch.number))
            frame["rank"] = _texts([placed.rank], np.full(len(frame), 0 if placed.rank else -1))
            frames.append(frame)
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)


def task_waits_frame(schedule: Schedule) -> pd.DataFrame:
    """Each timed task's wait since its last producer ended, or since the run began."""
    launch = schedule.launch
    task = np.flatnonzero(launch.timed)
    trust = trust_of(schedule)
    waits = waits_by_cause(schedule, schedule.first_row[task], np.maximum(schedule.ready[task], schedule.run_start))
    is_seen = [trust.tells_idle_time and time is not None for time in time_by_cause(schedule, waits).values()]
    by_cause = zip(CAUSES, np.where(is_seen, waits, -1).T, strict=True)
    slack = task_slack(schedule)[task] if trust.tells_path else missing(len(task))
    waited_for = release_of(schedule).producer[task] if trust.tells_path else missing(len(task))
    on_path = marked(len(launch.tasks), observed_path(schedule).task)[task]
    return pd.DataFrame(
        {
            "launch": np.full(len(task), launch.number),
            "task_id": launch.tasks.id[task],
            "task": _texts(launch.labels, task),
            "kernel": _texts(launch.kernels.names, schedule.kernel[task]),
            "waited_for": _texts(launch.labels, waited_for),
            "ready_us": _micros(schedule.ready[task]),
            "start_us": _micros(schedule.start[task]),
            "end_us": _micros(schedule.end[task]),
            **{f"{cause}_us": _micros(time) for cause, time in by_cause},
            "slack_us": _micros(slack),
            "critical": pd.arrays.BooleanArray(on_path, np.full(len(task), not trust.tells_path)),
        }
    )


def _micros(ns: Ints) -> Any:
    return np.where(ns >= 0, ns / 1000, np.nan)


def _texts(table: Sequence[str], codes: Ints) -> Any:
    return np.array([*table, None], object)[codes]


def _optional(values: Ints) -> Any:
    return pd.arrays.IntegerArray(np.array(values), values < 0)


def _task(launch: Launch, task: Ints) -> Columns:
    ids = np.append(launch.tasks.id, np.uint64(0))[task]
    return {"task_id": pd.arrays.IntegerArray(ids, task < 0), "task": _texts(launch.labels, task)}


def _rows(launch: Launch, rows: Rows) -> Columns:
    kernels = launch.kernels_of(rows)
    return {
        **_task(launch, rows.task),
        "func_id": _optional(rows.func_id),
        "kernel": _texts(kernels.names, kernels.of_row),
        "core_type": _texts(CORE_TYPES, rows.core_type),
        "core_id": np.array(rows.core_id),
        **{f"{name}_us": _micros(getattr(rows, name)) for name in ("dispatch", "receive", "start", "end", "finish")},
        "duration_us": _micros(elapsed(rows.start, rows.end)),
    }


def _usable_rows(schedule: Schedule) -> Iterator[Columns]:
    launch = schedule.launch
    yield _rows(launch, launch.rows) | {"task_id": launch.rows.task_id}


def _damaged_rows(schedule: Schedule) -> Iterator[Columns]:
    yield _rows(schedule.launch, schedule.launch.damaged_rows)


def _counters(schedule: Schedule) -> Iterator[Columns]:
    launch = schedule.launch
    rows = launch.rows.take(launch.rows.counted >= 0)
    counts = launch.counters.columns_of(rows.counted) if launch.counters and launch.counters.same_run else {}
    yield _rows(launch, rows) | counts


def _tasks(schedule: Schedule) -> Iterator[Columns]:
    launch, tasks = schedule.launch, schedule.launch.tasks
    yield {
        "task_id": tasks.id,
        "task": _texts(launch.labels, np.arange(len(tasks))),
        "kind": _texts(TASK_KIND_NAMES, tasks.kind),
        "kernel": _texts(launch.kernels.names, schedule.kernel),
        "rows": schedule.row_count,
        "block_num": _optional(tasks.block_num),
        "graph": _texts(launch.labels, tasks.parent),
        **{
            f"{name}_us": _micros(getattr(schedule, name))
            for name in ("submitted", "dispatch", "start", "end", "finish")
        },
        "duration_us": _micros(elapsed(schedule.start, schedule.end)),
        "fan_in": np.bincount(launch.edges.succ, minlength=len(tasks)),
        "fan_out": np.bincount(launch.edges.pred, minlength=len(tasks)),
        **_staging_columns(schedule),
    }


def _staging_columns(schedule: Schedule) -> Columns:
    """The early-dispatch audit."""
    flag, staged = schedule.launch.tasks.early_dispatch, staged_rows(schedule)
    return {
        "early_dispatch": pd.arrays.BooleanArray(flag == 1, flag < 0),
        "staged": np.array(list(map(extent, staged.tolist(), schedule.row_count.tolist())), object),
        "staged_rows": pd.arrays.IntegerArray(staged, staged < 0),
        "unflagged_producers": np.array(_unflagged_producers(schedule.launch), object),
    }


def _unflagged_producers(launch: Launch) -> list[str | None]:
    """Labels, with spaces between them."""
    if not has_flags(launch):
        return [None] * len(launch.tasks)
    edges = unflagged_edges(launch)
    labels: list[list[str]] = [[] for _ in range(len(launch.tasks))]
    for producer, consumer in zip(edges.pred.tolist(), edges.succ.tolist(), strict=True):
        labels[consumer].append(launch.labels[producer])
    return [" ".join(own) for own in labels]


def _edges(schedule: Schedule) -> Iterator[Columns]:
    launch, edges = schedule.launch, schedule.launch.edges
    yield {
        "pred": launch.tasks.id[edges.pred],
        "succ": launch.tasks.id[edges.succ],
        "pred_task": _texts(launch.labels, edges.pred),
        "succ_task": _texts(launch.labels, edges.succ),
        "source": _texts(["+".join(edge_source_names(bits)) for bits in range(2 * max(EdgeSource))], edges.sources),
    }


def _phases(schedule: Schedule) -> Iterator[Columns]:
    launch = schedule.launch
    tables: dict[str, Intervals] = {
        "scheduler": launch.phases,
        "orchestrator": launch.steps,
        "upload": launch.uploads,
        "lifecycle": launch.lifecycle,
    }
    for source, table in tables.items():
        absent = missing(len(table))
        counts = ("loop_iter", "tasks_processed", "pop_hit", "pop_miss", "submit_idx", "size_bytes")
        queues = {
            f"{field}_{queue}": getattr(table, field)[:, at] if source == "scheduler" else absent
            for field in QUEUE_FIELDS
            for at, queue in enumerate(QUEUE_TYPES)
        }
        yield {
            "source": np.full(len(table), source, object),
            "thread": np.array(table.thread),
            "phase": _texts(table.kind_names, table.kind),
            "start_us": _micros(table.start),
            "end_us": _micros(table.end),
            "duration_us": _micros(table.end - table.start),
            **_task(launch, table.task),
            **{
                name: _optional(values)
                for name, values in ({name: getattr(table, name, absent) for name in counts} | queues).items()
            },
        }


_TABLES: dict[str, Callable[[Schedule], Iterator[Columns]]] = {
    "rows": _usable_rows,
    "damaged_rows": _damaged_rows,
    "counters": _counters,
    "tasks": _tasks,
    "edges": _edges,
    "phases": _phases,
}
