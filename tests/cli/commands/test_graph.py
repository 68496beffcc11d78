import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import swimlane
from swimlane.reports.graph import graphviz
from tests.support.captures import EXAMPLES, HOSTILE_NAME, make, make_raw, pairs, read, row, save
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
    labels = dict(re.findall(r'^  (n\d+) \[label=".*\\n(t\d+|\d+ tasks?)(?:\\n\+.*)?", fill', dot, re.MULTILINE))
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


def hidden_lines(printed):
    """Those of the table of hidden edges, split into cells."""
    table = printed.partition("Hidden as implied\n")[2].partition("\n\n")[0]
    return [re.split(r"\s{2,}", line.strip()) for line in table.splitlines()[1:]]


def graph_with_a_short_cut(folder, short_cut, **others):
    edges = [{"pred": "0", "succ": "1", **others}, {"pred": "1", "succ": "2", **others}]
    return save(folder / "deps.json", {"edges": [*edges, {"pred": "0", "succ": "2", **short_cut}]})


@pytest.mark.parametrize(
    ("short_cut", "mark"),
    [
        ({"source": "explicit", "flags": ["wait", "retain"]}, ["keeps a buffer alive"]),
        ({"source": "explicit", "flags": ["wait"]}, []),
        ({"source": "creator", "flags": ["wait"]}, []),
        ({"source": "creator"}, ["keeps a buffer alive"]),
        ({"source": "tensormap"}, []),
    ],
)
def test_a_hidden_edge_is_named_and_marked_if_it_keeps_a_buffer_alive(cli, tmp_path, short_cut, mark):
    printed = cli("graph", graph_with_a_short_cut(tmp_path, short_cut), "--reduce").out
    assert [[cell.rpartition("(")[2] for cell in line] for line in hidden_lines(printed)] == [
        ["t0)", "t2)", "t1)", *mark]
    ]
    assert ("has no flags" in printed) == ("flags" not in short_cut)


def test_a_path_that_orders_nothing_implies_nothing(cli, tmp_path):
    deps = graph_with_a_short_cut(tmp_path, {"flags": ["wait"]}, flags=["retain"])
    assert ("t0", "t2") in dot_edges(cli, deps, "--reduce")


def test_dot_names_hidden_edges_and_folded_tasks_in_comments(cli, chain):
    cli("graph", chain, "--reduce", "-o", "reduced.dot")
    cli("graph", chain, "--fold", "-o", "folded.dot")
    assert "// hidden: a(t0) to b(t3), implied through a(t1)\n" in Path("reduced.dot").read_text(encoding="utf-8")
    assert "// holds t2 t3\n" in Path("folded.dot").read_text(encoding="utf-8")


def test_a_folded_node_lists_its_tasks(cli, chain):
    assert re.search(r"b\(2 tasks\) +t2, t3\n", cli("graph", chain, "--fold").out)


def test_a_folded_view_says_that_it_has_no_tensors(cli, chain):
    assert "shows no tensors" in cli("graph", chain, "--fold", "--tensors").err


def test_tasks_joined_by_an_explicit_edge_show_their_own_tensors(cli, tmp_path):
    view = {"tensor_id": "7", "dtype": "INT8", "shape": [4], "start_offset": "2", "strides": [1]}
    content = {
        "tasks": [
            {"task_id": "0", "args": [{"idx": 0, "type": "OUTPUT"}]},
            {"task_id": "1", "args": [{"idx": 0, "type": "INPUT", **view}]},
        ],
        "tensors": [{"tensor_id": "7", "buffer_numel": "32"}],
        "edges": [{"pred": "0", "succ": "1", "arg": -1, "source": "explicit"}],
    }
    deps = save(tmp_path / "deps.json", content)
    expected = "arg 0 INPUT INT8 shape=[4] buffer_numel=32 start_offset=2 strides=[1]"
    printed = cli("graph", deps, "--tensors").out
    assert re.search(rf"\(t0\) +arg 0 OUTPUT\n.*\(t1\) +{re.escape(expected)}\n", printed)
    cli("graph", deps, "--tensors", "-o", "g.dot")
    assert expected in Path("g.dot").read_text()


@pytest.mark.parametrize("quick_from_size", [0, 400], ids=["quick layout", "full layout"])
def test_every_tooltip_of_an_svg_is_in_words(cli, chain, monkeypatch, quick_from_size):
    required("dot")
    monkeypatch.setattr(graphviz, "_QUICK_FROM_SIZE", quick_from_size)
    cli("graph", chain, "-o", "g.svg")
    titles = [element.text for element in ElementTree.parse("g.svg").iter("{http://www.w3.org/2000/svg}title")]
    assert "a(t0) \u2192 b(t3)\nexplicit" in titles
    assert [bool(re.search(r"\(t\d\)", title)) for title in titles] == [True] * 10


def test_launches_that_run_different_parts_show_the_whole_graph_or_one_part(cli, tmp_path):
    rows = [[0, task, task + 1, 10 * task + 1, 10 * task + 2, 0, 1 + task // 2] for task in range(6)]
    capture = make_raw(tmp_path / "run", rows, [(0, 1), (2, 3), (4, 5)])
    assert dot_edges(cli, capture) == [("t0", "t1"), ("t2", "t3"), ("t4", "t5")]
    assert dot_edges(cli, capture, "--launch", 1) == [("t2", "t3")]
