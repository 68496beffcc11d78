"""What the timeline shows: a panel for each chip of each run, and where each lies on the one axis."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest
from typing import Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.placed import Placed
from swimlane.reports.html.wording import duration

_MOST_LAUNCHES = 2000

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


class Panel(Struct, frozen=True, kw_only=True):
    rank: str
    launches: list[Placed]
    main: Placed  # the view opens on it
    is_described: bool  # the report is about this chip, or compares that one with it
    is_base: bool = False
    title: str = ""
    notes: list[str] = []  # beside the title
    window: Stretch | None = None  # the part of `main` that the report is about
    bands: list[Band] = []
    shortcuts: list[Mark] = []  # buttons of the toolbar
    wanted: list[Stretch] = []  # the stretches of `main` whose rows matter most, in order


def panels_of(launches: Sequence[Placed], described: Placed, *, start_at: int | None = None) -> list[Panel]:
    """A panel for each rank that has rows. The axis is `described`'s clock, unless it must `start_at` a time."""
    origin = described.offset_ns if start_at is None else described.start - start_at
    groups = _groups_by_title(launches)
    panels = []
    for title, group in groups.items():
        main = _main_launch(group, launches, described)
        longest = nlargest(max(_MOST_LAUNCHES // len(groups), 1), group, key=lambda each: each.schedule.makespan)
        shown = {main, *longest}
        moved = {each: replace(each, offset_ns=each.offset_ns - origin) for each in group if each in shown}
        notes = [duration(main.schedule.makespan / 1000)]
        if len(moved) < len(group):
            notes.append(f"the {len(moved):,} longest of {len(group):,} launches")
        if len(groups) > 1 and main.recording.offset_uncertainty_ns is None:
            notes.append("on its own clock")
        panels.append(
            Panel(
                rank=main.rank,
                title=title,
                notes=notes,
                launches=list(moved.values()),
                main=moved[main],
                is_described=main is described,
            )
        )
    return panels


def _groups_by_title(launches: Sequence[Placed]) -> dict[str, list[Placed]]:
    """The files of a rank share a panel only if a clock orders them; otherwise they would lie on top of each other."""
    files_of_rank = Counter(recording.rank for recording in {placed.recording for placed in launches})
    groups: dict[str, list[Placed]] = {}
    for placed in launches:
        stands_apart = files_of_rank[placed.rank] > 1 and placed.recording.offset_uncertainty_ns is None
        if len(placed.launch.rows):
            groups.setdefault(placed.label if stands_apart else placed.rank, []).append(placed)
    return groups


def _main_launch(group: Sequence[Placed], launches: Sequence[Placed], described: Placed) -> Placed:
    """The described launch; on another rank, the one that ran with it, or else the one of the same turn."""
    if described in group:
        return described
    shared = described.recording.shared_launch
    for placed in group:
        if shared is not None and placed.recording.shared_launch == shared:
            return placed
    return group[min(turn_of(launches, described), len(group) - 1)]


def launches_of(launches: Sequence[Placed], rank: str) -> list[Placed]:
    return [placed for placed in launches if placed.rank == rank]


def turn_of(launches: Sequence[Placed], placed: Placed) -> int:
    """How many launches its rank ran before it."""
    return launches_of(launches, placed.rank).index(placed)


def counterpart(base: Sequence[Placed], rank: str, turn: int) -> Placed:
    """The base run's launch of that rank and turn, or failing that its longest."""
    launches = launches_of(base, rank)
    if turn < len(launches) and len(launches[turn].launch.rows):
        return launches[turn]
    return longest_launch(launches or base)


def longest_launch(launches: Sequence[Placed]) -> Placed:
    return max(launches, key=lambda placed: (placed.schedule.makespan, len(placed.launch.rows)))
