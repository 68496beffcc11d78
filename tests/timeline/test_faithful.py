"""Whole traces, slice by slice and arrow by arrow, in the real trace processor."""

from collections import Counter

from hypothesis import given, settings

import swimlane
from tests.support.captures import EXAMPLES, every_capture, make
from tests.support.oracle import Expected, assert_dependencies, assert_handoffs, assert_slices
from tests.support.schedules import sound_schedules, wild_schedules
from tests.support.traces import read_trace


def in_both_formats(capture, folder, **options):
    """The trace, after checking that both formats show the same, and as much as `convert` reports."""
    written = [swimlane.convert(capture, folder / name, **options) for name in ("trace.json", "trace.pftrace.gz")]
    chrome, native = (read_trace(each.path) for each in written)

    def with_args(trace):
        return Counter((each, *sorted(each.args.items())) for each in trace.slices)

    assert with_args(chrome) == with_args(native)
    assert chrome.arrows == native.arrows
    assert chrome.counters == native.counters
    assert len(chrome.slices) == written[0].slices
    assert len(chrome.arrows) == written[0].arrows
    return chrome, written[0]


@every_capture
def test_every_slice_and_arrow_matches_the_input(capture, tmp_path):
    trace, written = in_both_formats(capture, tmp_path, overhead=True)
    expected = Expected(capture)
    assert_slices(trace, expected)
    assert_handoffs(trace)
    assert written.backward_arrows == 0
    if trace.group("Graph Execution"):
        first_nodes = [(0, 2**32 + (outer << 10)) for outer in (1, 2, 3)]
        assert trace.dependencies() == first_nodes
        assert trace.dependencies("Scheduler View") == first_nodes
    else:
        assert_dependencies(trace, expected)


def test_each_task_has_its_three_handoff_arrows(drawn):
    trace = drawn(EXAMPLES / "level4")
    tasks = len({each.task_id for each in trace.on_cores()})
    kinds = [
        ("AICPU Orchestrator", "AICPU Scheduler"),
        ("AICPU Scheduler", "Worker View"),
        ("Worker View", "AICPU Scheduler"),
    ]
    assert [len(trace.between(*groups)) for groups in kinds] == [tasks] * 3


@settings(max_examples=40)
@given(schedule=sound_schedules())
def test_ties_and_zero_durations_keep_their_arrows(schedule, tmp_path_factory):
    folder = make(tmp_path_factory.mktemp("sound"), *schedule)
    trace, written = in_both_formats(folder, folder)
    assert_slices(trace, Expected(folder))
    assert_dependencies(trace, Expected(folder))
    assert written.backward_arrows == 0


@settings(max_examples=30)
@given(schedule=wild_schedules())
def test_contradictory_schedules_lose_no_slice_and_invent_no_arrow(schedule, tmp_path_factory):
    rows, edges = schedule
    folder = make(tmp_path_factory.mktemp("wild"), rows, edges)
    trace, _ = in_both_formats(folder, folder)
    assert_slices(trace, Expected(folder))
    timed, reachable = {each["task_id"] for each in rows}, set(edges)
    for _ in edges:
        reachable |= {(pred, succ) for pred, via in reachable for other, succ in edges if other == via}
    assert set(trace.dependencies()) <= reachable
    first = {task: min(each["start_time_us"] for each in rows if each["task_id"] == task) for task in timed}
    assert {(pred, succ) for pred, succ in edges if {pred, succ} <= timed and first[pred] < first[succ]} <= set(
        trace.dependencies()
    )
