"""`--json` on the commands that write files, and `analyze --brief`."""

import csv
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

import swimlane
from tests.support.captures import EXAMPLES, HOSTILE_NAME, ROOT, make, read, row


def printed(cli, schema, *arguments):
    result = cli(*arguments, "--json")
    Draft202012Validator(read(ROOT / "schemas" / f"{schema}-output.schema.json")).validate(result.json)
    return result


@pytest.fixture
def triangle(tmp_path):
    rows = [row(task, 0, 10 * task, 10 * task + 4, kernel=task // 2) for task in range(3)]
    return make(tmp_path / "run", rows, [(0, 1), (1, 2), (0, 2)], names=["a", HOSTILE_NAME])


def test_convert_tells_what_it_wrote_and_each_kernels_time(cli, triangle):
    result = printed(cli, "convert", "convert", triangle, "-o", "t.json", "-v").json
    slices = [event for event in read(Path(result["path"]))["traceEvents"] if event["ph"] == "X"]
    assert (result["slices"], result["size_bytes"]) == (len(slices), Path("t.json").stat().st_size)
    assert [(each["kernel"], each["exec_us"]) for each in result["totals"]["kernels"]] == [("a", 8), (HOSTILE_NAME, 4)]
    assert result["info"] == cli("info", triangle, "--json").json


def test_graph_gives_its_view_and_what_the_view_hides(cli, triangle):
    assert printed(cli, "graph", "graph", triangle).json["view"] is None
    result = printed(cli, "graph", "graph", triangle, "--reduce", "--tensors", "-o", "g.dot").json
    view = result["view"]
    assert (result["tasks"], result["edges"], result["path"]) == (3, 3, "g.dot")
    assert [node["kernel"] for node in view["nodes"]] == ["a", "a", HOSTILE_NAME]
    assert [(edge["pred"], edge["succ"]) for edge in view["edges"]] == [(0, 1), (1, 2)]
    assert [(edge["pred"], edge["via"], edge["succ"]) for edge in view["hidden"]] == [(0, 1, 2)]


def test_batch_gives_its_summary_also_when_a_capture_fails(cli, triangle, tmp_path):
    (tmp_path / "cut").mkdir()
    (tmp_path / "cut" / "l2_perf_records.json").write_text('{"tasks": [')
    result = printed(cli, "batch", "batch", triangle, tmp_path / "cut", "-o", "out", "-j", 1)
    assert (result.code, result.json["converted"], result.json["up_to_date"], result.json["failed"]) == (1, 1, 0, 1)
    with Path("out/summary.csv").open(encoding="utf-8-sig", newline="") as summary:
        assert [line["path"] for line in csv.DictReader(summary)] == [each["path"] for each in result.json["captures"]]


def test_the_brief_is_a_part_of_the_whole_answer(cli):
    capture = EXAMPLES / "two_ranks"
    brief = printed(cli, "analyze-brief", "analyze", capture, "--brief").json
    whole = cli("analyze", capture, "--json").json
    left_out = brief.pop("left_out")
    assert brief == {key: whole[key][: -left_out[key]] if key in left_out else whole[key] for key in brief}


@pytest.mark.parametrize("length", [10, 700, 9000])
def test_the_brief_stays_small_and_counts_what_it_cuts(cli, tmp_path, length):
    rows = [row(task, 0, 10 * task, 10 * task + 9, kernel=task) for task in range(6)]
    run = make(tmp_path / "run", rows, [(task, task + 1) for task in range(5)], names=[c * length for c in "abcdéf"])
    result = cli("analyze", run, "--brief", "--json")
    assert len(result.out.encode()) <= 6000
    assert len(result.json["leverage"]) + result.json["left_out"].get("leverage", 0) == 5
    assert bool(result.json["left_out"]) == (length > 10)
    assert swimlane.analyze(run).to_dict(brief=True) == result.json


def test_the_brief_text_has_the_verdict_but_no_tables_of_kernels(cli):
    brief, whole = (cli("analyze", EXAMPLES / "level4", *more).out for more in (["--brief"], []))
    assert brief.startswith("Verdict")
    assert set(brief.splitlines()) < set(whole.splitlines())
    assert "Critical path" not in brief


@pytest.mark.parametrize("arguments", [("analyze", "--brief", "-v"), ("convert", "--json", "--open")])
def test_options_that_exclude_each_other_are_refused(cli, triangle, arguments):
    assert cli(*arguments, triangle).code == 2
