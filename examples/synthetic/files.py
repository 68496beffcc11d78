"""Write a simulated run as the runtime would, in the R2, R5 or R6 form of the records file."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import orjson

from examples.synthetic.run import Phase, Run, Task

FORMS = ("r2", "r5", "r6")
_BOOT_TICKS = 4_000_000_000_000

_Object: TypeAlias = dict[str, Any]


def write_capture(
    run: Run, folder: Path, *, form: str = "r2", level: int = 4, tensors: bool = True, program: str = "synthetic_layer"
) -> Path:
    """Without `tensors`, the graph has no arguments, and every edge is explicit."""
    folder.mkdir(parents=True, exist_ok=True)
    names = {
        "level": 2,
        "orchestrator_name": program,
        "callable_id_to_name": {str(at): name for at, name in enumerate(run.kernels)},
    }
    records_name = "l2_perf_records.json" if form == "r2" else "chip_swimlane_records.json"
    records = _microsecond_form(run, level) if form == "r2" else _cycle_form(run, level, autumn=form == "r6")
    for name, content in ((records_name, records), ("deps.json", _deps(run, tensors)), ("name_map.json", names)):
        (folder / name).write_bytes(orjson.dumps(content, option=orjson.OPT_APPEND_NEWLINE))
    return folder


def repeated(run: Run, times: int) -> Run:
    """The layer again and again, each repeat waiting for the one before."""
    period = max(phase.end for phase in run.phases) + 100
    ids, loops = len(run.tasks), max(phase.loop for phase in run.phases)
    tokens = {row.core: row.token for row in run.rows}
    whole = Run(run.clusters, run.threads, run.ticks_per_us, run.kernels)
    for repeat in range(times):
        later, renumbered = repeat * period, repeat * ids
        for at, task in enumerate(run.tasks):
            link = (run.tasks[-1].id + renumbered - ids,) * (at == 1 and repeat > 0)
            whole.tasks.append(
                replace(
                    task, id=task.id + renumbered, producers=tuple(each + renumbered for each in task.producers) + link
                )
            )
        whole.submits |= {task + renumbered: (start + later, end + later) for task, (start, end) in run.submits.items()}
        for row in run.rows:
            stamps = {name: getattr(row, name) + later for name in ("dispatch", "receive", "start", "end", "finish")}
            whole.rows.append(
                replace(row, task_id=row.task_id + renumbered, token=row.token + repeat * tokens[row.core], **stamps)
            )
        whole.phases += [
            replace(
                each,
                start=each.start + later,
                end=each.end + later,
                loop=each.loop + repeat * loops,
                task_id=each.task_id and each.task_id + renumbered,
            )
            for each in run.phases
        ]
    return whole


def _counters(phase: Phase) -> _Object:
    return {"loop_iter": phase.loop, "tasks_processed": phase.tasks}


def _pops(phase: Phase) -> _Object:
    return {"pop_hit": phase.tasks, "pop_miss": phase.pop_miss} if phase.kind == "dispatch" else {}


def _by_thread(run: Run) -> list[list[Phase]]:
    return [[phase for phase in run.phases if phase.thread == thread] for thread in range(run.threads)]


def _microsecond_form(run: Run, level: int) -> _Object:
    first_start, first_dispatch = min(row.start for row in run.rows), min(row.dispatch for row in run.rows)
    origin = [first_start, first_dispatch, min(phase.start for phase in run.phases), 0][level - 1]

    def span(start: int, end: int) -> _Object:
        return {"start_time_us": (start - origin) / run.ticks_per_us, "end_time_us": (end - origin) / run.ticks_per_us}

    rows = [
        {
            "task_id": row.task_id,
            "func_id": row.func_id,
            "core_id": row.core,
            "core_type": "aic" if row.core < run.clusters else "aiv",
            "ring_id": row.task_id >> 32,
            **span(row.start, row.end),
            "duration_us": (row.end - row.start) / run.ticks_per_us,
            "dispatch_time_us": (row.dispatch - origin) / run.ticks_per_us if level > 1 else 0.0,
            "finish_time_us": (row.finish - origin) / run.ticks_per_us if level > 1 else 0.0,
        }
        for row in sorted(run.rows, key=lambda row: row.task_id)
    ]
    records: _Object = {"l2_perf_level": level, "tasks": rows}
    if level >= 3:
        records["aicpu_scheduler_phases"] = [
            [
                {"phase": each.kind, **span(each.start, each.end), **_counters(each), **_pops(each)}
                for each in own
                if "dummy" not in each.kind
            ]
            for own in _by_thread(run)
        ]
        records["core_to_thread"] = run.core_to_thread
    if level >= 4:
        submits = [
            {"phase": "orch_submit", **span(*times), "submit_idx": at, "task_id": task}
            for at, (task, times) in enumerate(run.submits.items())
        ]
        records["aicpu_orchestrator_phases"] = [[]] * run.threads + [submits]
    return records


def _cycle_form(run: Run, level: int, *, autumn: bool) -> _Object:
    epoch_column, epoch_field = ([1], {"run_epoch": 1}) if autumn else ([], {})

    def span(start: int, end: int) -> _Object:
        return {"start_cycles": start + _BOOT_TICKS, "end_cycles": end + _BOOT_TICKS}

    def record(phase: Phase) -> _Object:
        task = {"task_id": phase.task_id} if autumn or phase.task_id else {}
        return {"kind": phase.kind, **span(phase.start, phase.end), **_counters(phase), **task, **epoch_field}

    def metrics(phase: Phase) -> _Object:
        return {**_pops(phase), "shared_at_start": phase.queues, "shared_at_end": phase.queues}

    rows = sorted(run.rows, key=lambda row: row.core)
    metadata: _Object = {"clock_freq_hz": run.ticks_per_us * 10**6, "num_cores": 3 * run.clusters}
    metadata["core_types"] = ["aic"] * run.clusters + ["aiv"] * 2 * run.clusters
    cores = [
        [row.core, row.task_id, row.token, *span(row.start, row.end).values(), row.start - row.receive, *epoch_column]
        for row in rows
    ]
    scheduled = [
        [row.core, row.token, *span(row.dispatch, row.finish).values(), *epoch_column] for row in rows if level > 1
    ]
    records: _Object = {"chip_swimlane_level": level, "metadata": metadata, "aicore_tasks": cores}
    if autumn:
        metadata["runtime"] = "tensormap_and_ringbuffer"
        records |= {"scheduler_tasks": {"producer": "aicpu", "records": scheduled}} if level > 1 else {}
    else:
        records["aicpu_tasks"] = scheduled
    if level >= 3:
        metadata["core_to_thread"] = run.core_to_thread
    if level >= 3 and autumn:
        streams = [
            {
                "platform": "a5" if run.threads == 4 else "a2a3",
                "producer": "aicpu",
                "scheduler_id": thread,
                "capture": {"committed": len(own), "dropped": 0, "truncated": False},
                "records": list(map(record, own)),
                "metrics": [{"record_index": at, **metrics(phase)} for at, phase in enumerate(own)],
            }
            for thread, own in enumerate(_by_thread(run))
        ]
        records["scheduler_records"] = {"streams": streams}
    elif level >= 3:
        records["aicpu_scheduler_phases"] = [
            [record(phase) | metrics(phase) for phase in own] for own in _by_thread(run)
        ]
    if level >= 4:
        submits = enumerate(run.submits.items())
        records["aicpu_orchestrator_phases"] = [
            [{"submit_idx": at, "task_id": task, **span(*times), **epoch_field} for at, (task, times) in submits]
        ]
    return records


def _deps(run: Run, tensors: bool) -> _Object:
    """Each task writes one tile and reads those of its first few producers."""
    view = {"dtype": "BFLOAT16", "shape": [16, 512], "start_offset": "0", "strides": [5120, 1]}
    tasks, buffers = run.tasks, len(run.kernels) if tensors else 0

    def tensor_id(task_id: int) -> str:
        return str(2**63 + task_id % buffers)

    def arguments(task: Task) -> Iterator[_Object]:
        for at, (kind, owner) in enumerate(
            [*(("INPUT", each) for each in task.producers[:3]), ("OUTPUT_EXISTING", task.id)]
        ):
            yield {"idx": at, "type": kind, "tensor_id": tensor_id(owner), **view}

    def edge(task: Task, at: int, producer: int) -> _Object:
        pair = {"pred": str(producer), "succ": str(task.id)}
        if not tensors or len(task.producers) > 1 or task.block_num == 1:
            return pair | {"arg": -1, "source": "explicit"}
        return (
            pair
            | {"arg": at, "source": "creator", "tensor_id": tensor_id(producer)}
            | {f"consumer_{key}": view[key] for key in view}
        )

    return {
        "tasks": [
            {
                "task_id": str(task.id),
                "scope": "auto",
                "kernel_ids": task.kernel_ids,
                "block_num": task.block_num,
                "early_dispatch": task.early_dispatch,
                "args": list(arguments(task)) if tensors else [],
            }
            for task in tasks
            if task.kernel_ids
        ],
        "tensors": [
            {
                "tensor_id": tensor_id(at),
                "buffer_addr": str(2**44 + at * 2**20),
                "version": 0,
                "dtype": "BFLOAT16",
                "buffer_numel": "81920",
            }
            for at in range(buffers)
        ],
        "edges": [edge(task, at, producer) for task in tasks for at, producer in enumerate(task.producers)],
    }
