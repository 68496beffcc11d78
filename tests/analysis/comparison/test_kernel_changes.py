import pytest

import swimlane
from tests.support.captures import make, row
from tests.support.models import DENSE, model, slowed


def chain(folder, **lengths):
    rows = []
    now = 0
    for task, length in enumerate(lengths.values()):
        rows.append(row(task, 0, now, now + length, kernel=task))
        now += length
    return make(folder, rows, [], names=list(lengths))


def matches(base, new):
    kernels = swimlane.compare(base, new).to_dict()["kernels"]
    return {kernel["kernel"]: kernel["renamed_from"] or kernel["status"] for kernel in kernels}


@pytest.mark.parametrize(
    ("base", "new", "expected"),
    [
        (["mm_3"], ["mm_4"], {"mm_4": "mm_3"}),
        (["mm"], ["mm_0"], {"mm_0": "mm"}),
        (["mm_8", "mm_9"], ["mm_9", "mm_10"], {"mm_9": "mm_8", "mm_10": "mm_9"}),
        (["fa_1_aic", "fa_1_aiv"], ["fa_2_aiv", "fa_2_aic"], {"fa_2_aic": "fa_1_aic", "fa_2_aiv": "fa_1_aiv"}),
        (["mm_1"], ["mm_1", "mm_2"], {"mm_1": "both", "mm_2": "added"}),
        (["fa_aic"], ["fa_aiv"], {"fa_aic": "removed", "fa_aiv": "added"}),
    ],
)
def test_kernels_are_matched_across_a_numeric_suffix(tmp_path, base, new, expected):
    before = chain(tmp_path / "base", **dict.fromkeys(base, 5))
    after = chain(tmp_path / "new", **dict.fromkeys(new, 5))
    assert matches(before, after) == expected


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ({"mm_2": 70, "mm_3": 30, "mm_4": 8}, {"mm_1 (removed)": -8, "mm_4 (added)": 8}),
        ({"mm_2": 8, "mm_3": 70, "mm_4": 30, "mm_5": 5}, {"mm_5 (added)": 5}),
        ({"mm_1": 8, "mm_2": 5, "mm_3": 70, "mm_4": 30}, {"mm_2 (added)": 5}),
        ({"mm_1": 8, "mm_2": 30}, {"mm_2 of the base (removed)": -70}),
        ({"mm_2": 8, "mm_3": 50, "mm_4": 30}, {"mm_3": -20}),
        ({"mm_1": 70, "mm_2": 8, "mm_3": 30}, {"mm_1": 62, "mm_2": -62}),
    ],
)
def test_copies_are_matched_in_the_way_that_leaves_the_fewest_changes(tmp_path, new, expected):
    base = chain(tmp_path / "base", mm_1=8, mm_2=70, mm_3=30)
    shifts = swimlane.compare(base, chain(tmp_path / "new", **new)).to_dict()["shifts"]
    assert {shift["what"]: shift["change_us"] for shift in shifts} == expected


def test_a_renumbered_kernel_has_one_shift(tmp_path):
    comparison = swimlane.compare(chain(tmp_path / "base", mm_3=5), chain(tmp_path / "new", mm_4=8))
    assert comparison.shifts[["what", "change_us"]].values.tolist() == [["mm_4", 3]]


def test_a_change_in_wall_time_outranks_a_larger_one_in_busy_time_on_many_cores(tmp_path):
    def run(name, wide, stagger):
        rows = [row(0, core, 0, wide) for core in range(8)]
        rows += [row(1, 10 + block, block * stagger, block * stagger + 5, kernel=1) for block in range(2)]
        return make(tmp_path / name, rows, names=["wide", "staggered"])

    kernels = swimlane.compare(run("base", 100, 1), run("new", 102, 11)).kernels
    assert kernels[["kernel", "wall_change_us", "busy_change_us"]].values.tolist() == [
        ["staggered", 10, 0],
        ["wide", 2, 16],
    ]


def test_each_kernel_has_an_interval_and_each_side_a_median(tmp_path):
    for repeat, jitter in enumerate((-1, 0, 1)):
        chain(tmp_path / f"base/{repeat}", mm=100 + jitter, add=10 + 3 * abs(jitter))
        chain(tmp_path / f"new/{repeat}", mm=110 + jitter, add=10 + 3 * abs(jitter))
    result = swimlane.compare(tmp_path / "base", tmp_path / "new").to_dict()
    mm, add = result["kernels"]
    assert mm["interval_pct"] == pytest.approx((6.801, 13.199), abs=1e-3)
    assert add["interval_pct"][0] < 0 < add["interval_pct"][1]
    assert result["base"]["median_us"] == 112


def test_in_a_run_of_layers_wall_time_is_that_within_a_layer(tmp_path):
    model(tmp_path / "base", [DENSE] * 6)
    model(tmp_path / "new", [slowed(DENSE, "attention", 10)] * 6)
    kernels = swimlane.compare(tmp_path / "base", tmp_path / "new").kernels.set_index("kernel")
    assert kernels.index[0] == "attention"
    assert kernels.loc["attention", "wall_change_us"] == 10
    assert kernels.loc["mlp", "wall_change_us"] == 0


@pytest.mark.parametrize(("length", "expected"), [(107, {"mm_2": "mm_1"}), (115, {"mm_2": "both", "mm_1": "removed"})])
def test_a_copy_is_followed_to_another_number_only_if_its_time_is_much_the_same(tmp_path, length, expected):
    found = matches(chain(tmp_path / "base", mm_1=100, mm_2=500), chain(tmp_path / "new", mm_2=length))
    assert expected.items() <= found.items()
