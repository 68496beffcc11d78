from pathlib import Path

import pytest

from tests.support.captures import EXAMPLES, copy_example


@pytest.mark.parametrize(("command", "name"), [("convert", "notes.md"), ("convert", "-"), ("report", "trace.json")])
def test_an_output_name_of_another_format_is_refused(cli, command, name):
    assert cli(command, EXAMPLES / "level1", "-o", name).code == 2
    assert not Path(name).exists()


@pytest.mark.parametrize("command", ["convert", "graph"])
def test_another_captures_file_is_not_overwritten(cli, tmp_path, command):
    other = copy_example("level2", tmp_path / "other") / "l2_perf_records.json"
    assert "never overwritten" in cli(command, EXAMPLES / "level1", "-o", other).err
