"""Names stay as they are in every medium, and lines break where they can still be copied."""

import html

import pytest

import swimlane
from swimlane.model.caller import serving
from swimlane.model.values import Command, Option, Text
from swimlane.reports.page import Sentences
from swimlane.reports.text import as_text
from tests.support.chips import Task, chip_capture


def capture_of(folder, name, time_us):
    tasks = [
        Task(name, [(0, 2, time_us, 1, time_us + 1)]),
        Task("last", [(0, time_us + 9, time_us + 20, 1, 9000)], [0]),
    ]
    return chip_capture(folder, tasks)


@pytest.mark.parametrize("name", ["spin 2500 us", "spin us", "spin `fast` now", "spin  --fast", "spin {0} {x}"])
def test_a_kernel_keeps_its_name_in_every_medium(cli, tmp_path, name):
    base, new = capture_of(tmp_path / "base", name, 3000), capture_of(tmp_path / "new", name, 4000)
    analysis = swimlane.analyze(new, task="t0", what_if={name: 0.5})
    media = {
        "text": cli("analyze", new, "-v").out,
        "markdown": cli("analyze", new, "--markdown").out.replace("\\", ""),
        "comparison": cli("compare", base, new).out,
        "notebook": html.unescape(analysis._repr_html_()),
        "report": html.unescape(swimlane.report(new, base=base).read_text(encoding="utf-8").split("<footer")[0]),
    }
    for medium, written in media.items():
        # The page's scripts and its timeline are encoded, and could hold the word by chance.
        visible = " ".join(line for line in written.splitlines() if "<script" not in line)
        mentions = " ".join(visible.split()).split("spin")[1:]
        rest_of_name = " ".join(name.split()).removeprefix("spin")
        assert len(mentions) > 1, medium
        assert [each[:30] for each in mentions if not each.startswith(rest_of_name)] == [], medium


@pytest.mark.parametrize("option", [Option("scale", "add=0.5"), Command(["--scale", "add=0.5", "--early", "add"])])
def test_an_option_stays_on_one_line_with_its_value(option):
    for width in range(32, 70):
        with serving(command=True):
            assert "--scale add=0.5" in as_text([Sentences([Text("{}{}", "word " * 7, option)])], width=width)
