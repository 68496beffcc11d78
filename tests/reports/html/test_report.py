"""What the report shows of damaged, long and manifold runs."""

import random
import re
import shlex

import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import swimlane
from tests.support.captures import EXAMPLES, HOSTILE_NAME, copy_example, make, make_raw, row
from tests.support.chips import Task, chip_capture
from tests.support.models import DENSE, EXPERTS, model, slowed
from tests.support.timeline_page import words


def chain(folder, *durations, start=0):
    rows = []
    for task, duration in enumerate(durations):
        rows.append(row(task, 0, start, start + duration, kernel=task))
        start += duration + 10
    edges = [(task, task + 1) for task in range(len(rows) - 1)]
    return make(folder, rows, edges, names=["first", "second", "third"])


def launches(folder, *durations):
    """A launch of one row for each duration, 1000 us apart."""
    rows = [[0, 1, at, 1000 * (at + 1), 1000 * (at + 1) + duration, 0, at] for at, duration in enumerate(durations)]
    return make_raw(folder, rows)


def test_a_warning_comes_before_the_verdict(opened, tmp_path):
    folder = make(tmp_path, [row(0, 0, 0, 10), row(1, 0, 30, 20)], [(0, 1)])
    page = opened(swimlane.report(folder)).page
    assert page.get_by_role("alert").bounding_box()["y"] < page.locator(".opening").bounding_box()["y"]


def test_a_sound_run_has_no_warning_and_its_axis_stays_in_view(opened, tmp_path):
    timeline = opened(swimlane.report(EXAMPLES / "level4", tmp_path / "r.html"))
    axis = timeline.root.locator(".axis")
    assert timeline.page.get_by_role("alert").count() == 0
    assert axis.bounding_box()["y"] < 500
    timeline.root.evaluate("(node) => scrollTo(0, node.offsetTop + 200)")
    assert 0 <= axis.bounding_box()["y"] < 60


def test_every_kernel_has_a_colour_of_its_own_and_lanes_can_grow(opened, tmp_path):
    names = [f"kernel_{at % 13}x_{at}" for at in range(39)]
    timeline = opened(swimlane.report(make(tmp_path, [row(at, at, 0, 9, kernel=at) for at in range(39)], names=names)))
    timeline.root.get_by_text("Tall lanes").click()
    cores = [f"AIC_{at}" if at < 10 else f"AIV_{at}" for at in range(39)]
    colours = timeline.page.locator("td .swatch").evaluate_all("(all) => all.map((each) => each.style.background)")
    assert len(set(colours)) == 39
    assert set(cores) <= set(timeline.root.locator("[data-track]").all_inner_texts())


def test_every_column_explains_itself(tmp_path):
    for rank, example in enumerate(("tuned", "level4")):
        copy_example(example, tmp_path / f"ranks/rank{rank}/d0")
    html = swimlane.report(tmp_path / "ranks", base=EXAMPLES / "level4").read_text(encoding="utf-8")
    meanings = re.findall(r'<th[^>]* title="([^"]*)"><button type="button">([^<]*)', html)
    assert len(meanings) > 30
    assert [title for meaning, title in meanings if not meaning or f"</b> {meaning}" not in html] == []


def test_each_rank_has_a_panel_and_the_page_names_the_file_that_it_describes(opened, tmp_path):
    for rank, duration in enumerate((100, 300, 200)):
        chain(tmp_path / f"rank{rank}/d0", duration)
    timeline = opened(swimlane.report(tmp_path))
    page = timeline.page
    assert page.locator(".subject").inner_text().startswith("rank1")
    assert "rank1" in page.locator("dt:text-is('Records') + dd").inner_text()
    assert page.locator(".panel-title b").all_inner_texts() == ["rank1", "rank0", "rank2"]
    assert page.locator(".panel-title[aria-expanded=true] b").all_inner_texts() == ["rank1"]
    assert words(page.locator(".panel-title").last).endswith("Show its cores")
    page.get_by_role("link", name="rank2").click()
    assert "Duration 200 µs" in timeline.tooltip("AIC_0", 50, panel=2)
    page.get_by_role("button", name="rank2").click()
    assert timeline.panel(2).locator("[data-track=AIC_0]").count() == 0


def test_a_base_run_starts_with_the_new_one(opened, tmp_path):
    base = chain(tmp_path / "old", 100, 200, start=5000)
    timeline = opened(swimlane.report(chain(tmp_path / "new", 100, 50), base=base))
    assert timeline.page.locator(".panel-title b").all_inner_texts() == ["Base: old", "New: new"]
    assert "Duration 200 µs" in timeline.tooltip("AIC_0", 130, panel=0)
    assert "Duration 50.0 µs" in timeline.tooltip("AIC_0", 130, panel=1)


def test_the_view_opens_on_the_described_launch_and_a_line_leads_to_another(opened, tmp_path):
    timeline = opened(swimlane.report(launches(tmp_path, 100, 300, 200)))
    assert timeline.span == pytest.approx(300, rel=0.05)
    timeline.page.locator("table", has_text="Launch").first.get_by_role("link", name="2").click()
    assert timeline.span == pytest.approx(200, rel=0.05)


def test_a_chosen_launch_is_named(tmp_path):
    html = swimlane.report(launches(tmp_path, 100, 300, 200), launch=2).read_text(encoding="utf-8")
    assert '<span class="subject">launch 2 ' in html


def test_a_comparison_of_several_launches_explains_its_two_makespans(cli, tmp_path):
    base, new = launches(tmp_path / "old", 100, 300), launches(tmp_path / "new", 100, 250)
    assert cli("report", new, "--base", base, "-o", tmp_path / "r.html").code == 0
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "adds up its 2 launches. The timeline opens on launch 1 alone, which takes 250\xa0µs" in html


def test_a_capture_without_rows_has_no_timeline(tmp_path):
    assert 'id="timeline"' not in swimlane.report(make(tmp_path, [row(0, 0, 30, 20)])).read_text(encoding="utf-8")


def test_a_noisy_run_with_many_long_names_stays_under_3_mb_and_says_what_it_summarises(
    cli, opened, tmp_path, monkeypatch
):
    source = random.Random(1)
    rows = [
        row(task, task % 100, task // 100, task // 100 + source.random(), kernel=source.choice([0, 1, task % 3000]))
        for task in range(50_000)
    ]
    path = swimlane.report(make(tmp_path, rows, [], names=[f"{at}" + "<" * 300 for at in range(3000)]))
    assert path.stat().st_size < 3 * 10**6
    timeline = opened(path)
    assert "Task t" in timeline.tooltip("AIC_0", 100)
    assert "A summary of the rows here" in timeline.tooltip("AIC_0", 480)
    assert timeline.tooltip("Detail", 480).startswith("Each bar here stands for many rows")
    timeline.click("AIC_0", 480)
    monkeypatch.chdir(tmp_path)
    assert cli(*shlex.split(timeline.card.locator("code").inner_text())[1:]).code == 0
    (of_the_stretch,) = set(tmp_path.glob("*.html")) - {path}
    assert "Task t" in opened(of_the_stretch).tooltip("AIC_0", 480.01)


def test_notebook_summaries_escape_names(tmp_path):
    capture = swimlane.load(make(tmp_path / "<img>", [row(0, 0, 0, 1)], names=[HOSTILE_NAME]))
    for result in (capture, swimlane.analyze(capture), swimlane.compare(EXAMPLES / "level1", capture)):
        assert "&lt;img" in result._repr_html_()
        assert "<img" not in result._repr_html_()


def test_the_ledger_is_one_bar_of_its_parts(opened, tmp_path):
    analysis = swimlane.analyze(EXAMPLES / "level4").to_dict()
    page = opened(swimlane.report(EXAMPLES / "level4", tmp_path / "r.html")).page
    widths = page.locator(".ledger-bar div").evaluate_all(
        "(all) => all.map((each) => [each.className, each.clientWidth])"
    )
    whole = sum(width for _, width in widths)
    expected = {name: time / analysis["makespan_us"] for name, time in analysis["ledger"].items() if time}
    assert {f"{name}_us": width / whole for name, width in widths} == pytest.approx(expected, abs=0.005)


def test_a_core_that_ran_nothing_has_a_lane_and_counts_as_idle(opened, tmp_path):
    timeline = opened(swimlane.report(chip_capture(tmp_path, [Task("alone", [(0, 0, 100)])], clusters=4)))
    assert timeline.tooltip("AIC busy", 50).startswith("1 of 4 AIC cores busy")
    assert timeline.panel(0).locator("[data-track^=AIV_]").count() == 8


def test_a_task_whose_producer_is_lost_gets_no_confident_cause(opened, tmp_path):
    tasks = [Task("first", [(0, 0, 10)]), Task("lost", [], [0], blocks=1), Task("last", [(0, 50, 90, 49, 91)], [1])]
    timeline = opened(swimlane.report(chip_capture(tmp_path, tasks)))
    timeline.click("AIC_0", 70)
    assert "cannot tell what held this one" in timeline.card.inner_text()
    assert timeline.root.locator("[data-track$=busy], [data-track='Critical path']").count() == 0


def test_a_folded_rank_that_lost_rows_is_painted_without_an_error(opened, tmp_path):
    for rank in range(2):
        tasks = [Task("first", [(0, 0, 10)]), Task("lost", [], [0], blocks=1), Task("last", [(0, 50, 90)], [1])]
        chip_capture(tmp_path / f"rank{rank}" / "d0", tasks)
    timeline, errors = opened(swimlane.report(tmp_path)), []
    timeline.page.on("pageerror", lambda error: errors.append(error.message))
    timeline.root.locator("[aria-expanded=true]").first.click()
    timeline.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert errors == []


def test_layers_and_stages_lead_to_their_place(opened, tmp_path):
    begins = model(tmp_path, [DENSE] * 3 + [slowed(DENSE, "mlp", 100)] + [DENSE] * 4)
    timeline = opened(swimlane.report(tmp_path))
    assert timeline.tooltip("Layers", begins[3] + 100).endswith("Against the median +200 µs")
    timeline.root.get_by_text("Slowest layer").click()
    assert timeline.view == pytest.approx(begins[3:5], abs=40)
    assert timeline.tooltip("Stages", begins[4] - 50).startswith("Stage: mlp")
    timeline.click("Stages", begins[4] - 50)
    assert timeline.span == pytest.approx(290, rel=0.25)


def test_a_shift_is_drawn_on_the_base_and_its_line_leads_there(opened, tmp_path):
    base = chain(tmp_path / "old", 100, 200, 100, start=5000)
    timeline = opened(swimlane.report(chain(tmp_path / "new", 100, 50, 100), base=base))
    assert timeline.tooltip("Shifts", 200).endswith("Change in the new run -150 µs")
    timeline.page.locator("table", has_text="Places").get_by_role("link").first.click()
    assert timeline.view == pytest.approx((110, 310), abs=20)


def test_a_long_table_is_folded_also_when_sorted(opened, tmp_path):
    rows = [row(at, 0, 100 * at, 100 * at + at + 1, kernel=at) for at in range(20)]
    page = opened(swimlane.report(make(tmp_path, rows, names=[f"k{at}x" for at in range(20)]))).page
    table = page.locator("table", has_text="On path")
    table.get_by_role("button", name="Kernel").click()
    assert table.locator("a:visible").all_inner_texts() == [f"k{at}x" for at in range(12)]
    page.get_by_text("Show all 20 lines").click()
    assert table.locator("a:visible").count() == 20


def test_a_window_is_named_and_in_view_and_its_rows_keep_their_true_times(cli, opened, tmp_path):
    capture = chain(tmp_path / "run", 100, 200, 100)
    assert cli("report", capture, "--from", "200us", "--to", "400us", "-o", tmp_path / "r.html").code == 0
    timeline = opened(tmp_path / "r.html")
    assert "from 200.00 to 400.00 µs" in timeline.page.locator(".subject").inner_text()
    assert words(timeline.page.locator("h2").first).endswith("from 200 µs to 400 µs")
    assert timeline.view == pytest.approx((200, 400), abs=3)
    assert "Start 110.00 µs" in timeline.tooltip("AIC_0", 250)
    timeline.click("AIC_0", 250)
    assert "first(t0)" in timeline.card.locator(".producers").inner_text()


def test_files_of_a_rank_that_no_clock_orders_do_not_lie_on_top_of_each_other(opened, tmp_path):
    for file, duration in {"rank0/d0": 100, "rank0/d1": 300, "rank1/d0": 200}.items():
        chain(tmp_path / file, duration)
    page = opened(swimlane.report(tmp_path)).page
    assert page.locator(".panel-title .note").all_inner_texts() == [
        f"{duration} µs · on its own clock" for duration in (300, 100, 200)
    ]


def test_the_late_rank_is_marked(opened, tmp_path):
    for rank, work in enumerate((20, 100)):
        rows = [row(0, 0, 0, work), row(1, 10, work + 1, 110, kernel=1)]
        make(tmp_path / f"rank{rank}/d0", rows, [(0, 1)], names=["gemm", "all_reduce"])
    page = opened(swimlane.report(tmp_path)).page
    waiting, late = page.locator(".panel-title .note").all_inner_texts()
    assert waiting.endswith("waits 80.0 µs in collectives")
    assert late.endswith("late: rank0 waits for it")


def test_a_missing_rank_is_named_first(opened, tmp_path):
    chain(tmp_path / "rank0/d0", 100)
    chain(tmp_path / "rank1/d0", 100)
    (tmp_path / "rank2/d0").mkdir(parents=True)
    assert "rank2" in opened(swimlane.report(tmp_path)).page.get_by_role("alert").inner_text()


def test_without_a_graph_the_first_screen_says_what_is_missing_and_how_to_get_it(opened, tmp_path):
    timeline = opened(swimlane.report(make(tmp_path, [row(0, 0, 0, 10)])))
    note = timeline.page.get_by_text("put deps.json beside the records or give it with --deps-json").first
    assert note.bounding_box()["y"] < timeline.root.bounding_box()["y"]


def test_a_base_panel_has_its_own_times_and_name_and_alone_is_shaded(opened, tmp_path):
    for repeat, second in enumerate((190, 200, 260)):
        chain(tmp_path / f"old/run{repeat}", 100, second, 100, start=5000)
    timeline = opened(swimlane.report(chain(tmp_path / "new", 100, 50, 100), base=tmp_path / "old"))
    assert words(timeline.panel(0).locator(".panel-title")).startswith("Base: run1 the median of 3 runs")
    assert "Start 5.110 ms" in timeline.tooltip("AIC_0", 130)
    timeline.click("AIC_0", 130)
    assert "Base: run1 second(t1) AIC_0 · 200 µs from 5.110 ms" in words(timeline.card)
    timeline.page.locator("table", has_text="Places").get_by_role("link").first.click()
    assert timeline.colour("AIC busy", 290, panel=1)[3] < 25  # the track's own tint
    assert timeline.colour("Shifts", 290)[3] > 125  # the mark's, and the shade


def test_a_comparison_opens_with_what_changed_in_the_program(opened, tmp_path):
    def split(folder, blocks):
        tasks = [Task("mm", [(core, 0, 120 / blocks) for core in range(blocks)]), Task("add", [(4, 130, 140)], [0])]
        return chip_capture(tmp_path / folder, tasks, clusters=4)

    timeline = opened(swimlane.report(split("new", 4), base=split("old", 2)))
    assert words(timeline.page.locator("section").first) == "What changed in the program mm: 2 blocks to 4 Show"


@pytest.mark.parametrize("option", [("--rank", "rank0"), ("--launch", "0")])
def test_a_comparison_takes_the_options_that_it_suggests(cli, tmp_path, option):
    for side, durations in {"old": (100, 300), "new": (80, 300)}.items():
        for rank, duration in enumerate(durations):
            chain(tmp_path / f"{side}/rank{rank}/d0", duration)
    assert cli("report", tmp_path / "new", "--base", tmp_path / "old", *option, "-o", tmp_path / "r.html").code == 0
    assert "from 100\xa0µs to 80.0\xa0µs" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_ranks_have_the_times_of_their_rows_and_a_card_names_its_rank(opened, tmp_path):
    capture = swimlane.load(EXAMPLES / "two_ranks")
    timeline = opened(swimlane.report(capture, tmp_path / "r.html"))
    for panel, (rank, rows) in enumerate(capture.rows.query("core_type == 'aic'").groupby("rank", observed=True)):
        longest = rows.loc[rows.duration_us.idxmax()]
        timeline.click(f"AIC_{longest.core_id}", longest.start_us + longest.duration_us / 2, panel)
        assert words(timeline.card.locator(".whose")) == rank
        assert f"from {longest.start_us:.2f} µs" in timeline.selected
        timeline.press("Escape")


def test_the_slowest_layer_is_the_outlier_and_not_one_of_a_longer_kind(opened, tmp_path):
    begins = model(tmp_path, [DENSE] * 4 + [slowed(DENSE, "mlp", 20)] + [DENSE] * 3 + [EXPERTS] * 3)
    timeline = opened(swimlane.report(tmp_path))
    timeline.root.get_by_text("Slowest layer").click()
    assert timeline.view == pytest.approx(begins[4:6], abs=40)


def test_a_window_of_a_run_of_many_layers_has_its_stages(opened, tmp_path):
    begins = model(tmp_path, [DENSE] * 110)
    timeline = opened(swimlane.report(tmp_path, from_time=begins[70] + 10, to_time=begins[71] + 90))
    assert timeline.tooltip("Stages", begins[71] - 50).startswith("Stage: mlp")


def test_a_kernel_has_one_colour_in_the_report_in_light_and_dark_and_in_the_plots(opened, tmp_path):
    chain(tmp_path / "rank0/d0", 300, 100)
    chain(tmp_path / "rank1/d0", 10, 500)
    capture = swimlane.load(tmp_path)
    plotted = set()
    for result in (capture, swimlane.analyze(capture)):
        bars, lanes = result.plot_kernels(Figure().subplots()), result.plot(Figure().subplots())
        plotted |= {to_hex(bars.patches[0].get_facecolor()), to_hex(lanes.images[0].get_array()[-1, -1, :3])}
    for scheme in ("light", "dark"):
        timeline = opened(swimlane.report(capture), color_scheme=scheme)
        assert plotted == {"#" + bytes(timeline.colour("AIC_0", 400, panel=1)[:3]).hex()}
