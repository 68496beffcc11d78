"""The graph page, in real Chromium."""

import pytest

from swimlane.cli import run
from tests.support.browser import browser_page
from tests.support.captures import EXAMPLES, HOSTILE_NAME, edit, make, row
from tests.support.programs import required

SHOWN_NAME = HOSTILE_NAME.replace("\x1b", "\\x1b").replace("\n", "\\n")
LAST = 39


@pytest.fixture(scope="module")
def tab():
    required("dot")
    with browser_page() as page:
        yield page


@pytest.fixture
def capture(tmp_path):
    """A chain too long for a screen, with a short cut from t0 to t3. The last task's kernel has markup in its name."""
    rows = [row(task, 0, task, task + 1, kernel=2 if task == LAST else task % 2) for task in range(LAST + 1)]
    edges = [(0, 3), *((task, task + 1) for task in range(LAST))]
    return make(tmp_path / "<img src=x>", rows, edges, names=["even", "odd", HOSTILE_NAME])


@pytest.fixture
def show(tab, capture, tmp_path):
    """Opens the page for these options. No script may fail, and no name may become markup."""
    errors = []

    def note(error):
        errors.append(error)

    def open_page(*options):
        assert run(["graph", str(capture), *map(str, options), "-o", str(tmp_path / "g.html")]) == 0
        tab.goto((tmp_path / "g.html").as_uri())
        return tab

    tab.on("pageerror", note)
    yield open_page
    tab.remove_listener("pageerror", note)
    assert errors == []
    assert tab.locator("img").count() == 0


def node(page, at):
    return page.locator(f'[data-node="{at}"]')


def numbers(page, selector):
    return page.locator(selector).evaluate_all("all => all.map(each => Number(each.dataset.node))")


def is_in_view(page, at):
    box, canvas = node(page, at).bounding_box(), page.locator("#canvas").bounding_box()
    return 0 <= box["x"] <= canvas["width"] - box["width"] and 0 <= box["y"] - canvas["y"] <= canvas["height"]


def width(page):
    return node(page, 0).bounding_box()["width"]


def find(page, text):
    page.get_by_label("Search").fill(text)
    page.keyboard.press("Enter")


def test_a_large_graph_opens_at_a_readable_size_and_can_be_fitted(show):
    page = show()
    assert node(page, 0).locator("text").first.bounding_box()["height"] >= 12
    assert not is_in_view(page, LAST)
    page.get_by_role("button", name="Fit").click()
    assert is_in_view(page, 0)
    assert is_in_view(page, LAST)


def test_the_page_opens_on_the_task_that_was_asked_for(show):
    page = show("--task", "t30", "--depth", 50)
    assert is_in_view(page, 30)
    assert page.locator("h2").inner_text() == "even(t30)"


def test_buttons_keys_and_the_wheel_zoom(show):
    page = show()
    opening = width(page)
    page.get_by_label("Zoom in").click()
    assert width(page) == pytest.approx(1.5 * opening, rel=0.05)
    page.get_by_label("Zoom out").click()
    assert width(page) == pytest.approx(opening, rel=0.05)
    page.keyboard.press("-")
    assert width(page) == pytest.approx(opening / 1.5, rel=0.05)
    page.locator("svg").dispatch_event("wheel", {"deltaY": -400})
    assert width(page) > 1.5 * opening


def test_two_fingers_zoom(show):
    page = show()
    opening = width(page)
    screen = page.context.new_cdp_session(page)
    for kind, places in (("touchStart", [400, 500]), ("touchMove", [350, 550]), ("touchEnd", [])):
        fingers = [{"x": x, "y": 150, "id": at} for at, x in enumerate(places)]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert width(page) == pytest.approx(2 * opening, rel=0.05)


def test_a_drag_and_the_arrow_keys_pan_and_select_nothing(show):
    page = show()
    opening = node(page, 1).bounding_box()
    page.mouse.move(opening["x"] + 10, opening["y"] + 10)
    page.mouse.down()
    page.mouse.move(opening["x"] + 60, opening["y"] + 10)
    page.mouse.up()
    assert node(page, 1).bounding_box()["x"] == pytest.approx(opening["x"] + 50, abs=1)
    assert numbers(page, ".selected") == []
    page.keyboard.press("ArrowRight")
    assert node(page, 1).bounding_box()["x"] < opening["x"]


def test_a_click_highlights_the_neighbours_and_the_panel_leads_to_them(show):
    page = show()
    node(page, 3).click()
    assert sorted(numbers(page, ".node.near:not(.selected)")) == [0, 2, 4]
    assert page.locator(".edge.near").count() == 3
    page.get_by_role("button", name="even(t4)").click()
    assert numbers(page, ".selected") == [4]
    page.keyboard.press("Escape")
    assert page.locator(".near, .selected, .narrowed").count() == 0


def test_a_node_can_be_fitted_with_its_neighbours(show):
    page = show()
    find(page, "t20")
    for _ in range(4):
        page.get_by_label("Zoom in").click()
    assert not is_in_view(page, 21)
    page.get_by_role("button", name="Fit with its neighbours").click()
    assert is_in_view(page, 21)


@pytest.mark.parametrize(("text", "found"), [("T3", 3), ("31", 31), ("<img src=x", LAST)])
def test_a_search_goes_to_a_label_an_id_or_a_kernel(show, text, found):
    page = show()
    find(page, text)
    assert numbers(page, ".selected") == [found]
    assert is_in_view(page, found)


def test_a_search_marks_every_match_or_says_that_there_is_none(show):
    page = show()
    page.keyboard.type("/even")
    assert sorted(numbers(page, ".match")) == list(range(0, LAST, 2))
    page.keyboard.type("tually")
    assert page.locator("#results").inner_text() == "Nothing matches in this view."


def test_a_tooltip_tells_the_kernel_the_task_and_its_times(show):
    page = show()
    find(page, f"t{LAST}")
    node(page, LAST).hover()
    lines = page.get_by_role("tooltip").inner_text().splitlines()
    assert lines[0] == f"{SHOWN_NAME}(t{LAST})"
    assert "1 row, from 39.00 us to 40.00 us" in lines


def test_edges_lie_under_the_nodes(show):
    assert show().locator(".node ~ .edge").count() == 0


def test_a_folded_node_is_found_by_a_task_and_lists_them_all(show):
    page = show("--fold")
    find(page, "t37")
    assert page.locator("h2").inner_text() == "odd(19 tasks)"
    assert ", ".join(f"t{task}" for task in range(1, LAST, 2)) in page.locator("#selection").inner_text()


def test_hidden_edges_are_listed_for_the_view_and_for_a_node(show, capture):
    edit(capture / "deps.json", lambda deps: deps["edges"][0].update(flags=["wait", "retain"]))
    page = show("--reduce")
    page.locator("summary").click()
    assert "to odd(t3), implied through odd(t1); keeps a buffer alive" in page.locator("#hidden").inner_text()
    find(page, "t3")
    assert "implied through odd(t1); keeps a buffer alive" in page.locator("#selection").inner_text()


def test_a_sound_graph_has_no_warning(show):
    assert show().get_by_role("alert").count() == 0


def test_a_foreign_graph_is_warned_of_on_the_page(show):
    page = show("--deps-json", EXAMPLES / "level1" / "deps.json")
    assert "may belong to another run" in page.get_by_role("alert").inner_text()


def test_an_incomplete_graph_is_warned_of_on_the_page(show, capture):
    edit(capture / "deps.json", lambda deps: deps.update(incomplete=HOSTILE_NAME))
    assert "edges may be missing" in show().get_by_role("alert").inner_text()


def test_an_excerpt_says_so_and_marks_the_nodes_whose_neighbours_it_lacks(show):
    page = show("--task", "t1", "--depth", 1)
    assert "3 of the graph's 40 tasks, at most 1 edge before or after odd(t1)" in page.inner_text("#excerpt")
    dashed = page.locator("[data-node]:has([stroke-dasharray])")
    assert [node.locator("text").all_text_contents() for node in dashed.all()] == [
        ["even", "t0", "+1 out"],
        ["even", "t2", "+1 out"],
    ]
    assert "3 of the graph's 40 tasks" in show("--task", "t1", "--depth", 1, "--fold", "--reduce").inner_text(
        "#excerpt"
    )
    assert show("--task", "t1", "--depth", LAST).locator("#excerpt, [stroke-dasharray]").count() == 0
