"""Tell a records file or a finished trace by its name and its first bytes, without loading it."""

import os
import re
from pathlib import Path

from swimlane.loaders.decoding.files import read_head
from swimlane.loaders.folders.file_names import has_alternative_name, has_records_name, may_be_renamed_records
from swimlane.model.paths import format_suffix, is_protobuf_name

CORE_VIEWS = ("Worker View", "AICore View")  # as stored traces spell them

_RECORDS_TEXT = re.compile(r'"(aicore_tasks|l2_perf_level|(l2|chip)_swimlane_level|start_time_us)"\s*:')
_JSON_TRACE = re.compile(r'"traceEvents"\s*:|\A\s*\[\s*\{.*?"ph"\s*:', re.DOTALL)
CONVERTED_PREFIX = "converted_"  # of a trace that was made from a trace


def is_records_file(path: Path) -> bool:
    if has_records_name(path):
        return not is_trace(path)
    if not may_be_renamed_records(path):
        return False
    return bool(_RECORDS_TEXT.search(read_head(path))) and not is_trace(path)


def is_trace(path: Path) -> bool:
    return is_json_trace(path) or (os.path.isfile(path) and is_protobuf_name(path.name))  # noqa: PTH113


def is_json_trace(path: Path) -> bool:
    """In object or array form. A pipe is never looked into, since that would use it up."""
    return os.path.isfile(path) and bool(_JSON_TRACE.search(read_head(path)))  # noqa: PTH113 - it never raises


def names_a_core_view(path: Path) -> bool:
    head = read_head(path)
    return any(f'{view}"' in head for view in CORE_VIEWS)


def stands_for_its_run(path: Path) -> bool:
    """Whether a folder without records may be read from this file. Copies, such as `CPM_*.json`, may not."""
    is_copy = path.name.startswith(("CPM_", CONVERTED_PREFIX)) or has_alternative_name(path)
    return format_suffix(path) == ".json" and not is_copy and is_json_trace(path) and names_a_core_view(path)
