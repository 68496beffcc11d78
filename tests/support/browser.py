"""Headless Chromium that reaches only loopback, and the real Perfetto UI served there."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from playwright.sync_api import sync_playwright

from tests.support.programs import required

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def browser_page(**context_options):
    program = required("chromium", "CHROMIUM")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        context = browser.new_context(service_workers="block", **context_options)
        context.set_default_timeout(60_000)
        yield context.new_page()


@contextmanager
def served(folder):
    """Yields the folder's origin."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def slices_in_ui(page):
    _wait_for_trace(page)
    return page.evaluate(
        "async () => Number((await app.trace.engine.query('select count(*) n from slice')).iter({}).get('n'))"
    )


def rows_in_ui(page):
    """The names of the rows that show slices or a counter without a click, top to bottom, less their pid or tid."""
    _wait_for_trace(page)
    return page.evaluate(r"""() => {
      const shown = (node) => node.children.flatMap((each) => [each, ...each.expanded ? shown(each) : []]);
      const {pinnedTracks, tracks} = app.trace.workspace;
      return [...pinnedTracks, ...shown(tracks)]
        .filter((each) => !each.isSummary && !each.headless).map((each) => each.name.replace(/ \d+$/, ''));
    }""")


def _wait_for_trace(page):
    page.wait_for_url("http://127.0.0.1:*/**")
    for _ in range(1200):
        if page.evaluate("!!window.app?.trace && !app.isLoadingTrace"):
            break
        assert not page.locator(".pf-modal-dialog").count(), page.locator(".pf-modal-dialog").inner_text()
        page.wait_for_timeout(100)
