"""Pages as HTML: the templates and their assets. Jinja escapes every value."""

import json
from base64 import b64encode
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from swimlane.model.version import __version__
from swimlane.reports.html import wording
from swimlane.reports.page import Place

_ASSETS = Path(__file__).with_name("assets")


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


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
