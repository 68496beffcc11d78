"""Choose the graph of a records file: the file that the user named, one beside it, or the rows' fanout."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.content import GraphContent
from swimlane.loaders.decoding.problems import unreadable_companion
from swimlane.loaders.folders.companions import Companions, graphs_of
from swimlane.loaders.graph.deps import read_deps
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding


def choose_graph(
    records: Path, given: Companions, fanout: GraphContent, read: Callable[[Path], GraphContent]
) -> GraphContent:
    if given.deps_json:
        return _with_fanout(read(given.deps_json), fanout)
    findings: list[Finding] = []
    for path in graphs_of(records):
        try:
            graph = _with_fanout(read(path), fanout)
            return replace(graph, findings=findings + graph.findings)
        except SwimlaneError as error:
            findings += unreadable_companion(error)
    if len(fanout.pred):
        message = (
            "There is no usable deps.json, so edges come from the rows' fanout, "
            "which is incomplete: it misses consumers "
            "submitted after their producer ended. Capture a deps.json, or give one with --deps-json."
        )
        return replace(fanout, findings=findings + make_finding(FindingKind.FANOUT_ONLY, message))
    message = (
        "There is no usable deps.json, so the trace has no dependency arrows. "
        "Run the program once more with the runtime's "
        "dependency capture (dep_gen) on, and put its deps.json beside the records or give it with --deps-json."
    )
    return replace(fanout, findings=findings + make_finding(FindingKind.NO_GRAPH, message))


def read_graph_file(path: Path) -> GraphContent:
    if is_submit_trace(path):
        from swimlane.loaders.graph.submit_trace import read_submit_trace

        return read_submit_trace(path)
    return read_deps(path)


def is_submit_trace(path: Path) -> bool:
    return path.name.removesuffix(".gz").endswith(".bin")


def _with_fanout(graph: GraphContent, fanout: GraphContent) -> GraphContent:
    """Fill the gaps of a damaged replay."""
    if graph.is_complete or not len(fanout.pred):
        return graph
    names = ("pred", "succ", "edge_sources", "orders")
    return replace(graph, **{name: np.concatenate([getattr(graph, name), getattr(fanout, name)]) for name in names})
