import random

import swimlane
from tests.support.browser import browser_page
from tests.support.captures import EXAMPLES, HOSTILE_NAME, copy_example, edit, make, row


def test_the_report_works_offline_sorts_and_keeps_names_as_text(tmp_path):
    folder = copy_example("level4", tmp_path / "<b>run")
    edit(folder / "name_map.json", lambda names: names["callable_id_to_name"].update({"9": HOSTILE_NAME}))
    path = swimlane.report(folder)
    with browser_page() as page:
        trouble = []
        page.on("dialog", trouble.append)
        page.on("pageerror", trouble.append)
        page.on("request", lambda request: request.url.startswith("file:") or trouble.append(request.url))
        page.goto(path.as_uri())
        assert page.locator("h1").inner_text() == "<b>run"
        assert "</script><img src=x onerror=alert(1)>" in page.locator(".legend").inner_text()
        assert page.locator("svg g").bounding_box()["width"] > 800
        table = page.locator("table", has_text="On path")
        for descending in (True, False):
            table.get_by_text("Rows").click()
            counts = list(map(int, table.locator("td:nth-child(3)").all_inner_texts()))
            assert counts == sorted(counts, reverse=descending)
            assert len(counts) == 14
        assert trouble == []
        assert page.locator("img").count() == 0


def test_a_noisy_run_with_many_long_names_stays_under_2_mb(tmp_path):
    source = random.Random(1)
    rows = [
        row(
            task,
            task % 100,
            task // 100,
            task // 100 + source.random(),
            kernel=source.choice([*range(10), task % 3000]),
        )
        for task in range(70_000)
    ]
    names = [f"{at}" + "<" * 300 for at in range(3000)]
    assert swimlane.report(make(tmp_path, rows, [], names=names)).stat().st_size < 2 * 10**6


def test_a_comparison_and_ranks_bring_their_tables(cli, tmp_path):
    assert cli("report", EXAMPLES / "tuned", "--base", EXAMPLES / "level4", "-o", tmp_path / "pair.html").code == 0
    assert "<th>Base busy</th>" in (tmp_path / "pair.html").read_text(encoding="utf-8")
    for rank, example in enumerate(("tuned", "level4")):
        copy_example(example, tmp_path / f"ranks/rank{rank}/d0")
    assert "The slowest is rank1" in swimlane.report(tmp_path / "ranks").read_text(encoding="utf-8")


def test_notebook_summaries_escape_names(tmp_path):
    capture = swimlane.load(make(tmp_path / "<img>", [row(0, 0, 0, 1)], names=[HOSTILE_NAME]))
    for result in (capture, swimlane.analyze(capture), swimlane.compare(EXAMPLES / "level1", capture)):
        assert "&lt;img" in result._repr_html_()
        assert "<img" not in result._repr_html_()
