"""A slow, plain reading of a sound capture that shares no code with swimlane, to hold its traces against."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from tests.support.captures import read, records_file

HANDOVER_KINDS = ("dispatch(", "early_dispatch(", "drain_publish(")


@dataclass(frozen=True)
class Row:
    task: int
    lane: str
    kernel: int
    start: int
    end: int
    dispatch: int
    finish: int


class Expected:
    """Times are nanoseconds. `tolerance` allows for the shift and drift of a host file's clock."""

    def __init__(self, folder):
        self._records = records = read(records_file(folder))
        graph = next((read(path) for path in (folder / "deps.json", folder / "true-edges.json") if path.exists()), {})
        self._slots = {int(task["task_id"]): task.get("kernel_ids") for task in graph.get("tasks", [])}
        names = next((read(path) for path in folder.glob("name_map*.json")), {})
        self.names = {int(func_id): name for func_id, name in names.get("callable_id_to_name", {}).items()}
        self.on_host = "host_orchestrator_phases" in records
        threads = records.get("aicpu_scheduler_phases") or [
            each["records"] for each in records.get("scheduler_records", {}).get("streams", [])
        ]
        steps = records.get("aicpu_orchestrator_phases", [])
        is_raw = "aicore_tasks" in records
        self._origin = self._first_tick(threads + steps) if is_raw else 0
        self.rows = list(self._raw_rows() if is_raw else self._joined_rows())
        self.phases = sorted(
            (
                f"Sched_{thread}",
                f"{each.get('kind') or each['phase']}({each.get('tasks_processed', 0)})",
                *self._span(each),
            )
            for thread, own in enumerate(threads)
            for each in own
        )
        self.steps = sorted((each["task_id"], *self._span(each)) for own in steps for each in own)
        self.edges = {
            tuple(map(int, edge if isinstance(edge, list) else (edge["pred"], edge["succ"])))
            for edge in graph.get("edges", [])
        }
        if not graph:
            self.edges = {
                (row["task_id"], consumer) for row in records.get("tasks", []) for consumer in row.get("fanout", [])
            }

    def arrows(self, drawn):
        """The edges between the drawn tasks, passing through all others."""
        consumers = defaultdict(set)
        for pred, succ in self.edges:
            consumers[pred].add(succ)

        def reached(task):
            return {end for each in consumers[task] for end in ({each} if each in drawn else reached(each))}

        return sorted((task, end) for task in drawn for end in reached(task))

    def _scheduler_rows(self):
        return self._records.get("aicpu_tasks") or self._records.get("scheduler_tasks", {}).get("records", [])

    def _first_tick(self, threads):
        ticks = [row[3] - sum(row[5:6]) for row in self._records["aicore_tasks"]] + [
            row[2] for row in self._scheduler_rows()
        ]
        return min(ticks + [each["start_cycles"] for own in threads for each in own])

    def _ns(self, ticks):
        return (ticks - self._origin) * 10**9 // self._records["metadata"]["clock_freq_hz"]

    def _span(self, record):
        if "start_cycles" in record:
            return self._ns(record["start_cycles"]), self._ns(record["end_cycles"])
        return round(record["start_time_us"] * 1000), round(record["end_time_us"] * 1000)

    def _joined_rows(self):
        for row in self._records["tasks"]:
            stamps = [round(row[f"{name}_time_us"] * 1000) for name in ("dispatch", "finish")]
            yield Row(
                row["task_id"],
                f"{row['core_type'].upper()}_{row['core_id']}",
                row["func_id"],
                *self._span(row),
                *stamps,
            )

    def _raw_rows(self):
        stamps = {
            (core, token): (self._ns(dispatch), self._ns(finish))
            for core, token, dispatch, finish, *_ in self._scheduler_rows()
        }
        for core, task, token, start, end, *_ in self._records["aicore_tasks"]:
            core_type, (aic, aiv0, aiv1) = (
                self._records["metadata"]["core_types"][core],
                self._slots.get(task) or (-1, -1, -1),
            )
            kernel = aic if core_type == "aic" else aiv0 if aiv0 >= 0 else aiv1
            if core_type == "aiv" and aiv1 >= 0 and (core - self._records["metadata"]["core_types"].count("aic")) % 2:
                kernel = aiv1
            yield Row(
                task,
                f"{core_type.upper()}_{core}",
                kernel,
                self._ns(start),
                self._ns(end),
                *stamps.get((core, token), (0, 0)),
            )


def assert_slices(trace, expected):
    """Every row, phase and step is there once, on its lane, to the nanosecond."""
    kernels = sorted((each.lane, each.start, each.end, each.task_id, each.name) for each in trace.on_cores())
    bars = sorted((each.lane, each.start, each.end, each.task_id) for each in trace.on_cores("Scheduler View"))
    phases = [(each.lane, each.name, each.start, each.end) for each in trace.group("AICPU Scheduler")]
    rows = sorted(expected.rows, key=lambda row: (row.lane, row.start, row.end, row.task, row.kernel))
    dispatches = sorted((row.lane, row.dispatch, row.finish, row.task) for row in rows if row.finish)
    assert [(each[0], each[3]) for each in kernels] == [(row.lane, row.task) for row in rows]
    for (*_, name), row in zip(kernels, rows, strict=True):
        assert name.startswith(expected.names.get(row.kernel, f"func_{row.kernel}_" if row.kernel >= 0 else "unknown"))
        assert name.endswith(f"t{row.task & 0xFFFFFFFF})")
    if expected.on_host:  # the clock is shifted and drifts; the loader's tests check that to the nanosecond
        assert all(
            abs((each[2] - each[1]) - (row.end - row.start)) <= 5 for each, row in zip(kernels, rows, strict=True)
        )
        assert len(bars) == len(dispatches)
        assert [each[:2] for each in phases] == [each[:2] for each in expected.phases]
        return
    assert [each[1:3] for each in kernels] == [(row.start, row.end) for row in rows]
    assert bars == dispatches
    assert phases == expected.phases
    assert sorted((each.task_id, each.start, each.end) for each in trace.group("AICPU Orchestrator")) == expected.steps


def assert_dependencies(trace, expected):
    """One arrow for each dependency in each view, from the last-ending row to the first-starting one."""
    for view in ("Worker View", "Scheduler View"):
        assert trace.dependencies(view) == expected.arrows({each.task_id for each in trace.group(view)})
    own = defaultdict(list)
    for each in trace.group("Worker View"):
        own[each.task_id].append(each)
    for source, target in trace.between("Worker View"):
        assert source.end == max(each.end for each in own[source.task_id])
        assert target.start == min(each.start for each in own[target.task_id])


def assert_handoffs(trace):
    """At most one arrow of each kind for a task, and each touches the phase that holds the task's stamp."""
    dispatches, completions = (
        trace.between("AICPU Scheduler", "Worker View"),
        trace.between("Worker View", "AICPU Scheduler"),
    )
    submits = [arrow for arrow in trace.arrows if arrow[0].group.endswith("Orchestrator")]
    for tasks in (
        [arrow[1] for arrow in dispatches],
        [arrow[0] for arrow in completions],
        [arrow[0] for arrow in submits],
    ):
        assert max(Counter(each.task_id for each in tasks).values(), default=1) == 1
    for phase, kernel in dispatches:
        assert phase.name.startswith(HANDOVER_KINDS)
        assert phase.start <= round(kernel.args["dispatch_us"] * 1000) <= phase.end
    for kernel, phase in completions:
        assert phase.name.startswith("complete(")
        assert phase.start <= round(kernel.args["finish_us"] * 1000) <= phase.end
    dispatched_by = {kernel.task_id: phase for phase, kernel in dispatches}
    for step, target in submits:
        assert (
            target == dispatched_by[step.task_id]
            if target.group == "AICPU Scheduler"
            else target.task_id == step.task_id
        )
