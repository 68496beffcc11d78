"""Pages as HTML: the self-contained report, and the fragments that notebooks show. Jinja escapes every value."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from swimlane.analysis.contents.inventory import Inventory
from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.model.version import __version__
from swimlane.reports.findings import findings_page
from swimlane.reports.html.inlining import script, style
from swimlane.reports.html.picture import Picture
from swimlane.reports.inventory import overview_page
from swimlane.reports.page import Element, Facts, Heading, Medium, Page, Sentences, Table
from swimlane.reports.sections.contents import SECTIONS, sections_page

# Together they keep a report under 2 MB.
_MAX_TABLE_ROWS, _MAX_FACTS = 400, 64
_MAX_CELL, _MAX_SENTENCE = 120, 1000


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(**values)


def fragment(page: Page) -> str:
    return render("fragment.html", page=list(_bounded(page)))


def capture_fragment(inventory: Inventory) -> str:
    return fragment(chain(overview_page(inventory), findings_page(inventory.findings) if inventory.findings else ()))


def analysis_fragment(summary: CaptureFigures) -> str:
    return fragment(sections_page(summary, Medium.NOTEBOOK))


def report_html(
    title: str, inventory: Inventory, summary: CaptureFigures, picture: Picture | None, comparison: Sequence[Element]
) -> str:
    above = [section for section in SECTIONS if section.above_timeline]
    below = [section for section in SECTIONS if not section.above_timeline]
    details = chain(sections_page(summary, Medium.REPORT, below), [Heading("Capture")], overview_page(inventory))
    return render(
        "report.html",
        title=title,
        version=__version__,
        conclusion=list(_bounded(chain(comparison, sections_page(summary, Medium.REPORT, above)))),
        picture=picture
        and picture._replace(legend=[(colour, _cut(name, _MAX_CELL)) for colour, name in picture.legend]),
        details=list(_bounded(details)),
    )


@cache
def _environment() -> Environment:
    loader = PackageLoader("swimlane.reports.html")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["kind"] = lambda element: type(element).__name__
    environment.globals.update(script=script, style=style)
    return environment


def _bounded(page: Page) -> Iterator[Element]:
    for element in page:
        left_out = 0
        match element:
            case Table(_, rows):
                left_out = len(rows) - _MAX_TABLE_ROWS
                yield element._replace(rows=[[_cut(cell, _MAX_CELL) for cell in row] for row in rows[:_MAX_TABLE_ROWS]])
            case Facts(pairs):
                left_out = len(pairs) - _MAX_FACTS
                yield element._replace(
                    pairs=[(label, _cut(value, _MAX_SENTENCE)) for label, value in pairs[:_MAX_FACTS]]
                )
            case Sentences(lines):
                left_out = len(lines) - _MAX_FACTS
                yield element._replace(lines=[_cut(line, _MAX_SENTENCE) for line in lines[:_MAX_FACTS]])
            case Heading(text):
                yield Heading(_cut(text, _MAX_SENTENCE))
        if left_out > 0:
            yield Sentences([f"{left_out:,} more lines are left out; --json has them all."])


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."
