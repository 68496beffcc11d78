"""What the timeline shows: a panel for each chip of each run, and where each lies on the one axis."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from typing import Literal, TypeAlias

from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.launch import Recording
from swimlane.reports.html.wording import duration

_MOST_LAUNCHES = 2000

Placed: TypeAlias = Sequence[tuple[Recording, Schedule]]
Stretch: TypeAlias = tuple[int, int]  # nanoseconds on a launch's own clock
Tone: TypeAlias = Literal["plain", "notable", "loss", "gain"]


class Mark(Struct, frozen=True):
    """A stage, a layer or a shift. Times are nanoseconds on the axis."""

    start: int
    end: int
    label: str  # written on the bar
    title: str  # these two are its tooltip
    facts: Sequence[tuple[str, str]] = ()
    tone: Tone = "plain"


class Band(Struct, frozen=True):
    name: str
    marks: list[Mark]


class PlacedLaunch(Struct, frozen=True, eq=False):
    schedule: Schedule
    offset: int  # where its time 0 lies on the axis

    @property
    def start(self) -> int:
        return self.schedule.run_start + self.offset

    @property
    def end(self) -> int:
        return self.schedule.run_end + self.offset


class Panel(Struct, frozen=True, kw_only=True):
    rank: str
    launches: list[PlacedLaunch]
    main: PlacedLaunch  # the view opens on it
    is_described: bool  # the report is about this chip, or compares that one with it
    is_base: bool = False
    title: str = ""
    notes: list[str] = []  # beside the title
    window: Stretch | None = None  # the part of `main` that the report is about
    bands: list[Band] = []
    shortcuts: list[Mark] = []  # buttons of the toolbar
    wanted: list[Stretch] = []  # the stretches of `main` whose rows matter most, in order


def panels_of(placed: Placed, described: Schedule, *, start_at: int | None = None) -> list[Panel]:
    """A panel for each rank that has rows. The axis is `described`'s clock, unless it must `start_at` a time."""
    origin = recording_of(placed, described).offset_ns
    if start_at is not None:
        origin += described.run_start - start_at
    groups = _groups_by_title(placed)
    panels = []
    for title, group in groups.items():
        main = _main_launch(group, placed, described)
        longest = nlargest(max(_MOST_LAUNCHES // len(groups), 1), group, key=lambda each: each[1].makespan)
        shown = {main, *(schedule for _, schedule in longest)}
        launches = {
            each: PlacedLaunch(each, recording.offset_ns - origin) for recording, each in group if each in shown
        }
        recording = recording_of(group, main)
        notes = [duration(main.makespan / 1000)]
        if len(launches) < len(group):
            notes.append(f"the {len(launches):,} longest of {len(group):,} launches")
        if len(groups) > 1 and recording.offset_uncertainty_ns is None:
            notes.append("on its own clock")
        panels.append(
            Panel(
                rank=recording.rank,
                title=title,
                notes=notes,
                launches=list(launches.values()),
                main=launches[main],
                is_described=main is described,
            )
        )
    return panels


def _groups_by_title(placed: Placed) -> dict[str, list[tuple[Recording, Schedule]]]:
    """The files of a rank share a panel only if a clock orders them; otherwise they would lie on top of each other."""
    files_of_rank = Counter(recording.rank for recording in {recording for recording, _ in placed})
    groups: dict[str, list[tuple[Recording, Schedule]]] = {}
    for recording, schedule in placed:
        stands_apart = files_of_rank[recording.rank] > 1 and recording.offset_uncertainty_ns is None
        if len(schedule.launch.rows):
            groups.setdefault(recording.label if stands_apart else recording.rank, []).append((recording, schedule))
    return groups


def _main_launch(group: Placed, placed: Placed, described: Schedule) -> Schedule:
    """The described launch; on another rank, the one that ran with it, or else the one of the same turn."""
    schedules = [schedule for _, schedule in group]
    if described in schedules:
        return described
    shared = recording_of(placed, described).shared_launch
    for recording, schedule in group:
        if shared is not None and recording.shared_launch == shared:
            return schedule
    return schedules[min(turn_of(placed, described), len(schedules) - 1)]


def recording_of(placed: Placed, launch: Schedule) -> Recording:
    return next(recording for recording, schedule in placed if schedule is launch)


def launches_of(placed: Placed, rank: str) -> list[Schedule]:
    return [schedule for recording, schedule in placed if recording.rank == rank]


def turn_of(placed: Placed, launch: Schedule) -> int:
    """How many launches its rank ran before it."""
    return launches_of(placed, recording_of(placed, launch).rank).index(launch)


def counterpart(base: Placed, rank: str, turn: int) -> Schedule:
    """The base run's launch of that rank and turn, or failing that its longest."""
    launches = launches_of(base, rank)
    if turn < len(launches) and len(launches[turn].launch.rows):
        return launches[turn]
    return longest_launch([each for each in base if each[0].rank == rank] or base)


def longest_launch(placed: Placed) -> Schedule:
    return max((schedule for _, schedule in placed), key=lambda each: (each.makespan, len(each.launch.rows)))
