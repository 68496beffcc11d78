"""A launch with too many rows for the page: equal bins of time, a few with their rows and the rest summarised."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.contents.binning import bin_run
from swimlane.analysis.placed import Placed
from swimlane.model.columns import Ints, Mask, run_starts
from swimlane.reports.html.timeline.panels import Stretch


class SummaryLane(Struct, rename="camel"):
    core: str | None  # None for the critical path
    kernel: list[int]
    busy_percent: list[int]


class Summary(Struct, rename="camel"):
    is_detailed: list[bool]
    lanes: list[SummaryLane]


class Bins:
    """Times are nanoseconds on the launch's clock."""

    def __init__(self, placed: Placed, count: int) -> None:
        schedule = self._schedule = placed.schedule
        self._on_own_clock = replace(placed, label="", offset_ns=0)
        self._edges = np.linspace(schedule.run_start, schedule.run_end, count + 1)
        self._first_bin = self._bin_at(schedule.launch.rows.start)
        self._last_bin = self._bin_at(schedule.launch.rows.end)
        self._is_detailed = np.zeros(count, np.bool_)

    def keep_rows(self, stretches: Sequence[Stretch], most_rows: int) -> None:
        """Keep the rows of each stretch in turn, from its start and for as long as there is room."""
        starting_rows = np.bincount(self._first_bin, minlength=len(self._is_detailed))
        for stretch in stretches:
            first, last = self._bin_at(np.array(stretch))
            fresh = first + np.flatnonzero(~self._is_detailed[first : last + 1])
            room = most_rows - starting_rows[self._is_detailed].sum()
            self._is_detailed[fresh[np.cumsum(starting_rows[fresh]) <= room]] = True

    @property
    def kept_rows(self) -> Mask:
        """The rows that reach into a detailed bin."""
        detailed_before = np.concatenate([[0], np.cumsum(self._is_detailed)])
        kept: Mask = detailed_before[self._last_bin + 1] > detailed_before[self._first_bin]
        return kept

    @property
    def detailed_stretches(self) -> list[Stretch]:
        firsts = np.flatnonzero(run_starts(self._is_detailed)).tolist()
        return [
            (round(self._edges[first]), round(self._edges[after]))
            for first, after in zip(firsts, [*firsts[1:], len(self._is_detailed)], strict=True)
            if self._is_detailed[first]
        ]

    def summary(self, kernel_codes: dict[str, int]) -> Summary:
        binned = bin_run([self._on_own_clock], len(self._is_detailed))
        codes = np.array([kernel_codes[name] for name in binned.kernels])
        lanes = [
            SummaryLane(
                core=lane.name if lane.core_type >= 0 else None,
                kernel=codes[lane.kernel].tolist(),
                busy_percent=np.ceil(np.round(100 * lane.busy, 6)).astype(int).tolist(),  # a short row still shows
            )
            for lane in binned.lanes
        ]
        return Summary(self._is_detailed.tolist(), lanes)

    def _bin_at(self, times: Ints) -> Ints:
        return np.searchsorted(self._edges[1:-1], times, side="right")
