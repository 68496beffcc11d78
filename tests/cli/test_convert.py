import re
from pathlib import Path

import pytest

from swimlane.cli import convert
from tests.support.captures import (
    EXAMPLES,
    HOSTILE_NAME,
    SHARED,
    copy_example,
    make,
    needs_real_captures,
    phase,
    read,
    row,
)

REFERENCE = SHARED / "captures" / "reference-totals.json"


@needs_real_captures
@pytest.mark.parametrize(
    ("name", "totals"),
    read(REFERENCE).items() if REFERENCE.exists() else [],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_scraped_lines_equal_the_runtimes(cli, name, totals):
    lines = cli("convert", SHARED / "captures" / name, "-o", "t.json").out.splitlines()
    assert f"TOTAL {totals['rows']} {totals['exec_us']:.2f} {totals['latency_us']:.2f}" in lines
    assert f"Total Test Time: {totals['total_test_time_us']:.2f} us" in lines


def test_the_table_has_count_exec_latency_head_and_tail(cli, tmp_path):
    rows = [row(0, 0, 1, 4, 0, 6), row(1, 0, 8, 13, 5, 15), row(2, 10, 1, 3, 0.5, 4.5, kernel=1)]
    lines = [line.split() for line in cli("convert", make(tmp_path, rows, names=["mm", "add"])).out.splitlines()]
    assert ["0", "mm", "2", "8.00", "80.0%", "4.00", "8.00", "50.0%", "2.00", "2.00"] in lines
    assert ["TOTAL", "3", "10.00", "20.00"] in lines
    assert ["Total", "Test", "Time:", "15.00", "us"] in lines


def test_at_level_one_scheduler_figures_are_absent(cli, tmp_path):
    printed = cli("convert", make(tmp_path, [row(0, 0, 1, 4)], names=["mm"])).out
    assert re.search(r"mm +1 +3.00 +100.0% +3.00 +- +- +- +-\n", printed)
    assert "\nTOTAL 1 3.00 -\n" in printed
    assert "Total Test Time" not in printed


@pytest.mark.parametrize("command", [["convert", "-v"], ["info"], ["analyze", "-v"], ["graph", "--fold"]])
def test_a_kernel_name_cannot_control_the_terminal_or_forge_a_line(cli, tmp_path, command):
    folder = make(tmp_path, [row(0, 0, 1, 4), row(1, 0, 4, 5)], [(0, 1)], names=[f"{HOSTILE_NAME}\nTOTAL 9 9 9"])
    printed = cli(*command, folder).out
    assert "<img src=x" in printed and "\u77e9\u9635" in printed
    assert "\x1b" not in printed and "\nTOTAL 9" not in printed


def test_the_default_output_lies_beside_the_input_and_a_folder_gets_that_name(cli, tmp_path):
    folder = copy_example("level1", tmp_path / "run")
    assert [cli("convert", folder, *output).code for output in ([], ["-o", f"{tmp_path}/new/"])] == [0, 0]
    assert (folder / "merged_swimlane.json").read_bytes() == (tmp_path / "new" / "merged_swimlane.json").read_bytes()


def test_a_large_json_trace_names_the_better_format(cli, monkeypatch):
    assert cli("convert", EXAMPLES / "level4", "-o", "t.json").err == ""
    monkeypatch.setattr(convert, "_COMFORTABLE_JSON_BYTES", 1000)
    assert ".pftrace" in cli("convert", EXAMPLES / "level4", "-o", "t.json.gz").err
    assert cli("convert", EXAMPLES / "level4", "-o", "t.pftrace").err == ""


def test_info_counts_what_the_capture_holds(cli, tmp_path):
    rows = [row(0, 0, 1, 2, 0, 3), row(0, 10, 1, 2, 0, 3), row(1, 0, 5, 6, 4, 7)]
    steps = [phase(kind, 0, 0, task_id=task) for task in (0, 1) for kind in ("orch_lookup", "orch_fanin")]
    blocks = {
        "aicpu_scheduler_phases": [[], [phase("idle", 0, 9), phase("wire", 9, 9)]],
        "aicpu_orchestrator_phases": [steps],
        "core_to_thread": [1],
    }
    folder = make(tmp_path, rows, [(0, 1), (0, 1)], level=2, names=["k"], **blocks)
    expected = {
        "generation": "R2",
        "level": 2,
        "rows": 3,
        "tasks": 2,
        "edges": 1,
        "edge_source": "deps",
        "edges_by_source": {"explicit": 1},
        "tasks_by_kind": {"plain": 1, "mix": 1},
        "cores": {"aic": [0], "aiv": [10]},
        "time_range": {"first_start_us": 1, "last_end_us": 6, "first_dispatch_us": 0, "last_finish_us": 7},
        "scheduler_threads": [{"thread": 1, "records": 2, "by_kind": {"idle": 1, "wire": 1}}],
        "submissions": 2,
        "core_to_thread": [1],
        "kernel_names": {"0": "k"},
        "findings": [],
    }
    assert cli("info", folder, "--json").json.items() >= expected.items()
    dump = cli("info", folder).out.partition("\nFindings")[0]
    assert "1 idle, 1 wire" in dump
    assert cli("convert", folder, "-v").out.startswith(dump)


@pytest.mark.parametrize(("command", "name"), [("convert", "notes.md"), ("convert", "-"), ("report", "trace.json")])
def test_an_output_name_of_another_format_is_refused(cli, command, name):
    assert (cli(command, EXAMPLES / "level1", "-o", name).code, Path(name).exists()) == (2, False)


@pytest.mark.parametrize("command", ["convert", "graph"])
def test_another_captures_file_is_not_overwritten(cli, tmp_path, command):
    other = copy_example("level2", tmp_path / "other") / "l2_perf_records.json"
    assert "never overwritten" in cli(command, EXAMPLES / "level1", "-o", other).err
