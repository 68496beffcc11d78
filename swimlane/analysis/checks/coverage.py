"""How much of a run its graph knows."""

from swimlane.model.columns import Mask, marked
from swimlane.model.launch import Launch


def in_graph(launch: Launch) -> Mask:
    """The tasks that the graph lists, or that an edge touches."""
    return (launch.tasks.listed_at >= 0) | marked(len(launch.tasks), launch.edges.pred, launch.edges.succ)


def graph_coverage(launch: Launch) -> float | None:
    """The share of the timed tasks that are in the graph."""
    return float(in_graph(launch)[launch.timed].mean()) if launch.has_graph and len(launch.rows) else None
