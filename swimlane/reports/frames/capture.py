"""A capture's tables as DataFrames. Times are microseconds, and what is missing is NaN or NA, never 0."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from swimlane.analysis.placed import Placed
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import Ints, elapsed, missing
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
from swimlane.reports.frames.staging import staging_columns

Columns: TypeAlias = dict[str, Any]


def capture_frame(name: str, launches: Sequence[Placed]) -> pd.DataFrame:
    frames = []
    for placed in launches:
        for columns in _TABLES[name](placed.schedule, placed.offset_ns):
            frame = pd.DataFrame(columns)
            frame.insert(0, "launch", np.full(len(frame), placed.launch.number))
            frame["rank"] = texts([placed.rank], np.full(len(frame), 0 if placed.rank else -1))
            frames.append(frame)
    return pd.concat([frame for frame in frames if len(frame)] or frames[:1], ignore_index=True)


def as_micros(ns: Ints, offset: int = 0) -> Any:
    return np.where(ns >= 0, (ns + offset) / 1000, np.nan)


def texts(table: Sequence[str], codes: Ints) -> Any:
    return np.array([*table, None], object)[codes]


def _optional(values: Ints) -> Any:
    return pd.arrays.IntegerArray(np.array(values), values < 0)


def _task(launch: Launch, task: Ints) -> Columns:
    ids = np.append(launch.tasks.id, np.uint64(0))[task]
    return {"task_id": pd.arrays.IntegerArray(ids, task < 0), "task": texts(launch.labels, task)}


def _rows(launch: Launch, rows: Rows, offset: int) -> Columns:
    kernels = launch.kernels_of(rows)
    return {
        **_task(launch, rows.task),
        "func_id": _optional(rows.func_id),
        "kernel": texts(kernels.names, kernels.of_row),
        "core_type": texts(CORE_TYPES, rows.core_type),
        "core_id": np.array(rows.core_id),
        **{
            f"{name}_us": as_micros(getattr(rows, name), offset)
            for name in ("dispatch", "receive", "start", "end", "finish")
        },
        "duration_us": as_micros(elapsed(rows.start, rows.end)),
    }


def _usable_rows(schedule: Schedule, offset: int) -> Iterator[Columns]:
    launch = schedule.launch
    yield _rows(launch, launch.rows, offset) | {"task_id": launch.rows.task_id}


def _damaged_rows(schedule: Schedule, offset: int) -> Iterator[Columns]:
    yield _rows(schedule.launch, schedule.launch.damaged_rows, offset)


def _tasks(schedule: Schedule, offset: int) -> Iterator[Columns]:
    launch, tasks = schedule.launch, schedule.launch.tasks
    yield {
        "task_id": tasks.id,
        "task": texts(launch.labels, np.arange(len(tasks))),
        "kind": texts(TASK_KIND_NAMES, tasks.kind),
        "kernel": texts(launch.kernels.names, schedule.kernel),
        "rows": schedule.row_count,
        "block_num": _optional(tasks.block_num),
        "graph": texts(launch.labels, tasks.parent),
        **{
            f"{name}_us": as_micros(getattr(schedule, name), offset)
            for name in ("submitted", "dispatch", "start", "end", "finish")
        },
        "duration_us": as_micros(elapsed(schedule.start, schedule.end)),
        "fan_in": np.bincount(launch.edges.succ, minlength=len(tasks)),
        "fan_out": np.bincount(launch.edges.pred, minlength=len(tasks)),
        **staging_columns(schedule),
    }


def _edges(schedule: Schedule, offset: int) -> Iterator[Columns]:
    launch, edges = schedule.launch, schedule.launch.edges
    yield {
        "pred": launch.tasks.id[edges.pred],
        "succ": launch.tasks.id[edges.succ],
        "pred_task": texts(launch.labels, edges.pred),
        "succ_task": texts(launch.labels, edges.succ),
        "source": texts(["+".join(edge_source_names(bits)) for bits in range(2 * max(EdgeSource))], edges.sources),
    }


def _phases(schedule: Schedule, offset: int) -> Iterator[Columns]:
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
            "phase": texts(table.kind_names, table.kind),
            "start_us": as_micros(table.start, offset),
            "end_us": as_micros(table.end, offset),
            "duration_us": as_micros(table.end - table.start),
            **_task(launch, table.task),
            **{
                name: _optional(values)
                for name, values in ({name: getattr(table, name, absent) for name in counts} | queues).items()
            },
        }


_TABLES: dict[str, Callable[[Schedule, int], Iterator[Columns]]] = {
    "rows": _usable_rows,
    "damaged_rows": _damaged_rows,
    "tasks": _tasks,
    "edges": _edges,
    "phases": _phases,
}
