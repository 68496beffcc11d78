"""Addresses in the Perfetto UI."""

import re
from urllib.parse import quote

import orjson

from swimlane.model.errors import UsageError
from swimlane.timeline.options import ONE_ROW_LANES, View

# Perfetto collapses every group, and before v53 it sorts those of a JSON trace by size. There the one-row lanes are
# pinned, and the other groups stay shut so that the cores are in view. Only in JSON does a label end in a pid or tid.
_NOT_THE_CORES = "|".join(view.title for view in View if view is not View.WORKER)
_SHOW_ALL = [
    {"id": "dev.perfetto.ExpandTracksByRegex", "args": ["."]},
    {"id": "dev.perfetto.CollapseTracksByRegex", "args": [rf"({_NOT_THE_CORES}) \d+$"]},
    *({"id": "dev.perfetto.PinTracksByRegex", "args": [f"^{lane} "]} for lane in ONE_ROW_LANES.values()),
]
_STARTUP = f"startupCommands={quote(orjson.dumps(_SHOW_ALL), safe='')}"


def ui_origin(ui_url: str) -> str:
    """The origin that a browser reports for a page at this address."""
    match = re.fullmatch(r"(https?)://([\w.\[\]:-]+?)(?::(\d+))?(?:/[!-~]*)?", ui_url, re.ASCII)
    if not match:
        raise UsageError(f"'{ui_url}' is not the address of a Perfetto UI, such as https://ui.perfetto.dev.")
    scheme, host, port = match.groups()
    origin = f"{scheme}://{host.lower()}"
    default_port = "443" if scheme == "https" else "80"
    return origin if port in (None, default_port) else f"{origin}:{port}"


def trace_link(ui_url: str, trace_url: str) -> str:
    return f"{ui_url.rstrip('/')}/#!/?url={trace_url}"


def expanding(link: str) -> str:
    """The same link, but it opens on the layers, the stages, the path and the cores."""
    return f"{link}&{_STARTUP}"


def viewer_link(ui_url: str) -> str:
    """An empty viewer, which expands the trace that it is handed."""
    return f"{ui_url.rstrip('/')}/#!/viewer?{_STARTUP}"
