import pytest

import swimlane
from tests.support.captures import findings, make, pairs, phase, row, save, troubles

TIMED = [row(0, 0, 1, 2, 0, 3)]
STEP = phase("orch_fanin", 0, 1, task_id=0, submit_idx=0)


@pytest.mark.parametrize("level", [0, 5, -1, 2.5, "high", None, True, [4]])
def test_any_other_level_is_refused(tmp_path, level):
    with pytest.raises(swimlane.SwimlaneError, match="Unsupported l2_perf_level"):
        swimlane.load(save(tmp_path / "r.json", {"l2_perf_level": level, "tasks": TIMED}))


@pytest.mark.parametrize("marker", [{}, {"version": 1}, {"version": 2}, {"version": 99}, {"version": "next"}])
@pytest.mark.parametrize(
    ("level", "content"),
    [
        (1, {"tasks": [row(0, 0, 1, 2)]}),
        (2, {"tasks": TIMED}),
        (3, {"tasks": TIMED, "aicpu_scheduler_phases": [[phase("idle", 0, 1)]]}),
        (4, {"tasks": TIMED, "aicpu_orchestrator_phases": [[STEP]]}),
        (4, {"tasks": TIMED, "aicpu_orchestrator_phases": [STEP]}),
    ],
)
def test_the_level_of_an_old_file_comes_from_its_content_never_its_version(tmp_path, marker, level, content):
    capture = swimlane.load(save(tmp_path / "r.json", marker | content))
    assert capture.generation == "R1"
    assert capture.level == level


def test_phases_are_read_whatever_the_level_says(tmp_path):
    folder = make(tmp_path, TIMED, level=1, aicpu_scheduler_phases=[[phase("idle", 0, 1)]])
    assert swimlane.load(folder).phases["phase"].tolist() == ["idle"]


def test_r3_rows_take_their_kernel_from_the_graph(tmp_path):
    save(tmp_path / "deps.json", {"tasks": [{"task_id": "0", "kernel_ids": [-1, -1, 7]}], "edges": []})
    capture = swimlane.load(save(tmp_path / "r.json", {"l2_swimlane_level": 1, "tasks": [row(0, 10, 0, 1, kernel=-1)]}))
    assert capture.generation == "R3"
    assert capture.rows["func_id"].tolist() == [7]


def test_ids_on_different_rings_are_different_tasks(tmp_path):
    ids = [2**32, 2**33, 2**63 + 1, 2**63 + 2]
    capture = swimlane.load(
        make(tmp_path, [row(task, 0, at, at + 1) for at, task in enumerate(ids)], [(ids[0], ids[3])])
    )
    assert capture.tasks["task_id"].tolist() == ids
    assert capture.tasks["task"].tolist()[:2] == ["r1t0", "r2t0"]
    assert capture.tasks["fan_out"].tolist() == [1, 0, 0, 0]


def test_fanout_is_used_without_deps_and_called_incomplete(tmp_path):
    rows = [row(0, 0, 0, 1, fanout=[1, 1]), row(1, 0, 1, 2, fanout=[]), row(2, 0, 2, 3)]
    assert pairs(make(tmp_path, rows, names=["mm"])) == [(0, 1)]
    [finding] = swimlane.load(tmp_path).findings
    assert finding.severity == "info"
    assert "incomplete" in finding.message
    assert pairs(make(tmp_path, rows, [(0, 2)])) == [(0, 2)]
    assert findings(tmp_path)["fanout_beyond_graph"] == ("warning", 1)


def test_without_any_edges_it_says_how_to_get_arrows(tmp_path):
    capture = swimlane.load(make(tmp_path, [row(0, 0, 0, 1, fanout=[])]))
    assert capture.info()["edge_source"] == "none"
    assert "deps_json=" in capture.findings[0].message


def test_dispatch_counters_in_place_of_ids_are_not_merged_into_tasks(tmp_path):
    rows = [row(1, core, 0, 1, ring_id=2, fanout=[2]) for core in (0, 10)]
    path = save(tmp_path / "r.json", {"version": 1, "tasks": rows})
    assert swimlane.load(path).tasks["task"].tolist() == ["c0d1", "c10d1"]
    assert troubles(path) == {"counter_ids": ("warning", 2)}
    assert pairs(path) == []


def test_the_early_orchestrator_summary_gives_its_cost_by_step(tmp_path):
    summary = {"start_time_us": 0, "end_time_us": 9, "submit_count": 4, "phase_us": {"sync": 1, "alloc": 3}}
    cost = swimlane.analyze(save(tmp_path / "r.json", {"tasks": TIMED, "aicpu_orchestrator": summary})).to_dict()[
        "scheduler"
    ]["orchestrator"]
    assert cost["submissions"] == 4
    assert [(step["kind"], step["share"]) for step in cost["steps"]] == [("alloc", 0.75), ("sync", 0.25)]


def test_times_far_from_zero_are_rebased(tmp_path):
    assert swimlane.load(make(tmp_path, [row(0, 0, 1.7e12, 1.7e12 + 5)])).rows[
        ["start_us", "end_us"]
    ].values.tolist() == [[0, 5]]
