"""A `deps.json` or `submit_trace.bin` without records, as a launch that has no rows."""

import re
from pathlib import Path

from swimlane.loaders.content import RecordsContent
from swimlane.loaders.decoding.files import read_head
from swimlane.loaders.folders.companions import Companions
from swimlane.loaders.folders.file_names import GRAPH_NAMES
from swimlane.loaders.folders.recognition import is_records_file
from swimlane.loaders.graph.choice import is_submit_trace, read_graph_file
from swimlane.loaders.linking import link
from swimlane.loaders.names.choice import choose_names
from swimlane.model.ids import IdLayout
from swimlane.model.launch import Files, Recording, Setting

_GRAPH_TEXT = re.compile(r'"(edges|tensors|scope|kernel_ids)"\s*:|"task_id"\s*:\s*"')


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


def load_lone_graph(path: Path, given: Companions) -> Recording:
    graph = read_graph_file(path)
    names = choose_names(path, given)
    setting = Setting(generation="none", level=0, id_layout=graph.id_layout or IdLayout.RINGS)
    launch = link(RecordsContent(setting=setting), graph, names.by_id, 0, None)
    return Recording(Files(path, path, names.paths), setting, [launch], graph.findings + names.findings)
