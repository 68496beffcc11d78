"""From a kernel's name, and the build's lines, to its place in the program."""

import re
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

import swimlane
from examples.synthetic.source import write_build, write_source
from swimlane.analysis.figures.kernels import kernel_costs
from tests.support.captures import EXAMPLES, listed, make, row

MAIN = """\
import pypto.language as pl
from attention import attend
open("was_run", "w")

@pl.jit
def layer(x):
    with pl.at(level=pl.Level.CORE_GROUP, name_hint="norm"):  # 7
        x = scale(x)
    for i in pl.spmd(  # 9
        4,
        name_hint="proj", allow_early_resolve=True,
    ):
        x = pl.matmul(x, x)

    with pl.at(name_hint="cast"):  # 15
        x = pl.cast(x)
    with pl.at(name_hint="cast"):  # 17
        x = pl.cast(x)
    with pl.at(level=pl.Level.CORE_GROUP):  # 19
        x = pl.exp(x)
    with pl.at(level=pl.Level.CORE_GROUP):  # 21
        x = pl.log(x)
    with pl.at(name_hint="proj_2"):  # 23
        x = pl.abs(x)
    pl.spmd_submit(self.gather, x, core_num=8)  # 25
    return relu(x)

def tail(x):
    with pl.at(name_hint="norm"):  # 29
        x = scale(x)

@pl.function(type=pl.FunctionType.InCore)
def relu(x):  # 33
    return pl.relu(x)

@pl.jit.incore
def gather(x):
    return pl.gather(x)

def scale(x):
    return pl.mul(x, 2)  # 41
"""
ATTENTION = """\
import pypto.language as lang  # 矩阵
def attend(x):
    with lang.spmd(BLOCKS, name_hint="qk_pv", **flags) as tid:
        x = lang.matmul(x, x)
"""
PLACES = {
    "norm": ["main.py:7"],
    "tail_norm": ["main.py:29"],
    "proj": ["main.py:9"],
    "proj_2": ["main.py:23"],
    "cast": ["main.py:15", "main.py:17"],
    "cast_0": ["main.py:15", "main.py:17"],
    "layer_incore_0": ["main.py:19"],
    "layer_incore_1": ["main.py:21"],
    "gather": ["main.py:25"],
    "relu": ["main.py:33"],
    "qk_pv_aic": ["attention.py:3"],
    "qk_pv_aiv": ["attention.py:3"],
    "qk_pv_0_aic": ["attention.py:3"],
    "other_norm": [],
}

PROGRAMS = dict(
    each.split("\n", 1) for each in Path(__file__).with_name("source_programs.txt").read_text().split("=== ")[1:]
)


@pytest.fixture
def main(tmp_path):
    (tmp_path / "main.py").write_text(MAIN)
    (tmp_path / "attention.py").write_text(ATTENTION, encoding="utf-8-sig", newline="\r\n")
    (tmp_path / "other_model.py").write_text('with pl.at(name_hint="proj"):\n    pass\n')
    return tmp_path / "main.py"


@pytest.fixture
def build(tmp_path):
    return tmp_path / "build_output" / "layer_1"


def run_of(build, names=PLACES, **task):
    rows = [row(at, 0, 10 * at + 1, 10 * at + 9, kernel=at) for at in range(len(names))]
    tasks = [listed(at, at, **task) for at in range(len(names))]
    return make(build / "dfx_outputs", rows, [], tasks=tasks, names=list(names))


def places_in(capture, **options):
    kernels = kernel_costs(swimlane.load(capture, **options)._run.schedules[0])
    return {each.kernel: [f"{Path(at.file).name}:{at.line}" for at in each.source] for each in kernels}


def findings_of(capture, **options):
    return {each.code: each for each in swimlane.load(capture, **options).findings if "source" in each.code}


def test_each_way_of_naming_leads_back_and_nothing_is_run(main, build, monkeypatch):
    monkeypatch.chdir(main.parent)
    assert places_in(run_of(build), source=main) == PLACES
    assert findings_of(run_of(build), source=main)["kernels_without_source"].examples == ("other_norm",)
    assert not Path("was_run").exists()


@pytest.mark.parametrize(
    ("names", "places"),
    [
        (["proj_2", "proj", "proj_0", "proj_1", "proj_2_0"], ["main.py:9", "main.py:23"]),
        (["layer_incore_1", "layer_incore_0", "layer_incore_2"], ["main.py:19", "main.py:21"]),
        (["norm", "norm_0"], ["main.py:7", "main.py:29"]),
    ],
)
def test_a_name_that_several_scopes_could_have_lists_them_all(main, build, names, places):
    assert places_in(run_of(build, names), source=main)[names[0]] == places


@pytest.mark.parametrize("title", PROGRAMS)
def test_each_shape_of_program_gives_the_places_that_its_comments_name(title, tmp_path, build):
    expected, operations = defaultdict(list), defaultdict(list)
    for name, text in (each.split("\n", 1) for each in PROGRAMS[title].split("--- ")[1:]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        for number, line in enumerate(text.splitlines(), 1):
            mark = re.search("# (is|may be|op|both|none) (.*)", line)
            for kernel in mark[2].split() if mark else ():
                operations[kernel] += [(f"/gone/{name}", number)] * (mark[1] in ("op", "both"))
                if mark[1] != "op":
                    expected[kernel] += [f"{Path(name).name}:{number}"] * (mark[1] != "none")
    write_build(build, {kernel: places for kernel, places in operations.items() if places})
    found = places_in(run_of(build, list(expected)), source=tmp_path / "model.py")
    assert {kernel: set(own) for kernel, own in found.items()} == {kernel: set(own) for kernel, own in expected.items()}


def test_calls_that_multiply_are_not_followed_to_their_end(main, build):
    doubling = "".join(f"def f{depth}():\n    f{depth + 1}(), f{depth + 1}()\n" for depth in range(60))
    main.write_text(MAIN.replace("return relu(x)", "f0()") + doubling)
    assert places_in(run_of(build, ["cast", "cast_0"]), source=main)["cast"] == ["main.py:15", "main.py:17"]


def test_a_batch_notices_an_edit_of_the_source(main, build, tmp_path):
    write_build(build, {"cast": [(main, 18)]})
    capture = run_of(build, ["cast"])

    def is_skipped():
        return swimlane.batch(capture, tmp_path / "traces").skipped.item()

    moved = main.rename(tmp_path / "away")
    assert [is_skipped(), is_skipped()] == [False, True]
    moved.rename(main)
    assert [is_skipped(), is_skipped()] == [False, True]
    main.write_text("\n" + MAIN)
    assert [is_skipped(), is_skipped()] == [False, True]


def test_a_folder_has_all_of_its_models(main, build):
    assert places_in(run_of(build), source=main.parent)["proj"] == ["main.py:9", "other_model.py:1"]


@pytest.mark.parametrize(("built_in", "is_named"), [("here", False), ("/gone", False), ("/gone", True)])
def test_the_build_tells_apart_scopes_that_share_a_hint(main, build, built_in, is_named):
    file = main if built_in == "here" else f"{built_in}/main.py"
    attention = Path(file).with_name("attention.py")
    operations = {"cast": [(file, 6), (file, 18)], "cast_0": [(file, 16)], "norm": [(file, 41)]}
    write_build(build, operations | {"qk_pv": [(attention, 4)]})
    places = places_in(run_of(build), source=main if is_named else None)
    assert (places["cast"], places["cast_0"], places["norm"]) == (["main.py:17"], ["main.py:15"], ["main.py:7"])
    assert places["qk_pv_aiv"] == ["attention.py:3"]
    assert places["proj"] == (["main.py:9"] if is_named else [])


def test_without_the_file_the_build_gives_a_line_of_the_body(build):
    write_build(build, {"cast": [(r"/gone/\E7\9F\A9.py", 18), (r"/gone/\E7\9F\A9.py", 19)]})
    rank = build / "dfx_outputs" / "rank0" / "d0"
    shutil.move(run_of(build / "elsewhere", ["cast"]), rank)
    assert places_in(rank) == {"cast": ["\u77e9.py:18"]}


def test_the_lines_of_a_build_count_for_nothing_once_the_file_has_changed(main, build):
    write_build(build, {"cast": [(main, 18)], "cast_0": [(main, 16)], "proj": [(main, 13)], "relu": [(main, 34)]})
    main.write_text("\n\n" + MAIN)
    assert places_in(run_of(build))["cast"] == ["main.py:17", "main.py:19"]
    assert "changed since the build" in findings_of(run_of(build))["stale_source"].message


@pytest.mark.parametrize(
    ("kernel", "task", "disagreement"),
    [
        ("proj", {"block_num": 4, "early_dispatch": True}, None),
        ("proj", {"block_num": 6}, "4 blocks there, but the run had 6"),
        ("proj", {"early_dispatch": False}, "allow_early_resolve is True there, but was False"),
        ("cast", {"early_dispatch": True}, "allow_early_resolve is False there, but was True"),
        ("gather", {"block_num": 2}, "8 blocks there, but the run had 2"),
        ("qk_pv", {"block_num": 6, "early_dispatch": True}, None),
    ],
)
def test_source_that_disagrees_with_the_graph_is_stale(main, build, kernel, task, disagreement):
    stale = findings_of(run_of(build, [kernel], **task), source=main).get("stale_source")
    assert (stale and stale.examples[0].rpartition(": ")[2]) == disagreement


@pytest.mark.parametrize(("more", "is_stale"), [("", True), ("BLOCKS *= 2", False), ("def main(BLOCKS): pass", False)])
def test_a_block_count_may_be_a_constant_that_nothing_else_binds(main, build, more, is_stale):
    main.write_text(f'BLOCKS = 4\ndef f():\n    for i in pl.spmd(BLOCKS, name_hint="proj"):\n        pass\n{more}')
    assert ("stale_source" in findings_of(run_of(build, ["proj"], block_num=8), source=main)) == is_stale


def test_a_source_that_holds_no_kernel_of_the_run_is_said_to_be_idle(main, build):
    assert "idle_option" in {each.code for each in swimlane.load(run_of(build, ["elsewhere"]), source=main).findings}


@pytest.mark.parametrize("content", ['with pl.at(name_hint="proj"', "\0" * (2**22 + 1)], ids=["broken", "large"])
def test_a_file_that_does_not_parse_is_named_and_passed_over(main, build, content):
    main.with_name("attention.py").write_text(content)
    places = places_in(run_of(build), source=main)
    assert (places["norm"], places["qk_pv_aic"]) == (["main.py:7"], [])
    assert places["proj"] == ([] if "proj" in content else ["main.py:9"])  # it may be the one in that file
    assert "attention.py" in findings_of(run_of(build), source=main)["unreadable_source"].message


def test_a_broken_file_of_the_build_costs_only_its_kernel(main, build):
    write_build(build, {"cast": [(main, 16)]})
    (build / "ptoas" / "cast_0.pto").write_bytes(b"\x89PNG")
    assert places_in(run_of(build, ["cast", "cast_0"])) == {"cast": ["main.py:15"], "cast_0": []}
    assert any("cast_0.pto" in each.message for each in swimlane.load(run_of(build)).findings)


def test_a_path_without_source_is_an_error(build, tmp_path):
    for path, problem in ((tmp_path / "typo.py", "no such file"), (tmp_path, "has no Python file")):
        with pytest.raises(swimlane.SwimlaneError, match=problem):
            swimlane.load(run_of(build), source=path)


def test_the_place_shows_everywhere(tmp_path, cli, drawn):
    capture, source = EXAMPLES / "tuned", tmp_path / "layer.py"
    lines = write_source(capture, source)
    analysis = swimlane.analyze(capture, source=source)
    expected = {each.kernel: f"{source}:{lines[each.family]}" for each in analysis.kernels.itertuples()}
    assert dict(zip(analysis.kernels.kernel, analysis.kernels.source, strict=True)) == expected
    assert {bar.args["kernel"]: bar.args["source"] for bar in drawn(capture, source=source).on_cores()} == expected
    report = swimlane.report(capture, tmp_path / "report.html", source=source).read_text()
    text = cli("analyze", capture, "--source", source, "-v").out
    assert all(f"layer.py:{line}" in text and f"layer.py:{line}" in report for line in lines.values())
    first = analysis.to_dict()["kernels"][0]
    assert first["source"] == [{"file": str(source), "line": lines[first["family"]]}]
    assert not findings_of(capture, source=source)
