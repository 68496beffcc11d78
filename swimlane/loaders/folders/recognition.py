"""Tell what a file is by its name and its first bytes, without loading it."""

import os
import re
from pathlib import Path

from swimlane.loaders.decoding.files import read_head
from swimlane.loaders.folders.companions import GRAPH_NAMES, CompanionFile
from swimlane.loaders.folders.places import has_records_name
from swimlane.model.paths import format_suffix, is_protobuf_name

CORE_VIEWS = ("Worker View", "AICore View")  # as stored traces spell them

_RECORDS_TEXT = re.compile(r'"(aicore_tasks|l2_perf_level|(l2|chip)_swimlane_level|start_time_us)"\s*:')
_GRAPH_TEXT = re.compile(r'"(edges|tensors|scope|kernel_ids)"\s*:|"task_id"\s*:\s*"')
_TRACE_OBJECT = re.compile(r'"traceEvents"\s*:')
_TRACE_ARRAY = re.compile(r'\s*\[\s*\{.*?"ph"\s*:', re.DOTALL)  # as one pattern, the two take 1 ms a file
_BEFORE_CORE_VIEW_BYTES = 2**21  # the spans of sub-graphs or of the host can come first
CONVERTED_PREFIX = "converted_"  # of a trace that was made from a trace

# A renamed copy of a companion still begins like it, as `deps (1).json` does.
_COMPANION_PREFIXES = [
    Path(name).stem.partition("*")[0] for kind in CompanionFile for name in kind.value.names if name.endswith(".json")
]
_TRACE_PREFIXES = ("merged_swimlane", "l3_swimlane")
_NOT_RECORDS_PREFIXES = (*_TRACE_PREFIXES, "CPM_", ".", *_COMPANION_PREFIXES)


def is_records_file(path: Path) -> bool:
    if has_records_name(path):
        return not is_trace(path)
    if not may_be_renamed_records(path):
        return False
    return bool(_RECORDS_TEXT.search(read_head(path))) and not is_trace(path)


def lone_graph_file(path: Path) -> Path | None:
    """The graph file that `path` is, or that it holds without any records."""
    if path.is_dir():
        if any(is_records_file(file) for file in path.iterdir() if file.is_file()):
            return None
        return next((path / name for name in GRAPH_NAMES if (path / name).is_file()), None)
    is_graph = (
        is_submit_trace(path)
        or path.name in GRAPH_NAMES
        or (not is_records_file(path) and _GRAPH_TEXT.search(read_head(path)))
    )
    return path if is_graph else None


def is_submit_trace(path: Path) -> bool:
    return path.name.removesuffix(".gz").endswith(".bin")


def is_trace(path: Path) -> bool:
    return is_json_trace(path) or (os.path.isfile(path) and is_protobuf_name(path.name))  # noqa: PTH113


def is_json_trace(path: Path) -> bool:
    """In object or array form. A pipe is never looked into, since that would use it up."""
    head = read_head(path) if os.path.isfile(path) else ""  # noqa: PTH113 - it never raises
    return bool(_TRACE_OBJECT.search(head) or _TRACE_ARRAY.match(head))


def names_a_core_view(path: Path) -> bool:
    head = read_head(path, _BEFORE_CORE_VIEW_BYTES)
    return any(f'{view}"' in head for view in CORE_VIEWS)


def stands_for_its_run(path: Path) -> bool:
    """Whether a folder without records may be read from this file. Copies, such as `CPM_*.json`, may not.

    A trace with a usual name does even if it cannot be read, so that loading it says why.
    """
    is_copy = path.name.startswith(("CPM_", CONVERTED_PREFIX)) or _has_alternative_name(path)
    if is_copy or format_suffix(path) != ".json" or not is_json_trace(path):
        return False
    return path.name.startswith(_TRACE_PREFIXES) or names_a_core_view(path)


def alternative_name(path: Path, number: int) -> Path:
    """For an output whose default name is taken."""
    return path.with_suffix(f".alt{number}{path.suffix}")


def _has_alternative_name(path: Path) -> bool:
    return bool(re.search(r"\.alt\d+\.json(\.gz)?$", path.name))


def has_input_name(path: Path) -> bool:
    """Whether the runtime gives this name to a file of a capture."""
    return has_records_name(path) or any(kind.matches(path.name) for kind in CompanionFile)


def may_be_renamed_records(path: Path) -> bool:
    """Whether it is a JSON file whose name does not say that it is something else."""
    return path.name.lower().endswith((".json", ".json.gz")) and not path.name.startswith(_NOT_RECORDS_PREFIXES)
