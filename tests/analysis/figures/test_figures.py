"""Small cases with a known answer, and the hardware capture's reference figures."""

import pytest
from pytest import approx

import swimlane
from tests.support.captures import EXAMPLES, HARDWARE, listed, make, needs_real_captures, phase, row


def figures(folder, **options):
    return swimlane.analyze(folder, **options).to_dict()


def taken(waits):
    return {cause: time for cause, time in waits.items() if time}


@needs_real_captures
def test_the_hardware_capture_reproduces_its_reference_figures():
    result = figures(HARDWARE)
    path, scheduler = result["critical_path"], result["scheduler"]
    assert result["rows"] == 579
    assert result["tasks"] == 426
    assert result["makespan_us"] == 956.98
    assert result["utilization"] == approx({"aic": 0.730, "aiv": 0.210}, abs=5e-4)
    assert (result["bounds"]["work_us"], result["bounds"]["dependency_us"]) == approx((698.74, 420.12), abs=5e-3)
    assert result["static_path"]["length_us"] == 423.28
    assert path["task_count"] == 23
    assert [each["family"] for each in path["families"][:3]] == ["gate_proj", "fa_fused", "down_proj"]
    assert result["overhead"] == approx({"aic": 0.213, "aiv": 0.244, "all": 0.102, "has": 0.304}, abs=5e-4)
    assert [scheduler[name][figure] for name in ("head", "tail") for figure in ("p50_us", "max_us")] == [
        0.78,
        4.16,
        2.10,
        32.06,
    ]
    assert scheduler["pop_hits"] == 431
    assert scheduler["pop_misses"] == 6749


@pytest.fixture
def diamond(tmp_path):
    """t0 feeds a long t1 and a short t2, which both feed t3 through the dummy t9."""
    rows = [row(0, 0, 0, 10), row(1, 0, 11, 31, kernel=1), row(2, 1, 12, 17, kernel=2), row(3, 0, 33, 40)]
    return make(tmp_path, rows, [(0, 1), (0, 2), (1, 9), (2, 9), (9, 3)], names=["ends", "long", "short"])


def test_the_path_passes_through_a_task_without_rows(diamond):
    result = figures(diamond)
    assert [(step["task"], step["wait_us"]) for step in result["critical_path"]["steps"]] == [
        ("t0", 0),
        ("t1", 1),
        ("t3", 2),
    ]
    assert taken(result["critical_path"]["waits_us"]) == {"unattributed": 3}
    assert result["static_path"] == {"length_us": 37, "tasks": ["t0", "t1", "t3"]}
    assert result["bounds"] == {
        "work_us": 21,
        "work_core_type": "aic",
        "dependency_us": 37,
        "lower_us": 37,
        "ideal_us": 37,
        "max_saving_us": 3,
        "no_delay_makespan_us": 37,
    }
    assert swimlane.analyze(diamond).task_waits["slack_us"].tolist() == [0, 0, 14, 0]


@pytest.mark.parametrize(
    ("factors", "makespan"),
    [
        ({"long": 1}, 40),
        ({"long": 0.5}, 30),
        ({"long": 0}, 26),
        ({"short": 0.1}, 40),
        ({"short": 4}, 41),
        ({"long": 0, "short": 0}, 21),
    ],
)
def test_what_if_has_the_known_answer(diamond, factors, makespan):
    """The model gives every hand-over the mean delay."""
    assert swimlane.analyze(diamond, what_if=factors).what_if["makespan_us"] == approx(makespan, abs=1)


def test_a_faster_producer_does_not_start_a_task_before_it_was_submitted(tmp_path):
    submits = [[phase("orch_submit", 0, 0, task_id=0), phase("orch_submit", 7, 8, task_id=1)]]
    folder = make(
        tmp_path,
        [row(0, 0, 0, 10), row(1, 0, 10, 11, kernel=1)],
        [(0, 1)],
        names=["k"],
        aicpu_orchestrator_phases=submits,
    )
    assert swimlane.analyze(folder, what_if={"k": 0.1}).what_if["makespan_us"] == 9


def test_each_instant_of_a_wait_has_one_cause(tmp_path, cli):
    rows = [row(0, 1, 0, 10, 0, 16), row(1, 0, 0, 11, 0, 12), row(2, 0, 25, 30, 20, 31)]
    submits = [[phase("orch_submit", 0, end, task_id=task) for task, end in enumerate((0, 0, 13))]]
    folder = make(tmp_path, rows, [(0, 2)], aicpu_orchestrator_phases=submits)
    story = figures(folder, task="t2")["task"]
    assert taken(story["waits_us"]) == {
        "not_submitted": 3,
        "not_noticed": 3,
        "not_dispatched": 4,
        "pick_up": 5,
    }
    assert story["waited_for"]["task"] == "t0"
    assert story["previous_on_core"]["task"] == "t1"
    assert (
        "It started on AIC_0 at 25.00 us, 15.00 us after its last producer."
        in cli("analyze", folder, "--task", "2").out
    )


def test_queueing_behind_another_task_is_not_the_schedulers_doing(tmp_path):
    result = figures(
        make(tmp_path, [row(0, 0, 1, 32, 0, 33), row(1, 0, 33, 60, 2, 61)], [], tasks=[listed(0, 0), listed(1, 0)])
    )
    assert result["scheduler"]["queueing"]["max_us"] == 30
    assert result["scheduler"]["head"]["max_us"] == 1
    assert result["bounds"]["max_saving_us"] == result["critical_path"]["wait_after_core_us"] == 1
    assert [(each["count"], each["mean_us"]) for each in result["scheduler"]["switches"]] == [(1, 1)]


def test_imbalance_between_halves_and_blocks_is_shown(tmp_path, cli):
    mix = [row(0, 0, 0, 30), row(0, 10, 0, 10, kernel=1), row(0, 11, 0, 30, kernel=1)]
    spmd = [row(1, core, 30, 30 + length, kernel=2) for core, length in enumerate((2, 2, 8))]
    folder = make(tmp_path, mix + spmd, names=["fa_aic", "fa_aiv", "blocks"])
    kernels = swimlane.analyze(folder).kernels.set_index("kernel")
    assert kernels.loc["fa_aiv", "mix_imbalance"] == 3
    assert kernels.loc["fa_aic", "mix_aic_to_aiv"] == 1.5
    assert kernels.loc["blocks", "spmd_imbalance"] == 2
    assert "differ by a factor of up to 3.00" in cli("analyze", folder).out


def test_a_threads_budget_counts_every_kind_of_phase_once(tmp_path):
    phases = [
        phase("resolve", 1, 3),
        phase("complete", 0, 5, loop_iter=1, tasks_processed=1),
        phase("novel", 6, 7),
        phase("dispatch", 9, 10, loop_iter=4, pop_hit=1, pop_miss=3),
    ]
    scheduler = figures(
        make(tmp_path, [row(0, 0, 1, 2, 0, 3)], level=1, aicpu_scheduler_phases=[phases], core_to_thread=[0])
    )["scheduler"]
    [thread] = scheduler["threads"]
    assert {each["kind"]: each["time_us"] for each in thread["phases"]} == {
        "complete": 3,
        "resolve": 2,
        "novel": 1,
        "dispatch": 1,
    }
    assert thread["between_phases_us"] == 3
    assert thread["loops"] == 4
    assert thread["tasks"] == 1
    assert scheduler["pop_hit_rate"] == 0.25


def test_an_idle_gap_is_listed_only_while_its_task_is_ready_and_pressing(tmp_path):
    """t1 waits 6 us on the path. t2 waits longer, but has slack to spare. AIC_1 idles longest, with nothing ready."""
    rows = [row(0, 0, 0, 50, 0, 51), row(1, 1, 56, 100, 55, 101), row(2, 0, 60, 62, 59, 63, kernel=1)]
    [gap] = figures(make(tmp_path, rows, [(0, 1), (0, 2)]))["idle_gaps"]
    assert [gap[key] for key in ("core", "start_us", "duration_us", "waited_for")] == ["AIC_1", 50, 6, "t0"]


def test_at_level_one_scheduler_figures_are_absent_with_the_level_that_gives_them():
    result = figures(EXAMPLES / "level1")
    assert set(result["overhead"].values()) == {None}
    assert result["scheduler"]["head"] is None
    assert result["scheduler"]["pop_hit_rate"] is None
    assert any("level 2" in note for note in result["limitations"])
    assert result["critical_path"]["compute_us"] == figures(EXAMPLES / "level4")["critical_path"]["compute_us"]


def test_without_a_graph_the_rest_still_works(tmp_path):
    result = figures(make(tmp_path, [row(0, 0, 0, 1), row(1, 0, 3, 4)], names=["k"]), what_if={"k": 0.5})
    assert result["utilization"] == {"aic": 0.5, "aiv": None}
    assert result["kernels"][0]["busy_us"] == 2
    assert [
        result["bounds"]["dependency_us"],
        result["critical_path"]["compute_us"],
        result["what_if"]["makespan_us"],
    ] == [None] * 3
    assert "deps.json" in result["limitations"][0]


def test_poor_graph_coverage_is_stated_first(tmp_path):
    folder = make(tmp_path, [row(task, 0, task, task + 1) for task in range(4)], [], tasks=[listed(0, 0)])
    assert figures(folder)["verdict"][0].startswith("The graph covers only 25.0%")


def test_a_deep_chain_with_a_cycle_neither_hangs_nor_overflows(tmp_path):
    depth = 20_000
    rows = [row(task, 0, task, task + 1) for task in range(0, depth, 2)]
    result = figures(make(tmp_path, rows, [(task, (task + 1) % depth) for task in range(depth)]))
    assert result["critical_path"]["task_count"] == len(result["static_path"]["tasks"]) == len(rows)


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--what-if", "rope"], 2, "KERNEL=FACTOR"),
        (["--what-if", "rope=-1"], 2, "between 0"),
        (["--what-if", "rop=1"], 1, "rope"),
        (["--task", "t999"], 1, "no task 't999'"),
    ],
)
def test_a_bad_question_gets_a_clear_answer(cli, arguments, code, words):
    result = cli("analyze", EXAMPLES / "level4", *arguments)
    assert result.code == code
    assert words in result.err


def test_gaps_between_blocks_are_not_blamed_on_the_kernel(tmp_path):
    result = figures(
        make(
            tmp_path, [row(0, 0, 0, 1), row(0, 1, 0.5, 2), row(0, 0, 999, 1000)], [], tasks=[listed(0, 0)], names=["k"]
        )
    )
    assert result["critical_path"]["between_blocks_us"] == 998
    assert result["critical_path"]["compute_us"] == 2
    assert result["limit"] == "scheduling"
    assert result["leverage"] == []


def test_the_kernel_to_tune_is_the_one_with_most_leverage(tmp_path):
    """`long` holds the path longest, but `twin` runs close behind it; `fa` needs both its halves."""
    rows = [row(0, 0, 0, 50), row(1, 1, 0, 49, kernel=1), row(2, 0, 50, 90, kernel=2), row(2, 10, 50, 90, kernel=3)]
    folder = make(tmp_path, rows, [(0, 2), (1, 2)], names=["long", "twin", "fa_aic", "fa_aiv"])
    result = figures(folder, what_if={"fa_aic": 0.5})
    assert [(each["kernel"], round(each["gain_pct"], 1)) for each in result["leverage"]] == [("fa", 4.4), ("long", 1.1)]
    assert result["verdict"][-1].endswith("tune fa first.")
    assert result["what_if"]["makespan_us"] == 90
    assert result["what_if"]["unscaled_halves"] == ["fa_aiv"]


def test_a_graph_that_the_run_did_not_obey_is_doubted_first(tmp_path):
    analysis = swimlane.analyze(make(tmp_path, [row(0, 0, 0, 1), row(1, 0, 2, 3)], [(1, 0)]))
    assert analysis.verdict[0].startswith("The run did not obey 1 of")
    assert "order_violations" in str(analysis)
    assert "order_violations" in analysis._repr_html_()


def test_questions_can_be_asked_as_the_tool_prints_them(cli, diamond):
    result = cli("analyze", diamond, "--json", "--what-if", "long=0,short=0", "--task", "short(t2)").json
    assert result["what_if"]["factors"] == {"long": 0, "short": 0}
    assert result["task"]["task"] == "t2"
