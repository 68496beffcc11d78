"""Recordings as the dictionary that the runtime's `read_perf_data` returns. There, a missing stamp is 0."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from swimlane.model.columns import Ints, elapsed
from swimlane.model.errors import SwimlaneError
from swimlane.model.ids import NO_TASK, high_bits
from swimlane.model.launch import Launch, Recording
from swimlane.model.tables import CORE_TYPES, QUEUE_FIELDS, Intervals

_OWN_LEVEL_KEY = {"R2": "l2_perf_level", "R3": "l2_swimlane_level", "R4": "l2_swimlane_level"}
_THREAD_SLOTS = 256  # thread lists are indexed by thread; a wild index must not allocate without end

_Record = dict[str, Any]


def runtime_form(recordings: Sequence[Recording]) -> _Record:
    if len(recordings) > 1:
        raise SwimlaneError(
            f"{recordings[0].files.records.parent}: this is one of several ranks. Give one records file."
        )
    setting, launches = recordings[0].setting, recordings[0].launches
    data: _Record = {"chip_swimlane_level": setting.level}
    if key := _OWN_LEVEL_KEY.get(setting.generation):
        data[key] = setting.level
    data["tasks"] = sorted((row for launch in launches for row in _rows(launch)), key=lambda row: row["task_id"])
    phase_fields = ("loop_iter", "tasks_processed", "pop_hit", "pop_miss")
    optional = {
        "aicpu_scheduler_phases": _by_thread([launch.phases for launch in launches], phase_fields + QUEUE_FIELDS),
        "aicpu_orchestrator_phases": _by_thread([launch.steps for launch in launches], ("submit_idx",)),
        "core_to_thread": list(setting.core_to_thread),
    }
    data |= {key: value for key, value in optional.items() if value}
    if "aicpu_orchestrator_phases" in data or setting.host_orchestrated:
        data["orchestrator_source"] = "host" if setting.host_orchestrated else "aicpu"
    if setting.host_orchestrated:
        uploads = (record for launch in launches for record in _intervals(launch.uploads, ("size_bytes",)))
        data["host_device_uploads"] = [{"detail": upload.pop("size_bytes", 0), **upload} for upload in uploads]
        data["timeline_metadata"] = {
            "clocks_aligned": setting.host_clock is not None,
            "uncertainty_ns": setting.host_clock.uncertainty_ns if setting.host_clock else None,
            "host_capture": setting.metadata.get("host_capture"),
        }
    return data


def _micros(ns: Ints) -> list[float]:
    micros: list[float] = (np.maximum(ns, 0) / 1000).tolist()
    return micros


def _rows(launch: Launch) -> Iterator[_Record]:
    rows = launch.rows
    receive = np.where(rows.receive >= 0, rows.receive, rows.start)
    columns: dict[str, list[Any]] = {
        "task_id": rows.task_id.tolist(),
        "func_id": rows.func_id.tolist(),
        "core_id": rows.core_id.tolist(),
        "core_type": [CORE_TYPES[code] for code in rows.core_type.tolist()],
        "ring_id": high_bits(rows.task_id).tolist(),
        "start_time_us": _micros(rows.start),
        "end_time_us": _micros(rows.end),
        "duration_us": _micros(rows.end - rows.start),
        "dispatch_time_us": _micros(rows.dispatch),
        "finish_time_us": _micros(rows.finish),
        "receive_time_us": _micros(receive),
        "local_setup_us": _micros(elapsed(receive, rows.start)),
    }
    if launch.setting.level >= 2:
        columns["propagation_us"] = (np.where(rows.dispatch >= 0, receive - rows.dispatch, 0) / 1000).tolist()
    if launch.epoch is not None:
        columns["run_epoch"] = [launch.epoch] * len(rows)
    if launch.setting.rows_have_fanout:
        bounds = np.searchsorted(launch.edges.pred, np.arange(len(launch.tasks) + 1)).tolist()
        consumers = launch.tasks.id[launch.edges.succ].tolist()
        columns["fanout"] = [consumers[bounds[task] : bounds[task + 1]] for task in rows.task.tolist()]
        columns["fanout_count"] = list(map(len, columns["fanout"]))
    return (dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True))


def _intervals(table: Intervals, fields: Sequence[str]) -> Iterator[_Record]:
    columns = [getattr(table, name).tolist() for name in fields]
    lines = zip(
        table.kind.tolist(), _micros(table.start), _micros(table.end), table.task_id.tolist(), *columns, strict=True
    )
    for kind, start, end, task_id, *values in lines:
        record: _Record = {"phase": table.kind_names[kind], "start_time_us": start, "end_time_us": end}
        record |= {name: value for name, value in zip(fields, values, strict=True) if value not in (-1, [-1, -1, -1])}
        yield record | ({} if task_id == int(NO_TASK) else {"task_id": task_id})


def _by_thread(tables: Sequence[Intervals], fields: Sequence[str]) -> list[list[_Record]]:
    threads: list[list[_Record]] = []
    for table in tables:
        for thread, record in zip(
            np.minimum(table.thread, _THREAD_SLOTS).tolist(), _intervals(table, fields), strict=True
        ):
            threads += [[] for _ in range(thread + 1 - len(threads))]
            threads[thread].append(record)
    return threads
