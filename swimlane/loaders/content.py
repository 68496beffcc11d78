"""What the file loaders hand on for linking: tables that still refer to tasks by id."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.model.columns import MISSING, Ids, Ints, Mask, marked, missing
from swimlane.model.findings import Finding
from swimlane.model.ids import IdLayout
from swimlane.model.launch import GraphSource, Setting
from swimlane.model.tables import EdgeSource, Intervals, Phases, Rows, Steps, Uploads

# A stamp further than this from the middle of the run was never written.
LONGEST_RUN_NS = 24 * 3600 * 10**9

INTERVAL_TABLES = ("phases", "steps", "uploads", "lifecycle")  # of `RecordsContent`

_NO_IDS = np.zeros(0, np.uint64)


class GraphContent(Struct, frozen=True, eq=False, kw_only=True):
    """Edges as a file lists them, repeats included, and its task list if it has one."""

    source: GraphSource
    pred: Ids
    succ: Ids
    edge_sources: Ints
    orders: Mask
    is_complete: bool = True
    listed: Ids = _NO_IDS
    kernel_ids: Ints = np.zeros((0, 3), np.int64)
    has_kernel_ids: Mask = np.zeros(0, np.bool_)
    block_num: Ints = np.zeros(0, np.int64)
    early_dispatch: Ints = np.zeros(0, np.int64)
    id_layout: IdLayout | None = None
    path: Path | None = None
    findings: list[Finding] = []

    def without_kernels(self) -> "GraphContent":
        """For a source that lists tasks, but not what they run."""
        size = len(self.listed)
        return replace(
            self,
            kernel_ids=np.full((size, 3), MISSING),
            has_kernel_ids=np.zeros(size, np.bool_),
            block_num=missing(size),
        )


def merge_repeated_edges(pair: Ints, pair_count: int, sources: Ints, orders: Mask) -> tuple[Ints, Mask]:
    """For each distinct pair of tasks, the sources of all its edges, and whether any of them orders the two."""
    merged_sources = np.zeros(pair_count, np.int64)
    np.bitwise_or.at(merged_sources, pair, sources)
    return merged_sources, marked(pair_count, np.where(orders, pair, MISSING))


def fanout_graph(pred: Ids, succ: Ids) -> GraphContent:
    return GraphContent(
        source="fanout" if len(pred) else "none",
        pred=pred,
        succ=succ,
        edge_sources=np.full(len(pred), EdgeSource.FANOUT, np.int64),
        orders=np.ones(len(pred), np.bool_),
        is_complete=False,
    )


NO_GRAPH = fanout_graph(_NO_IDS, _NO_IDS)


class RecordsContent(Struct, frozen=True, eq=False, kw_only=True):
    """A records file, or one chip of a trace, on one clock, with all its launches together."""

    setting: Setting
    rows: Rows = Rows.of(0)
    phases: Phases = Phases.of(0)
    steps: Steps = Steps.of(0)
    uploads: Uploads = Uploads.of(0)
    lifecycle: Intervals = Intervals.of(0)
    fanout: GraphContent = NO_GRAPH
    replayed_epoch: int | None = None  # the one epoch of all launches, whose `epoch` columns then only number them
    findings: list[Finding] = []

    def with_stamps(self, move: Callable[[Ints], Ints]) -> "RecordsContent":
        """All tables on another clock."""
        return replace(self, **{name: getattr(self, name).with_stamps(move) for name in ("rows", *INTERVAL_TABLES)})


def id_layout_of(runtime: str | None) -> IdLayout | None:
    layouts = {"tensormap_and_ringbuffer": IdLayout.EXPLICIT_RINGS, "host_build_graph": IdLayout.GRAPHS}
    return layouts.get(runtime or "")
