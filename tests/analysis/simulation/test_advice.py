import re

import pytest
from pytest import approx

import swimlane
from tests.support.captures import SHARED, edit, needs_real_captures
from tests.support.chips import Task, chip_capture
from tests.support.runtime import Job, Machine, Runtime, chain

SLOW_SCHEDULER = Machine(pop=8000, poll=100)
NARROW_AND_SLOW = Machine(clusters=3, pop=4000, poll=100)


@pytest.fixture
def capture(tmp_path):
    return lambda jobs, machine=None: swimlane.load(Runtime(jobs, machine or Machine()).capture(tmp_path))


def first_advice(capture):
    return swimlane.analyze(capture).advice[0]


def test_a_narrow_kernel_gets_more_blocks(capture):
    analysis = swimlane.analyze(capture(chain(Job("proj", "aic", 4, 200), Job("add", "aiv", 48, 10))))
    assert analysis.advice[0]["change"] == ["--blocks", "proj=24"]
    assert analysis.verdict[-1].startswith("Try this first: proj runs 4 blocks on 24 AIC cores. In 24 blocks, if")
    assert "--blocks proj=24" in str(analysis)


def test_tasks_that_run_side_by_side_share_the_idle_cores(capture):
    assert first_advice(capture([Job("proj", "aic", 2, 200) for _ in range(3)]))["change"] == ["--blocks", "proj=8"]


def test_a_nearly_empty_last_wave_is_left_out(capture):
    advice = first_advice(capture([Job("gemm", "aic", 25, 100)]))
    assert advice["change"] == ["--blocks", "gemm=24"]
    assert "last wave is 1/24 full" in advice["evidence"]


def test_blocks_shorter_than_their_dispatch_become_fewer(capture):
    advice = first_advice(capture(chain(Job("pad", "aiv", 200, 0.2), Job("mm", "aic", 24, 20))))
    assert advice["kind"] == "blocks"
    assert int(advice["change"][1].removeprefix("pad=")) < 48
    assert "each costs the scheduler" in advice["evidence"]


def test_a_chain_of_one_kernel_is_a_question(capture):
    advice = first_advice(capture(chain(*(Job("write", "aiv", 1, 6) for _ in range(16)))))
    assert advice["change"] == ["--drop-edge", "write:write"]
    assert advice["evidence"] == "16 tasks of write wait for each other in a chain; must they?"


@pytest.fixture
def hand_overs(capture):
    kernels = [("norm", "aiv"), ("quant", "aiv"), ("mm", "aic"), ("add", "aiv")]
    return capture(chain(*(Job(kernel, shape, 1, 3) for kernel, shape in kernels)), SLOW_SCHEDULER)


def test_long_hand_overs_ask_for_early_dispatch_and_for_fusing(hand_overs):
    advice = swimlane.analyze(hand_overs).advice
    assert [each["kind"] for each in advice[:2]] == ["early", "fuse"]
    assert sorted(advice[0]["kernels"]) == ["add", "mm", "quant"]
    assert advice[1]["target"] == "norm,quant"


def test_early_dispatch_names_the_producers_that_lack_the_flag(hand_overs, tmp_path):
    def set_flags(graph):
        for task in graph["tasks"]:
            task["early_dispatch"] = task is graph["tasks"][0]

    edit(tmp_path / "deps.json", set_flags)
    advice = next(each for each in swimlane.analyze(tmp_path).advice if each["kind"] == "early")
    assert advice["producers"] == ["quant", "mm"]
    assert advice["assumption"] == "With the early-dispatch flag on quant and mm"
    assert advice["evidence"].endswith("us in all for 2 hand-overs.")


@pytest.fixture
def unstamped(tmp_path):
    return chip_capture(
        tmp_path, [Task(f"k{at}x", [(at % 2, 12 * at, 12 * at + 10)], [at - 1] if at else []) for at in range(5)]
    )


def test_a_trace_keeps_the_early_dispatch_flags(unstamped):
    def set_flags(graph):
        for at, task in enumerate(graph["tasks"]):
            task["early_dispatch"] = at == 1

    edit(unstamped / "deps.json", set_flags)
    swimlane.convert(unstamped, unstamped / "trace.json")
    read_back = swimlane.load(unstamped / "trace.json")
    assert read_back.tasks["early_dispatch"].tolist() == [False, True, False, False, False]
    assert swimlane.analyze(read_back).advice == swimlane.analyze(unstamped).advice
    assert "does not tell which tasks have" not in str(swimlane.analyze(read_back))


def test_unknown_flags_are_told_beside_the_advice(unstamped):
    assert "does not tell which tasks have the early-dispatch flag" in str(swimlane.analyze(unstamped))


def test_a_long_run_bounds_its_alternative_by_the_last_submission(capture, monkeypatch):
    stalled = capture(chain(*(Job("mm", "aic", 4, 60) for _ in range(12))), Machine(clusters=4, ring=3))
    exact = swimlane.simulate(stalled, scale={"mm": 0.5}).to_dict()["alternative"]
    monkeypatch.setattr("swimlane.analysis.simulation.alternatives._MOST_ROWS_FOR_A_THIRD_RUN", 10)
    bounded = swimlane.simulate(stalled, scale={"mm": 0.5})
    assert bounded.makespan_us < bounded.to_dict()["alternative"]["makespan_us"] <= exact["makespan_us"]
    assert "If they keep their times: at best" in " ".join(bounded.notes)


def test_simulate_reproduces_each_saving_and_the_largest_comes_first(hand_overs):
    analysis = swimlane.analyze(hand_overs)
    savings = [each["saving_us"] for each in analysis.advice]
    predicted = [swimlane.simulate(hand_overs, each["change"]).makespan_us for each in analysis.advice]
    assert len(savings) == 5
    assert savings == sorted(savings, reverse=True)
    assert savings == approx([analysis.makespan_us - each for each in predicted], abs=0.002)


def test_full_cores_leave_only_tuning_which_agrees_with_what_if(capture):
    analysis = swimlane.analyze(capture([Job("gemm", "aic", 96, 100)]), what_if={"gemm": 0.5})
    assert [each["kind"] for each in analysis.advice] == ["tune"]
    assert analysis.to_dict()["tuning"][0]["makespan_us"] == analysis.what_if["makespan_us"]
    assert analysis.verdict[-1].startswith("Tune gemm first")


def test_a_long_run_is_advised_from_a_stretch_and_its_prologue_counts_once(tmp_path):
    def wide(kernel, start, time, after, cores=range(24)):
        return Task(kernel, [(core, start, start + time) for core in cores], after)

    tasks = [wide("embed", 0, 900, [])]
    for layer in range(60):
        start = 902 + 64 * layer
        tasks.append(wide("mm", start, 40, [len(tasks) - 1]))
        tasks.append(wide("add", start + 42, 20, [len(tasks) - 1], cores=range(24, 48)))
    capture = swimlane.load(chip_capture(tmp_path, tasks, clusters=24))
    result = swimlane.analyze(capture).to_dict()
    savings = {each["target"]: each["saving_us"] for each in result["advice"] if each["kind"] != "early"}
    assert not result["advice_basis"]["whole_run"]
    assert savings == approx({"mm": 60 * 20, "add": 60 * 10, "embed": 450}, rel=0.02)


def test_a_gain_that_hangs_on_a_tie_is_no_advice(tmp_path):
    """Any faster `lead` gets `mm` onto the one AIC core before `filler`, and so would the next run's jitter."""
    tasks = [
        Task("lead", [(1, 0, 10.01)]),
        Task("other", [(2, 0, 10)]),
        Task("filler", [(0, 10, 300)], [1]),
        Task("mm", [(0, 300, 310)], [0]),
        Task("tail", [(1, 310, 600)], [3]),
    ]
    folder = chip_capture(tmp_path, tasks, clusters=1)
    assert swimlane.simulate(folder, scale={"lead": 0.5}).change_pct < -40
    assert "lead" not in [each["target"] for each in swimlane.analyze(folder).advice]


def test_a_run_that_the_model_cannot_follow_gets_no_advice(tmp_path):
    starts = [0, 11, 22, 33, 44, 55, 500]
    tasks = [Task(f"k{at}x", [(0, start, start + 10)], [at - 1] if at else []) for at, start in enumerate(starts)]
    folder = chip_capture(tmp_path, tasks)
    analysis = swimlane.analyze(folder)
    assert analysis.advice == []
    assert "So there is no advice" in analysis.verdict[-1]
    assert "Do not rely on the prediction" in swimlane.simulate(folder).notes[0]


def test_errors_that_cancel_at_the_end_earn_no_trust(tmp_path):
    """All the delay lies in the first half of the chain, and the model spreads it evenly."""
    starts = [0, 101, 202, 303, 404, 405, 406, 407, 408]
    tasks = [Task(f"k{at}x", [(0, start, start + 1)], [at - 1] if at else []) for at, start in enumerate(starts)]
    result = swimlane.analyze(chip_capture(tmp_path, tasks)).to_dict()
    assert result["advice_basis"]["model_error_pct"] == approx(0, abs=1)
    assert not result["advice_basis"]["is_trusted"]
    assert result["advice"] == []


@pytest.mark.parametrize("stamps", [True, False], ids=["level 2", "level 1"])
def test_one_long_gap_is_no_cost_of_every_block_and_gives_no_advice(tmp_path, stamps):
    def rows(cores, start):
        return [(core, start, start + 20, *([start - 0.5, start + 21] if stamps else [])) for core in cores]

    tasks = [Task("put", rows(range(8), 1)), Task("use", rows(range(8), 421), [0])]
    folder = chip_capture(tmp_path, tasks, clusters=8)
    staged = swimlane.simulate(folder, early="use").to_dict()
    assert staged["costs"]["dispatch_us"] == 0
    assert staged["costs"]["notice_us"] < 1
    assert "going by 1 in this capture" in staged["notes"][0]
    assert {each["kind"] for each in swimlane.analyze(folder).advice} == {"tune"}


def test_a_producer_that_may_not_have_started_the_transfer_is_not_tuned(tmp_path):
    tasks = [
        Task("put", [(2, 1, 11, 0, 12)]),
        Task("mm", [(0, 1, 101, 0, 102)]),
        Task("use", [(0, 413, 433, 412, 434)], [0, 1]),
    ]
    analysis = swimlane.analyze(chip_capture(tmp_path, tasks, phases=[("async_poll", 411, 411.5, 1)]))
    assert {each["target"] for each in analysis.advice} == {"use"}


def test_advice_gives_both_figures_where_submissions_matter(capture):
    jobs = chain(*(Job(f"{name}x", "aic", 4, 60) for _ in range(4) for name in "abc"))
    stalled = capture(jobs, Machine(clusters=4, ring=3))
    analysis = swimlane.analyze(stalled)
    advice = analysis.advice[0]
    kept = swimlane.simulate(stalled, advice["change"]).to_dict()["alternative"]
    assert advice["alternative"]["saving_pct"] == approx(-kept["change_pct"], abs=0.01)
    assert "if submissions keep their times" in analysis.verdict[-1]


def test_a_saving_and_its_alternative_have_one_form(capture):
    stalled = capture(chain(*(Job("mm", "aic", 4, 60) for _ in range(12))), Machine(clusters=4, ring=3))
    text = " ".join(str(swimlane.analyze(stalled)).split())
    assert re.search(r"about [\d.]+% shorter, or about [\d.]+% shorter if submissions", text)
    assert re.search(r", from a model that is [\d.]+% (faster|slower) than the run", text)


def test_a_saving_beside_the_limit_comes_with_the_best_one_against_it(capture):
    small = [Job(f"k{number}x", ["aic", "aiv"][number % 2], 1, 0.5) for number in range(20)]
    run = capture(chain(Job("gemm", "aic", 3, 85), *small), NARROW_AND_SLOW)
    analysis = swimlane.analyze(run)
    assert analysis.limit == "scheduling"
    assert analysis.verdict[-1].startswith("The largest single saving found is to tune gemm")
    assert "Against the limit itself: The path waits" in analysis.verdict[-1]


@needs_real_captures
@pytest.mark.parametrize(
    ("folder", "kinds"),
    [
        ("faults/narrow-kernel", {"blocks"}),
        ("faults/last-wave", {"blocks"}),
        ("faults/serial-chain", {"edge"}),
        ("captures/r6-dsv41-a5-hardware-before", {"early", "fuse"}),
        ("captures/r6-dsv41-a5-hardware-after", {"early", "fuse"}),
    ],
)
def test_the_reference_captures(folder, kinds):
    assert kinds <= {each["kind"] for each in swimlane.analyze(SHARED / folder).advice}


@needs_real_captures
def test_the_longest_waits_are_not_always_the_ones_to_stage():
    """The five longest save 27 us."""
    advice = swimlane.analyze(SHARED / "captures/r6-dsv41-a5-hardware-before").advice
    assert [each["saving_us"] > 45 for each in advice if each["kind"] == "early"] == [True]
