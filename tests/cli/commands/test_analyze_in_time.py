import pytest

from tests.support.captures import EXAMPLES
from tests.support.models import DENSE, model

LEVEL4 = EXAMPLES / "level4"


def test_a_window_reaches_the_figures(cli):
    result = cli("analyze", LEVEL4, "--from", "100us", "--to", "0.3ms", "--json")
    assert result.json["makespan_us"] == 200


def test_markdown_has_the_stages_as_a_table(cli):
    assert "| Stage | From | Time |" in cli("analyze", LEVEL4, "--markdown").out


def test_a_kernel_names_a_task_and_says_which(cli):
    assert "Of the kernel's 12 tasks, this one has the most time" in cli("analyze", LEVEL4, "--task", "q_proj").out


def test_a_report_describes_the_layer(cli, tmp_path):
    model(tmp_path / "model", [DENSE] * 4)
    cli("report", tmp_path / "model", "--layer", "2", "--layer-by", "qkv", "-o", tmp_path / "layer.html")
    assert "Layer 2 takes" in (tmp_path / "layer.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["analyze", "--markdown", "--json"], 2, "Choose one"),
        (["analyze", "--from", "100"], 2, "not a time"),
        (["report", "--from", "1s"], 1, "outside the run"),
        (["report", "--layer", "0", "--base", LEVEL4], 2, "whole runs"),
        (["convert", "--layer", "0"], 1, "No layers were found"),
    ],
)
def test_a_slip_gets_a_clear_error(cli, arguments, code, words):
    result = cli(*arguments, LEVEL4)
    assert words in result.err
    assert result.code == code
