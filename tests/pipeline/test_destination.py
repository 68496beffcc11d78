import gzip
import shutil
from pathlib import Path

import pytest

import swimlane
from tests.support.captures import EXAMPLES, copy_example, make, row


@pytest.mark.parametrize(
    ("command", "name"),
    [("convert", "notes.md"), ("convert", "-"), ("report", "trace.json"), ("report", "t.pftrace.gz")],
)
def test_an_output_name_of_another_format_is_refused(cli, command, name):
    assert cli(command, EXAMPLES / "level1", "-o", name).code == 2
    assert not Path(name).exists()


@pytest.mark.parametrize("command", ["convert", "graph"])
def test_another_captures_file_is_not_overwritten(cli, tmp_path, command):
    other = copy_example("level2", tmp_path / "other") / "l2_perf_records.json"
    assert "never overwritten" in cli(command, EXAMPLES / "level1", "-o", other).err


@pytest.mark.parametrize("source", ["l2_perf_records.json", "deps.json", "name_map.json"])
@pytest.mark.parametrize(("name", "pack"), [("after.json", bytes), ("after.json.gz", gzip.compress)])
@pytest.mark.parametrize("command", ["convert", "graph"])
def test_an_input_is_told_by_its_content(cli, tmp_path, command, source, name, pack):
    capture = make(tmp_path / "run", [row(0, 0, 0, 1)], [])
    content = pack((EXAMPLES / "level2" / source).read_bytes())
    Path(name).write_bytes(content)
    assert "never overwritten" in cli(command, capture, "-o", name).err
    assert Path(name).read_bytes() == content


def test_records_under_the_default_name_are_kept_too(tmp_path):
    shutil.copy(EXAMPLES / "level2" / "l2_perf_records.json", tmp_path / "merged_swimlane.json")
    assert swimlane.convert(EXAMPLES / "level1", tmp_path).path.name == "merged_swimlane.alt1.json"
    assert (tmp_path / "merged_swimlane.json").read_bytes() == (
        EXAMPLES / "level2" / "l2_perf_records.json"
    ).read_bytes()


@pytest.mark.parametrize(
    ("command", "name"), [("convert", "t.json"), ("convert", "t.pftrace.gz"), ("graph", "g.json"), ("report", "r.html")]
)
def test_a_command_replaces_its_own_output(cli, command, name):
    cli(command, EXAMPLES / "level1", "-o", name)
    assert cli(command, EXAMPLES / "level1", "-o", name).code == 0


@pytest.mark.parametrize(("command", "name"), [("convert", "merged_swimlane.json"), ("report", "swimlane_report.html")])
def test_a_slash_makes_a_folder(cli, command, name):
    cli(command, EXAMPLES / "level1", "-o", "new/")
    assert Path("new", name).is_file()


@pytest.mark.parametrize("name", ["summary.csv", "kernels.csv"])
@pytest.mark.parametrize("content", ["path,owner,price\n", "path\n", "\n"])
def test_a_batch_leaves_a_folder_with_a_foreign_table_alone(cli, name, content):
    Path(name).write_text(content)
    assert f"{name}: this is another table" in cli("batch", EXAMPLES / "level1", "-o", ".").err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {name: content}


def test_an_export_replaces_its_own_tables_but_not_a_batchs(tmp_path):
    analysis = swimlane.analyze(EXAMPLES / "level1")
    assert analysis.export(tmp_path / "own") == analysis.export(tmp_path / "own")
    swimlane.batch(EXAMPLES / "level1", tmp_path / "batch")
    with pytest.raises(swimlane.SwimlaneError, match="another table"):
        analysis.export(tmp_path / "batch")


RUNTIME_TRACE = '{"traceEvents": [{"args": {"name": "Worker View"}, "name": "process_name", "ph": "M", "pid": 4}]}'


def test_the_runtimes_trace_is_kept_where_it_is_all_that_is_left_of_a_run(cli, tmp_path):
    (tmp_path / "kept").mkdir()
    (trace := tmp_path / "kept" / "merged_swimlane.json").write_text(RUNTIME_TRACE)
    assert "never overwritten" in cli("convert", EXAMPLES / "level1", "-o", trace).err
    assert trace.read_text() == RUNTIME_TRACE


def test_the_runtimes_trace_is_kept_beside_its_records_unless_it_is_named(cli, tmp_path):
    folder = copy_example("level1", tmp_path / "run")
    (theirs := folder / "merged_swimlane.json").write_text(RUNTIME_TRACE)
    for _ in range(2):
        assert "merged_swimlane.alt1.json is written instead" in cli("convert", folder).err
    assert len(list(folder.glob("merged*"))) == 2
    assert theirs.read_text() == RUNTIME_TRACE
    assert swimlane.convert(folder, theirs).path.read_text() != RUNTIME_TRACE


@pytest.mark.parametrize("write", [swimlane.convert, swimlane.report])
@pytest.mark.parametrize("lost", ["deps.json", "name_map.json"])
def test_an_output_with_less_does_not_replace_a_fuller_one(tmp_path, write, lost):
    folder = copy_example("level2", tmp_path / "run")
    full = Path(write(folder))
    content = full.read_bytes()
    assert Path(write(folder)) == full
    (folder / lost).unlink()
    assert Path(write(folder)) == Path(write(folder)) != full
    assert full.read_bytes() == content


@pytest.mark.parametrize(
    "selection", [{"kernels": "*"}, {"cores": "aic"}, {"arrows": "none"}, {"views": "worker"}, {"from_time": 1}]
)
def test_a_whole_trace_replaces_a_selection_but_not_the_reverse(tmp_path, selection):
    def name(**options):
        return swimlane.convert(EXAMPLES / "level2", tmp_path, **options).path.name

    assert name(**selection) == name() == name(overhead=True) == "merged_swimlane.json"
    assert name(**selection) == name(**selection) == "merged_swimlane.alt1.json"


def test_other_records_get_another_name_which_is_no_second_run(tmp_path):
    first, second = (swimlane.convert(EXAMPLES / name, tmp_path).path for name in ("level1", "level2"))
    assert first != second
    assert swimlane.load(tmp_path).rows.equals(swimlane.load(first).rows)
    assert len(swimlane.load(second).rows) == len(swimlane.load(EXAMPLES / "level2").rows)


def test_a_converted_trace_is_named_after_its_source(tmp_path):
    source = swimlane.convert(EXAMPLES / "level1", tmp_path / "before.json.gz")
    assert swimlane.convert(source).path == tmp_path / "converted_before.json"


def test_a_selection_may_be_an_iterator(tmp_path):
    with pytest.raises(swimlane.SwimlaneError, match="absent"):
        swimlane.convert(EXAMPLES / "level2", tmp_path, kernels=iter(["absent"]))


@pytest.mark.parametrize("comparison", [[], ["--base", EXAMPLES / "level2"]])
def test_a_report_says_why_it_took_another_name(cli, comparison):
    Path("swimlane_report.html").write_text("mine")
    result = cli("report", EXAMPLES / "level1", "-o", ".", *comparison)
    assert "swimlane_report.html is kept" in result.err
    assert "Wrote swimlane_report.alt1.html" in result.out
    assert Path("swimlane_report.html").read_text() == "mine"
