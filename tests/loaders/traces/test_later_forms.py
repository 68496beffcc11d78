"""What the runtime's converter adds for several launches and ranks, schedulers on cores, and sub-graphs."""

import pytest

import swimlane
from swimlane.pipeline.run import load_run
from tests.support.captures import findings, pairs, row, save, troubles
from tests.support.runtime_traces import SETUP_US, lane, runtime_events, runtime_trace, spliced


def two_kernels(first_us, second_us=10, names=("load", "store")):
    """Without the phase and the submission."""
    end = 5 + first_us + second_us
    rows = [row(0, 0, 2, 2 + first_us, 1, 3 + first_us), row(1, 10, 5 + first_us, end, 4 + first_us, end + 1, kernel=1)]
    return [event for event in runtime_events("august", rows, [(0, 1)], names) if event["pid"] > 2]


def saved(tmp_path, events, **metadata):
    return save(tmp_path / "merged_swimlane.json", {"traceEvents": events, "metadata": metadata})


def test_a_setup_slice_is_the_receive_stamp_of_the_kernel_after_it(tmp_path):
    rows = [row(0, 0, 2, 4, 1, 5), row(0, 0, 7, 9, 6, 10)]
    trace = runtime_trace(tmp_path / "t.json", "june", rows, [], ["mm"])
    assert swimlane.load(trace).rows["receive_us"].tolist() == [2 - SETUP_US, 7 - SETUP_US]
    assert troubles(trace) == {}


@pytest.mark.parametrize(("key", "series"), [("run_epoch", ""), ("launch_epoch", "launch")])
def test_launches_come_back_apart(tmp_path, key, series):
    events = []
    for epoch, first_us in ((1, 20), (2, 50)):
        launch = two_kernels(first_us, names=["load_spmd", "store"])
        events += spliced(launch, series and f"{series}{epoch}", 500 * epoch, **{key: epoch})
    trace = saved(tmp_path, events)
    launches = swimlane.analyze(trace).to_dict()["launches"]
    assert [(each["run_epoch"], each["makespan_us"]) for each in launches] == [(1, 33), (2, 63)]
    assert swimlane.load(trace, launch=1).rows[["kernel", "dispatch_us"]].values.tolist() == [
        ["load_spmd", 1001],
        ["store", 1054],
    ]
    assert pairs(trace, launch=1) == [(0, 1)]
    assert troubles(trace) == {}


def test_a_slice_that_was_cut_from_one_launch_is_missed(tmp_path):
    events = [event for at in (0, 1) for event in spliced(two_kernels(20), f"launch{at}", 500 * at, launch_epoch=at)]
    kept = [event for event in events if event.get("id") != "launch1:0" and event["pid"] == 4]
    assert "partial_trace" in troubles(saved(tmp_path, kept))


def ranks(tmp_path, stated):
    """rank1 starts 40 us later."""
    names = ["mm", "all_reduce"]
    events = spliced(two_kernels(200, 50, names), "r0", 700, rank=0)
    events += spliced(two_kernels(200, 10, names), "r1", 740, rank=1)
    events += lane(7, 0, "pid 40", ("chip.run", 0, 1100, {}), group="rank0 / Host")
    return saved(tmp_path, events, ranks=[{"rank": rank, "placement": {"slack_ns": 900}} for rank in range(stated)])


def test_ranks_lie_on_the_hosts_clock(tmp_path):
    trace = ranks(tmp_path, 2)
    rows = swimlane.load(trace).rows.query("kernel == 'mm'")
    assert rows[["rank", "start_us"]].values.tolist() == [["rank0", 1], ["rank1", 41]]
    assert swimlane.analyze(tmp_path).to_dict()["ranks"]["late"] == "rank1"
    assert findings(trace).keys() == {"finished_trace", "ranks_aligned", "unknown_keys"}


def test_a_rank_that_the_metadata_names_and_the_trace_lacks_is_missed(tmp_path):
    assert "partial_trace" in troubles(ranks(tmp_path, 3))


def test_a_scheduler_on_a_core_and_the_lifecycle_are_read(tmp_path):
    probe = ("StateProbe(t1)", 22, 23, {"phase": "state_probe", "task_id": 1})
    completion = ("Completion(t1)", 36, 37, {"phase": "complete", "task_id": 1})
    events = two_kernels(20) + lane(2, 30000, "Scheduler_11", probe, completion, group="AICore Scheduler")
    events += lane(6, 60002, "AICPU Thread 2", ("topology_config", 0, 1, {}), group="AICPU Lifecycle")
    (launch,) = load_run(saved(tmp_path, events, runtime="host_build_graph")).recordings[0].launches
    assert (launch.setting.level, launch.setting.scheduler_cores) == (3, {11: 11})
    assert [launch.phases.kind_names[kind] for kind in launch.phases.kind] == ["state_probe", "complete"]
    assert launch.phases.task_id.tolist() == [1, 1]
    assert (launch.lifecycle.kind_names, launch.lifecycle.thread.tolist()) == (("config",), [2])


def test_the_nodes_of_a_sub_graph_belong_to_its_outer_task(tmp_path):
    node = 1 << 32 | 1 << 10
    rows = [row(0, 0, 2, 5, 1, 6), row(node, 0, 9, 30, 8, 31, kernel=-1), row(node + 1, 0, 33, 60, 32, 61, kernel=-1)]
    events = runtime_events("august", rows, [(0, 1)], ["first", "task"])
    events += lane(2, 3000, "Sched_2", ("graph_prepare(2)", 6.5, 7, {"phase": "graph_prepare"}))
    span = ("GraphExecution(t1, 2 visible nodes)", 6.5, 61, {"outer_task_id": 1})
    trace = saved(tmp_path, events + lane(5, 5002, "Graph_2", span, group="Graph Execution"))
    assert findings(trace)["sub_graph_nodes"] == ("info", 2)
    assert troubles(trace) == {}


def test_a_group_or_a_schedulers_lane_of_an_unknown_form_is_named(tmp_path):
    events = two_kernels(20) + lane(9, 1, "Ring 0", ("fill", 0, 1, {}), group="DMA Engines")
    events += lane(2, 1, "Dispatcher 3", ("poll", 0, 1, {}), group="AICPU Scheduler")
    (unread,) = [each for each in swimlane.load(saved(tmp_path, events)).findings if each.code == "unknown_keys"]
    assert unread.examples == ("`DMA Engines`", "`Dispatcher 3`")


def test_lost_host_records_are_reported(tmp_path):
    trace = saved(tmp_path, two_kernels(20), host_capture={"status": "dropped", "dropped_records": 4})
    assert troubles(trace) == {"host_records_lost": ("warning", 4)}


def test_the_arrows_of_dispatches_tell_which_thread_serves_a_core(tmp_path):
    start = {"ph": "s", "name": "dispatch", "id": "r0:9", "pid": 2, "tid": 3000, "ts": 1}
    events = runtime_events("august", [row(0, 1, 2, 5, 1, 6)], [], ["mm"])
    events += [start, start | {"ph": "f", "pid": 4, "tid": 10010, "ts": 2}]
    assert swimlane.load(saved(tmp_path, events)).info()["core_to_thread"] == [-1, 2]


@pytest.mark.parametrize(("last_core", "types"), [(71, ["aic", "aiv"]), (23, ["aic", "aic"])])
def test_lanes_that_all_say_aic_are_corrected_where_no_chip_has_so_many(tmp_path, last_core, types):
    rows = [row(0, 0, 2, 5, 1, 6), row(1, last_core, 8, 9, 7, 10) | {"core_type": "aic"}]
    trace = saved(tmp_path, runtime_events("august", rows, [(0, 1)], ["mm"]))
    assert swimlane.load(trace).rows["core_type"].tolist() == types
    assert ("core_types_corrected" in findings(trace)) == ("aiv" in types)


def test_a_trace_of_cann_pypto_is_refused_as_that_in_its_folder_too(cli, tmp_path):
    kernel = ("0-1-0()", 1, 2, {"event-hint": "Task:[0-1-0], rootHash:1, leafHash:2"})
    for given in (saved(tmp_path, lane(1, 2, "AIC_1", kernel, group="Machine View")), tmp_path):
        refused = cli("analyze", given)
        assert refused.code == 1
        assert "CANN PyPTO" in " ".join(refused.err.split())
