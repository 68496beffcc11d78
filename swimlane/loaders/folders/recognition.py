"""Tell a records file or a finished trace by its name and its first bytes, without loading it."""

import os
import re
from pathlib import Path

from swimlane.loaders.decoding.files import read_head
from swimlane.loaders.folders.file_names import has_records_name, may_be_renamed_records
from swimlane.loaders.folders.trace_files import is_json_trace
from swimlane.model.paths import is_protobuf_name

_RECORDS_TEXT = re.compile(r'"(aicore_tasks|l2_perf_level|(l2|chip)_swimlane_level|start_time_us)"\s*:')


def is_records_file(path: Path) -> bool:
    if has_records_name(path):
        return not is_trace(path)
    if not may_be_renamed_records(path):
        return False
    return bool(_RECORDS_TEXT.search(read_head(path))) and not is_trace(path)


def is_trace(path: Path) -> bool:
    return is_json_trace(path) or (os.path.isfile(path) and is_protobuf_name(path.name))  # noqa: PTH113
