"""A capture's view and the "Open in Perfetto" button, in a real JupyterLab and the real Perfetto UI on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
from nbformat.v4 import new_code_cell, new_notebook, new_output

import swimlane
from tests.support.browser import browser_page, served, slices_in_ui
from tests.support.captures import HOSTILE_NAME, make, row, save
from tests.support.programs import perfetto_ui
from tests.support.timeline_page import TimelinePage

_OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


def shown_cell(value):
    return new_code_cell(outputs=[new_output("display_data", {"text/html": value._repr_html_()})])


@contextmanager
def jupyter_lab(folder, cells):
    """Yields the address of a trusted notebook, in the dark theme. The server keeps all its files in `folder`."""
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | dict.fromkeys(homes, str(folder))
    kernel = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), folder / "run.ipynb")
    theme = folder / "lab/user-settings/@jupyterlab/apputils-extension/themes.jupyterlab-settings"
    save(theme, {"theme": "JupyterLab Dark"})
    subprocess.run([sys.executable, "-m", "jupyter", "trust", "run.ipynb"], cwd=folder, env=environment, check=True)
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        *_OFFLINE,
    ]
    with subprocess.Popen(command, cwd=folder, env=environment) as server:
        try:
            announcement = folder / f"jpserver-{server.pid}.json"
            while not (announcement.exists() and announcement.stat().st_size):
                assert server.poll() is None
                time.sleep(0.1)
            running = json.loads(announcement.read_bytes())
            yield f"{running['url']}lab/tree/run.ipynb?token={running['token']}"
        finally:
            server.terminate()


def test_a_capture_is_explored_in_jupyter_lab_and_opened_in_perfetto(tmp_path):
    rows = [row(0, 0, 0, 100), row(1, 1, 120, 300, kernel=1)]
    capture = swimlane.load(make(tmp_path / "run", rows, [(0, 1)], names=["load", HOSTILE_NAME]))
    slices = swimlane.convert(capture, tmp_path / "t.pftrace").slices
    with (
        served(perfetto_ui()) as ui,
        browser_page(viewport={"width": 1400, "height": 1300}, color_scheme="null") as page,
    ):
        cells = [shown_cell(capture.open_in_perfetto(ui_url=ui)), shown_cell(capture)]
        with jupyter_lab(tmp_path, cells) as notebook:
            page.goto(notebook)
            timeline = TimelinePage(page, page.frame_locator("iframe[title=Timeline]"))
            page.locator("#jupyterlab-splash").wait_for(state="detached")
            timeline.click("AIC_1", 200)
            assert timeline.selected.startswith("</script><img")
            assert "load(t0)" in timeline.card.inner_text()
            assert timeline.root.evaluate("() => getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 31)"

            whole = timeline.span
            timeline.press("w", "a")  # to JupyterLab, "a" means a new cell
            assert timeline.span < whole
            assert page.locator(".jp-Cell").count() == 2
            assert page.locator(".jp-OutputArea img").count() == 0

            with page.expect_popup() as popup:
                page.get_by_role("button", name="Open in Perfetto").click()
            assert slices_in_ui(popup.value) == slices
