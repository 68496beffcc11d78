"""The report's main uses, in a second browser."""

import pytest

import swimlane
from swimlane.pipeline.run import load_run
from swimlane.reports.colours import kernel_colours
from tests.support.chips import Task, chip_capture
from tests.support.firefox import ENTER, firefox_page

VIEW = "['from', 'to'].map((edge) => document.querySelector('#timeline').dataset[edge] / 1000)"


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    tasks = [Task("wide", [(core, 0, 100) for core in range(4)]), Task("narrow", [(0, 100, 200)], [0])]
    return chip_capture(tmp_path_factory.mktemp("run"), tasks, clusters=4)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with firefox_page(tmp_path_factory.mktemp("profile")) as page:
        yield page


@pytest.fixture
def page(firefox, capture, tmp_path):
    firefox.open(swimlane.report(capture, tmp_path / "r.html"))
    firefox.wait_until("document.querySelector('#timeline[data-from]')")
    yield firefox
    assert firefox.errors == []


def point(page, track, time):
    lane, canvas = page.box(f"[data-track={track}]"), page.box(".panel canvas")
    start, end = page.evaluate(VIEW)
    return canvas["x"] + canvas["width"] * (time - start) / (end - start), lane["y"] + lane["height"] / 2


def test_a_bar_has_its_colour_and_its_card_and_a_double_click_zooms(page, capture):
    x, y = point(page, "AIC_0", 180)
    canvas = page.box(".panel canvas")
    pixel = f"getImageData({x - canvas['x']}, {y - canvas['y']}, 1, 1).data.slice(0, 3)"
    drawn = page.evaluate(f"[...document.querySelector('.panel canvas').getContext('2d').{pixel}]")
    assert "#" + bytes(drawn).hex() == kernel_colours(load_run(capture).schedules)["narrow"]
    page.click(x, y, times=2)
    assert page.text(".card h3").startswith("narrow(t1)")
    start, end = page.evaluate(VIEW)
    assert end - start < 100


def test_keys_search_and_then_zoom(page):
    page.click_on(".search input")
    page.press(f"wide{ENTER}w")
    assert page.text(".card h3").startswith("wide(t0)")
    assert page.text(".card .blocks p") == "wide: 4 rows, 100 µs to 100 µs, median 100 µs"
    start, end = page.evaluate(VIEW)
    assert end - start == pytest.approx(204 / 1.6)


def test_advice_shows_its_predicted_run_and_back_stays_on_the_page(page):
    page.click_on(".advice a + a")
    assert page.text(".predicted .panel-title").startswith("Predicted: give narrow 4 blocks")
    page.press("w")
    page.command("browsingContext.traverseHistory", delta=-1)
    page.wait_until("!history.state.place")
    assert page.evaluate(VIEW) == pytest.approx([-2, 202])


def test_nothing_overflows_a_narrow_window(page):
    page.command("browsingContext.setViewport", viewport={"width": 400, "height": 800})
    page.wait_until()
    boxes = "[document.documentElement, ...document.querySelectorAll('.wide')]"
    assert page.evaluate(f"{boxes}.filter((box) => box.scrollWidth > box.clientWidth).length") == 0
