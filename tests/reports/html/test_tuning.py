"""The report as a tuner uses it: advice, the path's table, and what a bar's card tells of its kernel."""

import json
import shlex

import pytest

import swimlane
from examples.synthetic.counters import write_counters
from examples.synthetic.source import write_source
from tests.support.captures import copy_example, listed, make, row
from tests.support.chips import Task, chip_capture
from tests.support.runtime import Job, Machine, Runtime, chain
from tests.support.timeline_page import words


@pytest.fixture
def narrow(tmp_path):
    """The family `narrow` has one block where there is room for four, and one of its copies has its very name."""
    tasks = [
        Task("wide", [(core, 0, 100) for core in range(4)]),
        Task("narrow", [(0, 100, 200)], [0]),
        Task("narrow_1", [(0, 200, 300)], [1]),
    ]
    return chip_capture(tmp_path / "my run", tasks, clusters=4)


def test_a_card_of_advice_has_its_figures_and_a_command_that_works_anywhere(cli, opened, narrow, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (narrow / "deps.json").rename("graph.json")
    advice = swimlane.analyze("my run", deps_json="graph.json").to_dict()["advice"][0]
    page = opened(swimlane.report("my run", deps_json="graph.json").absolute()).page
    card = page.locator(".advice article").first
    assert words(card.locator(".gain")) == "{:+.1f}% {:+.1f}% to {:+.1f}%".format(
        advice["change_pct"], *advice["range_pct"]
    )
    assert advice["evidence"] in words(card)
    assert advice["edit"].replace("`", "") in words(card)

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    card.get_by_role("button", name="Copy").click()
    card.get_by_role("button", name="Copied").wait_for()
    _, *arguments = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    monkeypatch.chdir(narrow)
    assert json.loads(cli(*arguments, "--json").out)["change_pct"] == advice["change_pct"]


def test_show_leaves_the_whole_family_and_a_line_of_the_kernel_table_one_kernel(opened, narrow):
    timeline = opened(swimlane.report(narrow))
    timeline.page.locator(".advice").get_by_role("link", name="Show", exact=True).first.click()
    assert [timeline.stands_out("AIC_0", time) for time in (50, 150, 250)] == [False, True, True]
    timeline.page.locator("table", has_text="On path").get_by_role("link", name="narrow", exact=True).click()
    assert [timeline.stands_out("AIC_0", time) for time in (50, 150, 250)] == [False, True, False]


def test_show_leaves_the_producers_that_get_the_flag(opened, tmp_path):
    jobs = chain(*(Job(kernel, "aiv", 1, 3) for kernel in ("norm", "quant", "mm", "add")))
    capture = Runtime(jobs, Machine(pop=8000, poll=100)).capture(tmp_path)
    card = (timeline := opened(swimlane.report(capture))).page.locator(".advice article", has_text="early dispatch")
    card.get_by_role("link", name="Show", exact=True).click()
    assert timeline.search.input_value() == "norm, quant, mm, add"
    assert timeline.root.locator("output").inner_text() == "4 tasks"


def test_the_predicted_run_is_shown_on_request_and_says_what_it_is(opened, narrow):
    timeline = opened(swimlane.report(narrow))
    assert timeline.panel(1).is_hidden()
    timeline.page.get_by_role("link", name="Show the predicted run").click()
    assert timeline.root.locator("output").inner_text() == "2 tasks"
    assert timeline.tooltip("AIC_3", 115) is None
    timeline.click("AIC_3", 115, panel=1)
    assert "Predicted: give narrow 4 blocks narrow(t1)" in words(timeline.card)
    timeline.root.get_by_role("button", name="Predicted run").click()
    assert timeline.panel(1).is_hidden()
    assert timeline.card.is_hidden()


def test_the_table_of_the_path_has_waits_by_cause_and_what_keeps_a_task_from_being_staged(opened, tmp_path):
    rows = [row(0, 0, 10, 100, 9, 102), row(1, 1, 103, 200, 50, 204, kernel=1), row(2, 0, 220, 300, 215, 301, kernel=2)]
    tasks = [listed(at, aic=at, early_dispatch=at == 0) for at in range(3)]
    capture = make(tmp_path, rows, [(0, 1), (1, 2)], tasks=tasks, names=["load", "mid", "store"])
    table = opened(swimlane.report(capture)).page.locator("table", has_text="Staged")
    heads = table.locator("th").all_inner_texts()
    _, mid, store = (
        dict(zip(heads, line.locator("td").all_inner_texts(), strict=True)) for line in table.locator("tbody tr").all()
    )
    assert (mid["Staged"], mid["Producers without the flag"]) == ("yes", "")
    assert (store["Staged"], store["Producers without the flag"]) == ("no", "mid")
    assert list(store.items())[-4:] == [
        ("Wait", "20.0 µs"),
        ("completion not yet noticed", "4.00 µs"),
        ("ready, not dispatched", "11.0 µs"),
        ("pick-up", "5.00 µs"),
    ]


def test_a_card_has_the_place_in_the_source_and_the_rows_own_counters(opened, tmp_path):
    capture = copy_example("level4", tmp_path / "run")
    lines = write_source(capture, tmp_path / "layer.py")
    write_counters(capture, capture / "pmu.csv", {"gate_proj": {"mte2_busy_cycles": 0.9}})
    loaded = swimlane.load(capture, source=tmp_path / "layer.py")
    timeline = opened(swimlane.report(loaded))
    counted = loaded.rows.join(loaded.counters[["pmu_total_cycles"]]).query("kernel == 'gate_proj'").iloc[-1]
    timeline.click(f"AIC_{counted.core_id}", (counted.start_us + counted.end_us) / 2)
    assert timeline.selected.endswith(f"written at layer.py:{lines['gate_proj']}")
    counters = words(timeline.card.locator(".counters"))
    assert f"pmu_total_cycles {counted.pmu_total_cycles:,}" in counters
    assert "bound by mte2" in counters


def test_a_card_puts_the_blocks_side_by_side_and_each_leads_to_its_row(opened, tmp_path):
    tasks = [Task("uneven", [(0, 0, 20), (1, 0, 80), (2, 0, 40)])]
    timeline = opened(swimlane.report(chip_capture(tmp_path, tasks, clusters=3)))
    timeline.click("AIC_0", 10)
    assert words(timeline.card.locator(".blocks p")) == "uneven: 3 rows, 20.0 µs to 80.0 µs, median 40.0 µs"
    columns = timeline.card.locator(".columns button")
    heights = [column.bounding_box()["height"] for column in columns.all()]
    assert [height / heights[0] for height in heights] == pytest.approx([1, 0.5, 0.25], abs=0.02)
    columns.first.click()
    assert "AIC_1 · 80.0 µs" in timeline.selected


def test_a_mix_task_is_named_by_the_half_that_held_the_row_and_found_by_either(opened, tmp_path):
    rows = [row(0, 0, 0, 50), row(0, 10, 1, 90, kernel=1), row(1, 0, 100, 150, kernel=2)]
    tasks = [listed(0, aic=0, aiv0=1), listed(1, aic=2)]
    timeline = opened(swimlane.report(make(tmp_path, rows, [(0, 1)], tasks=tasks, names=["qk", "softmax", "out"])))
    timeline.click("AIC_0", 120)
    assert "Its last producer softmax(t0) ended at 90.00 µs" in words(timeline.card)
    timeline.card.locator(".producers button").click()
    assert timeline.selected.startswith("softmax(t0) AIV_10")
    for text, core in {"qk(t0)": "AIC_0", "softmax(t0)": "AIV_10", "qk": "AIC_0", "softmax": "AIV_10"}.items():
        timeline.search.fill(text)
        timeline.search.press("Enter")
        assert core in timeline.selected
