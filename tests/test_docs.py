"""What the docs and the help texts show is run."""

import re
import shlex
import shutil
from contextlib import redirect_stdout
from io import StringIO

import matplotlib
import pytest
from typer.main import get_command

import swimlane
from swimlane.cli.app import COMMANDS, build_app
from swimlane.model.findings import FindingKind
from swimlane.viewer.server import TraceServer
from tests.support.captures import EXAMPLES, ROOT
from tests.support.programs import required, trace_processor

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.fixture
def shell(cli, monkeypatch):
    """Runs a line beside a copy of the examples. `open` serves on a free port, and nobody need fetch."""
    shutil.copytree(EXAMPLES, "examples")
    matplotlib.use("agg")
    monkeypatch.setenv("PERFETTO_SHELL", trace_processor())
    monkeypatch.setattr(TraceServer, "serve_once", lambda server, _: server.trace.exists())

    def run(line):
        program, *arguments = shlex.split(line, comments=True)
        if arguments[0] == "graph":
            required("dot")
        result = cli(*arguments, *["--no-browser", "--port=0"] * (arguments[0] == "open"))
        assert program == "swimlane", line
        assert result.code == 0, line
        return result.out

    return run


@pytest.mark.parametrize(
    "page", [page for page in PAGES if re.search("```(sh|python|sql)", text_of(page))], ids=lambda page: page.name
)
def test_the_blocks_of_a_page_run_and_its_output_is_real(page, shell):
    printed, namespace = "", {}
    for language, block in re.findall(r"^```(sh|python|sql|text)\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE):
        if language == "sh":
            printed = " ".join(" ".join(map(shell, block.splitlines())).split())
        elif language == "python":
            with redirect_stdout(StringIO()) as output:
                exec(block, namespace)
            printed = " ".join(output.getvalue().split())
        elif language == "sql":
            assert len(swimlane.query("examples/level4", block))
        else:
            assert " ".join(block.split()) in printed


@pytest.mark.parametrize("command", COMMANDS)
def test_the_example_in_the_help_runs(command, shell):
    assert shell(get_command(build_app()).commands[command].help.partition("Example:")[2])


def test_every_option_and_finding_is_documented():
    options = {
        name
        for command in get_command(build_app()).commands.values()
        for each in command.get_params(command.context_class(command))
        for name in each.opts
        if name[0] == "-"
    }
    assert {name for name in options if f"`{name}" not in text_of(ROOT / "docs" / "commands.md")} == set()
    codes = {kind.code for kind in FindingKind}
    assert {code for code in codes if f"`{code}`" not in text_of(ROOT / "docs" / "findings.md")} == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert anchor in [
                re.sub(r"[^\w-]", "", title.lower().replace(" ", "-"))
                for title in re.findall("^#+ (.*)", text_of(target), re.MULTILINE)
            ]
