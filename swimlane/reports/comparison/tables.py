"""The tables of a comparison of captures: its means, its shifts and its kernels."""

from collections.abc import Iterator

from swimlane.analysis.comparison.change import MeasuredChange
from swimlane.analysis.comparison.kernel_changes import KernelChange, names_cannot_match
from swimlane.analysis.comparison.shifts import Shift
from swimlane.analysis.schedule.critical_path import CAUSES
from swimlane.analysis.units import ratio
from swimlane.model.tables import CORE_TYPES
from swimlane.model.values import ABSENT, TIMES_IN_US, US, Count, PercentChange, Share, Text, Time, Unit
from swimlane.reports.comparison.doubts import on_rank
from swimlane.reports.comparison.judgement import interval_words
from swimlane.reports.page import Cell, Column, Element, Heading, Place, Sentences, Table

TOP_LINES = 8  # of each table, so that the page fits on a screen
SIDES_HEADER = (
    Column("Base", "Before the change."),
    Column("New", "After the change."),
    Column("Change", "New minus base."),
)
_OF_ONE_RUN = Column("Figure", "Of each side's one run.")
_SHIFT_HEADER = (
    Column("What", "A kernel's own time on the critical path, or the path's wait before it."),
    Column("Change", "Positive where time was lost. All shifts add up to the change in makespan."),
    Column("From", "Where it begins in the base run."),
    Column("To", "Where it ends in the base run."),
    Column("Places", "At how many places of the path. Steps of a kernel that cannot be paired off are one place."),
)
_KERNEL_HEADER = (
    Column("Kernel", "A family: the numbered copies and the halves of a kernel count as one."),
    Column("Status", "Whether only one side has it."),
    Column("Rows", "How often it was dispatched to a core, in the base and, if that differs, in the new run."),
    Column("Base wall", "From its first start to its last end in a base run."),
    Column("Wall change", "Positive is slower."),
    Column("Wall %", "That change, as a share of the base."),
    Column("Base busy", "The time of its rows in a base run, added up over all cores."),
    Column("Busy change", "Positive is slower."),
    Column("Busy %", "That change, as a share of the base."),
)
_INTERVAL_COLUMN = Column("Interval", "Of the change in busy time. Of 20 unchanged kernels, one may exclude zero.")


def shift_name(shift: Shift) -> str:
    kernel = shift.kernel if shift.status == "both" else f"{shift.kernel} ({shift.status})"
    if shift.kind == "wait":
        return f"wait before {kernel}" + (f": {CAUSES[shift.cause]}" if shift.cause else "")
    if shift.kind == "path":
        return f"{'more' if shift.change_us > 0 else 'less'} of {kernel} on the path"
    return kernel


def means_table(change: MeasuredChange) -> Table:
    base, new = change.base, change.new
    times = {
        "Makespan": (base.makespan_us, new.makespan_us),
        "Critical path: tasks": (base.critical_compute_us, new.critical_compute_us),
        "Critical path: waits": (base.critical_wait_us, new.critical_wait_us),
    }
    if base.start_skew_us is not None or new.start_skew_us is not None:
        times["Start skew of ranks"] = (base.start_skew_us, new.start_skew_us)
    rows: list[list[Cell]] = [
        [Text("{}{}", name, US), Time(old), Time(now), Time(minus(now, old), signed=True)]
        for name, (old, now) in times.items()
    ]
    for name in CORE_TYPES:
        old = getattr(base.utilization, name)
        now = getattr(new.utilization, name)
        points = minus(now, old)
        moved = ABSENT if points is None else f"{100 * points:+.1f} points"
        rows.append([f"{name.upper()} utilisation", Share(old), Share(now), moved])
    first = Column("Mean", "Each figure is the mean over a side's runs.") if change.has_repeats else _OF_ONE_RUN
    return Table([first, *SIDES_HEADER], rows)


def shifts_section(change: MeasuredChange, limit: int | None) -> Iterator[Element]:
    if not change.shifts:
        return
    yield Heading(
        Text(
            "Where the time was won or lost ({}in the base{})", Unit("times in us, "), on_rank(change.base.typical_rank)
        )
    )
    if change.base.critical_wait_us is None or change.new.critical_wait_us is None:
        yield Sentences(["Without a graph for every run, the path is guessed from the times alone."])
    shown = change.shifts[:limit]
    several_launches = len({shift.launch for shift in change.shifts}) > 1
    rows = [_shift_cells(shift, names_launch=several_launches or bool(shift.launch)) for shift in shown]
    places: list[Place | None] = [_place(shift) for shift in shown]
    if rest := change.shifts[len(shown) :]:
        total = Time(sum(shift.change_us for shift in rest), signed=True)
        rows.append([Count(len(rest), "smaller shift"), total, None, None, sum(each.places for each in rest)])
        places.append(None)
    yield Table(_SHIFT_HEADER, rows, places=places)


def _shift_cells(shift: Shift, *, names_launch: bool) -> list[Cell]:
    change = Time(shift.change_us, signed=True)
    if shift.launch is None:
        return [f"{shift_name(shift)}, in several launches", change, None, None, shift.places]
    what = f"{shift_name(shift)}, in launch {shift.launch}" if names_launch else shift_name(shift)
    return [what, change, Time(shift.start_us), Time(shift.end_us), shift.places]


def _place(shift: Shift) -> Place:
    if shift.launch is None:
        return Place(kernels=[shift.kernel])
    return Place(shift.start_us, shift.end_us, launch=shift.launch, in_base=True)


def kernels_section(change: MeasuredChange, limit: int | None) -> Iterator[Element]:
    in_base = [kernel.kernel for kernel in change.kernels if kernel.status != "added"]
    in_new = [kernel.kernel for kernel in change.kernels if kernel.status != "removed"]
    if names_cannot_match(in_base, in_new):
        yield Sentences(["One side does not name its kernels. Put its deps.json and name map beside its records."])
        return
    changed = [kernel for kernel in change.kernels if _differs(kernel)]
    shown = [kernel for at, kernel in enumerate(changed) if limit is None or at < limit or kernel.status != "both"]
    if not shown:
        yield Sentences(["The kernels themselves take as long as before." if change.shifts else "No kernel changed."])
        return
    units = Text(" ({}wall times within a layer)", Unit("times in us; ")) if change.walls_within_layer else TIMES_IN_US
    yield Heading(Text("Kernels that changed most, {} of {}{}", len(shown), len(change.kernels), units))
    header = list(_KERNEL_HEADER)
    rows = list(map(_kernel_cells, shown))
    if change.interval_pct:
        header.append(_INTERVAL_COLUMN)
        rows = [[*cells, interval_words(kernel.interval_pct)] for cells, kernel in zip(rows, shown, strict=True)]
    yield Table(header, rows, text_columns=2, places=[Place(kernels=[kernel.kernel]) for kernel in shown])


def _differs(kernel: KernelChange) -> bool:
    return bool(kernel.busy_change_us or kernel.wall_change_us) or kernel.base_rows != kernel.new_rows


def _kernel_cells(kernel: KernelChange) -> list[Cell]:
    rows = [f"{round(mean, 1):.10g}" for mean in (kernel.base_rows, kernel.new_rows) if mean is not None]
    return [
        kernel.kernel,
        "" if kernel.status == "both" else kernel.status,
        " to ".join(dict.fromkeys(rows)),
        Time(kernel.base_wall_us),
        Time(kernel.wall_change_us, signed=True),
        PercentChange(ratio(100 * kernel.wall_change_us, kernel.base_wall_us or 0)),
        Time(kernel.base_busy_us),
        Time(kernel.busy_change_us, signed=True),
        PercentChange(kernel.busy_change_pct),
    ]


def minus(left: float | None, right: float | None) -> float | None:
    return None if left is None or right is None else left - right
