"""Tell a JSON trace by its first bytes."""

import os
import re
from pathlib import Path

from swimlane.loaders.decoding.files import read_head
from swimlane.model.paths import format_suffix

CORE_VIEWS = ("Worker View", "AICore View")

_JSON_TRACE = re.compile(r'"traceEvents"\s*:|\A\s*\[\s*\{.*?"ph"\s*:', re.DOTALL)


def is_json_trace(path: Path) -> bool:
    """In object or array form. A pipe is never looked into, since that would use it up."""
    return os.path.isfile(path) and bool(_JSON_TRACE.search(read_head(path)))  # noqa: PTH113 - it never raises


def names_a_core_view(path: Path) -> bool:
    head = read_head(path)
    return any(f'{view}"' in head for view in CORE_VIEWS)


def stands_for_its_run(path: Path) -> bool:
    """Whether a folder without records may be read from this file. `CPM_*.json` are copies that mark a path."""
    has_fitting_name = format_suffix(path) == ".json" and not path.name.startswith("CPM_")
    return has_fitting_name and is_json_trace(path) and names_a_core_view(path)
