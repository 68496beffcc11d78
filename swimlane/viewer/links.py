"""Addresses in the Perfetto UI."""

from urllib.parse import quote

import orjson

from swimlane.timeline.critical import PATH_LANE

# Perfetto collapses every group, and before v53 it sorts those of a JSON trace by size, which puts the path last.
# Only a JSON trace has the lane to pin; its label ends in the tid.
_SHOW_ALL = [
    {"id": "dev.perfetto.ExpandTracksByRegex", "args": ["."]},
    {"id": "dev.perfetto.PinTracksByRegex", "args": [f"^{PATH_LANE} "]},
]
_STARTUP = f"startupCommands={quote(orjson.dumps(_SHOW_ALL), safe='')}"


def trace_link(ui_url: str, trace_url: str) -> str:
    return f"{ui_url.rstrip('/')}/#!/?url={trace_url}"


def expanding(link: str) -> str:
    """The same link, but it opens with every lane in view and the critical path on top."""
    return f"{link}&{_STARTUP}"


def viewer_link(ui_url: str) -> str:
    """An empty viewer, which expands the trace that it is handed."""
    return f"{ui_url.rstrip('/')}/#!/viewer?{_STARTUP}"
