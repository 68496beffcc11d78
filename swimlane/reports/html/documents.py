"""Pages as HTML: the templates, and the fragments that notebooks show. Jinja escapes every value."""

import json
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.contents.inventory import Inventory
from swimlane.analysis.placed import Placed
from swimlane.model.version import __version__
from swimlane.reports.findings import findings_page
from swimlane.reports.html import wording
from swimlane.reports.html.timeline.packing import packed_timeline
from swimlane.reports.html.timeline.panels import ArgumentsFor, longest_launch, panels_of, with_bands
from swimlane.reports.inventory import overview_page
from swimlane.reports.page import Medium, Page, Place
from swimlane.reports.sections.contents import sections_page

_ASSETS = Path(__file__).with_name("assets")
_MAX_NOTEBOOK_TIMELINE_BYTES = 1_000_000  # a notebook stores every output
# In pixels. A sandboxed frame cannot size itself; if this estimate is short, it scrolls.
_FRAME_BESIDE_LANES = 340
_LANE_HEIGHT = 17
_TALLEST_FRAME = 720


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


def fragment(page: Page) -> str:
    return render("fragment.html", page=page)


def capture_fragment(inventory: Inventory, placed: Sequence[Placed], arguments_for: ArgumentsFor) -> str:
    """The timeline stands in a frame, so that neither its styles nor its keys meet the notebook's."""
    page = chain(overview_page(inventory), findings_page(inventory.findings) if inventory.findings else ())
    panels = [with_bands(panel) for panel in panels_of(placed, longest_launch(placed), arguments_for)]
    if not panels:
        return fragment(page)
    timeline = packed_timeline(panels, _MAX_NOTEBOOK_TIMELINE_BYTES)
    lanes = sum(len(panel.main.schedule.launch.launched) for panel in panels)
    height = min(_FRAME_BESIDE_LANES + _LANE_HEIGHT * lanes, _TALLEST_FRAME)
    framed_page = render("framed_timeline.html", timeline=timeline)
    return render("fragment.html", page=page, framed_page=framed_page, frame_height=height)


def analysis_fragment(figures: Analysis) -> str:
    return fragment(sections_page(figures, Medium.NOTEBOOK))


@cache
def _environment() -> Environment:
    loader = PackageLoader("swimlane.reports.html")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.globals.update(asset=_asset, import_map=_import_map, version=__version__)
    environment.filters.update(
        kind=lambda element: type(element).__name__,
        bounded=wording.bounded,
        by_meaning=wording.by_meaning,
        duration=wording.duration,
        sentence=wording.sentence_html,
        in_cell=wording.cell_html,
        place_json=_place_json,
    )
    return environment


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _import_map(*folders: str) -> dict[str, dict[str, str]]:
    """The folders' JavaScript modules as `data:` URLs, so that the page is one file.

    Such a URL has no folder, so modules name each other from `assets/`, as in `#timeline/dom.js`.
    """
    urls = {
        f"#{folder}/{module.name}": "data:text/javascript;base64," + b64encode(module.read_bytes()).decode()
        for folder in folders
        for module in sorted((_ASSETS / folder).glob("*.js"))
    }
    return {"imports": urls}


def _place_json(place: Place) -> str:
    """Only what was given, as `Timeline.goTo` expects."""
    given = {name: value for name, value in place._asdict().items() if value is not Place._field_defaults[name]}
    if place.kernels:
        given["kernels"] = list(map(wording.shortened, place.kernels))
    return json.dumps(given)
