"""A prediction is a range over what the capture does not tell."""

import re
from itertools import pairwise

import pytest
from pytest import approx

import swimlane
from swimlane.analysis.simulation import sample
from tests.support.captures import SHARED, edit, needs_real_captures, records_file
from tests.support.chips import Task, chip_capture
from tests.support.runtime import Job, Machine, Runtime, chain

KEYS = ("change_pct", "range_pct", "outlook", "depends_on")


@pytest.fixture
def two_steps(tmp_path):
    return chip_capture(tmp_path, [Task("small", [(0, 0, 100)]), Task("large", [(0, 100, 1000)], [0])], clusters=1)


@pytest.mark.parametrize(("factor", "outlook"), [(0.5, "gain"), (0.95, "unclear"), (1.05, "unclear"), (1.5, "loss")])
def test_the_outlook_needs_the_whole_range_beyond_a_hundredth(two_steps, factor, outlook):
    simulation = swimlane.simulate(two_steps, scale={"small": factor})
    low, high = simulation.range_pct
    assert simulation.change_pct == approx(10 * (factor - 1), abs=0.2)
    assert low < simulation.change_pct < high
    assert simulation.outlook == outlook


def test_what_if_is_scale(two_steps):
    asked = swimlane.analyze(two_steps, what_if={"large": 0.25}).what_if
    simulated = swimlane.simulate(two_steps, scale={"large": 0.25}).to_dict()
    assert asked["outlook"] == "gain"
    assert [asked[key] for key in KEYS] == [simulated[key] for key in KEYS]


def racing(lead_us, other_us):
    """Whichever of `lead` and `other` ends first gets its consumer onto the one AIC core."""
    return [
        Task("lead", [(1, 0, lead_us)]),
        Task("other", [(2, 0, other_us)]),
        Task("filler", [(0, other_us, 300)], [1]),
        Task("mm", [(0, 300, 310)], [0]),
        Task("tail", [(1, 310, 600)], [3]),
    ]


def test_a_gain_that_hangs_on_a_tie_is_unclear(tmp_path):
    simulation = swimlane.simulate(chip_capture(tmp_path, racing(10.01, 10), clusters=1), scale={"lead": 0.5})
    assert simulation.range_pct[0] < -40
    assert simulation.outlook == "unclear"
    assert "race for a core" in simulation.depends_on


def test_a_race_that_is_clearly_turned_counts_either_way(tmp_path):
    folder = chip_capture(tmp_path, racing(15, 10), clusters=1)
    assert swimlane.simulate(folder, scale={"lead": 0.5}).outlook == "gain"
    assert swimlane.simulate(folder, scale={"lead": 0.9}).change_pct == 0


def test_submissions_follow_a_stalled_orchestrator(tmp_path):
    def run(gemm_us):
        return Runtime(chain(*(Job("gemm", "aic", 4, gemm_us) for _ in range(40))), Machine(clusters=4, ring=8))

    prediction = swimlane.simulate(run(60).capture(tmp_path), scale={"gemm": 0.5}).to_dict()
    low, high = prediction["range_pct"]
    assert prediction["submissions"] == "follow"
    assert low < 100 * (run(30).makespan_us / run(60).makespan_us - 1) < high < -30


def test_a_stall_in_a_task_without_rows_follows_the_run_too(tmp_path):
    def run(gemm_us):
        jobs = chain(*(Job(*each) for _ in range(20) for each in [("", "alloc"), ("gemm", "aic", 4, gemm_us)]))
        for alloc, gemm in zip(jobs[2::2], jobs[3::2], strict=True):
            gemm.after, alloc.after = [*alloc.after, alloc], []
        return Runtime(jobs, Machine(clusters=4, ring=5))

    simulation = swimlane.simulate(run(60).capture(tmp_path), scale={"gemm": 0.5})
    assert simulation.change_pct == approx(100 * (run(30).makespan_us / run(60).makespan_us - 1), abs=3)


def test_a_long_run_that_waits_for_an_unrecorded_orchestrator_gains_nothing(tmp_path):
    jobs = []
    for _ in range(21):
        tiles = [Job("tile", "aic", 1, 6, jobs[-1:]) for _ in range(150)]
        jobs += [*tiles, Job("store", "aiv", 1, 30, tiles)]
    folder = Runtime(jobs, Machine(submit=1500, poll=1000)).capture(tmp_path, level=2)
    assert swimlane.simulate(folder, scale={"store": 0.1}).change_pct == approx(0, abs=2)


def test_a_slow_orchestrator_keeps_its_times(tmp_path):
    jobs = chain(*(Job("gemm", "aic", 4, 30) for _ in range(12)))
    folder = Runtime(jobs, Machine(clusters=4, submit=40_000)).capture(tmp_path)
    prediction = swimlane.simulate(folder, scale={"gemm": 0.5}).to_dict()
    assert prediction["submissions"] == "keep"
    assert prediction["change_pct"] == approx(-3.2, abs=1)


def long_capture(folder):
    """A prologue, 60 layers in which `mm` is short, and 30 in which it is long: 3,252 rows in 8,300 us."""
    steps = [("embed", range(12), 1100)]
    for mm_us in [20] * 60 + [140] * 30:
        steps += [("mm", range(12), mm_us), ("add", range(12, 36), 20)]
    ends = [0]
    for *_, time in steps:
        ends.append(ends[-1] + time)
    tasks = [
        Task(kernel, [(core, *times) for core in cores], [at - 1] if at else [])
        for at, ((kernel, cores, _), times) in enumerate(zip(steps, pairwise(ends), strict=True))
    ]
    return chip_capture(folder, tasks, clusters=12)


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    return swimlane.load(long_capture(tmp_path_factory.mktemp("long")))


@pytest.mark.parametrize(("kernel", "time_us"), [("embed", 1100), ("mm", 5400), ("add", 1800)])
def test_a_long_run_of_unlike_layers_gets_the_figure_of_the_whole(long_run, kernel, time_us):
    result = swimlane.analyze(long_run, what_if={kernel: 0.5}).to_dict()
    leverage = {each["kernel"]: each["gain_pct"] for each in result["leverage"]}
    assert not result["advice_basis"]["whole_run"]
    assert result["what_if"]["change_pct"] == approx(-50 * time_us / 8300, abs=1)
    assert leverage[kernel] == approx(10 * time_us / 8300, abs=0.2)


@pytest.fixture(scope="module")
def uneven_run(tmp_path_factory):
    """Towards the end, `late` takes turns with `mm`."""
    jobs = [Job("late" if at >= 560 and at % 2 else "mm", "aic", 4, 10) for at in range(800)]
    return swimlane.load(Runtime(chain(*jobs), Machine(clusters=4)).capture(tmp_path_factory.mktemp("uneven")))


@pytest.mark.parametrize("kind", ["flag", "early", "ungroup"])
def test_a_list_may_name_kernels_that_not_every_stretch_has_all_of(uneven_run, kind):
    together, apart = (swimlane.simulate(uneven_run, **{kind: names}) for names in (["late,mm"], ["late", "mm"]))
    assert together.range_pct == apart.range_pct


def test_a_light_kernel_that_is_made_heavy_counts_as_often_as_the_run_has_it(tmp_path):
    jobs = []
    for at in range(800):
        jobs += [Job("mm", "aic", 4, 10), *[Job("light", "aic", 1, 15)] * (at < 530 and at % 20 == 0)]
    capture = swimlane.load(Runtime(chain(*jobs), Machine(clusters=4)).capture(tmp_path))
    simulation = swimlane.simulate(capture, scale={"light": 20})
    assert simulation.change_pct == approx(100 * 27 * 19 * 15 / swimlane.analyze(capture).makespan_us, abs=2)


def test_a_very_long_run_without_a_quiet_place_says_that_it_gets_no_advice(tmp_path):
    steps = [
        Task("step", [(core, 10 * at, 10 * at + 9) for core in range(24, 72)], [at - 1] if at else [])
        for at in range(700)
    ]
    analysis = swimlane.analyze(chip_capture(tmp_path, [*steps, Task("background", [(0, 0, 6990)])], clusters=24))
    assert analysis.to_dict()["advice_basis"] is None
    assert any("too long for advice" in sentence for sentence in analysis.verdict)


def test_a_note_gives_the_figure_for_each_way_of_merging_uneven_blocks(tmp_path):
    rows = [(core, 0, 40 if core < 2 else 10) for core in range(4)]
    simulation = swimlane.simulate(chip_capture(tmp_path, [Task("mm", rows)], clusters=4), blocks={"mm": 2})
    [note] = [each for each in simulation.notes if "With neighbours" in each]
    strided, neighbours, _ = map(float, re.findall(r"([-+][\d.]+)%", note))
    assert (strided, neighbours) == approx((25, 100), abs=5)


def test_a_long_run_bears_one_damaged_row(tmp_path):
    def lose_an_end(content):
        content["aicore_tasks"][2000][4] = 0

    edit(records_file(long_capture(tmp_path)), lose_an_end)
    result = swimlane.analyze(tmp_path, what_if={"mm": 0.5}).to_dict()
    assert result["leverage"][0] == {"kernel": "mm", "gain_pct": approx(10 * 5400 / 8300, abs=0.2)}
    assert result["what_if"]["change_pct"] == approx(-50 * 5400 / 8300, abs=1)


def test_a_rank_that_waits_for_its_peers_may_gain_nothing(tmp_path):
    for rank, time in enumerate([100, 200]):
        tasks = [Task("mm", [(0, 0, time)]), Task("all_reduce", [(1, time, 210)], [0])]
        chip_capture(tmp_path / f"rank{rank}" / "d0", tasks, clusters=1)
    early, late = (swimlane.simulate(tmp_path, rank=rank, scale={"mm": 0.5}) for rank in ("rank0", "rank1"))
    assert (early.outlook, late.outlook) == ("unclear", "gain")
    assert "wait longer for the others" in early.depends_on
    assert swimlane.analyze(tmp_path, rank="rank0", what_if={"mm": 0.5}).what_if["outlook"] == "unclear"


def paced_layers(folder, period_us):
    """90 layers of 100 us and 48 rows. The orchestrator submits the four tasks of each at once, at this period."""
    tasks = []
    for layer in range(90):
        for step in range(4):
            start = layer * period_us + 1 + 25 * step
            rows = [(core, start, start + 25, start, start + 25) for core in range(12)]
            tasks.append(Task("mm", rows, [len(tasks) - 1] if tasks else [], submitted=layer * period_us + step / 10))
    return chip_capture(folder, tasks, clusters=12)


@pytest.mark.parametrize(("period_us", "change_pct"), [(103, -48.5), (150, -0.4)], ids=["waits", "has its own pace"])
def test_a_long_run_gains_only_if_its_orchestrator_keeps_up(tmp_path, period_us, change_pct):
    result = swimlane.analyze(paced_layers(tmp_path, period_us), what_if={"mm": 0.5}).to_dict()
    assert not result["advice_basis"]["whole_run"]
    assert result["what_if"]["change_pct"] == approx(change_pct, abs=1.5)
    assert sum(each["gain_pct"] for each in result["leverage"]) == approx(-change_pct / 5, abs=0.3)


def test_a_grouping_that_spans_stretches_is_simulated_on_the_whole_run(tmp_path, monkeypatch):
    tasks = [Task("mm", [(at % 4, 3 * at + 1, 3 * at + 3, 3 * at, 3 * at + 4)], submitted=3 * at) for at in range(3100)]
    folder = chip_capture(tmp_path, tasks, clusters=4)
    assert not swimlane.analyze(folder).to_dict()["advice_basis"]["whole_run"]
    of_long_run = swimlane.simulate(folder, group=["mm"]).range_pct
    monkeypatch.setattr(sample, "_MOST_ROWS_WHOLE", len(tasks))
    assert of_long_run == swimlane.simulate(folder, group=["mm"]).range_pct


def test_a_producer_that_may_not_have_started_the_transfer_has_no_leverage(tmp_path):
    tasks = [
        Task("put", [(2, 1, 11, 0, 12)]),
        Task("mm", [(0, 1, 101, 0, 102)]),
        Task("use", [(0, 413, 433, 412, 434)], [0, 1]),
    ]
    analysis = swimlane.analyze(chip_capture(tmp_path, tasks, phases=[("async_poll", 411, 411.5, 1)]))
    assert [each["kernel"] for each in analysis.leverage] == ["use"]


def test_a_transfer_that_may_be_either_producers_is_the_waiters(tmp_path):
    tasks = [
        Task("wait", [(2, 1, 11, 0, 12)]),
        Task("mm", [(0, 1, 101, 0, 102)]),
        Task("use", [(0, 413, 433, 412, 434)], [0, 1]),
    ]
    folder = chip_capture(tmp_path, tasks, phases=[("async_poll", 411, 411.5, 1)])
    assert swimlane.simulate(folder, scale={"mm": 0.5}).change_pct == approx(0, abs=0.5)


def test_kernels_that_fill_the_same_cores_together_have_equal_leverage(tmp_path):
    jobs = [Job(kernel, "aic", 5, 20) for _ in range(8) for kernel in ("gate", "up")]
    leverage = swimlane.analyze(Runtime(jobs, Machine(clusters=4)).capture(tmp_path)).leverage
    assert [each["gain_pct"] for each in leverage] == approx([4.9, 4.9], abs=0.4)


@needs_real_captures
@pytest.mark.parametrize("folder", sorted(SHARED.glob("captures/*hardware*")), ids=lambda path: path.name)
def test_a_tiny_change_predicts_a_tiny_effect(folder):
    capture = swimlane.load(folder)
    first, second, *_ = swimlane.analyze(capture).leverage
    for kernel in (first, second):
        simulation = swimlane.simulate(capture, scale={kernel["kernel"]: 0.999})
        assert abs(simulation.change_pct) < 0.5
        assert simulation.outlook == "unclear"
