import pytest

import swimlane
from swimlane import SwimlaneError
from tests.support.captures import EXAMPLES, listed, make, row
from tests.support.chips import Task, chip_capture
from tests.support.models import DENSE, model, realistic_captures, slowed

LEVEL4 = EXAMPLES / "level4"


def figures_of(capture, **options):
    return swimlane.analyze(capture, **options).to_dict()


@pytest.fixture
def chain(tmp_path):
    """Three tasks of 100 us on one core, 20 us apart, and one of 10 us on another."""
    rows = [row(task, 0, 10 + 120 * task, 110 + 120 * task, 5 + 120 * task, 115 + 120 * task) for task in range(3)]
    rows.append(row(3, 1, 10, 20, 5, 25, kernel=1))
    tasks = [listed(task, task // 3) for task in range(4)]
    return make(tmp_path, rows, [(0, 1), (1, 2)], tasks=tasks, names=["long", "brief"])


def test_sums_are_clipped_and_a_core_that_works_elsewhere_is_idle(chain):
    figures = figures_of(chain, from_time=100, to_time="0.15ms")
    assert figures["makespan_us"] == 50
    assert figures["idle_us"] == 20
    assert figures["utilization"]["aic"] == pytest.approx(30 / 50 / 2)
    assert [(each["kernel"], each["busy_us"], each["critical_us"]) for each in figures["kernels"]] == [("long", 30, 30)]


def test_a_row_that_is_cut_is_no_short_kernel(chain):
    figures = figures_of(chain, from_time=100, to_time=150)
    [kernel] = figures["kernels"]
    assert {kernel[name] for name in ("mean_us", "p50_us", "p90_us", "max_us")} == {100}
    assert figures["ledger"] is None
    assert figures["leverage"] == []


def test_a_wait_keeps_its_causes_though_both_its_rows_lie_outside(chain):
    figures = figures_of(chain, from_time=112, to_time=127)
    waits = {cause: time for cause, time in figures["critical_path"]["waits_us"].items() if time}
    assert figures["rows"] == 0
    assert waits == {"not_noticed": 3, "not_dispatched": 10, "pick_up": 2}


def test_a_window_of_whole_tasks_has_a_ledger_with_the_waits_at_its_ends(chain):
    ledger = figures_of(chain, from_time=120, to_time=245)["ledger"]
    assert ledger == pytest.approx({"work_us": 50, "shape_us": 50, "submission_us": 0, "scheduling_us": 25})


def test_a_window_is_cut_to_the_run(chain):
    assert figures_of(chain, from_time=0, to_time="1s")["window"] == {"start_us": 10, "end_us": 350, "layer": None}


def test_a_loss_outside_the_window_is_still_told(tmp_path):
    rows = [row(task, 0, 10 * task, 10 * task + 9) for task in range(6)]
    make(tmp_path, rows, [(task, task + 1) for task in range(9)], tasks=[listed(task, 0) for task in range(10)])
    figures = figures_of(tmp_path, from_time=10, to_time=30)
    assert figures["verdict"][0].startswith("4 of 10 tasks have no record")
    assert figures["limit"] == "unknown"


@realistic_captures
def test_two_windows_add_up_to_the_run_and_raise_no_finding(capture):
    capture = swimlane.load(capture)
    whole = figures_of(capture)
    middle = round(whole["stages"][0]["start_us"] + 0.4 * whole["makespan_us"], 3)
    halves = [figures_of(capture, to_time=middle), figures_of(capture, from_time=middle)]
    for measure in (
        lambda figures: figures["makespan_us"],
        lambda figures: figures["idle_us"],
        lambda figures: figures["critical_path"]["wait_us"] or 0,
        lambda figures: (figures["overhead"]["all"] or 0) * figures["makespan_us"],
        lambda figures: sum(kernel["busy_us"] for kernel in figures["kernels"]),
        lambda figures: sum(core["busy_us"] for core in figures["cores"]),
    ):
        assert sum(map(measure, halves)) == pytest.approx(measure(whole))
    for half in halves:
        assert half["findings"] == whole["findings"]
        assert half["graph_coverage"] == whole["graph_coverage"]
        if half["ledger"]:
            assert sum(half["ledger"].values()) == pytest.approx(half["makespan_us"])
            assert min(half["ledger"].values()) >= -1e-9


def test_a_layer_is_a_window(tmp_path):
    begins = model(tmp_path, [DENSE, DENSE, slowed(DENSE, "attention", 90), DENSE])
    analysis = swimlane.analyze(tmp_path, layer=2)
    assert analysis.makespan_us == begins[3] - begins[2]
    assert analysis.verdict[0].startswith("Layer 2 takes")
    assert analysis.kernels.set_index("kernel").loc["attention", "p50_us"] == 140
    assert len(analysis.task_waits) == sum(step.tasks for step in DENSE)
    assert analysis.layers["layer"].tolist() == [2]


def test_plots_show_the_window():
    pytest.importorskip("matplotlib").use("agg")
    analysis = swimlane.analyze(LEVEL4, from_time=95, to_time=160)
    assert {label.get_text() for label in analysis.plot_kernels().get_yticklabels()} == set(analysis.kernels["kernel"])


def test_a_kernel_stands_for_its_task_in_the_window(tmp_path):
    begins = model(tmp_path, [DENSE] * 4)
    story = figures_of(tmp_path, task="attention", layer=2)["task"]
    assert begins[2] < story["start_us"] < begins[3]
    assert story["on_critical_path"]
    assert story["one_of"] == 4


def test_a_window_of_several_ranks_says_whose_it_is():
    figures = figures_of(EXAMPLES / "two_ranks", from_time=100, to_time=900)
    assert figures["ranks"] is None
    assert any("of rank1" in note for note in figures["limitations"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"from_time": "5ms"}, "outside the run. Kernels run from 1"),
        ({"to_time": "1ns"}, "outside the run"),
        ({"from_time": 9, "to_time": 8}, "is empty"),
        ({"layer": 4}, "no layer 4. Choose from 0 to 3"),
        ({"layer": -1}, "no layer -1"),
        ({"layer": 1, "to_time": 50}, "either `layer=`"),
        ({"layer": 1, "what_if": {"mlp": 0.5}}, "whole run"),
        ({"layer": 1, "task": "head"}, "No task of 'head' runs in the window"),
        ({"task": "atention"}, "no task 'atention'.*attention"),
    ],
)
def test_a_slip_gets_a_clear_error(tmp_path, options, words):
    model(tmp_path, [DENSE] * 4)
    with pytest.raises(SwimlaneError, match=words):
        swimlane.analyze(tmp_path, **options)


def test_a_layer_of_a_run_without_layers_is_refused():
    with pytest.raises(SwimlaneError, match="layer_by="):
        swimlane.analyze(LEVEL4, layer=0)


def test_a_window_in_which_nothing_runs_speaks_of_no_rows(tmp_path):
    tasks = [Task("send", [(0, 2, 10, 1, 11)]), Task("use", [(0, 202, 210, 201, 211)], [0])]
    chip_capture(tmp_path, tasks, phases=[("dispatch", 0.5, 1, 1), ("dispatch", 200, 201, 1)])
    text = " ".join(str(swimlane.analyze(tmp_path, from_time=50, to_time=100)).split())
    assert "While no kernel runs, the path waits 50.00 us. Meanwhile no thread is in a recorded phase." in text
    assert "Critical path: one wait" in text


def test_a_window_without_a_dispatch_does_not_ask_for_a_level_that_the_capture_has(chain):
    verdict = " ".join(figures_of(chain, from_time=100, to_time=124)["verdict"])
    assert "The critical path waits" in verdict
    assert "level 2" not in verdict
