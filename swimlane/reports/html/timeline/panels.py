"""What the timeline shows: a panel for each chip of each run, and where each lies on the one axis."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.model.launch import Recording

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
    window: Stretch | None = None  # the part of `main` that the report is about
    bands: list[Band] = []
    shortcuts: list[Mark] = []  # buttons of the toolbar
    wanted: list[Stretch] = []  # the stretches of `main` whose rows matter most, in order


def panels_of(placed: Placed, described: Schedule, *, start_at: int | None = None) -> list[Panel]:
    """A panel for each rank that has rows. The axis is `described`'s clock, unless it must `start_at` a time."""
    origin = next(recording.offset_ns for recording, schedule in placed if schedule is described)
    if start_at is not None:
        origin += described.run_start - start_at
    by_rank: dict[str, list[PlacedLaunch]] = {}
    for recording, schedule in placed:
        if len(schedule.launch.rows):
            by_rank.setdefault(recording.rank, []).append(PlacedLaunch(schedule, recording.offset_ns - origin))
    turn = turn_of(placed, described)
    return [
        Panel(
            rank=rank,
            title=rank,
            launches=launches,
            main=next(
                (each for each in launches if each.schedule is described), launches[min(turn, len(launches) - 1)]
            ),
            is_described=any(each.schedule is described for each in launches),
        )
        for rank, launches in by_rank.items()
    ]


def rank_of(placed: Placed, launch: Schedule) -> str:
    return next(recording.rank for recording, schedule in placed if schedule is launch)


def launches_of(placed: Placed, rank: str) -> list[Schedule]:
    return [schedule for recording, schedule in placed if recording.rank == rank]


def turn_of(placed: Placed, launch: Schedule) -> int:
    """How many launches its rank ran before it."""
    return launches_of(placed, rank_of(placed, launch)).index(launch)


def counterpart(base: Placed, rank: str, turn: int) -> Schedule:
    """The base run's launch of that rank and turn, or failing that its longest."""
    launches = launches_of(base, rank)
    if turn < len(launches) and len(launches[turn].launch.rows):
        return launches[turn]
    return longest_launch([each for each in base if each[0].rank == rank] or base)


def longest_launch(placed: Placed) -> Schedule:
    return max((schedule for _, schedule in placed), key=lambda each: (each.makespan, len(each.launch.rows)))
