from itertools import pairwise

import pytest

import swimlane
from tests.support.captures import HARDWARE, SHARED, listed, make, needs_real_captures, phase, row
from tests.support.models import DENSE, Step, model, realistic_captures


def stages_of(capture, **options):
    return swimlane.analyze(capture, **options).to_dict()["stages"]


@realistic_captures
def test_stages_tile_the_run_and_its_waits(capture):
    figures = swimlane.analyze(capture).to_dict()
    stages = figures["stages"]
    assert 1 <= len(stages) <= 12
    assert all(one["end_us"] == other["start_us"] for one, other in pairwise(stages))
    assert stages[-1]["end_us"] - stages[0]["start_us"] == pytest.approx(figures["makespan_us"])
    assert sum(stage["wait_us"] or 0 for stage in stages) == pytest.approx(figures["critical_path"]["wait_us"] or 0)


def test_a_stage_begins_where_the_kernels_change_and_is_named_for_them(tmp_path):
    parts = [[Step(kernel, 50, 8)] for kernel in ("first", "second", "third")]
    begins = model(tmp_path, parts, prologue=[], epilogue=[])
    stages = stages_of(tmp_path)
    assert [stage["name"] for stage in stages] == ["first", "second", "third"]
    assert [stage["start_us"] for stage in stages] == begins[:-1]
    assert stages[0]["utilization"]["aic"] == pytest.approx(100 / 104)
    assert stages[0]["wait_us"] == pytest.approx(4)


def test_kernels_that_run_side_by_side_share_a_stage(tmp_path):
    rows = [row(task, task % 4, task // 4 * 10, task // 4 * 10 + 10, kernel=task % 4 // 3) for task in range(40)]
    make(tmp_path, rows, names=["gate", "up"])
    assert [stage["name"] for stage in stages_of(tmp_path)] == ["gate + up"]


@pytest.mark.parametrize(
    ("cores", "name"), [((7, 2), "a + b"), ((9, 1), "a"), ((3, 3, 2, 2), "a + b + c")], ids=["two", "light", "many"]
)
def test_a_stage_is_named_for_its_few_heavy_kernels(tmp_path, cores, name):
    kernels = [kernel for kernel, size in enumerate(cores) for _ in range(size)]
    make(tmp_path, [row(core, core, 1, 51, kernel=kernel) for core, kernel in enumerate(kernels)], names=list("abcd"))
    assert [stage["name"] for stage in stages_of(tmp_path)] == [name]


@pytest.mark.parametrize("crossed", [False, True])
@pytest.mark.parametrize(("brief_us", "has_a_stage"), [(15, False), (80, True)])
def test_only_a_kernel_with_some_share_of_the_time_gets_a_stage(tmp_path, brief_us, has_a_stage, crossed):
    bounds = pairwise([1, 300, 600, 600 + brief_us, 1000])
    rows = [row(4 * at + core, core, *span, kernel=at) for at, span in enumerate(bounds) for core in range(4)]
    beside = [row(99, 5, 1, 1000, kernel=4)] if crossed else []
    make(tmp_path, rows + beside, names=["a", "b", "brief", "c", "beside"])
    assert any(stage["kernels"][0] == "brief" for stage in stages_of(tmp_path)) == has_a_stage


def test_small_kernels_on_a_quiet_chip_share_a_stage(tmp_path):
    wide = [row(10 * at + core, core, 1 + 300 * at, 301 + 300 * at, kernel=at) for at in (0, 1) for core in range(10)]
    small = [row(50 + at, 0, 601 + 70 * at, 671 + 70 * at, kernel=2 + at) for at in (0, 1)]
    make(tmp_path, wide + small, names=["a", "b", "cast", "add"])
    assert [stage["start_us"] for stage in stages_of(tmp_path)] == [1, 301, 601]


def test_a_stage_begins_where_one_kernel_takes_far_more_cores(tmp_path):
    make(tmp_path, [row(0, 0, 1, 100), *(row(1 + core, core, 100, 200) for core in range(3))])
    assert [stage["start_us"] for stage in stages_of(tmp_path)] == [1, 100]


@pytest.mark.parametrize("kernels", [14, 40])
def test_many_kernels_make_twelve_stages(tmp_path, kernels):
    model(tmp_path, [[Step(f"k{number}x", 50, 4) for number in range(kernels)]], prologue=[], epilogue=[])
    assert len(stages_of(tmp_path)) == 12


def test_with_layers_the_stages_tile_a_typical_one(tmp_path):
    model(tmp_path, [DENSE] * 5, jitter=0.1)
    figures = swimlane.analyze(tmp_path).to_dict()
    stages = figures["stages"]
    layer = figures["layers"]["each"][stages[0]["layer"]]
    assert (stages[0]["start_us"], stages[-1]["end_us"]) == (layer["start_us"], layer["end_us"])
    assert layer["end_us"] - layer["start_us"] == pytest.approx(figures["layers"]["median_us"])


def test_a_long_wait_tells_what_the_threads_did(tmp_path):
    rows = [row(0, 0, 1, 11, 0.5, 51), row(1, 1, 1, 11, 0.5, 12), row(2, 0, 53, 63, 52, 64)]
    phases = [[phase("wire", 5, 50), phase("complete", 50, 51)], [phase("complete", 11, 12)]]
    tasks = [listed(task, 0) for task in range(3)]
    make(tmp_path, rows, [(0, 2)], level=3, tasks=tasks, aicpu_scheduler_phases=phases, core_to_thread=[0, 1])
    text = " ".join(str(swimlane.analyze(tmp_path)).split())
    assert "thread 0 spends 39.00 us in 'wire'" in text  # the 6 us before the wait are no evidence
    assert "Thread 0 notices finished rows after" in text


def test_a_stage_is_named_for_what_fills_its_time(tmp_path):
    """Between two large kernels, many small ones run in turn, and one of them briefly takes more cores."""
    large = [row(at, core, start, start + 1000, kernel=at) for at, start in enumerate((0, 1400)) for core in range(10)]
    small = [row(2 + at, 0, 1000 + 20 * at, 1020 + 20 * at, kernel=2 + at) for at in range(20)]
    wider = [row(12, core, 1200, 1220, kernel=12) for core in range(1, 5)]
    make(tmp_path, large + small + wider, names=["first", "last", *(f"k{at}x" for at in range(20))])
    first, between, last = (stage["name"] for stage in stages_of(tmp_path))
    assert (first, last) == ("first", "last")
    assert between.endswith(" + 17 others")


def test_without_a_graph_a_stage_has_no_wait(tmp_path):
    model(tmp_path, [DENSE], graph=False)
    assert swimlane.analyze(tmp_path).stages[["wait_us", "pick_up_us"]].isna().all(axis=None)


@needs_real_captures
@pytest.mark.parametrize(
    ("capture", "cuts"),
    [
        (HARDWARE.name, {238: "fa_fused", 463: "out_proj", 513: "up_proj + gate_proj", 815: "down_proj"}),
        ("r6-dsv41-a5-hardware-before", {289: "_gather_sparse_vf_rows", 545: "idle + _o_proj_a"}),
        ("r6-dsv41-a5-hardware-after", {302: "_gather_sparse_vf_rows", 484: "_rope_quant_o_vf"}),
        ("r6-dsv4-csa-hardware", {378: "qk_pv", 406: "merge_norm", 428: "proj_a_mm + proj_b_mm"}),
    ],
)
def test_hardware_captures_are_cut_where_their_large_kernels_begin(capture, cuts):
    found = {round(stage["start_us"]): stage["name"] for stage in stages_of(SHARED / "captures" / capture)}
    assert cuts.items() <= found.items()
