import swimlane
from tests.support.captures import EXAMPLES, HOSTILE_NAME, listed, make, make_raw, phase, read, row


def test_a_core_that_holds_two_tasks_keeps_both_bars_and_their_arrows(tmp_path, drawn):
    rows = [row(0, 1, 1, 2, 0, 3), row(1, 0, 5, 10, 4, 11), row(2, 0, 10, 15, 6, 16), row(3, 1, 18, 19, 17, 20)]
    trace = drawn(make(tmp_path, rows, [(0, 1), (0, 2), (2, 3)]))
    assert [(each.start, each.end) for each in trace.group("Scheduler View") if each.lane == "AIC_0"] == [
        (4000, 11000),
        (6000, 16000),
    ]
    assert trace.dependencies("Scheduler View") == [(0, 1), (0, 2), (2, 3)]


def test_any_number_of_bars_can_overlap(tmp_path, drawn):
    rows = [row(task, 0, 500 + task, 501 + task, task, 900 + task) for task in range(300)]
    assert sorted(each.start for each in drawn(make(tmp_path, rows)).group("Scheduler View")) == list(
        range(0, 300_000, 1000)
    )


def test_a_mix_task_has_each_kernel_on_its_own_type_of_core(tmp_path, drawn):
    cores = [[0, 7, 1, 10, 20], [1, 7, 1, 10, 20], [2, 7, 1, 10, 20]]
    trace = drawn(make_raw(tmp_path, cores, [], tasks=[listed(7, 0, 1, 2)], names=["cube", "left", "right"]))
    shown = [(each.lane, each.name, each.args.get("or_kernel")) for each in trace.on_cores()]
    assert shown == [("AIC_0", "cube(t7)", None), ("AIV_1", "left(t7)", None), ("AIV_2", "right(t7)", None)]


def test_a_dispatch_at_zero_is_drawn(tmp_path, drawn):
    [bar] = drawn(make(tmp_path, [row(0, 0, 1, 2, 0, 3)])).group("Scheduler View")
    assert bar.start == 0
    assert bar.end == 3000


def test_unknown_and_nested_phases_are_drawn_under_their_own_names(tmp_path, drawn):
    phases = [[phase("resolve", 1, 2), phase("complete", 1, 5, tasks_processed=2), phase("brand_new", 6, 6)]]
    trace = drawn(make(tmp_path, [row(0, 0, 1, 2)], aicpu_scheduler_phases=phases))
    shown = [(each.lane, each.name, each.end - each.start) for each in trace.group("AICPU Scheduler")]
    assert shown == [("Sched_0", "brand_new(0)", 0), ("Sched_0", "complete(2)", 4000), ("Sched_0", "resolve(0)", 1000)]


def test_a_click_answers_what_who_where_and_when(tmp_path, drawn):
    big = 2**63 + 2**33 + 1
    rows = [row(0, 0, 1, 2, 0, 3), row(big, 10, 5, 6, 4, 7.5, kernel=1), row(2, 0, 8, 20, 7.6, 21)]
    [kernel] = [
        each
        for each in drawn(make(tmp_path, rows, [(0, big), (big, 2)], names=["a", HOSTILE_NAME])).on_cores()
        if each.lane == "AIV_10"
    ]
    assert kernel.name == f"{HOSTILE_NAME}(r2t1)"
    assert kernel.args == {
        "taskId": str(big),
        "task": "r2t1",
        "kernel": HOSTILE_NAME,
        "core": "AIV_10",
        "dispatch_us": 4,
        "finish_us": 7.5,
        "producers": "t0",
        "consumers": "t2",
        "waited_for": "t0",
        "slack_us": 0,
    }


def test_a_long_list_of_producers_is_cut_and_counted(tmp_path, drawn):
    rows = [row(task, 0, task, task + 1) for task in range(21)]
    last = max(drawn(make(tmp_path, rows, [(task, 20) for task in range(20)])).on_cores(), key=lambda each: each.start)
    assert last.args["producers"] == ", ".join(f"t{task}" for task in range(12)) + " and 8 more"


def test_groups_and_lanes_are_in_display_order(tmp_path):
    events = read(swimlane.convert(EXAMPLES / "level4", tmp_path / "trace.json").path)["traceEvents"]

    def metadata(name):
        return [event for event in events if event["name"] == name]

    groups = [(event["pid"], event["args"]["name"]) for event in metadata("process_name")]
    assert groups[-5:] == [
        (6, "Critical Path"),
        (4, "Worker View"),
        (1, "AICPU Orchestrator"),
        (2, "AICPU Scheduler"),
        (3, "Scheduler View"),
    ]
    assert [event["args"]["sort_index"] for event in metadata("process_sort_index")] == list(range(len(groups)))
    lanes = [
        event["args"]["name"]
        for event in sorted(metadata("thread_name"), key=lambda event: event["tid"])
        if event["pid"] == 4
    ]
    assert lanes == [f"AIC_{core}" for core in range(6)] + [f"AIV_{core}" for core in range(6, 18)] + [
        "AICPU_3",
        "Untimed",
    ]


def test_busy_counters_count_cores_and_end_at_zero(tmp_path, drawn):
    rows = [row(0, 0, 0, 4), row(1, 1, 2, 6), row(2, 0, 4, 5), row(3, 10, 1, 3), row(4, 10, 2, 4)]
    counters = drawn(make(tmp_path, rows)).counters
    assert counters["Worker View", "busy_cores AIC"] == [(0, 1), (2000, 2), (5000, 1), (6000, 0)]
    assert counters["Worker View", "busy_cores AIV"] == [(1000, 1), (4000, 0)]


def test_queue_counters_ignore_filler_zeros_and_sum_private_queues(tmp_path, drawn):
    def record(kind, end, depth):
        return {
            "kind": kind,
            "start_cycles": 100,
            "end_cycles": end,
            "shared_at_end": [depth, 0, 0],
            "local_at_end": [0, depth, 0],
        }

    threads = [
        [record("complete", 101, 3), record("release", 102, 0), record("dispatch", 104, 0)],
        [record("complete", 103, 5), record("dispatch", 105, 0)],
    ]
    counters = drawn(make_raw(tmp_path, [[0, 0, 1, 100, 101]], aicpu_scheduler_phases=threads)).counters
    assert counters["AICPU Scheduler", "shared_ready_queue AIC"] == [(1000, 3), (3000, 5), (4000, 0)]
    assert counters["AICPU Scheduler", "local_ready_queues AIV"] == [(1000, 3), (3000, 8), (4000, 5), (5000, 0)]


def test_overhead_counters_show_ready_work_beside_an_idle_core(tmp_path, drawn):
    folder = make(tmp_path, [row(0, 0, 1, 2, 0, 3), row(1, 0, 6, 7, 5, 8)], [(0, 1)])
    assert ("Worker View", "oh_has_overhead active") not in drawn(folder).counters
    counters = drawn(folder, overhead=True).counters
    assert counters["Worker View", "oh_aic_idle cores"] == [(1000, 0), (2000, 1), (6000, 0)]
    assert counters["Worker View", "oh_has_overhead active"] == [(1000, 0), (2000, 1), (5000, 0)]


def test_the_critical_path_is_one_unbroken_row_of_tasks_and_named_waits(tmp_path, drawn):
    folder = make(
        tmp_path, [row(0, 0, 1, 2, 0, 3), row(1, 1, 6, 7, 5, 8), row(2, 10, 1, 3, 0, 4)], [(0, 1)], names=["k"]
    )
    path = sorted(drawn(folder).group("Critical Path"), key=lambda each: each.start)
    assert [(each.name, each.start // 1000, each.end // 1000) for each in path] == [
        ("k(t0)", 1, 2),
        ("wait: completion not yet noticed", 2, 3),
        ("wait: ready, not dispatched", 3, 5),
        ("wait: pick-up", 5, 6),
        ("k(t1)", 6, 7),
    ]


def test_without_a_graph_there_is_no_critical_path(tmp_path, drawn):
    assert {each.group for each in drawn(make(tmp_path, [row(0, 0, 1, 2)])).slices} == {"Stages", "Worker View"}


def test_what_is_left_of_damaged_rows_is_drawn(tmp_path, drawn):
    folder = make_raw(
        tmp_path,
        [[0, 0, 1, 11, 12], [0, 1, 2, 21, 0]],
        level=2,
        aicpu_tasks=[[0, 1, 10, 13], [0, 2, 20, 23], [0, 3, 30, 33]],
    )
    trace = drawn(folder)
    assert [(each.name, each.start, each.end) for each in trace.on_cores() if "damage" in each.args] == [
        ("unknown(t1)", 11000, 11000)
    ]
    assert sorted(each.start for each in trace.group("Scheduler View")) == [0, 10000, 20000]


def test_launches_share_lanes_and_keep_their_own_arrows(tmp_path, drawn):
    cores = [
        [0, task, task + 1, 100 * epoch + 10 * task, 100 * epoch + 10 * task + 5, 0, epoch]
        for epoch in (1, 2)
        for task in (0, 1)
    ]
    arrows = drawn(make_raw(tmp_path, cores, [(0, 1)])).between("Worker View")
    assert [
        (source.args["launch"], target.args["launch"], source.start, target.start) for source, target in arrows
    ] == [
        (0, 0, 0, 10_000),
        (1, 1, 100_000, 110_000),
    ]
