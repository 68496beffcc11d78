"""An option that cannot act says so, and one that can does not."""

from pathlib import Path

import pytest

from tests.support.chips import Task, chip_capture
from tests.support.ranks import late_pair, rank


@pytest.fixture
def cli(cli):
    """With some captures in its working folder."""
    rank(Path("one"), [("mm", 10), ("add", 5)])
    chip_capture(Path("no_graph"), [Task("mm", [(0, 0, 10)])], has_graph=False)
    late_pair(Path("paired"))
    rank(late_pair(Path("unpaired")) / "rank0/d1", [("mm", 5)])
    return cli


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("analyze unpaired --collective add", "nothing tells which launches ran together"),
        ("analyze one --collective add", "the capture of one chip"),
        ("analyze paired --collective add", None),
        ("analyze one -v --json", "the JSON holds everything"),
        ("compare one one --rank fastest", "several chips"),
        ("compare paired paired --rank fastest", None),
        ("compare one one --paired", "only one run"),
        ("compare one one --overhead", "only -o writes a trace"),
        ("compare one one --arrows none -o t.json", None),
        ("simulate one --scale mm=0.5 --arrows none", "only -o writes a trace"),
        ("convert no_graph --arrows gating", "no dependency graph"),
        ("convert one --arrows gating", None),
        ("convert one --no-browser", "only --open"),
        ("graph one --depth 2", "from --task"),
        ("graph one --depth 2 --task 0", None),
    ],
)
def test_an_option_says_if_it_cannot_act(cli, command, reason):
    result = cli(*command.split())
    told = " ".join((result.out + result.err).split())
    assert result.code == 0
    assert ("idle_option" in told) == bool(reason)
    assert reason is None or reason in told
