"""A launch in its place in a run: which chip ran it, what it is called, and where it lies on the run's time axis."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule, schedules_of, stack_of
from swimlane.model.columns import grouped
from swimlane.model.launch import Launch, Recording


class Placed(Struct, frozen=True, eq=False):
    """The launch's stamps lie on the run's time axis, so every figure, table and picture gives the same instants."""

    recording: Recording
    schedule: Schedule
    label: str
    offset_ns: int = 0  # by how much a picture moves it, such as one of two runs

    @property
    def launch(self) -> Launch:
        return self.schedule.launch

    @property
    def rank(self) -> str:
        """Empty in a run on one chip."""
        return self.recording.rank

    @property
    def start(self) -> int:
        """Of the first kernel, on the axis."""
        return self.schedule.run_start + self.offset_ns

    @property
    def end(self) -> int:
        """Of the last kernel, on the axis."""
        return self.schedule.run_end + self.offset_ns

    @property
    def extent(self) -> tuple[int, int]:
        """From the first stamp of a row, phase or step to the last, on the axis."""
        rows, phases, steps = self.launch.rows, self.launch.phases, self.launch.steps
        stamps = np.concatenate([rows.dispatch, rows.start, phases.start, steps.start])
        start = int(stamps[stamps >= 0].min(initial=self.schedule.run_start))
        end = max(int(column.max(initial=start)) for column in (rows.end, rows.finish, phases.end, steps.end))
        return start + self.offset_ns, end + self.offset_ns


class OtherRuns(Struct, frozen=True):
    """The repeats of which the described run is the median."""

    chosen: str  # its path
    count: int  # with the chosen one
    launches: list[Placed]  # of a few of the others


def place_launches(recordings: Iterable[Recording]) -> list[Placed]:
    return [
        Placed(recording, schedule, recording.label)
        for recording in recordings
        for schedule in schedules_of([launch.moved(recording.offset_ns) for launch in recording.launches])
    ]


def by_label(launches: Iterable[Placed]) -> dict[str, list[Placed]]:
    """The launches that share their groups and lanes in a picture."""
    return grouped(launches, lambda placed: placed.label)


def by_stack(launches: Iterable[Placed]) -> Iterator[tuple[Schedule, int]]:
    """The same launches in the same order, stacked as far as they can be, and the offset of each stack."""
    for (_, offset_ns), own in groupby(launches, lambda placed: (placed.schedule.stack, placed.offset_ns)):
        yield stack_of([placed.schedule for placed in own]), offset_ns
