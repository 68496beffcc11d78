"""Panels as compressed text for the page, within a size that does not depend on the run's."""

import gzip
import shlex
from base64 import b64encode
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec import Struct

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.figures.counters import kernel_counters
from swimlane.analysis.placed import Placed
from swimlane.analysis.schedule.critical_path import CAUSES
from swimlane.model.launch import core_name
from swimlane.model.names import kernel_family
from swimlane.model.source import short_places
from swimlane.model.tables import CORE_TYPES, TASK_KIND_NAMES
from swimlane.model.values import Text
from swimlane.reports.colours import kernel_colours
from swimlane.reports.html.timeline.detail import Bins, Detail, Summary, detail_of
from swimlane.reports.html.timeline.panels import Band, Mark, Panel, Side, Stretch
from swimlane.reports.html.wording import label_text, shortened
from swimlane.reports.verdict.counters import counters_sentence

_MAX_ROWS = 40_000  # a browser still draws these many times a second
_MAX_SUMMARY_CELLS = 150_000  # cores times bins: 2,000 bins on a whole chip
_MAX_BINS = 4000  # more than a screen has pixels
_MARGIN = 0.9  # the next try aims this far below the size that is allowed...
_LEAST_CUT = 0.8  # ...and keeps at most this share, so that few tries are needed
_GZIP_LEVEL = 5


class _Allowance(NamedTuple):
    rows: int
    summary_cells: int

    def part(self, share: float) -> "_Allowance":
        return _Allowance(int(self.rows * share), int(self.summary_cells * share))


class _Kernel(Struct, rename="camel"):
    name: str
    family: str
    colour: str
    is_predicted: bool  # only a predicted run has it


class _KernelNote(Struct):
    """What one launch knows of a kernel besides its rows."""

    source: str | None
    counters: str | None


class _CoreType(Struct):
    name: str
    cores: list[str]


class _Launch(Struct, rename="camel", kw_only=True):
    number: int
    offset: int
    start: int
    end: int
    has_graph: bool
    has_all_rows: bool
    detail: Detail
    summary: Summary | None
    arguments: str  # of the command that reports a summarised stretch
    kernel_notes: dict[int, _KernelNote]


class _Panel(Struct, rename="camel", kw_only=True):
    title: str
    notes: list[str | Text]
    rank: str
    side: Side
    is_described: bool
    bands: list[Band]
    shortcuts: list[Mark]
    window: Stretch | None
    core_types: list[_CoreType]
    launches: list[_Launch]
    main_launch: int


def packed_timeline(panels: Sequence[Panel], max_bytes: int) -> str:
    """JSON, gzipped, in base 64. How well rows compress depends on the graph, so fewer are tried until it fits."""
    allowance = _Allowance(_MAX_ROWS, _MAX_SUMMARY_CELLS)
    packed = _packed(panels, allowance)
    while len(packed) > max_bytes and allowance.rows:
        allowance = allowance.part(min(_MARGIN * max_bytes / len(packed), _LEAST_CUT))
        packed = _packed(panels, allowance)
    return packed


def _packed(panels: Sequence[Panel], allowance: _Allowance) -> str:
    recorded = [placed.schedule for panel in panels if panel.side == "recorded" for placed in panel.launches]
    others = [placed.schedule for panel in panels if panel.side != "recorded" for placed in panel.launches]
    colours = kernel_colours(recorded, others)
    kernel_codes = {name: code for code, name in enumerate(colours)}
    ran = {
        name
        for panel in panels
        if panel.side != "predicted"
        for each in panel.launches
        for name in each.launch.kernels.names
    }
    data = {
        "kernels": [
            _Kernel(shortened(name), shortened(kernel_family(name)), colours[name], name not in ran) for name in colours
        ],
        "causes": list(CAUSES.values()),
        "taskKinds": TASK_KIND_NAMES,
        "panels": [
            _panel(panel, allowance.part(share), kernel_codes)
            for panel, share in zip(panels, _shares(panels, allowance), strict=True)
        ],
    }
    return b64encode(gzip.compress(msgspec.json.encode(data, enc_hook=label_text), _GZIP_LEVEL, mtime=0)).decode()


def _shares(panels: Sequence[Panel], allowance: _Allowance) -> list[float]:
    """Where not all rows fit, the panels that the report is about get as much as all the others together."""
    if sum(_row_count(panel.launches) for panel in panels) <= allowance.rows:
        return [1.0] * len(panels)
    described = sum(panel.is_described for panel in panels)
    others = len(panels) - described
    half = 0.5 if described and others else 1.0
    return [half / (described if panel.is_described else others) for panel in panels]


def _panel(panel: Panel, allowance: _Allowance, kernel_codes: dict[str, int]) -> _Panel:
    bins = _bins_of_long_launches(panel, allowance)
    bands = [*panel.bands]
    if bins:
        bands.append(_detail_band(panel, bins))
    return _Panel(
        title=shortened(panel.title),
        notes=panel.notes,
        rank=panel.rank,
        side=panel.side,
        is_described=panel.is_described,
        bands=[band for band in bands if band.marks],
        shortcuts=panel.shortcuts,
        window=panel.window,
        core_types=_core_types(panel),
        launches=[_launch(panel, placed, bins.get(placed), kernel_codes) for placed in panel.launches],
        main_launch=panel.launches.index(panel.main),
    )


def _bins_of_long_launches(panel: Panel, allowance: _Allowance) -> dict[Placed, Bins]:
    """The main launch is served first. Any other is kept whole if it still fits, and is otherwise only summarised."""
    room = allowance.rows
    long_launches = []
    for placed in sorted(panel.launches, key=lambda each: each is not panel.main):
        if _row_count([placed]) > room:
            long_launches.append(placed)
        if placed is panel.main or _row_count([placed]) <= room:
            room -= _row_count([placed])

    bins = {}
    all_rows = _row_count(long_launches)
    for placed in long_launches:
        cells = allowance.summary_cells * _row_count([placed]) // all_rows
        count = min(cells // len(placed.launch.cores), _MAX_BINS, placed.schedule.makespan)
        bins[placed] = Bins(placed, max(count, 1))
    if panel.main in bins:
        main = panel.main.schedule
        bins[panel.main].keep_rows([*panel.wanted, (main.run_start, main.run_end)], allowance.rows)
    return bins


def _launch(panel: Panel, placed: Placed, bins: Bins | None, kernel_codes: dict[str, int]) -> _Launch:
    schedule = placed.schedule
    launch = schedule.launch
    kept_rows = bins.kept_rows if bins else np.ones(len(launch.rows), np.bool_)
    return _Launch(
        number=launch.number,
        offset=placed.offset_ns,
        start=schedule.run_start,
        end=schedule.run_end,
        has_graph=launch.has_graph,
        has_all_rows=trust_of(schedule).tells_idle_time,
        detail=detail_of(schedule, kept_rows, np.array([kernel_codes[name] for name in launch.kernels.names])),
        summary=bins.summary(kernel_codes) if bins else None,
        arguments=shlex.join(panel.arguments_for(placed)) if bins else "",
        kernel_notes=_kernel_notes(placed, kernel_codes) if kept_rows.any() else {},
    )


def _kernel_notes(placed: Placed, kernel_codes: dict[str, int]) -> dict[int, _KernelNote]:
    launch = placed.launch
    places = {name: shortened(place) for name, place in short_places(launch.sites).items()}
    counters = {
        name: f"Its kernel{'' if each.same_run else ' in another run'}: {counters_sentence(each)}."
        for name, each in kernel_counters(placed.schedule).items()
    }
    return {
        kernel_codes[name]: _KernelNote(places.get(name), counters.get(name))
        for name in launch.kernels.names
        if name in places or name in counters
    }


def _detail_band(panel: Panel, bins: dict[Placed, Bins]) -> Band:
    marks = []
    for placed in panel.launches:
        whole = [((placed.schedule.run_start, placed.schedule.run_end), True)]
        for (start, end), is_kept in bins[placed].stretches if placed in bins else whole:
            on_axis = start + placed.offset_ns, end + placed.offset_ns
            if is_kept:
                marks.append(Mark(*on_axis, "every row", "Every row of this stretch is on the page", tone="notable"))
            else:
                marks.append(Mark(*on_axis, "summary: hatched bars are not rows", "Each bar here stands for many rows"))
    return Band("Detail", marks)


def _core_types(panel: Panel) -> list[_CoreType]:
    all_cores = [placed.launch.launched for placed in panel.launches]
    core_types = []
    for code, name in enumerate(CORE_TYPES):
        if ids := sorted({core_id for cores in all_cores for core_id in cores.id[cores.type == code].tolist()}):
            core_types.append(_CoreType(name.upper(), [core_name(code, core_id) for core_id in ids]))
    return core_types


def _row_count(launches: Sequence[Placed]) -> int:
    return sum(len(placed.launch.rows) for placed in launches)
