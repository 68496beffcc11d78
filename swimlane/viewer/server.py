"""Serve one trace, once, to the Perfetto UI in the user's browser, at a link that nobody else learns."""

import html
import os
import re
import secrets
import shutil
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer
from tempfile import TemporaryDirectory
from typing import Any

from swimlane.model.errors import SwimlaneError
from swimlane.viewer.ui import trace_link, ui_origin

HOST = "127.0.0.1"
_IDLE_CONNECTION_S = 60


class TraceServer(ThreadingHTTPServer):
    def __init__(self, trace: Path, ui_url: str, port: int) -> None:
        self.trace = trace
        self.origin = ui_origin(ui_url)
        name = re.sub(r"[^A-Za-z0-9._-]", "_", trace.name)
        self.route = f"/{secrets.token_hex(16)}/{name}"  # every user of the machine can reach the port
        self.sending = threading.Lock()
        self.fetched = threading.Event()
        try:
            super().__init__((HOST, port), _Handler)
        except OSError as error:
            raise SwimlaneError(
                f"Port {port} on {HOST} is busy or closed to you ({error.strerror}). "
                "Stop what uses it, such as another "
                f"`swimlane open` or a trace processor; or drag a converted trace into {self.origin}."
            ) from None
        self.link = trace_link(ui_url, f"http://{HOST}:{self.server_port}{self.route}")

    def server_bind(self) -> None:
        """Without the base class's look-up of a host name, which can hang."""
        TCPServer.server_bind(self)
        self.server_port = self.server_address[1]

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that hangs up is no reason for a traceback; it can ask again."""

    def serve_once(self, timeout_s: float) -> bool:
        """Whether the trace was fetched in time. A transfer that has begun may finish."""
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        try:
            self.fetched.wait(min(timeout_s, threading.TIMEOUT_MAX))
            with self.sending:
                return self.fetched.is_set()
        finally:
            self.shutdown()


class _Handler(BaseHTTPRequestHandler):
    server: TraceServer
    timeout = _IDLE_CONNECTION_S

    def do_GET(self) -> None:
        if not self._is_allowed():
            return self.send_error(HTTPStatus.NOT_FOUND)
        with self.server.sending, self.server.trace.open("rb") as file:
            self.send_response(HTTPStatus.OK)
            self.send_header("Access-Control-Allow-Origin", self.server.origin)
            self.send_header("Cache-Control", "no-cache")
            self.send_header("Content-Type", "application/octet-stream")
            self.send_header("Content-Length", str(self.server.trace.stat().st_size))
            self.end_headers()
            shutil.copyfileobj(file, self.wfile)
            return self.server.fetched.set()

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """404 for all else, other methods included: the UI probes this port for a native trace processor."""
        with suppress(OSError):
            super().send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged."""

    def _is_allowed(self) -> bool:
        # The Host check stops DNS rebinding. Without Origin, a request is a local tool's unless a browser marks it.
        hosts = [f"{name}:{self.server.server_port}" for name in (HOST, "localhost")]
        origin = self.headers.get("Origin")
        site = self.headers.get("Sec-Fetch-Site", "none")
        from_ui = origin == self.server.origin if origin is not None else site == "none"
        knows_route = secrets.compare_digest(self.path.encode(), self.server.route.encode())
        return knows_route and self.headers.get("Host") in hosts and from_ui


@contextmanager
def browser_at(link: str) -> Iterator[None]:
    """Anyone can read a command line, so the browser is given a page in a private folder, which leads to the link."""
    with TemporaryDirectory(prefix="swimlane-") as folder:
        page = Path(folder, "open.html")
        page.write_text(f'<!doctype html><meta http-equiv="refresh" content="0;url={html.escape(link)}">', "utf-8")
        # Without a screen, webbrowser would start a text browser in this terminal.
        if sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))):
            threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
        yield
