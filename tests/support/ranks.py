"""Small runs on several chips. Times are in microseconds."""

import swimlane
from tests.support.captures import edit, records_file, save
from tests.support.chips import Task, chip_capture, ticks


def rank(folder, steps, *, starts=None, width_us=0.5):
    """A chain of (kernel, length) without gaps. `starts` places it on the host's clock."""
    tasks = []
    now = 0
    for at, (kernel, length) in enumerate(steps):
        tasks.append(Task(kernel, [(0, now, now + length)], [at - 1] if at else []))
        now += length
    chip_capture(folder, tasks, clusters=1)
    if starts is not None:
        host_ns = 10**12 + 1000 * starts
        alignment = {
            "status": "bounded",
            "device_anchor_cycles": ticks(0),
            "host_anchor_ns": host_ns,
            "host_anchor_min_ns": host_ns - round(1000 * width_us),
            "host_anchor_max_ns": host_ns + round(1000 * width_us),
        }
        edit(records_file(folder), lambda content: content["metadata"].update(clock_alignment=alignment))


def late_pair(folder, collective="all_reduce", starts=(None, None), **clock):
    """rank1 starts 40 us later, and its mm takes 70 us more."""
    rank(folder / "rank0/d0", [("mm", 30), (collective, 118), ("add", 10)], starts=starts[0], **clock)
    rank(folder / "rank1/d0", [("mm", 100), (collective, 8), ("add", 10)], starts=starts[1], **clock)
    return folder


def ranks_of(folder, **options):
    return swimlane.analyze(folder, **options).to_dict()["ranks"]


def in_step(folder, lengths, cost=5):
    """`lengths` has a line for each rank: the time of mm before each all_reduce, which all ranks leave together."""
    for number, own in enumerate(lengths):
        rounds = zip(own, map(max, *lengths), strict=True)
        steps = [step for mm, longest in rounds for step in (("mm", mm), ("all_reduce", longest - mm + cost))]
        rank(folder / f"rank{number}/d0", steps)
    return folder


def lose(folder, tasks):
    def without(content):
        content["aicore_tasks"] = [row for row in content["aicore_tasks"] if row[1] not in tasks]

    edit(records_file(folder), without)


def verdict_of(folder, **options):
    return " ".join(swimlane.analyze(folder, **options).to_dict()["verdict"])


def on_vector_cores(folder, steps, *, counter=0, blocks=1):
    """A chain like `rank`'s, in which only mm runs on an AIC core. The chip's counter reads `counter` at its start."""
    tasks = []
    now = counter
    for at, (kernel, length) in enumerate(steps):
        cores = [0] if kernel == "mm" else range(2, 2 + blocks)
        tasks.append(Task(kernel, [(core, now, now + length) for core in cores], [at - 1] if at else []))
        now += length
    chip_capture(folder, tasks)


def identify(folder, **identity):
    save(folder / "dispatch_identity.json", {"run_id": 1, "task_slot": 0, "group_size": 1} | identity)
