"""Send the user's browser to a link that other users of the machine must not learn."""

import html
import os
import sys
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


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
