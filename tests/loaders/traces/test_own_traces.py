import pandas as pd
import pytest

import swimlane
from examples.synthetic.files import repeated, write_capture
from examples.synthetic.scheduler import simulate
from swimlane.pipeline import trace_notes
from tests.support.captures import (
    EXAMPLES,
    HOSTILE_NAME,
    copy_example,
    edit,
    findings,
    listed,
    make,
    make_raw,
    pairs,
    read,
    records_file,
    row,
    troubles,
)

with_and_without_notes = pytest.mark.parametrize("notes", [True, False], ids=["today", "first release"])


def trace_of(capture, path, *, notes=True, **options):
    """The first release wrote the same events, and no `otherData`."""
    swimlane.convert(capture, path, **options)
    if not notes:
        edit(path, lambda trace: trace.pop("otherData"))
    return path


def in_a_row(size):
    return [row(task, 0, 10 * task + 1, 10 * task + 8, 10 * task, 10 * task + 9) for task in range(size)]


@pytest.mark.parametrize("example", ["level1", "level4", "two_ranks"])
def test_a_trace_gives_the_figures_of_its_capture(tmp_path, example):
    trace = trace_of(EXAMPLES / example, tmp_path / "t.json")
    figures, expected = swimlane.analyze(trace).to_dict(), swimlane.analyze(EXAMPLES / example).to_dict()
    for key in ("makespan_us", "limit", "ledger", "bounds", "critical_path", "scheduler", "advice", "ranks"):
        assert figures[key] == expected[key]
    assert troubles(trace) == {}


def test_a_trace_of_the_first_release_gives_the_same_rows_and_edges(tmp_path):
    trace = trace_of(EXAMPLES / "level4", tmp_path / "t.json", notes=False)
    columns = ["task", "kernel", "core_id", "dispatch_us", "receive_us", "start_us", "end_us", "finish_us"]
    pd.testing.assert_frame_equal(swimlane.load(trace).rows[columns], swimlane.load(EXAMPLES / "level4").rows[columns])
    assert pairs(trace) == pairs(EXAMPLES / "level4")
    assert troubles(trace) == {}


def test_idle_cores_are_remembered(tmp_path):
    make_raw(tmp_path, [[0, 0, 1, 10, 20]], metadata={"core_types": ["aic"] * 2 + ["aiv"] * 4})
    assert swimlane.load(trace_of(tmp_path, tmp_path / "t.json")).info()["launched_cores"] == 6


@with_and_without_notes
@pytest.mark.parametrize(("arrows", "is_complete"), [("all", True), ("gating", False), ("none", False)])
def test_edges_beyond_the_listed_neighbours_need_the_arrows_or_the_notes(tmp_path, notes, arrows, is_complete):
    edges = [(pred, succ) for pred in range(15) for succ in range(15, 30)]
    trace = trace_of(make(tmp_path, in_a_row(30), edges), tmp_path / "t.json", notes=notes, arrows=arrows)
    assert (pairs(trace) == edges) == (is_complete or notes)
    assert swimlane.load(trace).info()["edges_complete"] == (is_complete or notes)


@pytest.mark.parametrize(
    ("edges", "expected"),
    [([(0, 2), (2, 1)], [(0, 2), (2, 1)]), ([(0, 2), (2, 3), (3, 1)], [(0, 1), (0, 2), (3, 1)])],
)
def test_order_through_tasks_that_are_not_drawn_is_kept(tmp_path, edges, expected):
    make(tmp_path, in_a_row(2), edges)
    assert pairs(trace_of(tmp_path, tmp_path / "t.json")) == edges
    assert pairs(trace_of(tmp_path, tmp_path / "t.json", notes=False)) == expected


@with_and_without_notes
@pytest.mark.parametrize(
    "selection", [{"from_time": 19.5}, {"to_time": 19.5}, {"kernels": "b"}, {"cores": "aiv"}], ids=str
)
def test_a_filtered_trace_is_partial_and_gets_no_verdict(tmp_path, notes, selection):
    rows = [*in_a_row(3), row(3, 10, 31, 38, 30, 39, kernel=1)]
    make(tmp_path, rows, [(0, 1), (1, 2), (2, 3)], names=["a", "b"])
    trace = trace_of(tmp_path, tmp_path / "t.json", notes=notes, **selection)
    assert "partial_trace" in findings(trace)
    assert swimlane.analyze(trace).to_dict()["limit"] == "unknown"


def test_the_losses_of_its_capture_stay_with_a_trace(tmp_path):
    make(tmp_path, in_a_row(2), [(0, 1)], tasks=[listed(task, aic=0) for task in range(4)])
    assert troubles(trace_of(tmp_path, tmp_path / "t.json")) == {"tasks_without_rows": ("warning", 2)}


def test_what_only_the_records_could_tell_stays_with_a_trace_but_no_path_does(tmp_path):
    make_raw(tmp_path, [[2, 0, 1, 10, 20]], metadata={"core_types": ["aic"] * 3, "collection": {"dropped": 5}})
    (tmp_path / "name_map.json").write_text("{")
    trace = trace_of(tmp_path, tmp_path / "t.json")
    assert troubles(trace) == {"core_types_corrected": ("warning", 2), "records_dropped": ("warning", 5)}
    assert tmp_path.name not in trace.read_text()


@with_and_without_notes
def test_a_trace_without_the_submissions_does_not_blame_the_scheduler(tmp_path, notes):
    trace = trace_of(EXAMPLES / "level4", tmp_path / "t.json", notes=notes, views="worker")
    assert list(troubles(trace)) == ["partial_trace"]
    assert swimlane.analyze(trace).to_dict()["limit"] == "unknown"


@pytest.mark.parametrize(("notes", "second_kernel"), [(True, 0), (True, 1), (False, 1)])
def test_a_task_of_two_aiv_kernels_stays_mix(tmp_path, notes, second_kernel):
    rows = [row(0, 10, 1, 5), row(0, 11, 1, 9, kernel=second_kernel)]
    make(tmp_path, rows, [], tasks=[listed(0, aiv0=0, aiv1=second_kernel)])
    assert swimlane.load(trace_of(tmp_path, tmp_path / "t.json", notes=notes)).tasks["kind"].tolist() == ["mix"]


def test_kernel_ids_that_share_a_name_still_fit_the_graph(tmp_path):
    rows = [row(0, 0, 1, 5), row(1, 0, 6, 9, kernel=1)]
    make(tmp_path, rows, [(0, 1)], tasks=[listed(0, aic=0), listed(1, aic=1)], names=["mm", "mm"])
    assert troubles(trace_of(tmp_path, tmp_path / "t.json")) == {}


def test_a_graph_too_large_for_the_notes_is_read_from_the_arrows(tmp_path, monkeypatch):
    monkeypatch.setattr(trace_notes, "_LARGEST_GRAPH", 10)
    trace = trace_of(EXAMPLES / "level4", tmp_path / "t.json")
    assert read(trace)["otherData"]["swimlane"]["chips"][""]["graph"] is None
    assert pairs(trace) == pairs(EXAMPLES / "level4")


@pytest.mark.parametrize("damage", [{"pred": [7]}, {"succ": []}, {"shape": [0, 1]}, {"ids": ["0", "one"]}], ids=str)
def test_a_damaged_graph_in_the_notes_is_refused(tmp_path, damage):
    make(tmp_path, in_a_row(2), [(0, 1)], tasks=[listed(0, aic=0), listed(1, aic=0)])
    trace = trace_of(tmp_path, tmp_path / "t.json")
    edit(trace, lambda content: content["otherData"]["swimlane"]["chips"][""]["graph"].update(damage))
    with pytest.raises(swimlane.SwimlaneError, match=r"t\.json: in otherData.*Convert the capture again"):
        swimlane.load(trace)


def test_damaged_rows_stay_damaged(tmp_path):
    make_raw(
        tmp_path, [[0, 0, 1, 10, 20], [0, 1, 2, 30, 0]], aicpu_tasks=[[0, 1, 9, 21], [0, 2, 22, 40], [1, 1, 9, 50]]
    )
    assert swimlane.load(trace_of(tmp_path, tmp_path / "t.json")).info()["damaged_rows"] == 2


@with_and_without_notes
def test_names_stay_text_and_only_unnamed_kernels_can_be_named(tmp_path, notes):
    make(tmp_path / "run", [row(0, 0, 0, 1), row(2**63 + 1, 0, 1, 2, kernel=1)], names=[HOSTILE_NAME])
    trace = trace_of(tmp_path / "run", tmp_path / "t.json", notes=notes)
    (tmp_path / "names.json").write_text('{"1": "late", "2": "wrong"}')
    rows = swimlane.load(trace, func_names=tmp_path / "names.json").rows
    assert rows["kernel"].tolist() == [HOSTILE_NAME, "late"]
    assert rows["task_id"].tolist() == [0, 2**63 + 1]


def test_ranks_and_launches_come_back_apart(tmp_path):
    for rank, end in ((0, 15), (1, 19)):
        make_raw(tmp_path / f"run/rank{rank}/d0", [[0, 0, 1, at + 10, at + end, 0, at] for at in (100, 200)])
    capture = swimlane.load(trace_of(tmp_path / "run", tmp_path / "t.json"))
    assert capture.rows[["rank", "launch", "duration_us"]].values.tolist() == [
        ["rank0", 0, 5],
        ["rank0", 1, 5],
        ["rank1", 2, 9],
        ["rank1", 3, 9],
    ]


def test_a_folder_means_its_records_and_without_them_its_trace(tmp_path):
    folder = copy_example("level2", tmp_path / "run")
    swimlane.convert(folder)
    assert swimlane.load(folder).generation != "trace"
    records_file(folder).unlink()
    assert swimlane.load(folder).generation == "trace"


def test_a_trace_does_not_stand_in_for_a_broken_link_to_records(tmp_path):
    swimlane.convert(make(tmp_path, in_a_row(1)))
    records = records_file(tmp_path)
    records.unlink()
    records.symlink_to("moved.json")
    with pytest.raises(swimlane.SwimlaneError, match=records.name):
        swimlane.load(tmp_path)


def test_the_commands_take_a_trace_and_never_overwrite_it(cli, tmp_path):
    trace = trace_of(EXAMPLES / "level2", tmp_path / "merged_swimlane.json")
    assert cli("compare", EXAMPLES / "level2", trace, "--json").json["makespan_change_pct"] == 0
    assert cli("report", trace, "-o", "r.html").code == 0
    assert cli("convert", trace, "-o", "t.pftrace").code == 0
    assert "never overwritten" in cli("convert", trace, "-o", trace).err
    assert cli("convert", tmp_path).code == 0
    assert swimlane.load(tmp_path).path == trace


def test_a_comparison_is_not_taken_for_two_ranks(cli):
    cli("compare", EXAMPLES / "level2", EXAMPLES / "tuned", "-o", "pair.json")
    assert "shows a comparison" in cli("analyze", "pair.json").err


def test_a_prediction_is_not_taken_for_a_capture(cli):
    assert cli("simulate", EXAMPLES / "level2", "-o", "predicted.json").code == 0
    refused = cli("analyze", "predicted.json")
    assert refused.code == 1
    assert "a prediction (`recorded`, `predicted (simulated)`), not one run" in refused.err


def test_aligned_ranks_keep_their_places_and_their_uncertainty(tmp_path):
    for rank in (0, 1):
        anchor = {"status": "bounded", "device_anchor_cycles": 10, "host_anchor_ns": 10**9 + rank * 250_000}
        make_raw(tmp_path / f"run/rank{rank}/d0", [[0, 0, 1, 10, 400]], metadata={"clock_alignment": anchor})
    trace = trace_of(tmp_path / "run", tmp_path / "t.json")
    assert swimlane.load(trace).rows["start_us"].tolist() == [0, 250]
    assert swimlane.analyze(trace).to_dict()["ranks"] == swimlane.analyze(tmp_path / "run").to_dict()["ranks"]


def test_an_overview_is_partial(tmp_path):
    write_capture(repeated(simulate(1, clusters=24), 12), tmp_path, form="r5")
    assert list(troubles(trace_of(tmp_path, tmp_path / "t.json", overview=True))) == ["partial_trace"]
