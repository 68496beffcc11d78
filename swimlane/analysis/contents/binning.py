"""A run cut into equal stretches of time, for pictures whose cost must not grow with the number of rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import Struct

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.figures.kernels import busy_time, by_name
from swimlane.analysis.placed import Placed, by_label
from swimlane.analysis.schedule.critical_path import observed_path
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.columns import MISSING, Floats, Ints, order_by, split_by
from swimlane.model.launch import core_name


class BinnedLane(Struct, frozen=True, eq=False):
    """For each bin, the share of it that is busy, and the kernel that runs nearest to its middle."""

    name: str
    core_type: int  # `MISSING` for the critical path
    busy: Floats
    waiting: Floats  # on the critical path, the share in which its launch runs and no task does
    kernel: Ints


class BinnedRun(Struct, frozen=True, eq=False):
    edges: Floats  # of the bins, in nanoseconds
    kernels: list[str]  # the busiest first
    lanes: list[BinnedLane]


def kernel_busy_ns(schedules: Sequence[Schedule]) -> dict[str, int]:
    """The busiest first."""
    busy = Counter[str]()
    for schedule in schedules:
        busy.update(by_name(schedule.launch.kernels, busy_time(schedule.launch)))
    return dict(busy.most_common())


def bin_run(launches: Sequence[Placed], bins: int) -> BinnedRun:
    """Launches with the same label share their lanes."""
    timed = [placed for placed in launches if len(placed.launch.rows)]
    first = min((placed.start for placed in timed), default=0)
    last = max((placed.end for placed in timed), default=0)
    edges = np.linspace(first, max(last, first + 1), bins + 1)
    rank = {name: at for at, name in enumerate(kernel_busy_ns([placed.schedule for placed in timed]))}
    lanes = [lane for label, own in by_label(timed).items() for lane in _lanes(label, own, rank, edges)]
    return BinnedRun(edges, list(rank), lanes)


def _lanes(label: str, launches: list[Placed], rank: dict[str, int], edges: Floats) -> Iterator[BinnedLane]:
    """The critical path, then the cores."""
    pieces: defaultdict[tuple[int, int], list[tuple[Ints, Ints, Ints]]] = defaultdict(list)
    for placed in launches:
        schedule, offset = placed.schedule, placed.offset_ns
        launch, cores = schedule.launch, schedule.launch.cores
        kernel = np.array([rank[name] for name in launch.kernels.names], np.int64)
        if trust_of(schedule).tells_path:
            path = observed_path(schedule)
            pieces[MISSING, 0].append((path.compute_start + offset, path.compute_end + offset, kernel[path.kernel]))
        start, end, row_kernel = schedule.busy_from + offset, launch.rows.end + offset, kernel[launch.kernels.of_row]
        for core_type, core_id, rows in zip(
            cores.type.tolist(), cores.id.tolist(), split_by(cores.of_row, len(cores)), strict=True
        ):
            pieces[core_type, core_id].append((start[rows], end[rows], row_kernel[rows]))

    spans = np.array([(placed.start, placed.end) for placed in launches])
    running, _ = _binned(edges, spans[:, 0], spans[:, 1])
    for core_type, core_id in sorted(pieces):
        start, end, kernel = map(np.concatenate, zip(*pieces[core_type, core_id], strict=True))
        busy, nearest = _binned(edges, start, end)
        if core_type == MISSING:
            name = "Critical path"
            waiting = running - busy
        else:
            name = core_name(core_type, core_id)
            waiting = np.zeros_like(busy)
        yield BinnedLane(f"{label} {name}".lstrip(), core_type, busy, waiting, kernel[nearest])


def _binned(edges: Floats, start: Ints, end: Ints) -> tuple[Floats, Ints]:
    """For each bin, the share that the intervals cover, and the interval nearest to its middle."""
    order = order_by(start, end)
    start, end = start[order], np.maximum.accumulate(end[order])
    worked = np.cumsum(end - start)
    times, totals = np.stack([start, end], axis=1).ravel(), np.stack([worked - (end - start), worked], axis=1).ravel()
    covered = np.clip(np.diff(np.interp(edges, times, totals)) / np.diff(edges), 0, 1)
    return covered, order[np.searchsorted((end[:-1] + start[1:]) / 2, (edges[:-1] + edges[1:]) / 2)]
