"""What the timeline shows: a panel for each chip of each run, where it lies on the one axis, and its bands."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from itertools import pairwise
from typing import Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.comparison.shifts import Shift
from swimlane.analysis.placed import Placed
from swimlane.analysis.stretches.layers import Layers
from swimlane.analysis.stretches.outline import Outline, outline_of
from swimlane.analysis.stretches.stages import Stages
from swimlane.analysis.units import us
from swimlane.model.values import Text, Time
from swimlane.reports.comparison.tables import shift_name

_MOST_LAUNCHES = 2000  # of all panels; more are narrower than a pixel
_MOST_NOTABLE_LAYERS = 8  # whose rows the page keeps first; it seldom has room for more
_MOST_LAYERS_WITH_STAGES = 100  # beyond that they are too narrow to read, and only the notable layers get them
_MOST_SHIFTS = 12  # the largest; the rest would crowd out their labels
_MOST_SHIFT_BANDS = 2  # more would push the cores off the first screen

Stretch: TypeAlias = tuple[int, int]  # nanoseconds on a launch's own clock
Tone: TypeAlias = Literal["plain", "notable", "loss", "gain"]
Side: TypeAlias = Literal["base", "recorded", "predicted"]
ArgumentsFor: TypeAlias = Callable[[Placed], list[str]]  # with which a command loads that launch


class Mark(Struct, frozen=True):
    """A stage, a layer or a shift. Times are nanoseconds on the axis."""

    start: int
    end: int
    label: str | Text  # written on the bar
    title: str | Text  # these two are its tooltip
    facts: Sequence[tuple[str, str | Text]] = ()
    tone: Tone = "plain"


class Band(Struct, frozen=True):
    name: str
    marks: list[Mark]


class Panel(Struct, frozen=True, kw_only=True):
    rank: str
    launches: list[Placed]
    main: Placed  # the view opens on it
    is_described: bool  # the report is about this chip, or compares that one with it
    arguments_for: ArgumentsFor
    side: Side = "recorded"
    title: str = ""
    notes: list[str | Text] = []  # beside the title
    window: Stretch | None = None  # the part of `main` that the report is about
    bands: list[Band] = []
    shortcuts: list[Mark] = []  # buttons of the toolbar
    wanted: list[Stretch] = []  # the stretches of `main` whose rows matter most, in order


def panels_of(
    launches: Sequence[Placed], described: Placed, arguments_for: ArgumentsFor, *, start_at: int | None = None
) -> list[Panel]:
    """A panel for each rank that has rows. The axis is the run's, unless `described` must `start_at` a time."""
    origin = 0 if start_at is None else described.start - start_at
    groups = _groups_by_title(launches)
    panels = []
    for title, group in groups.items():
        main = _main_launch(group, launches, described)
        longest = nlargest(max(_MOST_LAUNCHES // len(groups), 1), group, key=lambda each: each.schedule.makespan)
        shown = {main, *longest}
        moved = {each: replace(each, offset_ns=each.offset_ns - origin) for each in group if each in shown}
        notes: list[str | Text] = [Text("{}", Time(us(main.schedule.makespan)))]
        if len(moved) < len(group):
            notes.append(f"the {len(moved):,} longest of {len(group):,} launches")
        is_aligned = main.recording.is_aligned_at_collectives or main.recording.offset_uncertainty_ns is not None
        if len(groups) > 1 and not is_aligned:
            notes.append("on its own clock")
        if origin:
            direction = "earlier" if origin > 0 else "later"
            notes.append(Text("drawn {} {} than its own times, to start together", Time(us(abs(origin))), direction))
        panels.append(
            Panel(
                rank=main.rank,
                title=title,
                notes=notes,
                launches=list(moved.values()),
                main=moved[main],
                is_described=main is described,
                arguments_for=arguments_for,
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


def with_bands(panel: Panel) -> Panel:
    """Its launches, and the main one's layers and stages."""
    main = panel.main
    bands = [Band("Launches", list(_launch_marks(panel)))] if len(panel.launches) > 1 else []
    outline = outline_of(main.schedule)
    layers = outline.layers
    if layers is None:
        stages = outline.stages_in_window(*panel.window) if panel.window else outline.stages
        return replace(panel, bands=[*bands, Band("Stages", list(_stage_marks(main, stages)))])

    typical, *outliers = outline.notable_layers
    slowest = outliers[0] if outliers else int((layers.duration - layers.usual_duration).argmax())  # for its kind
    notable = list(dict.fromkeys([typical, slowest, *outliers]))[:_MOST_NOTABLE_LAYERS]
    layer_marks = list(_layer_marks(main, layers))
    bands.append(Band("Layers", layer_marks))
    all_stages = _stages_of_layers(outline, layers, notable, panel.window)
    bands.append(Band("Stages", [mark for each in all_stages for mark in _stage_marks(main, each)]))
    shortcuts = [
        replace(layer_marks[typical], label="Typical layer"),
        replace(layer_marks[slowest], label="Slowest layer"),
    ]
    return replace(panel, bands=bands, wanted=list(map(layers.stretch, notable)), shortcuts=shortcuts)


def _stages_of_layers(outline: Outline, layers: Layers, notable: list[int], window: Stretch | None) -> list[Stages]:
    """Among them are those of the report's table of stages."""
    shown = outline.layers_within(*window).tolist() if window else list(range(len(layers)))
    tabled = outline.stages_in_window(*window) if window else outline.stages
    if tabled.layer is None:
        return [tabled]
    if len(shown) > _MOST_LAYERS_WITH_STAGES:
        shown = sorted({tabled.layer, *notable})
    return list(map(outline.stages_of_layer, shown))


def with_shifts(panel: Panel, shifts: Sequence[Shift]) -> Panel:
    """The largest shifts, each on the first band where it covers no other. `panel` is of the base run."""
    launches = {placed.launch.number: placed for placed in panel.launches}
    shown = [(shift, launches[shift.launch]) for shift in shifts[:_MOST_SHIFTS] if shift.launch in launches]
    bands: list[list[Mark]] = [[] for _ in range(_MOST_SHIFT_BANDS)]
    for shift, placed in shown:
        mark = _shift_mark(shift, placed)
        for band in bands:
            if all(mark.end <= other.start or other.end <= mark.start for other in band):
                band.append(mark)
                break
    return replace(panel, bands=[*(Band("Shifts", marks) for marks in bands if marks), *panel.bands])


def _launch_marks(panel: Panel) -> Iterator[Mark]:
    for placed in panel.launches:
        name = f"launch {placed.launch.number}"
        tone: Tone = "notable" if placed is panel.main else "plain"
        yield Mark(placed.start, placed.end, name, name.capitalize(), tone=tone)


def _stage_marks(placed: Placed, stages: Stages) -> Iterator[Mark]:
    for start, end, name in zip(stages.start.tolist(), stages.end.tolist(), stages.names, strict=True):
        yield Mark(start + placed.offset_ns, end + placed.offset_ns, Text("{}", name), Text("Stage: {}", name))


def _layer_marks(placed: Placed, layers: Layers) -> Iterator[Mark]:
    tones: dict[int, Tone] = dict.fromkeys(layers.outliers.tolist(), "loss")
    tones[layers.typical] = "notable"
    excess = layers.duration - layers.usual_duration
    for layer, (start, end) in enumerate(pairwise((layers.bounds + placed.offset_ns).tolist())):
        facts = [("Against the median", Text("{}", Time(us(excess[layer]), signed=True)))]
        yield Mark(start, end, str(layer), f"Layer {layer}", facts, tones.get(layer, "plain"))


def _shift_mark(shift: Shift, placed: Placed) -> Mark:
    change = Time(shift.change_us, signed=True)
    facts = [("Change in the new run", Text("{}", change))]
    if shift.places > 1:
        facts.append(("Spread over", Text("{:,} places in this stretch", shift.places)))
    return Mark(
        start=round(1000 * shift.start_us) + placed.offset_ns,
        end=round(1000 * shift.end_us) + placed.offset_ns,
        label=Text("{} {}", change, shift_name(shift)),
        title=Text("{}", shift_name(shift)),
        facts=facts,
        tone="loss" if shift.change_us > 0 else "gain",
    )
