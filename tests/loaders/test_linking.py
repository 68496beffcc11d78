from collections import Counter

import pytest

import swimlane
from tests.support.captures import SHARED, findings, listed, make, make_raw, needs_real_captures, row

NAMES = ["cube", "left", "right"]


def kernel_by_core(folder):
    rows = swimlane.load(folder).rows
    return dict(zip(rows["core_id"], rows["kernel"], strict=True))


@pytest.mark.parametrize("clusters", [1, 2, 3])
def test_two_aiv_kernels_run_on_the_first_and_the_second_core_of_a_cluster(tmp_path, clusters):
    metadata = {"core_types": ["aic"] * clusters + ["aiv"] * 2 * clusters}
    rows = [[core, 7, 1, 10, 20] for core in range(3 * clusters)]
    make_raw(tmp_path, rows, [], tasks=[listed(7, 0, 1, 2, block_num=clusters)], names=NAMES, metadata=metadata)
    assert kernel_by_core(tmp_path) == dict(enumerate(["cube"] * clusters + ["left", "right"] * clusters))
    assert findings(tmp_path) == {}


@pytest.mark.parametrize("slots", [(1, -1), (-1, 1)])
def test_a_single_aiv_kernel_runs_on_either_core(tmp_path, slots):
    make_raw(tmp_path, [[core, 7, 1, 10, 20] for core in (1, 2)], [], tasks=[listed(7, -1, *slots)], names=NAMES)
    assert kernel_by_core(tmp_path) == {1: "left", 2: "left"}


def test_without_a_list_of_cores_whole_pairs_tell_the_kernels(tmp_path):
    make(tmp_path, [row(7, core, 0, 1, kernel=-1) for core in (11, 12)], [], tasks=[listed(7, -1, 1, 2)], names=NAMES)
    assert kernel_by_core(tmp_path) == {11: "left", 12: "right"}


def test_half_a_pair_is_called_ambiguous(tmp_path):
    make(tmp_path, [row(7, 12, 0, 1, kernel=-1)], [], tasks=[listed(7, -1, 1, 2)], names=NAMES)
    assert findings(tmp_path)["ambiguous_aiv_kernels"] == ("info", 1)


@needs_real_captures
def test_a_real_run_has_as_many_rows_of_each_slot():
    rows = swimlane.load(SHARED / "captures" / "r5-spmd-multiblock-mix-level4").rows
    assert list(Counter(rows["kernel"]).values()) == [94] * 3


def test_kernels_without_names_get_a_line_on_how_to_name_them(tmp_path):
    [finding] = swimlane.load(make(tmp_path, [row(0, 0, 0, 1)], [], tasks=[listed(0, aic=0)])).findings
    assert finding.code == "no_names"
    assert "func_names=" in finding.message
    assert findings(make(tmp_path, [row(0, 0, 0, 1)], [], tasks=[listed(0, aic=0)], names=["norm"])) == {}
