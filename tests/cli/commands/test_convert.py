import re

import pytest

from swimlane.cli import console
from tests.support.captures import EXAMPLES, SHARED, copy_example, make, needs_real_captures, read, row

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


def test_the_default_output_lies_beside_the_input_and_a_folder_gets_that_name(cli, tmp_path):
    folder = copy_example("level1", tmp_path / "run")
    assert [cli("convert", folder, *output).code for output in ([], ["-o", f"{tmp_path}/new/"])] == [0, 0]
    assert (folder / "merged_swimlane.json").read_bytes() == (tmp_path / "new" / "merged_swimlane.json").read_bytes()


def test_a_large_json_trace_names_the_better_format(cli, monkeypatch):
    assert cli("convert", EXAMPLES / "level4", "-o", "t.json").err == ""
    monkeypatch.setattr(console, "_COMFORTABLE_JSON_BYTES", 1000)
    assert ".pftrace" in cli("convert", EXAMPLES / "level4", "-o", "t.json.gz").err
    assert cli("convert", EXAMPLES / "level4", "-o", "t.pftrace").err == ""
