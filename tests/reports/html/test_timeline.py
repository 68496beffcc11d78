"""Each interaction of the timeline, in Chromium."""

import time
from html import escape
from itertools import count

import pytest
from playwright.sync_api import expect

import swimlane
from tests.support.captures import EXAMPLES, HOSTILE_NAME, make, row
from tests.support.timeline_page import TimelinePage, words

MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The path is load(t0), the hostile t2 and store(t3). load(t1) also feeds t2; side(t4) has no edge."""
    rows = [
        row(0, 0, 10, 300, 9, 304),
        row(1, 1, 10, 100, 9, 101),
        row(2, 1, 320, 700, 315, 702, kernel=1),
        row(3, 10, 710, 2660, 708, 2661, kernel=2),
        row(4, 0, 1000, 1500, 999, 1501, kernel=3),
    ]
    folder = tmp_path_factory.mktemp("run") / "<b>run"
    return swimlane.report(make(folder, rows, [(0, 2), (1, 2), (2, 3)], names=["load", HOSTILE_NAME, "store", "side"]))


@pytest.fixture
def timeline(opened, report):
    return opened(report)


def test_it_opens_on_the_whole_run_under_its_name(timeline):
    assert timeline.view == pytest.approx((10, 2660), abs=30)
    assert timeline.page.locator("h1").inner_text() == "<b>run"
    assert MARKUP in timeline.root.locator(".legend").inner_text()


def test_every_kind_of_bar_has_a_tooltip(timeline):
    assert timeline.tooltip("AIV_10", 1000) == "store Task t3 Core AIV_10 Start 710.00 µs End 2.660 ms Duration 1.95 ms"
    assert timeline.tooltip("AIC_1", 500).startswith(MARKUP)
    assert timeline.tooltip("Critical path", 150).startswith("load Task t0")
    assert timeline.tooltip("AIC busy", 200).startswith("1 of 2 AIC cores busy")
    assert timeline.tooltip("AIC_1", 2000) is None
    assert "completion not yet noticed 4.00 µs" in timeline.tooltip("Critical path", 310)


def test_a_click_tells_why_a_row_started_and_leads_to_its_neighbours(timeline):
    timeline.click("AIC_1", 500)
    assert timeline.selected.startswith(MARKUP)
    why = words(timeline.card.locator(".why"))
    assert "Its last producer load(t0) ended at 300.00 µs. It started 20.0 µs later." in why
    assert "completion not yet noticed 4.00 µs ready, not dispatched 11.0 µs pick-up 5.00 µs" in why
    assert "Before it on its core: load(t1)" in why
    assert timeline.card.locator(".producers button").all_inner_texts() == ["load(t0)", "load(t1)"]
    assert timeline.stands_out("AIC_0", 200)
    assert not timeline.stands_out("AIC_0", 1200)

    timeline.card.locator(".consumers button").click()
    assert timeline.selected.startswith("store(t3)")
    timeline.page.keyboard.press("Escape")
    assert timeline.card.is_hidden()


def test_a_row_off_the_path_tells_its_slack(timeline):
    timeline.click("AIC_0", 1200)
    assert "1.16 ms of slack" in timeline.selected
    timeline.card.get_by_label("Close").click()
    assert timeline.card.is_hidden()


def test_without_a_graph_the_card_names_no_producer(opened, tmp_path):
    timeline = opened(swimlane.report(make(tmp_path, [row(0, 0, 0, 10), row(1, 0, 14, 20)])))
    timeline.click("AIC_0", 17)
    assert "its producers are unknown. Its core idled 4.00 µs" in words(timeline.card)
    assert timeline.card.locator(".producers").count() == 0


def test_the_wheel_zooms_about_the_pointer_with_control_and_otherwise_does_not(timeline):
    point = timeline.point("AIC_0", 1000)
    whole = timeline.span
    timeline.page.mouse.move(*point)
    timeline.page.mouse.wheel(0, -300)
    assert timeline.span == whole
    timeline.page.keyboard.down("Control")
    timeline.page.mouse.wheel(0, -300)
    timeline.page.keyboard.up("Control")
    assert timeline.span == pytest.approx(whole / 4)
    assert timeline.point("AIC_0", 1000) == pytest.approx(point, abs=4)


def test_a_drag_pans_and_selects_nothing(timeline):
    timeline.press("w", "w")
    start, end = timeline.view
    timeline.drag(timeline.point("AIC_0", 1400), timeline.point("AIC_0", 1200))
    assert timeline.view == pytest.approx((start + 200, end + 200), abs=2)
    assert timeline.card.is_hidden()


def test_a_drag_along_the_axis_zooms_to_that_stretch(timeline):
    left, _ = timeline.point("AIC_0", 500)
    right, _ = timeline.point("AIC_0", 900)
    y = timeline.root.locator(".axis").bounding_box()["y"] + 5
    timeline.drag((right, y), (left, y))
    assert timeline.view == pytest.approx((500, 900), abs=3)


def test_fingers_zoom_pan_and_select(timeline):
    session = timeline.page.context.new_cdp_session(timeline.page)
    x, y = timeline.point("AIV_10", 1300)

    # Fingers that leave while they move start a fling, and the browser spends the next tap on stopping it.
    # So the events come a second apart, by a clock of their own, however busy the machine is.
    clock = count(time.time() - 10)

    def touch(kind, fingers):
        points = [{"x": x + shift, "y": y, "id": finger} for finger, shift in enumerate(fingers)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points, "timestamp": next(clock)})

    def swipe(first, *later):
        touch("touchStart", first)
        for fingers in later:
            touch("touchMove", fingers)
        touch("touchEnd", ())

    whole = timeline.span
    swipe((-50, 50), (-100, 100), (-150, 150))
    assert timeline.span == pytest.approx(whole / 3)
    assert timeline.point("AIV_10", 1300)[0] == pytest.approx(x, abs=2)
    swipe((0,), (-60,), (-120,))
    assert timeline.point("AIV_10", 1300)[0] == pytest.approx(x - 120, abs=2)
    timeline.page.touchscreen.tap(x, y)
    assert timeline.selected.startswith("store(t3)")


def test_keys_and_buttons_zoom_and_pan_within_the_run(timeline):
    whole = timeline.view
    timeline.press("+")
    start, end = timeline.view
    assert end - start == pytest.approx((whole[1] - whole[0]) / 1.6)
    timeline.press("ArrowRight")
    assert timeline.view[0] > start
    timeline.press(*"aaaa")
    assert timeline.view[0] == pytest.approx(whole[0])
    timeline.root.get_by_label("Zoom in").click()
    assert timeline.span < end - start
    timeline.root.get_by_text("Fit", exact=True).click()
    assert timeline.view == pytest.approx(whole)
    timeline.root.get_by_label("Zoom out").click()
    assert timeline.view == pytest.approx(whole)


def test_the_path_stands_out_and_can_be_walked(timeline):
    timeline.root.get_by_role("button", name="Critical path").click()
    assert timeline.stands_out("AIC_0", 200)
    assert not timeline.stands_out("AIC_1", 80)
    timeline.press("]", "]", "]")
    assert timeline.selected.startswith("store(t3)")
    timeline.press("[", "[")
    assert timeline.selected.startswith("load(t0)")


def test_a_search_picks_a_kernel_and_steps_through_its_tasks(timeline):
    whole = timeline.view
    timeline.press("/", *"LOad")
    assert timeline.root.locator("output").inner_text() == "2 tasks"
    assert timeline.view == whole
    assert timeline.stands_out("AIC_0", 200)
    assert not timeline.stands_out("AIV_10", 2000)
    timeline.search.press("Enter")
    first = timeline.selected
    timeline.search.press("Enter")
    assert {first[:8], timeline.selected[:8]} == {"load(t0)", "load(t1)"}


@pytest.mark.parametrize(
    ("text", "found"), [("t4", "1 task"), ("side(t4)", "1 task"), ("<img", "1 task"), ("(*", "No match")]
)
def test_a_search_takes_tasks_and_any_text(timeline, text, found):
    timeline.search.fill(text)
    assert timeline.root.locator("output").inner_text() == found


def test_a_search_brings_a_task_into_view(timeline):
    timeline.press(*"wwwwww")
    timeline.search.fill("t1")
    timeline.search.press("Enter")
    assert timeline.view[0] <= 10


def test_the_legend_and_the_kernel_table_pick_a_kernel(timeline):
    timeline.root.locator(".legend").get_by_text("store").click()
    assert not timeline.stands_out("AIC_1", 690)
    timeline.page.locator("table", has_text="On path").get_by_text(MARKUP).click()
    assert timeline.stands_out("AIC_1", 690)
    assert not timeline.stands_out("AIV_10", 2000)


def test_an_idle_gap_leads_to_its_place_and_its_row(timeline):
    timeline.page.get_by_role("link", name="AIC_1 20.0 µs").click()
    since, until = timeline.view
    assert 250 < since <= 300 < 320 <= until < 800
    assert timeline.selected.startswith(MARKUP)


def test_a_table_sorts_times_by_value_whatever_their_unit(timeline):
    table = timeline.page.locator("table", has_text="On path")
    times = table.locator("td:nth-child(9)")
    table.get_by_role("button", name="Max").click()
    assert times.all_inner_texts() == ["1.95 ms", "500 µs", "380 µs", "290 µs"]
    table.get_by_role("button", name="Max").click()
    assert times.all_inner_texts() == ["290 µs", "380 µs", "500 µs", "1.95 ms"]


def test_a_dark_page_prints_light_and_with_its_colours(opened, report):
    page = opened(report, color_scheme="dark").page
    paper = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(paper) == "rgb(20, 24, 31)"
    page.evaluate(f"addEventListener('beforeprint', () => {{ window.printed = {paper}; }})")
    page.pdf()
    assert page.evaluate("printed") == "rgb(255, 255, 255)"
    assert page.locator(".legend .swatch").last.evaluate("(node) => getComputedStyle(node).printColorAdjust") == "exact"
    assert page.evaluate(paper) == "rgb(20, 24, 31)"


@pytest.mark.parametrize("width", [360, 640])
def test_a_narrow_window_keeps_its_labels_and_needs_no_sideways_scrolling(opened, report, width):
    timeline = opened(report, width=width)
    assert timeline.page.evaluate("document.documentElement.scrollWidth") <= width
    assert timeline.root.get_by_text("AIC_0").evaluate("(node) => getComputedStyle(node).fontSize") == "11px"
    assert timeline.tooltip("AIV_10", 1000).startswith("store")


def test_a_line_of_the_path_selects_its_row(timeline):
    timeline.page.locator("table", has_text="Compute").get_by_role("link", name="t3").click()
    assert timeline.selected.startswith("store(t3)")


def test_the_search_box_hands_the_keys_back(timeline):
    whole = timeline.span
    timeline.press("/", *"load", "Enter", "w")
    assert timeline.span < whole
    timeline.page.keyboard.press("Enter")
    assert timeline.root.locator("output").inner_text() == "2 of 2 tasks"
    timeline.press("/", "Escape", "s")
    assert timeline.search.input_value() == ""
    assert timeline.span == pytest.approx(whole)


def test_the_wheel_scrolls_the_page_over_the_axis_too(timeline):
    whole = timeline.span
    timeline.press("w")
    timeline.root.locator(".axis").hover()
    timeline.page.mouse.wheel(0, 100)
    timeline.page.wait_for_function("() => scrollY > 0")
    assert timeline.span == pytest.approx(whole / 1.6)


def test_a_double_click_zooms_on_a_bar_that_the_card_then_covers(timeline):
    whole = timeline.span
    x, y = timeline.point("AIV_10", 1000)
    timeline.page.set_viewport_size({"width": 1280, "height": round(y) + 40})
    # The card lets clicks through for half a second, which a busy machine may need between these two.
    timeline.card.evaluate("(card) => { const run = card.animate; card.animate = (keys) => run.call(card, keys, 1e6) }")
    timeline.page.mouse.dblclick(x, y, delay=20)
    assert timeline.card.bounding_box()["y"] < y
    assert timeline.span == pytest.approx(whole / 1.6**2)


def test_back_leads_from_a_jump_to_its_line_and_to_the_earlier_view(timeline):
    page, whole = timeline.page, timeline.view
    link = page.locator("table", has_text="Compute").get_by_role("link", name="t2")
    link.scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    link.click()
    jumped = timeline.view
    page.go_back()
    page.wait_for_function("(top) => scrollY === top", arg=scrolled)
    assert timeline.view == pytest.approx(whole)
    page.go_forward()
    assert timeline.view == pytest.approx(jumped)
    assert jumped != pytest.approx(whole)


@pytest.mark.parametrize(("media", "width"), [("screen", 400), ("print", 700)])
def test_every_table_fits_a_phone_and_a_sheet_of_paper(opened, tmp_path, media, width):
    page = opened(swimlane.report(EXAMPLES / "tuned", tmp_path / "r.html", base=EXAMPLES / "level4"), width=width).page
    page.emulate_media(media=media)
    edges = page.locator("table, td").evaluate_all("(all) => all.map((each) => each.getBoundingClientRect().right)")
    assert max(edges) <= width


def test_in_a_frame_whose_foot_is_off_screen_the_card_comes_into_view(timeline, report):
    page = timeline.page
    host = report.with_name("host.html")
    frame = f'<iframe sandbox="allow-scripts" width="1200" height="720" srcdoc="{escape(report.read_text("utf-8"))}">'
    host.write_text(f'<div style="height: 400px"></div>{frame}</iframe>', "utf-8")
    page.goto(host.as_uri())
    framed = TimelinePage(page, page.frame_locator("iframe"))
    framed.click("Critical path", 150)
    expect(framed.card).to_be_in_viewport(ratio=0.95)
