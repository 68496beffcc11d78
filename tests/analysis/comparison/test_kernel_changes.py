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


def test_copies_and_halves_are_one_family_whatever_their_numbers(tmp_path):
    base = chain(tmp_path / "base", mm_1=8, mm_2=70, fa_1_aic=5, fa_1_aiv=5)
    comparison = swimlane.compare(base, chain(tmp_path / "new", mm_2=70, mm_3=11, fa_2_aic=5, fa_2_aiv=5))
    assert comparison.kernels[["kernel", "status", "new_rows", "wall_change_us", "busy_change_us"]].values.tolist() == [
        ["mm", "both", 2, 3, 3],
        ["fa", "both", 2, 0, 0],
    ]
    assert comparison.shifts.groupby("what")["change_us"].sum().to_dict() == {"mm": 3}
    assert comparison.structure.empty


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
