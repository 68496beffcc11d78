"""The scheduler's phases and the orchestrator's steps in a trace, and the markers of tasks that ran on no core."""

import re
from typing import Any

import numpy as np

from swimlane.loaders.decoding import fields
from swimlane.loaders.traces.labels import Labels, task_ids
from swimlane.loaders.traces.rows import is_kernel, split_name
from swimlane.loaders.traces.slices import Slices
from swimlane.model import phase_kinds
from swimlane.model.columns import MISSING, Ids, Ints, Mask
from swimlane.model.tables import Intervals, Phases, Steps, TaskKind, Uploads

# Lanes are told by the names that stored traces have, whatever the writer calls them today.
_LANE_NUMBER = re.compile(r"_(\d{1,16})", re.ASCII)
_SCHEDULER_ON_CORE = re.compile(r"Sched_AI[CV]_(\d{1,16})", re.ASCII)
_MARKER_KINDS = {"alloc": TaskKind.ALLOC, "dummy": TaskKind.DUMMY, "predicated": TaskKind.PREDICATED_OFF}


def read_phases(slices: Slices, labels: Labels) -> Phases:
    """A phase is named `<kind>(<tasks processed>)`, or `<kind>(<task>)` by a scheduler on a core."""
    phases = Phases.of(
        len(slices),
        **_interval_columns(slices),
        tasks_processed=slices.parsed("name", _tasks_processed),
        loop_iter=slices["loop_iter"],
        pop_hit=slices["pop_hit"],
        pop_miss=slices["pop_miss"],
        task_id=np.minimum(labels.ids_in(slices, "task"), task_ids(slices)),  # no task is the largest id
    )
    return phases.take(_on_lanes(slices, "Sched_"))


def read_lifecycle(slices: Slices) -> Intervals:
    return Intervals.of(len(slices), **_interval_columns(slices)).take(_on_lanes(slices, "Lifecycle_"))


def read_steps(slices: Slices) -> Steps:
    columns = _interval_columns(slices, phase_kinds.STEP_PREFIX)
    steps = Steps.of(len(slices), **columns, task_id=task_ids(slices), submit_idx=slices["submit_idx"])
    return steps.take(_on_lanes(slices, "Orch_", "Host_"))


def read_uploads(slices: Slices) -> Uploads:
    return Uploads.of(len(slices), **_interval_columns(slices), size_bytes=slices["bytes"]).take(
        _on_lanes(slices, "H2D")
    )


def scheduler_cores(slices: Slices) -> dict[int, int]:
    """Such a scheduler's lane has its core's number, which then also numbers its thread."""
    cores = [int(match[1]) for lane in slices.lane_names.values() if (match := _SCHEDULER_ON_CORE.match(lane))]
    return {core: core for core in cores}


def marked_kinds(cores: Slices) -> tuple[Ids, Ints]:
    """The tasks whose marker says why they have no row, and each one's `TaskKind`."""
    kind = cores.parsed("name", _marker_kind)
    markers = ~is_kernel(cores) & (kind >= 0)
    return task_ids(cores)[markers], kind[markers]


def _interval_columns(slices: Slices, kind_prefix: str = "") -> dict[str, Any]:
    kind, kind_names = fields.categories([kind_prefix + split_name(name)[0] for name in slices.texts("name")])
    return {
        "start": slices["ts"],
        "end": slices.end,
        "thread": slices.of_lanes(lambda lane: int(match[1]) if (match := _LANE_NUMBER.search(lane)) else 0),
        "kind": kind[slices["name"]],
        "kind_names": kind_names,
        "epoch": slices["launch"],
    }


def _on_lanes(slices: Slices, *prefixes: str) -> Mask:
    return slices.of_lanes(lambda lane: lane.startswith(prefixes)) > 0


def _tasks_processed(name: str) -> int:
    inner = split_name(name)[1]
    return int(inner) if inner.isdecimal() and len(inner) < 17 else 1


def _marker_kind(name: str) -> int:
    return next((kind for word, kind in _MARKER_KINDS.items() if name.startswith(word)), MISSING)
