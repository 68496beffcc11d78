"""Schedulers that run on a core, and rows that lack one of the scheduler's stamps."""

import pytest

from tests.support.captures import listed, make_raw, troubles

KINDS = ["dispatch", "worksteal", "refill"]


@pytest.fixture
def on_cores(tmp_path):
    """Two schedulers take turns to feed core 0. Ids jump, as tokens that counted dispatches would not."""
    tasks = [*range(60), 500]
    cores, scheduled, records = [], [], ([], [])
    for turn, task in enumerate(tasks):
        at = 100 + 20 * turn
        cores.append([0, task, task, at + 3, at + 10])
        scheduled.append([0, task, at + 2, at + 11])
        for kind, start in ((KINDS[turn % 3], at), ("complete", at + 11)):
            records[turn % 2].append({"kind": kind, "start_cycles": start, "end_cycles": start + 2, "task_id": task})
    streams = [
        {"producer": "aicore", "scheduler_id": number, "worker_id": number + 1, "records": own}
        for number, own in enumerate(records)
    ]
    return make_raw(
        tmp_path / "run",
        cores,
        level=3,
        scheduler_tasks={"producer": "aicore", "records": scheduled},
        scheduler_records={"streams": streams},
    )


def test_task_ids_as_tokens_show_no_loss(on_cores):
    assert troubles(on_cores) == {}


def test_blocks_of_one_task_on_one_core_are_no_duplicates(tmp_path):
    scheduled = {"producer": "aicore", "records": [[0, 5, 9, 21], [0, 5, 29, 41]]}
    assert troubles(make_raw(tmp_path, [[0, 5, 5, 10, 20], [0, 5, 5, 30, 40]], scheduler_tasks=scheduled)) == {}


def test_its_lane_is_named_for_the_core_and_its_phases_for_the_task(on_cores, drawn):
    phases = {(each.lane, each.name) for each in drawn(on_cores).group("AICore Scheduler")}
    assert {("Sched_AIV_1", "dispatch(t0)"), ("Sched_AIV_2", "worksteal(t1)"), ("Sched_AIV_1", "refill(t2)")} <= phases


def test_every_task_has_an_arrow_from_its_own_phase_and_one_back(on_cores, drawn):
    trace = drawn(on_cores)
    for arrows in (trace.between("AICore Scheduler", "Worker View"), trace.between("Worker View", "AICore Scheduler")):
        assert len(arrows) == 61
        assert all(source.name.partition("(")[2] == target.name.partition("(")[2] for source, target in arrows)


@pytest.mark.parametrize(("stamps", "bar"), [((24, 0), (24, 30)), ((0, 32), (25, 32))])
def test_a_row_with_one_scheduler_stamp_keeps_its_bar_and_arrow(tmp_path, drawn, stamps, bar):
    rows = [[0, 0, 1, 10, 20], [1, 1, 1, 25, 30]]
    tasks = [listed(0, aic=0), listed(1, aiv0=1)]
    trace = drawn(
        make_raw(tmp_path, rows, [(0, 1)], tasks=tasks, level=2, aicpu_tasks=[[0, 1, 9, 21], [1, 1, *stamps]])
    )
    assert [(9 + each.start / 1000, 9 + each.end / 1000) for each in trace.group("Scheduler View")] == [(9, 21), bar]
    assert trace.dependencies("Scheduler View") == [(0, 1)]
