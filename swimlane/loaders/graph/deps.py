"""`deps.json`, generations D1 to D4. Each field is tested for presence; `version` is never read."""

from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct

from swimlane.loaders.content import GraphContent, id_layout_of
from swimlane.loaders.decoding import fields
from swimlane.loaders.decoding.document import Document
from swimlane.loaders.decoding.fields import Natural, NaturalOrNone, Uint64
from swimlane.loaders.decoding.files import SizeLimit, read_utf8
from swimlane.model.columns import MISSING
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import FindingKind, make_finding
from swimlane.model.tables import EdgeSource


class DepsTask(Struct, gc=False):
    task_id: Uint64
    kernel_ids: tuple[NaturalOrNone, NaturalOrNone, NaturalOrNone] | None = None
    block_num: Natural | None = None
    early_dispatch: bool | None = None


class DepsEdge(Struct, gc=False):
    pred: Uint64
    succ: Uint64
    source: str = ""
    flags: tuple[str, ...] | None = None


def read_deps(path: Path, limit: SizeLimit) -> GraphContent:
    document = Document(path, read_utf8(path, limit))
    if "edges" not in document:
        raise SwimlaneError(f"{path}: not a dependency graph: it has no `edges`. Give the deps.json of the run.")
    columns = _edge_columns(document) | _task_columns(document)
    incomplete = document.get("incomplete", str | bool)
    message = f"{path.name} is marked as incomplete: edges may be missing."
    document.note(make_finding(FindingKind.INCOMPLETE_GRAPH, message, bool(incomplete), [str(incomplete)]))
    id_layout = id_layout_of(document.get("runtime", str))
    document.ignore("version", "tensors")
    return GraphContent(
        source="deps",
        path=path,
        is_complete=not incomplete,
        id_layout=id_layout,
        findings=document.all_findings(),
        **columns,
    )


def _edge_columns(document: Document) -> dict[str, Any]:
    edges = document.get("edges", list[DepsEdge | tuple[Uint64, Uint64]], [])
    if tuple in set(map(type, edges)):
        edges = [DepsEdge(*edge) if isinstance(edge, tuple) else edge for edge in edges]
    codes, names = fields.categories(fields.values(edges, "source"))
    sources = [EdgeSource.__members__.get(name.upper(), EdgeSource.UNSPECIFIED) for name in names]
    return {
        "pred": fields.task_ids(document, "edges[].pred", fields.values(edges, "pred")),
        "succ": fields.task_ids(document, "edges[].succ", fields.values(edges, "succ")),
        "edge_sources": np.array(sources, np.int64)[codes],
        "orders": np.array([flags is None or "wait" in flags for flags in fields.values(edges, "flags")], np.bool_),
    }


def _task_columns(document: Document) -> dict[str, Any]:
    tasks = document.get("tasks", list[DepsTask], [])
    kernel_ids = fields.values(tasks, "kernel_ids")
    flags = fields.values(tasks, "early_dispatch")
    return {
        "early_dispatch": np.array([MISSING if flag is None else flag for flag in flags], np.int64),
        "listed": fields.task_ids(document, "tasks[].task_id", fields.values(tasks, "task_id")),
        "kernel_ids": fields.triples(kernel_ids),
        "has_kernel_ids": np.array([slots is not None for slots in kernel_ids], np.bool_),
        "block_num": np.array([blocks or MISSING for blocks in fields.values(tasks, "block_num")], np.int64),
    }
