import pandas as pd
import pytest

import swimlane
from tests.support.captures import HARDWARE, SHARED, findings, make, needs_real_captures, pairs, row, save
from tests.support.runtime_traces import runtime_events, runtime_trace

WIDE = 2**33 + 7
ROWS = [
    row(0, 0, 2, 5.02, 1, 6),
    row(WIDE, 10, 12, 15, 7.5, 16, kernel=1),
    row(WIDE, 10, 8, 11, 7, 11.5, kernel=1),
    row(2, 0, 18, 20, 17, 21, kernel=2),
]
EDGES = [(0, WIDE), (WIDE, 2)]
NAMES = ["norm(x)", "attend", "tail_spmd"]
COLUMNS = ["task_id", "task", "kernel", "core_id", "dispatch_us", "start_us", "end_us", "finish_us"]

every_form = pytest.mark.parametrize("form", ["may", "june", "august"])


@every_form
def test_rows_stamps_names_and_edges_are_those_of_the_records(tmp_path, form):
    trace = runtime_trace(tmp_path / "t.json", form, ROWS, EDGES, NAMES)
    records = make(tmp_path / "run", ROWS, EDGES, names=NAMES)
    pd.testing.assert_frame_equal(swimlane.load(trace).rows[COLUMNS], swimlane.load(records).rows[COLUMNS])
    assert pairs(trace) == sorted(EDGES)
    assert findings(trace)["finished_trace"] == ("info", 1)
    assert "partial_trace" not in findings(trace)


@every_form
def test_phases_and_submissions_are_read(tmp_path, form):
    capture = swimlane.load(runtime_trace(tmp_path / "t.json", form, ROWS, EDGES, NAMES))
    assert capture.info()["scheduler_threads"] == [{"thread": 2, "records": 1, "by_kind": {"dispatch": 1}}]
    assert capture.tasks["submitted_us"].dropna().tolist() == [0.5]


@pytest.mark.parametrize(("form", "is_complete"), [("may", False), ("august", True)])
def test_only_august_tells_the_way_through_a_task_without_rows(tmp_path, form, is_complete):
    trace = runtime_trace(tmp_path / "t.json", form, ROWS, [(0, 1), (1, WIDE), (WIDE, 2)], NAMES)
    assert ((1, WIDE) in pairs(trace)) == is_complete
    assert swimlane.load(trace).info()["edges_complete"] == is_complete


def test_an_arrow_between_two_markers_is_an_edge(tmp_path):
    events = runtime_events("august", ROWS, [(0, 1), (3, WIDE), (WIDE, 2)], NAMES)
    lane = {"pid": 4, "tid": 19000}
    events.append({"ph": "M", "name": "thread_name", **lane, "args": {"name": "AICPU_0"}})
    for task, time, end in ((1, 6.2, "s"), (3, 6.4, "f")):
        events.append(
            {"ph": "X", "name": f"dummy(t{task})", **lane, "ts": time, "dur": 0.02, "args": {"task_id": task}}
        )
        events.append({"ph": end, "name": "dependency", **lane, "ts": time, "id": 9, "bind_id": task})
    trace = save(tmp_path / "t.json", {"traceEvents": events})
    assert (1, 3) in pairs(trace)
    assert swimlane.load(trace).info()["tasks_by_kind"]["dummy"] == 2


def test_a_null_setup_time_leaves_the_start_of_that_row_unknown(tmp_path):
    events = runtime_events("august", ROWS, EDGES, NAMES)
    first_kernel = next(event for event in events if "local_setup_us" in event["args"])
    first_kernel["args"]["local_setup_us"] = None
    trace = save(tmp_path / "t.json", {"traceEvents": events})
    assert sorted(swimlane.load(trace).rows["start_us"]) == [8, 12, 18]
    assert findings(trace)["unwritten_stamps"] == ("warning", 1)


def test_a_named_graph_replaces_the_hints(tmp_path):
    trace = runtime_trace(tmp_path / "t.json", "may", ROWS, EDGES, NAMES)
    assert pairs(trace, deps_json=save(tmp_path / "graph.json", {"edges": [[0, 2]]})) == [(0, 2)]


@every_form
def test_a_trace_cut_by_hand_is_partial(tmp_path, form):
    events = [event for event in runtime_events(form, ROWS, EDGES, NAMES) if not event["name"].startswith("norm")]
    trace = save(tmp_path / "t.json", {"traceEvents": events})
    assert "partial_trace" in findings(trace)
    assert swimlane.analyze(trace).to_dict()["limit"] == "unknown"


def test_a_trace_that_skips_most_task_numbers_is_partial(tmp_path):
    rows = [row(task, 0, task + 2, task + 2.5, task + 1.5, task + 2.7) for task in (0, 1, 2, 40, 41)]
    assert "partial_trace" in findings(runtime_trace(tmp_path / "t.json", "may", rows, [(0, 1)], NAMES))


@needs_real_captures
@every_form
def test_the_real_traces_give_the_figures_of_their_records(form):
    figures = swimlane.analyze(SHARED / "traces" / f"qwen3-{form}.json.gz").to_dict()
    records = swimlane.analyze(HARDWARE).to_dict()
    assert figures["rows"] == 579
    assert figures["makespan_us"] == 956.98
    for key in ("static_path", "critical_path", "bounds", "ledger"):
        assert figures[key] == records[key]
