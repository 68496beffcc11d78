"""Write the benchmark's inputs. This runs as a process of its own, so that its memory counts in no measurement."""

import sys
from itertools import pairwise
from pathlib import Path

import orjson

from examples.synthetic.files import repeated, write_capture
from examples.synthetic.scheduler import simulate
from tests.support.captures import listed, make, make_raw, phase, row
from tests.support.submissions import INPUT, OUTPUT_EXISTING, record, tensor


def in_a_row(size):
    return [row(task, task % 20, task + 0.1, task + 0.8, task, task + 0.9) for task in range(size)]


def fan_in(folder, size):
    make(folder, in_a_row(size + 1), [(task, size) for task in range(size)])


def chain(folder, size):
    make(folder, in_a_row(size), list(pairwise(range(size))))


def untimed_chain(folder, size):
    """Each link has a timed producer and a timed consumer, and ids run against the order."""
    links = range(3 * size, 2 * size, -1)
    teeth = [edge for at, link in enumerate(links) for edge in ((2 * at, link), (link, 2 * at + 1))]
    make(folder, in_a_row(2 * size), [*teeth, *pairwise(links)])


def untimed_fan(folder, size):
    """Many producers, two layers of tasks without rows around one barrier, and many consumers."""
    barrier = 9 * size
    paths = [(task, 2 * size + task, barrier, 3 * size + task, size + task) for task in range(size)]
    make(folder, in_a_row(2 * size), [edge for path in paths for edge in pairwise(path)])


def overlapping_bars(folder, size):
    make(folder, [row(task, 0, size + task, size + task + 1, task, 3 * size + task) for task in range(size)])


def phases(folder, size):
    records = [
        phase(("idle", "dispatch", "complete")[at % 3], at, at + 1, loop_iter=at, tasks_processed=0)
        for at in range(size // 2)
    ]
    make(folder, in_a_row(100), level=3, aicpu_scheduler_phases=[records, records], core_to_thread=[0, 1] * 10)


def submission_log(folder, size):
    """Tiles of one buffer, each written once and then read once."""
    kinds = [OUTPUT_EXISTING] * (size // 2) + [INPUT] * (size // 2)
    log = (record(task, tensor(kind, (16 * (task % (size // 2)),), (16,))) for task, kind in enumerate(kinds))
    (make(folder, in_a_row(size)) / "submit_trace.bin").write_bytes(b"".join(log))


def shared_graph(folder, size):
    tasks = range(20 * size)
    rows = [[0, task, task % 20 + 1, 10 * task + 1, 10 * task + 9, 0, task // 20] for task in tasks]
    make_raw(folder, rows, list(pairwise(tasks)), tasks=[listed(task, aic=0) for task in tasks])


def layers(folder, times, form):
    write_capture(repeated(simulate(seed=1, clusters=24), times), folder, form=form)


def launches(folder, count):
    """One layer, launched again and again with the same ids."""
    path = write_capture(simulate(seed=1, clusters=24), folder, form="r6", level=2) / "chip_swimlane_records.json"
    records = orjson.loads(path.read_bytes())
    cores, dispatches = records["aicore_tasks"], records["scheduler_tasks"]["records"]
    period = 2 * (max(each[3] for each in dispatches) - min(each[2] for each in dispatches))
    records["aicore_tasks"] = [
        [core, task, token, start + at * period, end + at * period, setup, at + 1]
        for at in range(count)
        for core, task, token, start, end, setup, _ in cores
    ]
    records["scheduler_tasks"]["records"] = [
        [core, token, dispatch + at * period, finish + at * period, at + 1]
        for at in range(count)
        for core, token, dispatch, finish, _ in dispatches
    ]
    path.write_bytes(orjson.dumps(records))


if __name__ == "__main__":
    shape, folder, size, *rest = sys.argv[1:]
    globals()[shape](Path(folder), int(size), *rest)
