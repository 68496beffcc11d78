import pytest
from msgspec.structs import replace

import swimlane
from swimlane.analysis.analysis import Analysis
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.api.capture import run_of
from swimlane.reports.verdict.sentences import verdict
from tests.support.captures import SHARED, edit, needs_real_captures
from tests.support.chips import Task, chip_capture
from tests.support.runtime import Job, Machine, Runtime, chain

SLOW_SCHEDULER = Machine(pop=8000, poll=100)


@pytest.fixture
def capture(tmp_path):
    return lambda jobs, machine=None: swimlane.load(Runtime(jobs, machine or Machine()).capture(tmp_path))


def first_advice(capture):
    return swimlane.analyze(capture).advice[0]


def test_a_narrow_kernel_gets_more_blocks(capture):
    analysis = swimlane.analyze(capture(chain(Job("proj", "aic", 4, 200), Job("add", "aiv", 48, 10))))
    assert analysis.advice[0]["change"] == ["--blocks", "proj=24"]
    assert analysis.verdict[-1].startswith("First ")
    assert str(analysis).count("Give proj 24 blocks") == 1
    assert "blocks={'proj': 24}" in str(analysis)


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


def test_early_dispatch_names_the_producers_that_lack_the_flag(capture):
    jobs = chain(
        *(Job(kernel, "aiv", 1, 20, flag=kernel == "norm") for kernel in ("norm", "quant", "mm", "add", "out"))
    )
    advice = next(each for each in swimlane.analyze(capture(jobs, SLOW_SCHEDULER)).advice if each["kind"] == "early")
    assert advice["producers"] == ["quant", "mm", "add"]
    assert advice["change"] == ["--flag", "quant,mm,add"]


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


def test_simulate_reproduces_each_piece_and_the_largest_comes_first(hand_overs):
    advice = swimlane.analyze(hand_overs).advice
    assert len(advice) > 1
    assert advice == sorted(advice, key=lambda each: each["change_pct"])
    for piece in advice:
        simulated = swimlane.simulate(hand_overs, piece["change"]).to_dict()
        assert piece["outlook"] == "gain"
        assert all(piece[key] == simulated[key] for key in ("change_pct", "range_pct", "outlook", "depends_on"))


def test_full_cores_leave_no_change_to_the_structure(capture):
    analysis = swimlane.analyze(capture([Job("gemm", "aic", 96, 100)]))
    assert analysis.advice == []
    assert analysis.verdict[-1] == "No change to the structure is worth trying. Of the kernels, tune gemm first."


def narrow_then_wide(*narrow_us):
    """`norm` has one block, in each of these times, and `mm` fills the chip."""
    tasks, now = [], 0
    for time in narrow_us:
        tasks.append(Task("norm", [(4, now, now + time)], [len(tasks) - 1] if tasks else []))
        now += time
        tasks.append(Task("mm", [(core, now, now + 100) for core in range(4)], [len(tasks) - 1]))
        now += 100
    return tasks


@pytest.mark.parametrize(("times", "is_odd"), [([60], True), ([90, 5, 5], True), ([60, 55, 58], False)])
def test_advice_that_rests_on_one_row_says_so(tmp_path, times, is_odd):
    advice = first_advice(chip_capture(tmp_path, narrow_then_wide(*times), clusters=4))
    assert advice["kernels"] == ["norm"]
    assert (f"rests on one row, of {times[0]}.00 us" in advice["evidence"]) == is_odd


def test_advice_that_rests_on_one_row_comes_after_a_smaller_gain_that_does_not(tmp_path):
    tasks = [*narrow_then_wide(200), Task("half", [(0, 300, 400), (1, 300, 400)], [1])]
    sure, odd = swimlane.analyze(chip_capture(tmp_path, tasks, clusters=4)).advice
    assert (sure["target"], odd["target"]) == ("half", "norm")
    assert sure["saving_us"] < odd["saving_us"]


@pytest.mark.parametrize(("repeats", "holds"), [([50, 55], True), ([50, 0.5], True), ([0.5, 0.5], False)])
def test_advice_must_hold_in_most_repeats(tmp_path, repeats, holds):
    """The longest launch is the one that is described, so a slow row is likeliest to be in it."""
    for number, time in enumerate([60, *repeats]):
        chip_capture(tmp_path / "rank0" / f"d{number}", narrow_then_wide(time), clusters=4)
    result = swimlane.analyze(tmp_path).to_dict()
    assert result["advice_basis"]["repeats"] == 2
    assert [each["kernels"] for each in result["advice"]] == [["norm"]] * holds
    assert "rests on one row" not in str(result["advice"])


@pytest.mark.parametrize(
    ("times", "holds"), [([0.5, 55, 60], True), ([0.5, 0.5, 55, 60, 65], True), ([0.5, 0.5, 60], False)]
)
def test_a_folder_of_repeats_is_described_by_its_median_run(cli, tmp_path, times, holds):
    for number, time in enumerate(times):
        chip_capture(tmp_path / "runs" / f"run{number}", narrow_then_wide(time), clusters=4)
    median = tmp_path / "runs" / f"run{len(times) // 2}"
    result = swimlane.analyze(tmp_path / "runs").to_dict()
    assert result["makespan_us"] == swimlane.analyze(median).makespan_us
    assert result["advice_basis"]["repeats"] == len(times) - 1
    assert [each["kernels"] for each in result["advice"]] == [["norm"]] * holds
    for command in (["analyze"], ["simulate", "--blocks", "norm=4"]):
        assert f"the median of {len(times)} runs" in " ".join(cli(*command, tmp_path / "runs").out.split())
    for each in result["advice"]:
        assert swimlane.simulate(tmp_path / "runs", each["change"]).change_pct == each["change_pct"]


def test_a_run_with_counters_blames_no_scheduler_and_has_no_advice_about_hand_overs(hand_overs, tmp_path):
    assert swimlane.analyze(hand_overs).limit == "scheduling"
    placed = run_of(hand_overs).placed[0]
    launch = replace(placed.launch, setting=replace(placed.launch.setting, pmu_on=True))
    analysis = Analysis(replace(placed, schedule=Schedule(launch)))
    assert analysis.limit == "unknown"
    assert [each for each in analysis.advice if each.candidate.against == "scheduling"] == []
    assert "with counters on" in str(verdict(analysis)[0])
    assert "schedul" not in " ".join(map(str, verdict(analysis)))


def test_a_run_that_the_model_cannot_follow_gets_no_advice(tmp_path):
    starts = [0, 11, 22, 33, 44, 55, 500]
    tasks = [Task(f"k{at}x", [(0, start, start + 10)], [at - 1] if at else []) for at, start in enumerate(starts)]
    folder = chip_capture(tmp_path, tasks)
    analysis = swimlane.analyze(folder)
    assert analysis.advice == []
    assert "So there is no advice" in analysis.verdict[-1]
    assert "Do not rely on the prediction" in swimlane.simulate(folder).notes[0]


@needs_real_captures
@pytest.mark.parametrize(
    ("folder", "kinds"),
    [
        ("faults/narrow-kernel", {"blocks"}),
        ("faults/last-wave", {"blocks"}),
        ("faults/serial-chain", {"edge"}),
        ("captures/r6-dsv41-a5-hardware-before", {"early"}),
        ("captures/r6-dsv41-a5-hardware-after", {"early"}),
    ],
)
def test_the_reference_captures(folder, kinds):
    assert kinds <= {each["kind"] for each in swimlane.analyze(SHARED / folder).advice}


def test_the_run_that_is_no_repeat_of_the_others_is_named(tmp_path):
    for number, tasks in enumerate([narrow_then_wide(50), narrow_then_wide(50), narrow_then_wide(50)[:-1]]):
        chip_capture(tmp_path / f"run{number}", tasks, clusters=4)
    with pytest.raises(swimlane.SwimlaneError, match=r"run0/\S+ and run2/\S+ differ"):
        swimlane.analyze(tmp_path)
