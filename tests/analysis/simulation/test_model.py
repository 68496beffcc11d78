"""What holds for any program and any change."""

import random
from contextlib import suppress
from itertools import pairwise

import pytest

import swimlane
from swimlane import SwimlaneError
from tests.support.captures import HARDWARE, needs_real_captures
from tests.support.chips import Task, chip_capture
from tests.support.runtime import Job, Machine, Runtime

KERNELS = {"mm": "aic", "proj": "aic", "add": "aiv", "norm": "aiv", "fa": "mix"}


def random_capture(folder, seed):
    chance = random.Random(seed)
    jobs = []
    for kernel in chance.choices(list(KERNELS), k=16):
        producers = chance.sample(jobs, min(len(jobs), chance.randrange(3)))
        blocks = chance.choice([1, 1, 2, 7])
        jobs.append(Job(kernel, KERNELS[kernel], blocks, chance.uniform(1, 30), producers, flag=chance.random() < 0.5))
    machine = Machine(clusters=3, poll=1000, ring=chance.choice([None, 4]), seed=seed)
    return swimlane.load(Runtime(jobs, machine).capture(folder, level=chance.choice([1, 2, 4])))


def random_arguments(chance, kernels):
    first, second = chance.choices(kernels, k=2)
    return chance.choice(
        [
            ["--scale", f"{first}={chance.choice([0, 0.5, 3])}"],
            ["--blocks", f"{first}={chance.choice([1, 3, 8])}"],
            ["--fuse", f"{first},{second}"],
            ["--drop-edge", f"{first}:{second}"],
            ["--early", chance.choice([first, "*"])],
            ["--cores", f"{chance.choice(['aic', 'aiv'])}={chance.randint(2, 7)}"],
        ]
    )


@pytest.mark.parametrize("seed", range(12))
def test_a_predicted_run_is_a_sound_run(tmp_path, seed):
    capture = random_capture(tmp_path, seed)
    chance, kernels = random.Random(seed), sorted(set(capture.rows["kernel"]))
    arguments = []
    for _ in range(8):
        with suppress(SwimlaneError):
            simulation = swimlane.simulate(capture, more := arguments + random_arguments(chance, kernels))
            arguments = more
    rows, edges = simulation.predicted.rows, simulation.predicted.edges

    for _, on_core in rows.groupby("core_id"):
        assert (on_core["start_us"].to_numpy()[1:] >= on_core["end_us"].to_numpy()[:-1]).all()
    start, end = rows.groupby("task")["start_us"].min(), rows.groupby("task")["end_us"].max()
    assert not (edges["pred_task"].map(end) > edges["succ_task"].map(start)).any()
    assert [each.code for each in simulation.predicted.findings if each.severity != "info"] == ["predicted"]

    if not {"--blocks", "--fuse"} & set(arguments):  # those change how often a block's own cost is paid
        scaled = (text.split("=") for option, text in pairwise(arguments) if option == "--scale")
        factors = dict.fromkeys(kernels, 1) | {kernel: float(factor) for kernel, factor in scaled}
        work = capture.rows["duration_us"] * capture.rows["kernel"].map(factors)
        assert rows["duration_us"].sum() == pytest.approx(work.sum(), abs=0.05)


def test_the_same_input_gives_the_same_answer(tmp_path):
    first, second = (random_capture(tmp_path / name, seed=0) for name in "ab")
    first, second = (swimlane.simulate(capture, scale={"fa": 0.5}) for capture in (first, second))
    assert first.change_pct < 0
    assert (first.change_pct, first.range_pct) == (second.change_pct, second.range_pct)


@needs_real_captures
def test_work_is_placed_anew_on_hardware():
    """`up_proj` is not on the recorded path, but takes the cores of kernels that are."""
    assert swimlane.simulate(HARDWARE, scale={"up_proj": 0}).change_pct < -10


@pytest.mark.parametrize(
    ("options", "lost", "words"),
    [({"has_graph": False}, [], "needs the dependency graph"), ({}, [Task("a", [], blocks=1)], "has no record")],
)
def test_a_capture_without_its_graph_or_its_rows_is_refused(tmp_path, options, lost, words):
    folder = chip_capture(tmp_path, [Task("a", [(0, 0, 10)]), *lost], **options)
    with pytest.raises(SwimlaneError, match=f"records.json: .*{words}"):
        swimlane.simulate(folder)
    if lost:
        estimate = swimlane.analyze(folder, what_if={"a": 0.5}).what_if
        assert estimate["makespan_us"] is None
        assert words in estimate["notes"][0]


def test_errors_that_cancel_at_the_end_earn_no_trust(tmp_path):
    """All the delay lies in the first half of the chain, and the model spreads it evenly."""
    starts = [0, 9, 18, 27, 36, 37, 38, 39, 40]
    tasks = [Task(f"k{at}x", [(0, start, start + 1)], [at - 1] if at else []) for at, start in enumerate(starts)]
    result = swimlane.analyze(chip_capture(tmp_path, tasks)).to_dict()
    assert result["advice_basis"]["model_error_pct"] == pytest.approx(0, abs=1)
    assert not result["advice_basis"]["is_trusted"]
    assert result["advice"] == []


@pytest.mark.parametrize("stamps", [True, False], ids=["level 2", "level 1"])
def test_one_long_gap_is_no_cost_of_every_block_and_gives_no_advice(tmp_path, stamps):
    def rows(cores, start):
        return [(core, start, start + 20, *([start - 0.5, start + 21] if stamps else [])) for core in cores]

    tasks = [Task("put", rows(range(8), 1)), Task("use", rows(range(8), 421), [0])]
    folder = chip_capture(tmp_path, tasks, clusters=8)
    staged = swimlane.simulate(folder, early="use").to_dict()
    assert staged["costs"]["dispatch_us"] < 1
    assert staged["costs"]["notice_us"] < 1
    assert "Do not rely on the prediction" in staged["notes"][0]
    assert swimlane.analyze(folder).advice == []
