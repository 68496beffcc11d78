"""What notebooks show.

An untrusted notebook and a sanitised export run no scripts, and the export prints as source any tag outside a short
list, `<style>` and `<iframe>` among them. So an output's HTML keeps to that list, and what needs scripts arrives as an
output of JavaScript, which both leave out. Where that runs, it hides the picture and the line that stand in for it.
"""

import sys
from base64 import b64encode
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from swimlane.analysis.contents.inventory import Inventory
from swimlane.analysis.placed import Placed
from swimlane.model.errors import SwimlaneError
from swimlane.model.values import Code, Text
from swimlane.reports.findings import findings_page
from swimlane.reports.html.documents import render
from swimlane.reports.html.timeline.packing import packed_timeline
from swimlane.reports.html.timeline.panels import ArgumentsFor, longest_launch, panels_of, with_bands
from swimlane.reports.inventory import overview_page
from swimlane.reports.page import Element, Page
from swimlane.reports.progress import in_notebook

_MAX_TIMELINE_BYTES = 1_000_000  # a notebook stores every output
# In pixels. A sandboxed frame cannot size itself; if this estimate is short, it scrolls.
_FRAME_BESIDE_LANES = 340
_LANE_HEIGHT = 17
_TALLEST_FRAME = 720
_HOW_TO_RUN_SCRIPTS = "needs scripts: trust the notebook, or export it without sanitising"


def fragment(page: Page, stand_in: Text | None = None) -> str:
    return render("notebook.html", page=page, stand_in=stand_in)


class LiveView(NamedTuple):
    """A page, and under it something that needs scripts."""

    page: Sequence[Element]
    live_html: str = ""
    stand_in: Text | None = None  # says what is missing where scripts cannot run, and how to get it
    draw_picture: Callable[[], bytes] | None = None  # a PNG for there

    @property
    def html(self) -> str:
        """In one piece, for front ends other than IPython's."""
        return fragment(self.page) + self.live_html

    def outputs(self) -> list[dict[str, str]]:
        outputs = [{"text/html": fragment(self.page, self.stand_in)}]
        if self.draw_picture:
            with suppress(SwimlaneError):  # matplotlib is an extra
                outputs.append({"image/png": b64encode(self.draw_picture()).decode()})
        if self.live_html:
            script = render("live.js.jinja", html=self.live_html, follows_picture=len(outputs) > 1)
            outputs.append({"application/javascript": script})
        return outputs


def display(text: str, view: Callable[[], LiveView]) -> None:
    """For `_ipython_display_`. A terminal gets only the `text`, and nothing is drawn for it."""
    first, *others = view().outputs() if in_notebook() else [{}]
    for output in [first | {"text/plain": text}, *others]:
        sys.modules["IPython.display"].display(output, raw=True)


def capture_view(inventory: Inventory, placed: Sequence[Placed], arguments_for: ArgumentsFor) -> LiveView:
    """The timeline stands in a frame, so that neither its styles nor its keys meet the notebook's."""
    page = list(chain(overview_page(inventory), findings_page(inventory.findings) if inventory.findings else ()))
    panels = [with_bands(panel) for panel in panels_of(placed, longest_launch(placed), arguments_for)]
    if not panels:
        return LiveView(page)
    lanes = sum(len(panel.main.schedule.launch.launched) for panel in panels)
    frame = render(
        "frame.html",
        framed_page=render("framed_timeline.html", timeline=packed_timeline(panels, _MAX_TIMELINE_BYTES)),
        height=min(_FRAME_BESIDE_LANES + _LANE_HEIGHT * lanes, _TALLEST_FRAME),
    )

    def draw_picture() -> bytes:
        from swimlane.reports.plots import lanes_png

        return lanes_png(placed)

    as_file = Code("swimlane.report(capture)")
    stand_in = Text("The interactive timeline {}. {} writes it as a file.", _HOW_TO_RUN_SCRIPTS, as_file)
    return LiveView(page, frame, stand_in, draw_picture)


def button_view(viewer: str, title: str, trace: bytes) -> LiveView:
    button = render("button.html", viewer=viewer, title=title, trace_base64=b64encode(trace).decode())
    as_file = Code("swimlane.convert(capture)")
    return LiveView([], button, Text("The button to Perfetto {}. {} writes the trace.", _HOW_TO_RUN_SCRIPTS, as_file))
