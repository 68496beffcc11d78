"""The bands above a panel's lanes, and the stretches of a long run whose rows the page keeps."""

from msgspec.structs import replace

from swimlane.reports.html.timeline.panels import Band, Mark, Panel, Tone


def with_bands(panel: Panel) -> Panel:
    bands = [_launches(panel)] if len(panel.launches) > 1 else []
    return replace(panel, bands=bands)


def _launches(panel: Panel) -> Band:
    marks = []
    for launch in panel.launches:
        name = f"launch {launch.schedule.launch.number}"
        tone: Tone = "notable" if launch is panel.main else "plain"
        marks.append(Mark(launch.start, launch.end, name, name.capitalize(), tone=tone))
    return Band("Launches", marks)
