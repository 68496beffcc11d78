"""The bounds against a brute-force search, and the ideal schedule against a checker of its own."""

from collections import Counter
from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import swimlane
from swimlane.analysis.bounds.ideal import ideal_schedule, list_schedule
from swimlane.analysis.bounds.lower import lower_bound
from swimlane.analysis.bounds.workload import workload_of
from swimlane.api.capture import run_of
from tests.support.captures import EXAMPLE_CAPTURES, SHARED, needs_real_captures
from tests.support.chips import Task, chip_capture

CLUSTERS = 2
BLOCKS = [(0,), (1,)], [(2,), (3,), (4,), (5,)], [(0, 2, 3), (1, 4, 5)], [(0, 2), (0, 3), (1, 4), (1, 5)]


@st.composite
def programs(draw, most_rows, shapes=BLOCKS):
    """Tasks as some careless scheduler ran them."""
    tasks, ends, free = [], [], Counter()
    while not tasks or (sum(len(task.rows) for task in tasks) < most_rows - 2 and draw(st.integers(0, 9))):
        after = draw(st.lists(st.integers(0, len(tasks) - 1), max_size=3, unique=True)) if tasks else []
        ready = max((ends[producer] for producer in after), default=0)
        rows = []
        for block in draw(st.lists(st.sampled_from(draw(st.sampled_from(shapes))), min_size=not tasks, max_size=3)):
            for core in block:
                start = max(ready, free[core]) + draw(st.integers(0, 3))
                free[core] = start + draw(st.integers(0, 9))
                rows.append((core, start, free[core]))
        tasks.append(Task("k", rows, after))
        ends.append(max([ready, *(end for *_, end in rows)]))
    return tasks


def optimum(tasks):
    """Every order of the rows, each put on the core of its type that is free first. One of them is optimal."""
    rows = [(at, core < CLUSTERS, end - start) for at, task in enumerate(tasks) for core, start, end in task.rows]
    ancestors = []
    for task in tasks:
        ancestors.append({each for producer in task.after for each in (producer, *ancestors[producer])})
    waits_for = [[at for at, other in enumerate(rows) if other[0] in ancestors[task]] for task, *_ in rows]

    def search(ends, free):
        if len(ends) == len(rows):
            return max(ends.values())
        results = []
        for at, (_, is_matrix, duration) in enumerate(rows):
            if at not in ends and all(other in ends for other in waits_for[at]):
                first, *others = sorted(free[is_matrix])
                end = max([first, *(ends[other] for other in waits_for[at])]) + duration
                results.append(search(ends | {at: end}, free | {is_matrix: [end, *others]}))
        return min(results)

    return search({}, {True: [0] * CLUSTERS, False: [0] * 2 * CLUSTERS})


def launched_cores(capture):
    clusters = capture.info()["launched_cores"] // 3
    return {"core_id": range(3 * clusters), "core_type": ["aic"] * clusters + ["aiv"] * 2 * clusters}


def assert_is_valid(capture, placement):
    """By the public tables alone."""
    recorded = capture.rows
    cores = pd.DataFrame(launched_cores(capture))
    rows = recorded.assign(
        start=placement.start,
        end=placement.start + (1000 * recorded["duration_us"]).round().astype(int),
        core=cores["core_id"].to_numpy()[placement.core],
    )
    assert rows["start"].min() >= 0
    assert rows["end"].max() == placement.makespan
    assert cores["core_type"].to_numpy()[placement.core].tolist() == rows["core_type"].tolist()
    for _, own in rows.sort_values(["start", "end"]).groupby("core"):
        assert (own["end"].to_numpy()[:-1] <= own["start"].to_numpy()[1:]).all()

    first, done = rows.groupby("task_id")["start"].min().to_dict(), rows.groupby("task_id")["end"].max().to_dict()
    edges = list(zip(capture.edges["pred"], capture.edges["succ"], strict=True))
    for _ in range(len(capture.tasks) - len(first)):
        for pred, succ in edges:
            if succ not in first:
                done[succ] = max(done.get(succ, 0), done.get(pred, 0))
    assert [edge for edge in edges if edge[1] in first and done.get(edge[0], 0) > first[edge[1]]] == []

    clusters = len(cores) // 3
    rows["cluster"] = [core if core < clusters else (core - clusters) // 2 for core in rows["core"]]
    for _, own in rows.groupby("task_id"):
        by_type = own.groupby(["cluster", "core_type"]).size().unstack(fill_value=0)
        if len(by_type.columns) == 2:
            assert (by_type["aiv"] * by_type["aic"].sum() == by_type["aic"] * by_type["aiv"].sum()).all()


@settings(max_examples=120)
@given(tasks=programs(most_rows=7, shapes=BLOCKS[:1]) | programs(most_rows=7, shapes=BLOCKS[:2]))
def test_no_bound_exceeds_the_optimum(tasks, tmp_path_factory):
    capture = swimlane.load(chip_capture(tmp_path_factory.mktemp("program"), tasks))
    bounds, best = swimlane.analyze(capture).bounds, optimum(tasks)
    assert bounds["work_us"] <= best
    assert bounds["dependency_us"] <= best
    assert bounds["lower_us"] <= best
    if any(end > start for task in tasks for _, start, end in task.rows):
        assert best <= bounds["ideal_us"]


@settings(max_examples=40)
@given(tasks=programs(most_rows=24))
def test_the_ideal_schedule_is_valid(tasks, tmp_path_factory):
    capture = swimlane.load(chip_capture(tmp_path_factory.mktemp("program"), tasks))
    [schedule] = run_of(capture).schedules
    # The recorded order often wins on programs this small, so the list schedule is checked on its own.
    for placement in (ideal_schedule(schedule), list_schedule(schedule, schedule.launch.rows.end)):
        assert_is_valid(capture, placement)
        assert lower_bound(workload_of(schedule), schedule.graph_place) <= placement.makespan


@pytest.mark.parametrize(
    "folder", [*EXAMPLE_CAPTURES[4:], *sorted(SHARED.glob("captures/*hardware*"))], ids=lambda path: path.name
)
def test_the_ideal_schedule_of_a_realistic_run_is_valid(folder):
    capture = swimlane.load(folder)
    assert_is_valid(capture, ideal_schedule(run_of(capture).schedules[0]))


@needs_real_captures
@pytest.mark.parametrize(
    ("name", "lower", "list_schedule", "recorded_order", "limit"),
    [
        ("r4-qwen3-decode-hardware", 800.93, 820.36, 835.90, "work"),
        ("r6-dsv41-a5-hardware-before", 287.29, 287.29, 297.13, "scheduling"),
        ("r6-dsv41-a5-hardware-after", 287.62, 287.62, 296.91, "scheduling"),
        ("r6-dsv4-csa-hardware", 224.95, 233.12, 302.46, "scheduling"),
    ],
)
def test_hardware_runs_are_bracketed_tightly(name, lower, list_schedule, recorded_order, limit):
    analysis = swimlane.analyze(SHARED / "captures" / name)
    assert analysis.bounds["lower_us"] >= lower
    assert analysis.bounds["ideal_us"] == pytest.approx(list_schedule, rel=0.01)
    assert analysis.bounds["ideal_us"] <= recorded_order
    assert analysis.limit == limit


def test_a_long_run_is_bounded_layer_by_layer(tmp_path):
    """Each layer is 6 us of matrix work on two cores, then a vector task of 5 us: work alone would say 6."""
    tasks = []
    for layer in range(400):
        start, after = 20 * layer, [len(tasks) - 1] if tasks else []
        tasks += [Task("mm", [(at % 2, start + at, start + at + 2)], after) for at in range(6)]
        tasks.append(Task("norm", [(2, start + 10, start + 15)], list(range(len(tasks) - 6, len(tasks)))))
    bounds = swimlane.analyze(chip_capture(tmp_path, tasks)).bounds
    assert bounds["lower_us"] == 400 * 11
    assert bounds["ideal_us"] == 400 * 11


def test_blocks_that_start_together_do_so_in_the_ideal_schedule(tmp_path):
    tasks = [
        Task("short", [(0, 0, 10, 0, 10)]),
        Task("long", [(1, 0, 200, 0, 200)]),
        Task("all_reduce", [(0, 201, 251, 12, 252), (1, 201, 251, 12, 252)], [0]),
    ]
    [schedule] = run_of(chip_capture(tmp_path, tasks)).schedules
    placement = ideal_schedule(schedule)
    assert all(one == other for one, other in combinations(placement.start[2:], 2))
    assert placement.makespan == 250_000
