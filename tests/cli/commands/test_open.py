import socket
import subprocess
import sys
import webbrowser
from queue import SimpleQueue

import pytest

import swimlane
from tests.support.browser import browser_page, rows_in_ui, served, slices_in_ui
from tests.support.captures import EXAMPLES, ROOT
from tests.support.programs import perfetto_ui

UI = "https://ui.perfetto.dev"


def test_without_a_browser_it_prints_the_link_and_the_tunnel_then_gives_up(cli):
    result = cli("open", EXAMPLES / "level1", "--no-browser", "--port", 0, "--timeout", 0)
    assert f"{UI}/#!/?url=http://127.0.0.1:" in result.out
    assert "ssh -L " in result.out
    assert result.code == 1
    assert "No browser fetched" in result.err
    assert not list((EXAMPLES / "level1").glob("*.pftrace"))


def test_the_link_is_not_put_on_the_command_line_of_the_browser(cli, monkeypatch):
    started = SimpleQueue()
    monkeypatch.setenv("BROWSER", "any")
    monkeypatch.setattr(webbrowser, "open", started.put)
    cli("open", EXAMPLES / "level1", "--port", 0, "--timeout", 0)
    assert started.get(timeout=60).startswith("file://")


def test_a_busy_port_gets_a_clear_message(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("open", EXAMPLES / "level1", "--no-browser", "--port", port := taken.getsockname()[1])
    assert result.code == 1
    assert f"Port {port} on 127.0.0.1 is busy" in result.err


def test_the_real_ui_gets_the_trace_from_both_commands_and_from_the_notebook_button(tmp_path):
    """One test, since the UI takes only port 9001."""
    capture, slices = EXAMPLES / "level4", swimlane.convert(EXAMPLES / "level4", tmp_path / "t.json").slices
    plain, expanding = "/#!/?url=", "&startupCommands="
    with served(perfetto_ui()) as ui, served(tmp_path) as notebook, browser_page() as page:
        for arguments, link, rows in (
            (["open", capture], plain, {"Critical Path"}),
            (["open", capture], expanding, {"Critical Path", "AIC_0", "Sched_0"}),
            (["convert", capture, "--open", "-o", tmp_path / "t.json.gz"], expanding, {"Path", "AIC_0"}),
        ):
            command = [sys.executable, "-m", "swimlane", *arguments, "--no-browser", "--ui-url", ui]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=ROOT) as child:
                try:
                    tab = page.context.new_page()
                    tab.goto(next(line.strip() for line in child.stdout if link in line))
                    assert slices_in_ui(tab) == slices
                    shown = rows_in_ui(tab)
                    assert any(name.endswith("Path") for name in shown[:3])  # under the layers and stages
                    assert rows <= set(shown)
                    assert child.wait(60) == 0
                    tab.close()
                finally:
                    child.terminate()

        (tmp_path / "index.html").write_text(swimlane.load(capture).open_in_perfetto(ui_url=ui)._repr_html_())
        page.goto(notebook)
        with page.expect_popup() as popup:
            page.get_by_text("Open in Perfetto").click()
        assert slices_in_ui(popup.value) == slices
        shown = rows_in_ui(popup.value)
        assert "Critical Path" in shown[:3]
        assert "AIC_0" in shown


@pytest.mark.parametrize("url", ["ui.perfetto.dev", "javascript:alert(1)", "https://a\r\nb"])
def test_a_ui_url_must_be_a_web_address(cli, url):
    assert cli("open", EXAMPLES / "level1", "--ui-url", url).code == 2


def test_a_refused_permission_and_the_way_round_it_are_told_beside_the_link_and_at_the_end(cli):
    trace = swimlane.convert(EXAMPLES / "level1", "t.json").path
    result = cli("open", trace, "--no-browser", "--port", 0, "--timeout", 0)
    assert "permission" in result.out
    assert f"drag this file into {UI}:\n  {trace.absolute()}\n" in result.out
    assert "permission" in result.err
