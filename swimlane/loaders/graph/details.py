"""All that a graph file says, exported as a D4 `deps.json`. Only `swimlane graph` needs more than the pairs."""

from pathlib import Path
from typing import Any, TypeAlias

import msgspec

from swimlane.loaders.decoding.fields import Uint64
from swimlane.loaders.graph.choice import is_submit_trace
from swimlane.loaders.graph.deps import open_deps
from swimlane.loaders.graph.submit_objects import replayed_content
from swimlane.loaders.graph.submit_trace import replay
from swimlane.model.launch import Launch
from swimlane.model.tables import edge_source_names

_Object: TypeAlias = dict[str, Any]


def deps_json(launch: Launch, path: Path | None) -> bytes:
    """The launch's whole graph, with all that `path`, the file it came from, says about it."""
    content = _content(path)
    listed = {(edge["pred"], edge["succ"]) for edge in content["edges"]}
    ends = (map(str, launch.tasks.id[end].tolist()) for end in (launch.edges.pred, launch.edges.succ))
    content["edges"] += [
        {"pred": pred, "succ": succ, "arg": -1, "source": edge_source_names(sources)[0]}
        for pred, succ, sources in zip(*ends, launch.edges.sources.tolist(), strict=True)
        if (pred, succ) not in listed
    ]
    if not launch.graph_is_complete:
        content.setdefault("incomplete", f"from {launch.graph_source}, which misses edges")
    return msgspec.json.encode(content) + b"\n"


def parse_task_id(task_id: Any) -> int:
    return int(msgspec.convert(task_id, Uint64, strict=False)) % 2**64


def _content(path: Path | None) -> _Object:
    if path and is_submit_trace(path):
        return replayed_content(replay(path))
    content: _Object = {"tasks": [], "tensors": [], "edges": []}
    if path:
        document = open_deps(path)
        content |= {key: document.get(key, Any, content.get(key)) for key in document if key != "version"}
    content["tasks"] = [task | {"task_id": str(parse_task_id(task["task_id"]))} for task in content["tasks"]]
    edges = (
        edge if isinstance(edge, dict) else {"pred": edge[0], "succ": edge[1], "arg": -1, "source": "unspecified"}
        for edge in content["edges"]
    )
    content["edges"] = [edge | {end: str(parse_task_id(edge[end])) for end in ("pred", "succ")} for edge in edges]
    return content
