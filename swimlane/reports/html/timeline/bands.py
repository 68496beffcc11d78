"""The bands above a panel's lanes, and the stretches of a long run whose rows the page keeps."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from swimlane.analysis.comparison.shifts import Shift
from swimlane.analysis.placed import Placed
from swimlane.analysis.stretches.layers import Layers
from swimlane.analysis.stretches.outline import outline_of
from swimlane.reports.html.timeline.panels import Band, Mark, Panel, Stretch, Tone
from swimlane.reports.html.wording import shortened, signed_duration

_MOST_NOTABLE_LAYERS = 8
_MOST_LAYERS_WITH_STAGES = 100  # beyond that, only the notable ones get them
_MOST_SHIFTS = 12
_MOST_SHIFT_BANDS = 2


def with_bands(panel: Panel) -> Panel:
    """Its launches, and the main one's layers and stages."""
    main = panel.main
    bands = [Band("Launches", list(_launch_marks(panel)))] if len(panel.launches) > 1 else []
    layers = outline_of(main.schedule).layers
    if layers is None:
        stage_marks = _stage_marks(main, (main.schedule.run_start, main.schedule.run_end))
        return replace(panel, bands=[*bands, Band("Stages", list(stage_marks))])

    slowest = int(layers.duration.argmax())
    notable = list(dict.fromkeys([layers.typical, slowest, *layers.outliers.tolist()]))[:_MOST_NOTABLE_LAYERS]
    stretches: list[Stretch] = list(pairwise(layers.bounds.tolist()))
    wanted = [stretches[layer] for layer in notable]
    with_stages = stretches
    if len(layers) > _MOST_LAYERS_WITH_STAGES:
        with_stages = [each for each in stretches if each in wanted or each == panel.window]
    layer_marks = list(_layer_marks(main, layers))
    bands.append(Band("Layers", layer_marks))
    bands.append(Band("Stages", [mark for stretch in with_stages for mark in _stage_marks(main, stretch)]))
    shortcuts = [
        replace(layer_marks[layers.typical], label="Typical layer"),
        replace(layer_marks[slowest], label="Slowest layer"),
    ]
    return replace(panel, bands=bands, wanted=wanted, shortcuts=shortcuts)


def with_shifts(panel: Panel, shifts: Sequence[Shift]) -> Panel:
    """The largest shifts, each on the first band where it covers no other. `panel` is of the base run."""
    launches = {launch.schedule.launch.number: launch for launch in panel.launches}
    placed = [(shift, launches[shift.launch]) for shift in shifts[:_MOST_SHIFTS] if shift.launch in launches]
    bands: list[list[Mark]] = [[] for _ in range(_MOST_SHIFT_BANDS)]
    for shift, launch in placed:
        mark = _shift_mark(shift, launch)
        for band in bands:
            if all(mark.end <= other.start or other.end <= mark.start for other in band):
                band.append(mark)
                break
    return replace(panel, bands=[*(Band("Shifts", marks) for marks in bands if marks), *panel.bands])


def _launch_marks(panel: Panel) -> Iterator[Mark]:
    for launch in panel.launches:
        name = f"launch {launch.schedule.launch.number}"
        tone: Tone = "notable" if launch is panel.main else "plain"
        yield Mark(launch.start, launch.end, name, name.capitalize(), tone=tone)


def _stage_marks(launch: Placed, stretch: Stretch) -> Iterator[Mark]:
    stages = outline_of(launch.schedule).stages_between(*stretch)
    for start, end, name in zip(stages.start.tolist(), stages.end.tolist(), map(shortened, stages.names), strict=True):
        yield Mark(start + launch.offset_ns, end + launch.offset_ns, name, f"Stage: {name}")


def _layer_marks(launch: Placed, layers: Layers) -> Iterator[Mark]:
    tones: dict[int, Tone] = dict.fromkeys(layers.outliers.tolist(), "loss")
    tones[layers.typical] = "notable"
    excess_us = (layers.duration - layers.usual_duration) / 1000
    for layer, (start, end) in enumerate(pairwise((layers.bounds + launch.offset_ns).tolist())):
        facts = [("Against the median", signed_duration(excess_us[layer]))]
        yield Mark(start, end, str(layer), f"Layer {layer}", facts, tones.get(layer, "plain"))


def _shift_mark(shift: Shift, launch: Placed) -> Mark:
    change = signed_duration(shift.change_us)
    facts = [("Change in the new run", change)]
    if shift.places > 1:
        facts.append(("Spread over", f"{shift.places:,} places in this stretch"))
    return Mark(
        start=round(1000 * shift.start_us) + launch.offset_ns,
        end=round(1000 * shift.end_us) + launch.offset_ns,
        label=f"{change} {shortened(shift.what)}",
        title=shortened(shift.what),
        facts=facts,
        tone="loss" if shift.change_us > 0 else "gain",
    )
