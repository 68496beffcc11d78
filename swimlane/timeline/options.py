"""What to draw."""

from collections.abc import Mapping
from enum import Enum
from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct

from swimlane.analysis.stretches.intervals import reaches_into
from swimlane.model.columns import Ints, Mask
from swimlane.model.launch import Launch, core_name
from swimlane.model.tables import CORE_TYPES, Rows
from swimlane.timeline.excerpts import Overview

ArrowMode: TypeAlias = Literal["all", "gating", "critical", "none"]

_ALL_TIME = np.iinfo(np.int64)


class View(Enum):
    """The groups of a trace, top to bottom: their name on the command line, pid and title.

    Only groups of one row stand above the cores, so that kernels are on the first screen.
    Pids 1 to 5 are those of the runtime's own traces. A new group takes the next number.
    """

    LAYERS = "layers", 8, "Layers"
    STAGES = "stages", 9, "Stages"
    CRITICAL = "critical", 6, "Critical Path"
    WORKER = "worker", 4, "Worker View"
    VIOLATIONS = "violations", 7, "Order Violations"
    GRAPHS = "graphs", 5, "Graph Execution"
    ORCHESTRATOR = "orchestrator", 1, "Orchestrator"
    PHASES = "phases", 2, "AICPU Scheduler"
    SCHEDULER = "scheduler", 3, "Scheduler View"
    HOST = "host", 10, "Host"

    def __init__(self, option: str, pid: int, title: str) -> None:
        self.option = option
        self.pid = pid
        self.title = title


# The groups that are a single row, and the name of that row's lane.
ONE_ROW_LANES = {View.LAYERS: "Layer", View.STAGES: "Stage", View.CRITICAL: "Path"}


class DrawOptions(Struct, frozen=True, kw_only=True):
    """An empty `kernels` or `cores` selects all. The window keeps the slices that reach into it, whole."""

    arrows: ArrowMode = "all"
    overhead: bool = False
    from_ns: int | None = None
    to_ns: int | None = None
    kernels: frozenset[str] = frozenset()
    cores: tuple[str, ...] = ()
    views: frozenset[View] = frozenset(View)
    overviews: Mapping[str, Overview] = {}  # by label; without any, everything is drawn

    @property
    def has_window(self) -> bool:
        return self.from_ns is not None or self.to_ns is not None

    @property
    def selects_anything(self) -> bool:
        return self.has_window or self.selects_rows or self.views != frozenset(View)

    @property
    def selects_rows(self) -> bool:
        return bool(self.kernels or self.cores)

    def in_window(self, start: Ints, end: Ints) -> Mask:
        since = _ALL_TIME.min if self.from_ns is None else self.from_ns
        until = _ALL_TIME.max if self.to_ns is None else self.to_ns
        return reaches_into(start, end, since, until)

    def selected(self, launch: Launch, rows: Rows) -> Mask:
        chosen = np.ones(len(rows), np.bool_)
        if self.kernels:
            kernels = launch.kernels_of(rows)
            chosen &= kernels.rows_named(self.kernels)
        if self.cores:
            cores = launch.cores_of(rows)
            pairs = zip(cores.type.tolist(), cores.id.tolist(), strict=True)
            is_named = [any(names_core(pattern, *each) for pattern in self.cores) for each in pairs]
            chosen &= np.array(is_named, np.bool_)[cores.of_row]
        return chosen


def names_core(pattern: str, core_type: int, core_id: int) -> bool:
    """`aic`, `AIV_24`, `24` or `0-7`."""
    low, _, high = pattern.partition("-")
    if low.isdecimal() and (high or low).isdecimal():
        return int(low) <= core_id <= int(high or low)
    return pattern.lower() in (CORE_TYPES[core_type], core_name(core_type, core_id).lower())
