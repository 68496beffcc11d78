import random
import tempfile
from itertools import accumulate, pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import swimlane
from tests.support.captures import EXAMPLES, make, make_raw, row
from tests.support.schedules import sound_schedules, wild_schedules


def run(folder, tasks, edges="chain"):
    """A capture of (kernel, core, start, end), one row a task."""
    names = sorted({name for name, *_ in tasks})
    rows = [row(task, *times, kernel=names.index(name)) for task, (name, *times) in enumerate(tasks)]
    if edges == "chain":
        edges = [(task, task + 1) for task in range(len(tasks) - 1)]
    return make(folder, rows, edges, names=names)


def shifts(base, new):
    return swimlane.compare(base, new).to_dict()["shifts"]


def changes(base, new):
    return {shift["what"]: pytest.approx(shift["change_us"]) for shift in shifts(base, new)}


def layers(seed=None, stall_in=None, mm=20):
    """30 layers of norm, mm and add. With a seed, every time jitters by up to 0.3 us."""
    source = random.Random(seed)
    tasks = []
    now = 0
    for layer in range(30):
        for name, length in (("norm", 5), ("mm", mm), ("add", 2)):
            start = now + 1 + (60 if (layer, name) == (stall_in, "mm") else 0)
            start += source.uniform(0, 0.3) if seed else 0
            now = start + length + (source.uniform(0, 0.3) if seed else 0)
            tasks.append((name, 0, round(start, 3), round(now, 3)))
    return tasks


with_and_without_graph = pytest.mark.parametrize("edges", ["chain", None])


@with_and_without_graph
def test_a_stall_is_found_named_and_placed(tmp_path, edges):
    base = run(tmp_path / "base", layers(), edges)
    new = run(tmp_path / "new", layers(stall_in=10), edges)
    (shift,) = shifts(base, new)
    assert shift["what"] == "wait before mm"
    assert shift["change_us"] == 60
    assert (shift["start_us"], shift["end_us"]) == (306, 307)
    assert "No kernel changed" not in str(swimlane.compare(base, new))


@with_and_without_graph
def test_a_stall_keeps_its_place_amid_the_jitter_of_repeats(tmp_path, edges):
    for repeat in (1, 2, 3):
        run(tmp_path / f"base/{repeat}", layers(repeat), edges)
        run(tmp_path / f"new/{repeat}", layers(10 + repeat, stall_in=10), edges)
    result = swimlane.compare(tmp_path / "base", tmp_path / "new").to_dict()
    largest = result["shifts"][0]
    assert largest["what"] == "wait before mm"
    assert largest["change_us"] == pytest.approx(60, abs=0.3)
    assert largest["end_us"] - largest["start_us"] < 2
    total = sum(shift["change_us"] for shift in result["shifts"])
    assert total == pytest.approx(result["new"]["makespan_us"] - result["base"]["makespan_us"])


def test_without_a_graph_a_row_that_spans_a_stall_does_not_hide_it(tmp_path):
    def stalled(name, by):
        return run(tmp_path / name, [("a", 0, 0, 10), ("aside", 1, 0, 50), ("b", 0, 11 + by, 80 + by)], None)

    assert changes(stalled("base", 0), stalled("new", 60)) == {"wait before b": 60}


def test_kernels_are_not_called_removed_because_a_side_lacks_its_names(tmp_path):
    base = run(tmp_path / "base", layers())
    new = run(tmp_path / "new", layers(stall_in=10))
    (new / "name_map.json").unlink()
    assert changes(base, new) == {"wait before unknown": 60}
    assert "removed" not in str(swimlane.compare(base, new))


def test_a_kernel_that_changed_in_every_layer_is_one_shift(tmp_path):
    (shift,) = shifts(run(tmp_path / "base", layers()), run(tmp_path / "new", layers(mm=18)))
    assert shift["what"] == "mm"
    assert shift["change_us"] == -60
    assert shift["places"] == 30


def test_a_wait_is_named_for_the_cause_that_grew(tmp_path):
    def dispatched_at(name, time):
        rows = [row(0, 0, 2, 10, 1, 40), row(1, 1, time + 1, time + 5, time, time + 6, kernel=1)]
        return make(tmp_path / name, rows, [(0, 1)], names=["a", "b"])

    assert changes(dispatched_at("base", 41), dispatched_at("new", 61)) == {"wait before b: ready, not dispatched": 20}


def fork(folder, left, right):
    join = 10 + max(left, right)
    tasks = [("first", 0, 0, 10), ("left", 0, 10, 10 + left), ("right", 1, 10, 10 + right), ("last", 0, join, join + 5)]
    return run(folder, tasks, [(0, 1), (0, 2), (1, 3), (2, 3)])


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [(100, 110, {"right": 10}), (50, 95, {"left": -5}), (100, 99, {}), (50, 100, {}), (50, 120, {"right": 20})],
)
def test_when_the_path_changes_branch_the_kernel_that_moved_the_end_is_named(tmp_path, left, right, expected):
    assert changes(fork(tmp_path / "base", 100, 95), fork(tmp_path / "new", left, right)) == expected


def test_a_new_edge_puts_more_of_a_kernel_on_the_path(tmp_path):
    tasks = [("first", 0, 0, 10), ("left", 0, 10, 110), ("right", 1, 110, 205), ("last", 0, 205, 210)]
    assert changes(fork(tmp_path / "base", 100, 95), run(tmp_path / "new", tasks)) == {"more of right on the path": 95}


@with_and_without_graph
def test_fused_kernels_give_their_time_and_the_wait_between_them(tmp_path, edges):
    base = run(tmp_path / "base", [("x", 0, 0, 5), ("a", 0, 5, 15), ("b", 0, 20, 30), ("y", 0, 30, 35)], edges)
    new = run(tmp_path / "new", [("x", 0, 0, 5), ("ab", 0, 5, 23), ("y", 0, 23, 28)], edges)
    assert changes(base, new) == {
        "ab (added)": 18,
        "a (removed)": -10,
        "b (removed)": -10,
        "wait before b (removed)": -5,
    }


def test_an_added_kernel_lies_where_those_that_it_replaces_did(tmp_path):
    base = run(tmp_path / "base", [("x", 0, 0, 5), ("a", 0, 5, 15), ("b", 0, 15, 30), ("y", 0, 30, 90)])
    new = run(tmp_path / "new", [("x", 0, 0, 5), ("ab", 0, 5, 23), ("y", 0, 23, 83)])
    (added,) = (shift for shift in shifts(base, new) if shift["kernel"] == "ab")
    assert (added["start_us"], added["end_us"]) == (5, 30)


def test_a_kernel_in_more_blocks_is_still_the_same_kernel(tmp_path):
    base = make(tmp_path / "base", [row(0, 0, 0, 80)], [], names=["mm"])
    new = make(tmp_path / "new", [row(0, core, 0, 20) for core in range(4)], [], names=["mm"])
    assert changes(base, new) == {"mm": -60}


def test_a_shift_lies_on_the_clock_of_its_launch(tmp_path):
    def launches(name, stall):
        rows = [[0, 0, 1, 1, 11, 0, 1], [0, 0, 1, 1001, 1011, 0, 2], [0, 1, 2, 1012 + stall, 1020 + stall, 0, 2]]
        return make_raw(tmp_path / name, rows)

    (shift,) = shifts(launches("base", 0), launches("new", 60))
    assert shift["launch"] == 1
    assert (shift["start_us"], shift["end_us"]) == (1010, 1011)


def test_the_tuned_example_is_explained_in_a_few_lines():
    comparison = swimlane.compare(EXAMPLES / "level4", EXAMPLES / "tuned")
    assert comparison.shifts["change_us"][0] < 0
    assert len(str(comparison).splitlines()) < 40


@settings(max_examples=60)
@given(st.lists(st.tuples(sound_schedules() | wild_schedules(), st.integers(0, 3)), min_size=2, max_size=4))
def test_shifts_add_up_whatever_the_runs(schedules):
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            make(Path(folder, str(at)), rows, edges if has_graph else None)
            for at, ((rows, edges), has_graph) in enumerate(schedules)
        ]
        result = swimlane.compare(runs[::2], runs[1::2]).to_dict()
    total = sum(shift["change_us"] for shift in result["shifts"])
    assert total == pytest.approx(result["new"]["makespan_us"] - result["base"]["makespan_us"], abs=1e-6)
    assert all(0 <= shift["start_us"] <= shift["end_us"] for shift in result["shifts"])


@pytest.mark.parametrize(
    ("growth", "places"),
    [
        ([4] + [1] * 9, [1, 9]),
        ([2] + [1] * 9, [10]),  # it does not stand out
        ([9, 9] + [1] * 8, [1, 1, 8]),
        ([9, 9] + [1] * 5, [7]),  # they are not rare
        ([9] * 3 + [1] * 27, [1, 1, 1, 27]),
        ([9] * 4 + [1] * 26, [30]),  # they are too many
    ],
)
def test_only_a_few_places_that_stand_out_get_shifts_of_their_own(tmp_path, growth, places):
    def chain(lengths):
        return [("mm", 0, start, end) for start, end in pairwise(accumulate(lengths, initial=0))]

    base = run(tmp_path / "base", chain([10] * len(growth)))
    new = run(tmp_path / "new", chain([10 + more for more in growth]))
    assert sorted(shift["places"] for shift in shifts(base, new)) == places


def test_a_guessed_path_passes_over_a_chip_full_of_rows_that_only_happen_to_end_before(tmp_path):
    def tasks(load_ends):
        beside = [("beside", core, 0, 50) for core in range(1, 71)]
        return [("load", 0, 0, load_ends), *beside, ("mm", 0, load_ends + 12, load_ends + 72)]

    assert changes(run(tmp_path / "base", tasks(20), None), run(tmp_path / "new", tasks(40), None)) == {"load": 20}
