"""A capture's view and the "Open in Perfetto" button, in a real JupyterLab and the real Perfetto UI on loopback."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat
from nbclient import NotebookClient
from nbconvert import HTMLExporter
from nbformat.v4 import new_code_cell, new_notebook, new_output

import swimlane
from tests.support.browser import browser_page, served, slices_in_ui
from tests.support.captures import HOSTILE_NAME, make, records_file, row, save
from tests.support.programs import perfetto_ui
from tests.support.timeline_page import TimelinePage

_OFFLINE = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


def shown_cell(view):
    return new_code_cell(outputs=[new_output("display_data", output) for output in view.outputs()])


@contextmanager
def jupyter_lab(folder, cells):
    """Yields the address of the trusted `run.ipynb`, beside which is an `untrusted.ipynb`.

    The server keeps all its files in `folder`.
    """
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | dict.fromkeys(homes, str(folder))
    kernel = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), folder / "run.ipynb")
    nbformat.write(
        new_notebook(cells=[*cells, new_code_cell()], metadata={"kernelspec": kernel}), folder / "untrusted.ipynb"
    )
    settings = folder / "lab/user-settings/@jupyterlab/apputils-extension/themes.jupyterlab-settings"
    save(settings, {"theme": "JupyterLab Dark"})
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
            server.kill()  # asked to stop, it sometimes hangs; its kernels end with it


def brightness_on_the_path(ui):
    """From 0 to 255, of the colour in which the UI draws each kind of slice there."""
    return ui.evaluate(r"""async () => {
      const track = app.trace.workspace.flatTracks.find((each) => each.name === "Critical Path" && each.uri);
      const { colorizer } = app.trace.tracks.getTrack(track.uri).renderer.attrs;
      const rows = (await app.trace.engine.query(`select name, extract_arg(arg_set_id, 'correlation_id') id
        from slice where name like 'wait:%' or name like '%(t_)'`)).iter({});
      const found = {};
      for (; rows.valid(); rows.next()) {
        const { base } = colorizer({ correlation_id: rows.get("id") });
        found[rows.get("name").replace(/^wait:.*/, "wait")] = base.perceivedBrightness;
      }
      return found;
    }""")


def test_a_capture_is_explored_in_jupyter_lab_and_opened_in_perfetto(tmp_path):
    rows = [row(0, 0, 0, 100), row(1, 1, 120, 300, kernel=1)]
    capture = swimlane.load(make(tmp_path / "run", rows, [(0, 1)], names=["load", HOSTILE_NAME]))
    slices = swimlane.convert(capture, tmp_path / "t.pftrace").slices
    with (
        served(perfetto_ui()) as ui,
        browser_page(viewport={"width": 1400, "height": 1300}, color_scheme="null") as page,
    ):
        cells = [shown_cell(capture.open_in_perfetto(ui_url=ui)._view), shown_cell(capture._view())]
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
            assert page.locator(".jp-OutputArea img").count() == 1  # the picture, and none from a kernel's name
            assert page.locator(".jp-OutputArea img:visible, .swimlane-stand-in:visible").count() == 0
            with page.expect_request(lambda request: request.method == "PUT" and "contents/run.ipynb" in request.url):
                timeline.press("ControlOrMeta+s")

            with page.expect_popup() as popup:
                page.get_by_role("button", name="Open in Perfetto").click()
            assert slices_in_ui(popup.value) == slices
            brightness = brightness_on_the_path(popup.value)
            assert brightness.pop("wait") > max(brightness.values()) + 30

            page.goto(notebook.replace("lab/tree/run.ipynb", "doc/tree/untrusted.ipynb"))
            shown = page.locator(".jp-NotebookPanel:visible")
            shown.get_by_text("The interactive timeline needs scripts: trust the notebook").wait_for()
            shown.locator(".jp-OutputArea img").wait_for()
            assert shown.locator("iframe, .jp-OutputArea button").count() == 0
            assert "goLive" not in shown.inner_text()


def test_a_sanitised_export_is_readable_and_another_keeps_the_timeline(tmp_path):
    rows = [row(0, 0, 0, 100), row(1, 1, 120, 300, kernel=1)]
    for name in ("whole", "cut"):
        make(tmp_path / "runs" / name, rows, [(0, 1)], names=["load", "store"])
    records_file(tmp_path / "runs/cut").write_text('{"aicore_tasks": [')
    sources = [
        "import swimlane\ncapture = swimlane.load('runs/whole')\ncapture",
        "capture.open_in_perfetto()",
        "swimlane.analyze(capture)",
        "swimlane.analyze(capture).ledger",
        "runs = swimlane.batch('runs', jobs=1)",
        "swimlane.analyze(capture, from_time=5, to_time=2)",
    ]
    notebook = new_notebook(cells=list(map(new_code_cell, sources)))
    NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": tmp_path}}).execute()
    assert notebook.cells[-1].outputs[0].traceback == [
        f"line 1: {sources[-1]}",
        "SwimlaneError: The window is empty: `to_time=` must be later than `from_time=`.",
    ]

    def exported(page, *, sanitised):
        page.set_content(
            HTMLExporter(
                sanitize_html=sanitised, mathjax_url="", require_js_url="", mermaid_js_url=""
            ).from_notebook_node(notebook)[0]
        )
        return "\n".join(page.locator(".jp-OutputArea").all_inner_texts())

    with browser_page() as page:
        text = exported(page, sanitised=True)
        assert re.findall(r"(?:<|style|function).{0,40}", text) == []
        assert len(text) < 5000
        assert page.locator(".jp-OutputArea img:visible").count() == 1
        assert "export it without sanitising" in text
        assert "Verdict" in text
        assert re.search(r"1 converted, 1 failed\s+Failed\s+Cause\s+cut\t[^/\n]*truncated", text)

        assert "needs scripts" not in exported(page, sanitised=False)
        assert page.locator(".jp-OutputArea img:visible").count() == 0
        page.frame_locator("iframe[title=Timeline]").locator(".panels canvas").first.wait_for()
