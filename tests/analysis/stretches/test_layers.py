import random

import numpy as np
import pytest

from swimlane import SwimlaneError
from swimlane.analysis.stretches.layers import Layers, layers_by
from swimlane.analysis.stretches.outline import outline_of
from tests.support.captures import EXAMPLE_CAPTURES, REAL_CAPTURES, listed, make, row
from tests.support.models import ATTENTION, DENSE, EXPERTS, GAP_US, NORM, Step, model, schedule_of, slowed

WINDOWED = [step._replace(kernel="window") if step.kernel == "attention" else step for step in DENSE]
INNER_LOOP = [Step("score", 10), Step("merge", 5, first_core=10)]
ADD = Step("add", 4, first_core=10)
FIRST_HALF = [NORM, Step("matmul", 25, 2), Step("attention", 45, 4), Step("matmul", 12, 2), ADD]
MLP_HALF = [NORM, Step("matmul", 60, 2), Step("gelu", 9, first_core=10), Step("matmul", 55, 2), ADD]
EXPERT_HALF = [NORM, Step("router", 20, first_core=10), Step("matmul", 70, 4), ADD]
MODELS = {
    "halves that share a general kernel": [FIRST_HALF + MLP_HALF] * 7,
    "two such layers": [FIRST_HALF + MLP_HALF] * 2,
    "alternating kinds of such layers": [FIRST_HALF + MLP_HALF, FIRST_HALF + EXPERT_HALF] * 4,
    "one kind": [DENSE] * 6,
    "two layers": [DENSE] * 2,
    "dense, then experts": [DENSE] * 3 + [EXPERTS] * 9,
    "one dense layer first": [DENSE] + [EXPERTS] * 5,
    "kinds that share nothing": [DENSE[1:4]] * 4 + [EXPERTS[4:]] * 7,
    "kinds that share nothing, the commoner first": [DENSE[1:4]] * 7 + [EXPERTS[4:]] * 3,
    "one layer has its first kernel twice": [DENSE[1:]] * 5
    + [[*DENSE[1:3], *DENSE[1:2], *DENSE[3:]]]
    + [DENSE[1:]] * 6,
    "one layer lacks a kernel": [DENSE] * 3 + [DENSE[:2] + DENSE[3:]] + [DENSE] * 4,
    "the last layer lacks a kernel": [DENSE] * 7 + [DENSE[:2] + DENSE[3:]],
    "one layer of experts last": [DENSE] * 4 + [EXPERTS],
    "alternating kinds": [DENSE, EXPERTS] * 5,
    "every fourth differs": [WINDOWED, WINDOWED, WINDOWED, DENSE] * 3,
    "kinds that open differently": [DENSE[2:], WINDOWED[2:]] * 4,
    "a serial loop in each": [[*ATTENTION, *INNER_LOOP * 8]] * 5,
    "a short loop in each": [[NORM, *INNER_LOOP * 4, Step("mlp", 20)]] * 5,
    "one norm before both halves": [[NORM, Step("attention", 50), NORM, Step("mlp", 60)]] * 7,
    "three parts that each open with a norm": [[NORM, Step("own", 50), NORM, Step("cross", 30), NORM, Step("mlp", 60)]]
    * 6,
    "a light kernel that comes and goes": [
        [*DENSE[:3], *[Step(f"log{layer % 6}x", 0.2)] * (layer % 3 > 0), *DENSE[3:]] for layer in range(12)
    ],
    "four kinds": [[*first[:4], *second[4:]] for first in (DENSE, WINDOWED) for second in (DENSE, EXPERTS)] * 3,
    "many kernels, none of them notable": [[Step(f"k{number}x", 10) for number in range(70)]] * 3,
    "two kernels": [[Step("attention", 50), Step("mlp", 60)]] * 9,
    "numbered copies": [[step._replace(kernel=f"{step.kernel}_{copy}") for step in DENSE] for copy in range(6)],
    "experts vary in number": [
        [step._replace(tasks=tasks) if step.kernel == "expert" else step for step in EXPERTS]
        for tasks in (12, 9, 16, 11, 14, 8)
    ],
}


def bounds_us(layers):
    return (layers.bounds / 1000).tolist()


@pytest.mark.parametrize("graph", [True, False])
@pytest.mark.parametrize("name", MODELS)
def test_layers_begin_where_the_model_says(tmp_path, name, graph):
    begins = model(tmp_path, MODELS[name], jitter=0.1, graph=graph)
    assert bounds_us(outline_of(schedule_of(tmp_path)).layers) == pytest.approx(begins, abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_the_one_slow_layer_is_the_one_outlier_though_the_other_kind_is_slower_still(tmp_path, seed):
    layers = [DENSE] * 8 + [EXPERTS] * 12
    layers[5] = slowed(DENSE, "attention", 55)
    model(tmp_path, layers, jitter=0.1, seed=seed)
    assert outline_of(schedule_of(tmp_path)).layers.outliers.tolist() == [5]


@pytest.mark.parametrize("count", [2, 3, 5, 9, 30])
def test_jitter_alone_makes_no_outlier(tmp_path, count):
    model(tmp_path, [DENSE] * count, jitter=0.15, seed=count)
    assert outline_of(schedule_of(tmp_path)).layers.outliers.tolist() == []


def test_a_layer_that_a_kernel_of_its_own_slows_is_an_outlier(tmp_path):
    model(tmp_path, [*[DENSE] * 4, [*DENSE[:-1], Step("spill", 200), DENSE[-1]], *[DENSE] * 4])
    assert outline_of(schedule_of(tmp_path)).layers.outliers.tolist() == [4]


def test_a_prologue_may_use_a_kernel_of_the_layers(tmp_path):
    layer = [NORM, Step("attention", 50), Step("mlp", 60)]
    begins = model(tmp_path, [layer] * 6, prologue=[NORM, Step("embed", 30)])
    assert bounds_us(outline_of(schedule_of(tmp_path)).layers) == pytest.approx(begins, abs=0.01)


def test_tasks_that_run_far_ahead_of_their_layer_move_no_bound(tmp_path):
    begins = model(tmp_path, [[Step("prefetch", 3, aside=True), *DENSE]] * 8)
    assert bounds_us(outline_of(schedule_of(tmp_path)).layers) == pytest.approx(begins, abs=0.01)


def test_a_task_that_lingers_beside_later_layers_moves_no_bound(tmp_path):
    layers = [[NORM, Step("log", 1, aside=True), *DENSE[1:]]] * 8
    layers[-3] = slowed(layers[-3], "log", 1900)
    begins = model(tmp_path, layers)
    assert bounds_us(outline_of(schedule_of(tmp_path)).layers)[:-2] == pytest.approx(begins[:-2], abs=GAP_US)


@pytest.mark.parametrize("capture", EXAMPLE_CAPTURES + REAL_CAPTURES, ids=lambda path: path.name)
def test_one_layer_and_loops_over_blocks_are_no_layers(capture):
    assert outline_of(schedule_of(capture)).layers is None


@pytest.mark.parametrize("kernels", [3, 5, 12])
def test_kernels_in_random_order_are_no_layers(tmp_path, kernels):
    chance = random.Random(kernels)
    for _ in range(10):
        model(tmp_path, [[Step(f"k{chance.randrange(kernels)}x", 10) for _ in range(80)]])
        assert outline_of(schedule_of(tmp_path)).layers is None


def test_a_serial_loop_inside_one_layer_is_no_layers(tmp_path):
    model(tmp_path, [[*DENSE, *INNER_LOOP * 40, Step("router", 5), Step("expert", 20)]])
    assert outline_of(schedule_of(tmp_path)).layers is None


def test_batches_that_only_happen_to_run_in_turn_are_no_layers(tmp_path):
    rows = [row(task, 0, 10 * task, 10 * task + 9, kernel=1 + task % 2) for task in range(1, 21)]
    edges = [(0 if task % 2 else task - 1, task) for task in range(1, 21)]
    tasks = [listed(0, 0)] + [listed(task, 1 + task % 2) for task in range(1, 21)]
    make(tmp_path, [row(0, 0, 1, 9), *rows], edges, tasks=tasks)
    assert outline_of(schedule_of(tmp_path)).layers is None


def test_a_dummy_task_amid_each_layer_does_not_make_them_a_loop(tmp_path):
    tasks = range(24)  # of each four, the second is the dummy
    rows = [row(task, 0, 10 * task + 1, 10 * task + 10, kernel=task % 4) for task in tasks if task % 4 != 1]
    listing = [listed(task, -1 if task % 4 == 1 else task % 4) for task in tasks]
    make(tmp_path, rows, [(task - 1, task) for task in tasks[1:]], tasks=listing)
    assert len(outline_of(schedule_of(tmp_path)).layers) == 6


@pytest.mark.parametrize(("head_us", "found"), [(500, True), (4000, False)])
def test_repeats_that_take_little_of_the_run_are_no_layers(tmp_path, head_us, found):
    model(tmp_path, [DENSE] * 4, epilogue=[Step("head", head_us)])
    assert (outline_of(schedule_of(tmp_path)).layers is not None) == found


@pytest.mark.parametrize(("period_us", "found"), [(100, True), (25, False)])
def test_repeats_that_overlap_in_time_are_no_layers(tmp_path, period_us, found):
    rows = []
    for turn in range(12):
        start = 1 + turn * period_us
        rows.append(row(2 * turn, 0, start, start + 10, kernel=0))
        rows.append(row(2 * turn + 1, 1 + turn % 4, start + 11, start + 95, kernel=1))
    make(tmp_path, rows, [], tasks=[listed(task, task % 2) for task in range(24)])
    assert (outline_of(schedule_of(tmp_path)).layers is not None) == found


@pytest.mark.parametrize(
    ("durations", "outliers"),
    [
        ([100] * 5 + [103] + [100] * 5, []),
        ([100] * 5 + [108] + [100] * 5, [5]),
        ([110] + [100] * 10, []),
        ([120] + [100] * 10, [0]),
        ([100, 100, 115, 100, 100], []),
        ([100, 100, 125, 100, 100], [2]),
        ([96, 104, 100, 96, 104, 120, 96, 104, 100, 96, 100], []),
        ([96, 104, 100, 96, 104, 140, 96, 104, 100, 96, 100], [5]),
    ],
)
def test_an_outlier_needs_more_at_an_end_among_few_and_amid_jitter(durations, outliers):
    kind = np.zeros(len(durations), np.int64)
    layers = Layers(bounds=np.cumsum([0, *durations]), kind=kind, of_task=kind, marker="norm")
    assert layers.outliers.tolist() == outliers


def test_a_burst_may_have_other_kernels_within_it(tmp_path):
    layer = [*INNER_LOOP * 3, *(Step(f"k{number}x", 10) for number in range(8))]
    model(tmp_path, [layer] * 4)
    assert len(layers_by(schedule_of(tmp_path), "score")) == 4


def test_a_given_kernel_marks_the_layers_once_for_each_burst(tmp_path):
    model(tmp_path, [DENSE] * 4)
    layers = layers_by(schedule_of(tmp_path), "qkv")
    assert len(layers) == 4
    assert layers.marker == "qkv"


def test_a_given_kernel_may_be_the_only_one(tmp_path):
    model(tmp_path, [[Step("block", 10)]] * 5, prologue=[], epilogue=[])
    assert len(layers_by(schedule_of(tmp_path), "block")) == 5


@pytest.mark.parametrize(
    ("kernel", "words"), [("embed", "runs once"), ("head", "side by side"), ("nrom", "no kernel 'nrom'.*norm")]
)
def test_a_kernel_that_marks_no_layers_is_refused(tmp_path, kernel, words):
    model(tmp_path, [DENSE] * 4)
    with pytest.raises(SwimlaneError, match=words):
        layers_by(schedule_of(tmp_path), kernel)
