"""How much of a run its graph knows, and whether it has what a view needs."""

from collections.abc import Sequence

import numpy as np

from swimlane.model.columns import Ints, Mask, marked
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.launch import Launch


def in_graph(launch: Launch) -> Mask:
    """The tasks that the graph lists, or that an edge touches."""
    return (launch.tasks.listed_at >= 0) | marked(len(launch.tasks), launch.edges.pred, launch.edges.succ)


def graph_coverage(launch: Launch) -> float | None:
    """The share of the timed tasks that are in the graph."""
    return float(in_graph(launch)[launch.timed].mean()) if launch.has_graph and len(launch.rows) else None


def expected_rows(launch: Launch) -> Ints:
    """How many rows the graph gives each task: one for each kernel of each block. 0 if it names no kernel."""
    tasks = launch.tasks
    rows: Ints = np.maximum(tasks.block_num, 1) * (tasks.kernel_ids >= 0).sum(axis=1)
    return rows


def missing_for_overhead(launches: Sequence[Launch]) -> list[Finding]:
    """What keeps the overhead counters from being drawn, and how to get it."""
    needs = []
    if not all((launch.rows.dispatch >= 0).any() for launch in launches):
        needs.append("dispatch stamps (capture at level 2 or above)")
    if not all(launch.has_graph for launch in launches):
        needs.append("the graph (capture a deps.json)")
    message = f"--overhead draws no counters without {' and '.join(needs)}."
    return make_finding(FindingKind.NO_OVERHEAD_COUNTERS, message, bool(needs))
