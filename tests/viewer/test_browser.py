import webbrowser
from pathlib import Path
from queue import SimpleQueue
from urllib.parse import urlsplit
from urllib.request import url2pathname

from swimlane.viewer.server import browser_at
from swimlane.viewer.ui import expanding, trace_link
from tests.support.browser import browser_page, served


def test_the_browser_reaches_the_link_though_its_command_line_names_only_a_private_page(tmp_path, monkeypatch):
    started = SimpleQueue()
    monkeypatch.setenv("BROWSER", "any")
    monkeypatch.setattr(webbrowser, "open", started.put)
    with served(tmp_path) as ui, browser_page() as page:
        link = expanding(trace_link(ui, f"{ui}/the-secret/t.pftrace"))
        with browser_at(link):
            argument = started.get(timeout=60)
            folder = Path(url2pathname(urlsplit(argument).path)).parent
            assert "the-secret" not in argument
            assert folder.stat().st_mode & 0o077 == 0
            page.goto(argument, wait_until="commit")
            page.wait_for_url(lambda url: url == link)
    assert not folder.exists()
