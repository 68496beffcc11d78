import pytest

import swimlane
from tests.support.captures import EXAMPLES, listed, make, make_raw, phase, row


def test_an_edge_between_spmd_tasks_is_one_arrow(tmp_path, drawn):
    rows = [row(0, core, 1, 2 + core / 100, 0, 5) for core in range(128)] + [
        row(1, core, 9 - core / 100, 10, 6, 11) for core in range(64)
    ]
    trace = drawn(make(tmp_path, rows, [(0, 1)] * 23))
    assert [(source.lane, target.lane) for source, target in trace.arrows] == [("AIV_127", "AIV_63")] * 2


def test_dependencies_pass_through_tasks_without_rows(tmp_path, drawn):
    rows = [row(0, 0, 0, 1), row(1, 1, 0, 1), row(5, 0, 2, 3), row(6, 1, 2, 3)]
    trace = drawn(make(tmp_path, rows, [(0, 2), (1, 2), (2, 3), (3, 5), (2, 6), (0, 5)]))
    assert trace.dependencies() == [(0, 5), (0, 6), (1, 5), (1, 6)]


def test_a_wide_barrier_becomes_one_untimed_slice(tmp_path, drawn):
    rows = [
        row(task, task % 20, task // 20 * 5 + 1, task // 20 * 5 + 2, task // 20 * 5, task // 20 * 5 + 3)
        for task in range(40)
    ]
    edges = [(task, 99) for task in range(20)] + [(99, task) for task in range(20, 40)]
    trace = drawn(make(tmp_path, rows, edges))
    for view in ("Worker View", "Scheduler View"):
        assert trace.dependencies(view) == sorted(edges)
        assert [each.name for each in trace.group(view) if each.task_id == 99] == ["untimed(t99)"]


def test_a_comb_of_untimed_tasks_gives_a_linear_number_of_arrows(tmp_path, drawn):
    teeth = 60
    rows = [row(task, 0, task, task + 0.5) for task in range(2 * teeth)]
    edges = [
        edge for at in range(teeth) for edge in ((2 * at, 1000 + at), (1000 + at, 2 * at + 1), (1000 + at, 1001 + at))
    ]
    arrows = drawn(make(tmp_path, rows, edges)).dependencies()
    reached = {0}
    for _ in range(teeth):
        reached |= {succ for pred, succ in arrows if pred in reached}
    assert reached >= set(range(1, 2 * teeth, 2))
    assert len(arrows) <= 2 * len(edges)


def test_dummy_skipped_and_alloc_tasks_are_end_points(tmp_path, drawn):
    markers = [
        {"kind": "dummy_task", "start_cycles": 30, "end_cycles": 30, "tasks_processed": 2},
        {"kind": "predicated_skip", "start_cycles": 35, "end_cycles": 35, "task_id": 3},
    ]
    edges = [(0, 1), (1, 2**32 + 2), (3, 4), (2**32 + 2, 3)]
    folder = make_raw(
        tmp_path,
        [[0, 1, 1, 10, 20], [0, 4, 2, 40, 50]],
        edges,
        tasks=[listed(1, 0), listed(2**32 + 2), listed(3, 0), listed(4, 0)],
        aicpu_scheduler_phases=[markers],
        aicpu_orchestrator_phases=[[{"task_id": 0, "start_cycles": 1, "end_cycles": 2}]],
    )
    trace = drawn(folder)
    coreless = [(each.lane, each.name) for each in trace.group("Worker View") if each not in trace.on_cores()]
    assert coreless == [("AICPU_0", "dummy(r1t2)"), ("AICPU_0", "predicated_off(t3)"), ("AICPU_1", "alloc(t0)")]
    assert trace.dependencies() == edges


@pytest.mark.parametrize(("consumer_start", "arrows"), [(6, [(0, 1)]), (4, [])])
def test_an_order_violation_stays_visible(tmp_path, drawn, consumer_start, arrows):
    trace = drawn(make(tmp_path, [row(0, 0, 5, 10), row(1, 1, consumer_start, 12)], [(0, 1)]))
    [bar] = trace.group("Order Violations")
    assert bar.name == "order violation(t0 -> t1)"
    assert bar.start == consumer_start * 1000
    assert bar.end == 10_000
    assert [each.args.get("order_violation") for each in trace.on_cores()] == [None, "t0"]
    assert trace.dependencies() == arrows


def test_an_arrow_that_cannot_be_drawn_is_reported(tmp_path, cli):
    result = cli("convert", make(tmp_path, [row(0, 0, 5, 10), row(1, 1, 4, 12)], [(0, 1)]))
    assert "Not drawn: 1 arrow back in time" in result.out


def test_early_dispatch_is_no_violation(tmp_path, drawn):
    trace = drawn(make(tmp_path, [row(0, 0, 1, 10, 0, 13), row(1, 1, 10, 12, 2, 14)], [(0, 1)]))
    assert not trace.group("Order Violations")
    assert trace.dependencies("Scheduler View") == [(0, 1)]


def test_an_anchor_without_scheduler_timing_gives_way_to_one_with_it(tmp_path, drawn):
    rows = [row(0, 0, 1, 2, 0, 3), row(0, 1, 1, 4), row(1, 0, 5, 8), row(1, 1, 6, 8, 5, 9)]
    [(source, target)] = drawn(make(tmp_path, rows, [(0, 1)])).between("Scheduler View")
    assert source.lane == "AIC_0"
    assert target.lane == "AIC_1"


@pytest.mark.parametrize("core_to_thread", [[1], []])
def test_a_dispatch_outside_every_dispatch_phase_gets_no_arrow_from_a_wrong_bar(tmp_path, drawn, core_to_thread):
    rows = [row(0, 0, 3, 4, 1, 5), row(1, 0, 13, 14, 11, 15), row(2, 0, 23, 24, 21, 25)]
    threads = [[phase("dispatch", 20, 22)], [phase("dispatch", 0, 2), phase("dispatch", 10, 12), phase("idle", 20, 22)]]
    trace = drawn(make(tmp_path, rows, aicpu_scheduler_phases=threads, core_to_thread=core_to_thread))
    assert [(source.lane, target.task_id) for source, target in trace.arrows] == [("Sched_1", 0), ("Sched_1", 1)]


def test_gating_arrows_form_one_chain_through_multi_row_tasks(drawn):
    trace = drawn(EXAMPLES / "level4", arrows="gating")
    producer_of = {target: source for source, target in trace.between("Worker View")}
    assert len(producer_of) == len(trace.between("Worker View"))
    assert len(producer_of) == len({each.task_id for each in trace.on_cores()}) - 1
    step = max(trace.on_cores(), key=lambda each: each.end)
    while step in producer_of:
        assert step.args["waited_for"] == producer_of[step].args["task"]
        step = producer_of[step]
    assert step.args["kernel"] == "rms_norm"


def test_critical_arrows_are_the_paths_dependencies_and_none_are_none(drawn):
    path = swimlane.analyze(EXAMPLES / "level4").critical_path
    ids, after = path["task_id"].tolist(), path["after"].tolist()
    expected = sorted((ids[at - 1], ids[at]) for at in range(len(ids)) if after[at] == "producer")
    assert expected
    assert drawn(EXAMPLES / "level4", arrows="critical").dependencies() == expected
    assert drawn(EXAMPLES / "level4", arrows="none").arrows == []
