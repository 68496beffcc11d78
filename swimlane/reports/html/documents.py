"""Pages as HTML: the templates, and the fragments that notebooks show. Jinja escapes every value."""

import json
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from swimlane.analysis.contents.inventory import Inventory
from swimlane.analysis.placed import Placed
from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.model.version import __version__
from swimlane.reports.findings import findings_page
from swimlane.reports.html import wording
from swimlane.reports.html.inlining import bundle, script, style
from swimlane.reports.html.timeline.packing import packed_timeline
from swimlane.reports.html.timeline.panels import longest_launch, panels_of, with_bands
from swimlane.reports.inventory import overview_page
from swimlane.reports.page import Medium, Page, Place
from swimlane.reports.sections.contents import sections_page

_MAX_NOTEBOOK_TIMELINE_BYTES = 1_000_000  # a notebook stores every output
# In pixels. A sandboxed frame cannot size itself; if this estimate is short, it scrolls.
_FRAME_BESIDE_LANES = 340
_LANE_HEIGHT = 17
_TALLEST_FRAME = 720


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


def fragment(page: Page) -> str:
    return render("fragment.html", page=page)


def capture_fragment(inventory: Inventory, placed: Sequence[Placed]) -> str:
    """The timeline stands in a frame, so that neither its styles nor its keys meet the notebook's."""
    page = chain(overview_page(inventory), findings_page(inventory.findings) if inventory.findings else ())
    panels = [with_bands(panel) for panel in panels_of(placed, longest_launch(placed))]
    if not panels:
        return fragment(page)
    timeline = packed_timeline(panels, _MAX_NOTEBOOK_TIMELINE_BYTES)
    lanes = sum(len(panel.main.schedule.launch.launched) for panel in panels)
    height = min(_FRAME_BESIDE_LANES + _LANE_HEIGHT * lanes, _TALLEST_FRAME)
    framed_page = render("framed_timeline.html", timeline=timeline)
    return render("fragment.html", page=page, framed_page=framed_page, frame_height=height)


def analysis_fragment(figures: CaptureFigures) -> str:
    return fragment(sections_page(figures, Medium.NOTEBOOK))


@cache
def _environment() -> Environment:
    loader = PackageLoader("swimlane.reports.html")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(bundle=bundle, script=script, style=style, version=__version__)
    environment.filters.update(
        kind=lambda element: type(element).__name__,
        bounded=wording.bounded,
        duration=wording.duration,
        time_cell=wording.time_cell,
        with_code=wording.with_code,
        with_readable_times=wording.with_readable_times,
        without_unit=wording.without_unit,
        place_json=_place_json,
    )
    return environment


def _place_json(place: Place) -> str:
    """Only what was given, as `Timeline.goTo` expects."""
    given = {name: value for name, value in place._asdict().items() if value is not Place._field_defaults[name]}
    if place.kernels:
        given["kernels"] = list(map(wording.shortened, place.kernels))
    return json.dumps(given)
