"""A run cut into equal stretches of time, for pictures whose cost must not grow with the number of rows."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from swimlane.analysis.critical_path import observed_path
from swimlane.analysis.schedule import Schedule
from swimlane.model.columns import MISSING, Floats, Ints, order_by, split_by, sum_by


class BinnedLane(Struct, frozen=True, eq=False):
    """For each bin, the share of it that is busy, and the kernel that runs nearest to its middle."""

    name: str
    core_type: int  # `MISSING` for the critical path
    busy: Floats
    kernel: Ints


class Overview(Struct, frozen=True, eq=False):
    edges: Floats  # of the bins, in nanoseconds
    kernels: list[str]  # the busiest first
    lanes: list[BinnedLane]


def kernel_busy_ns(schedules: Sequence[Schedule]) -> dict[str, int]:
    """The busiest first."""
    busy: dict[str, int] = {}
    for schedule in schedules:
        rows, kernels = schedule.launch.rows, schedule.launch.kernels
        for name, ns in zip(
            kernels.names, sum_by(kernels.of_row, rows.end - rows.start, len(kernels.names)).tolist(), strict=True
        ):
            busy[name] = busy.get(name, 0) + ns
    return dict(sorted(busy.items(), key=lambda item: -item[1]))


def overview(placed: Sequence[tuple[str, Schedule, int]], bins: int) -> Overview:
    """Launches come with a label and a time offset; those with the same label share their lanes."""
    placed = [each for each in placed if len(each[1].launch.rows)]
    first = min((schedule.run_start + offset for _, schedule, offset in placed), default=0)
    last = max((schedule.run_end + offset for _, schedule, offset in placed), default=0)
    edges = np.linspace(first, max(last, first + 1), bins + 1)
    rank = {name: at for at, name in enumerate(kernel_busy_ns([schedule for _, schedule, _ in placed]))}

    labels: dict[str, int] = {}
    pieces: dict[tuple[int, int, int, str], list[tuple[Ints, Ints, Ints]]] = {}
    for label, schedule, offset in placed:
        launch, cores, place = schedule.launch, schedule.launch.cores, labels.setdefault(label, len(labels))
        kernel = np.array([rank[name] for name in launch.kernels.names], np.int64)
        if launch.has_graph:
            path = observed_path(schedule)
            piece = (path.compute_start + offset, path.compute_end + offset, kernel[schedule.kernel[path.task]])
            pieces.setdefault((place, MISSING, 0, f"{label} Critical path".lstrip()), []).append(piece)
        for name, core_type, core_id, rows in zip(
            cores.names, cores.type.tolist(), cores.id.tolist(), split_by(cores.of_row, len(cores)), strict=True
        ):
            piece = (
                schedule.busy_from[rows] + offset,
                launch.rows.end[rows] + offset,
                kernel[launch.kernels.of_row[rows]],
            )
            pieces.setdefault((place, core_type, core_id, f"{label} {name}".lstrip()), []).append(piece)
    lanes = [
        _binned(key[3], key[1], edges, *map(np.concatenate, zip(*pieces[key], strict=True))) for key in sorted(pieces)
    ]
    return Overview(edges, list(rank), lanes)


def _binned(name: str, core_type: int, edges: Floats, start: Ints, end: Ints, kernel: Ints) -> BinnedLane:
    order = order_by(start, end)
    start, end, kernel = start[order], np.maximum.accumulate(end[order]), kernel[order]
    worked = np.cumsum(end - start)
    times, totals = np.stack([start, end], axis=1).ravel(), np.stack([worked - (end - start), worked], axis=1).ravel()
    busy = np.clip(np.diff(np.interp(edges, times, totals)) / np.diff(edges), 0, 1)
    nearest = np.searchsorted((end[:-1] + start[1:]) / 2, (edges[:-1] + edges[1:]) / 2)
    return BinnedLane(name, core_type, busy, kernel[nearest])
