"""Small programs on a chip of whole clusters, as captures of the raw-cycle form. Times are in microseconds."""

from dataclasses import dataclass, field

from tests.support.captures import make_raw

_TIME_ZERO = 10**6


@dataclass
class Task:
    """Each row is (core, start, end), or that with dispatch and finish."""

    kernel: str
    rows: list
    after: list = field(default_factory=list)  # places in the list of tasks
    submitted: float | tuple | None = None  # the end of its record, or its start and end
    blocks: int | None = None  # by default, as many as it has rows on one type of core


def ticks(time_us):
    return _TIME_ZERO + round(time_us * 1000)


def chip_capture(folder, tasks, *, clusters=2, has_graph=True, phases=None):
    """Cores below `clusters` are AIC. `phases` are (kind, start, end, tasks processed) of the one scheduler thread."""
    names = list(dict.fromkeys(task.kernel for task in tasks))
    core_rows, scheduler_rows, tokens = [], [], {}
    placed = sorted(
        ((row, number) for number, task in enumerate(tasks) for row in task.rows), key=lambda each: each[0][1:3]
    )
    for (core, start, end, *stamps), number in placed:
        tokens[core] = tokens.get(core, 0) + 1
        core_rows.append([core, number, tokens[core], ticks(start), ticks(end), 0])
        if stamps:
            scheduler_rows.append([core, tokens[core], *map(ticks, stamps)])
    blocks = {"aicpu_tasks": scheduler_rows} if scheduler_rows else {}
    if submits := [_submit(number, task) for number, task in enumerate(tasks) if task.submitted is not None]:
        blocks["aicpu_orchestrator_phases"] = [submits]
    if phases:
        blocks["aicpu_scheduler_phases"] = [[_phase(*each) for each in phases]]
    edges = [(producer, number) for number, task in enumerate(tasks) for producer in task.after]
    return make_raw(
        folder,
        core_rows,
        edges if has_graph else None,
        level=2 if scheduler_rows else 1,
        tasks=[_listed(number, task, names.index(task.kernel), clusters) for number, task in enumerate(tasks)],
        names=names,
        metadata={
            "clock_freq_hz": 10**9,
            "num_cores": 3 * clusters,
            "core_types": ["aic"] * clusters + ["aiv"] * 2 * clusters,
            "core_to_thread": [0] * 3 * clusters,
        },
        **blocks,
    )


def _listed(number, task, kernel, clusters):
    matrix = sum(row[0] < clusters for row in task.rows)
    vector = len(task.rows) - matrix
    blocks = task.blocks or matrix or vector
    uses = [matrix > 0 or (task.blocks and not vector), vector > 0, vector > blocks]
    slots = [kernel if used else -1 for used in uses]
    return {"task_id": str(number), "kernel_ids": slots, "block_num": blocks or 1}


def _submit(number, task):
    start, end = map(ticks, task.submitted if isinstance(task.submitted, tuple) else [task.submitted] * 2)
    return {"submit_idx": number, "task_id": number, "start_cycles": start, "end_cycles": end}


def _phase(kind, start, end, processed):
    return {"kind": kind, "start_cycles": ticks(start), "end_cycles": ticks(end), "tasks_processed": processed}
