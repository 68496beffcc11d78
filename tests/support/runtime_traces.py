"""Small traces in the forms of the runtime's converters: of May, June and August, and spliced as in the autumn."""

from itertools import count

from tests.support.captures import save

PIDS = {
    "may": {"cores": 1, "bars": 2, "phases": 3, "steps": 4},
    "august": {"cores": 4, "bars": 3, "phases": 2, "steps": 1},
}
TITLES = {
    "may": {"cores": "AICore View", "bars": "AICPU View", "phases": "AICPU Scheduler", "steps": "AICPU Orchestrator"},
    "august": {"cores": "Worker View", "bars": "Scheduler View", "phases": "AICPU Scheduler", "steps": "AICPU Layer"},
}
PIDS["june"], TITLES["june"] = PIDS["august"], TITLES["august"]
SETUP_US = 0.25


def label(task):
    return f"r{task >> 32}t{task & 0xFFFF_FFFF}" if task >> 32 else f"t{task}"


def runtime_events(form, rows, edges, names):
    """`rows` are those of `captures.row`. There is also one dispatch phase, and a submission of the first task."""
    pid = PIDS[form]
    events = [
        {"ph": "M", "name": "process_name", "pid": pid[role], "args": {"name": TITLES[form][role]}} for role in pid
    ]

    def add(role, tid, lane, name, start, end, args, **extra):
        place = {"pid": pid[role], "tid": tid}
        events.append({"ph": "M", "name": "thread_name", **place, "args": {"name": lane}})
        events.append({"args": args, "name": name, "ph": "X", **place, "ts": start, "dur": end - start, **extra})

    numbers = count()
    for at, row in enumerate(rows):
        task, core = row["task_id"], row["core_id"]
        name = names[row["func_id"]]
        if form == "august" and "spmd" not in name and sum(other["task_id"] == task for other in rows) > 1:
            name += "_spmd"
        lane = (10000 + 10 * core, f"{row['core_type'].upper()}_{core}", f"{name}({label(task)})")
        identity = {"event-hint": f"Task:{label(task)}, FuncId:{row['func_id']}, CoreId:{core}", "taskId": task}
        start = row["start_time_us"] - (SETUP_US if form == "august" else 0)
        if form == "june":
            setup = {"event-hint": f"setup: dcci+ack for Task:{label(task)}", "local_setup_us": SETUP_US}
            add("cores", *lane[:2], "setup", start - SETUP_US, start, identity | setup, id=next(numbers))
        add("cores", *lane, start, row["end_time_us"], identity | _hints(form, task, edges), id=next(numbers))
        add("bars", *lane, row["dispatch_time_us"], row["finish_time_us"], identity, id=2 * len(rows) + at)
    add("phases", 3000, "Sched_2", "dispatch(1)", 0.5, 100, {"phase": "dispatch", "loop_iter": 7})
    first = rows[0]["task_id"]
    add("steps", 4000, "Orch_0", f"submit({label(first)})", 0, 0.5, {"submit_idx": 0, "task_id": first})
    return events


def runtime_trace(path, form, rows, edges, names):
    return save(path, {"traceEvents": runtime_events(form, rows, edges, names)})


def spliced(events, series, later_us=0, rank=None, **arguments):
    """The events as one launch or rank among several: later, with ids as text, and with more arguments on slices."""

    def moved(event):
        event = event | {"pid": event["pid"] + 100 * (rank or 0)}
        if event["ph"] == "X":
            event |= {"ts": event["ts"] + later_us, "args": event["args"] | arguments}
        if event["name"] == "process_name" and rank is not None:
            event["args"] = {"name": f"rank{rank} / {event['args']['name']}"}
        return event | {key: f"{series}:{event[key]}" for key in ("id", "bind_id") if series and key in event}

    return list(map(moved, events))


def lane(pid, tid, name, *slices, group=None):
    """Each slice is its name, start, end and arguments."""
    place = {"pid": pid, "tid": tid}
    names = [("thread_name", name)] + [("process_name", group)] * bool(group)
    return [{"ph": "M", "name": kind, **place, "args": {"name": text}} for kind, text in names] + [
        {"ph": "X", "name": text, **place, "ts": start, "dur": end - start, "args": arguments}
        for text, start, end, arguments in slices
    ]


def _hints(form, task, edges):
    consumers = [label(succ) for pred, succ in edges if pred == task]
    producers = [label(pred) for pred, succ in edges if succ == task]
    if form == "may":
        return {"fanout-hint": f"[{', '.join(consumers)}]"}
    return {
        "fanout-hint": f"{len(consumers)}: [{', '.join(consumers)}]",
        "fanin-hint": f"{len(producers)}: [{', '.join(producers)}]",
    } | ({} if form == "june" else {"local_setup_us": SETUP_US})
