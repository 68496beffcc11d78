import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import swimlane
from swimlane.reports.graph import graphviz
from tests.support.browser import browser_page
from tests.support.captures import EXAMPLES, HOSTILE_NAME, make, pairs, read, row, save
from tests.support.programs import required
from tests.support.submissions import INOUT, INPUT, OUTPUT, record, tensor


@pytest.fixture
def chain(tmp_path):
    """t0 to t4 in a row, and a short cut from t0 to t3."""
    rows = [row(task, 0, task, task + 1, kernel=task // 2) for task in range(5)]
    return make(tmp_path / "run", rows, [(0, 1), (1, 2), (2, 3), (3, 4), (0, 3)], names=["a", "b", HOSTILE_NAME])


def dot_edges(cli, *arguments):
    assert cli("graph", *arguments, "-o", "g.dot").code == 0
    dot = Path("g.dot").read_text(encoding="utf-8")
    labels = dict(re.findall(r'^  (n\d+) \[label=".*\\n(.*?)", fill', dot, re.MULTILINE))
    return [(labels[pred], labels[succ]) for pred, succ in re.findall(r"^  (n\d+) -> (n\d+)", dot, re.MULTILINE)]


def test_the_summary_needs_only_a_graph_file(cli, chain):
    (chain / "l2_perf_records.json").unlink()
    renamed = shutil.copy(chain / "deps.json", "mine.json")
    for source in (chain, chain / "deps.json", renamed):
        assert "1 root, 1 leaf, longest chain 5 tasks" in cli("graph", source).out


def test_a_neighbourhood_reaches_up_and_down_to_its_depth(cli, chain):
    assert dot_edges(cli, chain, "--task", "t4") == [("t3", "t4")]
    assert dot_edges(cli, chain, "--task", "t4", "--depth", "2") == [("t0", "t3"), ("t2", "t3"), ("t3", "t4")]


def test_implied_edges_can_be_hidden(cli, chain):
    assert set(dot_edges(cli, chain)) - set(dot_edges(cli, chain, "--reduce")) == {("t0", "t3")}


def test_a_folded_view_counts_tasks_and_edges(cli, chain):
    assert re.search(r"a\(2 tasks\) +b\(2 tasks\) +2\n", cli("graph", chain, "--fold").out)


def test_tensors_show_with_signed_strides(cli, tmp_path):
    view = {
        "consumer_dtype": "FLOAT16",
        "consumer_shape": [4, 8],
        "consumer_start_offset": "24",
        "consumer_strides": [2**32 - 8, 1],
    }
    edges = [{"pred": "0", "succ": "1", "source": "tensormap", "tensor_id": "7", **view}]
    deps = save(tmp_path / "deps.json", {"tensors": [{"tensor_id": "7", "buffer_numel": "32"}], "edges": edges})
    expected = "tensormap FLOAT16 shape=[4, 8] buffer_numel=32 start_offset=24 strides=[-8, 1]"
    assert expected in cli("graph", deps, "--tensors").out
    cli("graph", deps, "--tensors", "-o", "g.dot")
    assert expected in Path("g.dot").read_text()


def test_json_holds_the_whole_graph_with_its_details(cli):
    cli("graph", EXAMPLES / "level4", "-o", "g.json")
    assert read(Path("g.json")) == read(EXAMPLES / "level4" / "deps.json")
    assert cli("graph", EXAMPLES / "level4", "-o", "g.json", "--fold").code == 2


@pytest.mark.parametrize("damaged", [True, False])
def test_a_graph_from_a_damaged_replay_stays_incomplete(cli, tmp_path, damaged):
    folder = make(tmp_path / "run", [row(0, 0, 0, 1), row(1, 0, 1, 2)])
    records = [
        record(0, tensor(OUTPUT), tensor(INOUT), damaged=damaged),
        record(1, tensor(INPUT, (10,), (5,), owner=0), damaged=damaged),
    ]
    (folder / "submit_trace.bin").write_bytes(b"".join(records))
    assert (
        "creator FLOAT32 shape=[5] buffer_numel=100 start_offset=10 strides=[1]"
        in cli("graph", folder / "submit_trace.bin", "--tensors").out
    )
    cli("graph", folder, "-o", folder / "deps.json")
    info = swimlane.load(folder).info()
    assert info["edge_source"] == "deps"
    assert info["edges_complete"] == (not damaged)
    assert pairs(folder) == [(0, 1)]


def test_names_stay_text_in_svg(cli, chain):
    required("dot")
    cli("graph", chain, "-o", "g.svg")
    texts = [element.text for element in ElementTree.parse("g.svg").iter("{http://www.w3.org/2000/svg}text")]
    assert HOSTILE_NAME.replace("\x1b", "\\x1b").replace("\n", "\\n") in texts


def test_the_page_pans_and_zooms(cli, chain):
    required("dot")
    cli("graph", chain, "-o", "g.html")
    with browser_page() as page:
        page.goto(Path("g.html").absolute().as_uri())
        node = page.locator("#node1")
        before = node.bounding_box()
        page.mouse.move(600, 400)
        page.mouse.down()
        page.mouse.move(650, 400)
        page.mouse.up()
        assert node.bounding_box()["x"] == pytest.approx(before["x"] + 50, abs=1)
        page.locator("svg").dispatch_event("wheel", {"deltaY": -200})
        assert node.bounding_box()["width"] > 1.5 * before["width"]
        assert page.locator("img").count() == 0


def test_a_graph_too_large_to_lay_out_is_folded_or_refused(cli, chain, monkeypatch):
    required("dot")
    monkeypatch.setattr(graphviz, "MAX_NODES", 3)
    folded = cli("graph", chain, "-o", "g.svg")
    assert "3 kernels" in folded.out
    assert "folded by kernel" in folded.err
    monkeypatch.setattr(graphviz, "MAX_NODES", 2)
    refused = cli("graph", chain, "-o", "h.svg")
    assert refused.code == 1
    assert "--task" in refused.err
    assert not Path("h.svg").exists()


def test_a_missing_graphviz_or_graph_gets_a_remedy(cli, chain, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "need Graphviz" in cli("graph", chain, "-o", "g.svg").err
    (chain / "deps.json").unlink()
    assert "--deps-json" in cli("graph", chain).err
