"""The report of `swimlane compare`."""

import shlex
from collections.abc import Iterator

from swimlane.analysis.comparison.change import SAME_WITHIN_PCT, Change, Side
from swimlane.analysis.comparison.kernel_changes import KernelChange, names_cannot_match
from swimlane.analysis.comparison.shifts import Shift
from swimlane.analysis.units import ratio
from swimlane.model.findings import MAX_EXAMPLES
from swimlane.model.tables import CORE_TYPES
from swimlane.model.values import ABSENT
from swimlane.reports.findings import finding_line
from swimlane.reports.page import Column, Element, Heading, Place, Sentences, Table, counted, micros, number, percent

TOP_LINES = 8
TOO_SCATTERED = (
    "The runs are too scattered to tell whether the makespan changed. "
    "Add repeats; if the machine drifts, run the two programs in turn and give --paired."
)
_MEANS_HEADER = (
    Column("Mean", "Each figure is the mean over a side's runs."),
    Column("Base", "Before the change."),
    Column("New", "After the change."),
    Column("Change", "New minus base."),
)
_SHIFT_HEADER = (
    Column("What", "A kernel's own time on the critical path, or the path's wait before it."),
    Column("Change", "Positive where time was lost. All shifts add up to the change in makespan.", is_time=True),
    Column("From", "Where it begins in the base run.", is_time=True),
    Column("To", "Where it ends in the base run.", is_time=True),
    Column("Places", "Over how many steps of the path it is spread."),
)
_KERNEL_HEADER = (
    Column("Kernel", "Kernels are matched by name, also across a changed numeric suffix."),
    Column("Status", "Whether only one side has it, or the base has it under another name."),
    Column("Rows", "How often it was dispatched to a core, in the base and, if that differs, in the new run."),
    Column("Base wall", "From its first start to its last end in a base run.", is_time=True),
    Column("Wall change", "Positive is slower.", is_time=True),
    Column("Wall %", "That change, as a share of the base."),
    Column("Base busy", "The time of its rows in a base run, added up over all cores.", is_time=True),
    Column("Busy change", "Positive is slower.", is_time=True),
    Column("Busy %", "That change, as a share of the base."),
)
_INTERVAL_COLUMN = Column("Interval", "Of the change in busy time. Of 20 unchanged kernels, one may exclude zero.")


def comparison_page(change: Change, limit: int | None = TOP_LINES) -> Iterator[Element]:
    """`limit` is the number of shifts, and of kernels that both sides have."""
    yield Heading(f"Comparison: {change.verdict.replace('_', ' ')}")
    yield Sentences(list(_answer(change)))
    if change.findings:
        yield Sentences(list(map(finding_line, change.findings)), bulleted=True)
    yield _means(change.base, change.new)
    yield from _shifts(change, limit)
    yield from _kernels(change, limit)


def _answer(change: Change) -> Iterator[str]:
    base = change.base
    new = change.new
    moved = f"from {micros(base.makespan_us)} to {micros(new.makespan_us)}: {_signed(change.makespan_change_pct)}."
    if change.doubts:
        yield from change.doubts[:MAX_EXAMPLES]
        yield f"So the two sides cannot be compared. In what was recorded, the makespan went {moved}"
        return
    yield f"The makespan went {moved}"
    runs = f"{counted(len(base.captures), 'base run')} and {counted(len(new.captures), 'new run')}"
    if change.interval_pct:
        over = counted(len(base.captures), "pair") if change.paired else runs
        reading = "excludes zero" if change.verdict in ("faster", "slower") else "includes zero"
        yield f"Over {over}, the {change.confidence:.0%} interval is {_interval(change.interval_pct)}, which {reading}."
        if change.verdict == "no_change":
            yield f"So the change may be jitter, and is at most {SAME_WITHIN_PCT}%."
        if change.verdict == "unknown":
            yield TOO_SCATTERED
        yield f"The median went from {micros(base.median_us)} to {micros(new.median_us)}."
    else:
        yield f"With {runs}, a change cannot be told from jitter. Give a folder of repeats on each side."
    for name, side in (("base", base), ("new", new)):
        if side.late_rank and side.late_rank != side.typical_rank:
            yield (
                f"On the {name} side, {side.typical_rank} waits for {side.late_rank}. "
                f"To see what changed there, add --rank {shlex.quote(side.late_rank)}."
            )


def _means(base: Side, new: Side) -> Table:
    times = {
        "Makespan us": (base.makespan_us, new.makespan_us),
        "Critical path: tasks us": (base.critical_compute_us, new.critical_compute_us),
        "Critical path: waits us": (base.critical_wait_us, new.critical_wait_us),
    }
    if base.start_skew_us is not None or new.start_skew_us is not None:
        times["Start skew of ranks us"] = (base.start_skew_us, new.start_skew_us)
    rows = [
        [name, number(old), number(now), number(_minus(now, old), signed=True)] for name, (old, now) in times.items()
    ]
    for name in CORE_TYPES:
        old = getattr(base.utilization, name)
        now = getattr(new.utilization, name)
        points = _minus(now, old)
        moved = ABSENT if points is None else f"{100 * points:+.1f} points"
        rows.append([f"{name.upper()} utilisation", percent(old), percent(now), moved])
    return Table(_MEANS_HEADER, rows)


def _shifts(change: Change, limit: int | None) -> Iterator[Element]:
    if not change.shifts:
        return
    on_rank = f" on {change.base.typical_rank}" if change.base.typical_rank else ""
    yield Heading(f"Where the time was won or lost (times in us, in the base{on_rank})")
    if change.base.critical_wait_us is None or change.new.critical_wait_us is None:
        yield Sentences(["Without a graph for every run, the path is guessed from the times alone."])
    shown = change.shifts[:limit]
    several_launches = len({shift.launch for shift in change.shifts}) > 1
    rows = [_shift_cells(shift, names_launch=several_launches or bool(shift.launch)) for shift in shown]
    places: list[Place | None] = [_place(shift) for shift in shown]
    if rest := change.shifts[len(shown) :]:
        total = number(sum(shift.change_us for shift in rest), signed=True)
        rows.append(
            [counted(len(rest), "smaller shift"), total, ABSENT, ABSENT, str(sum(each.places for each in rest))]
        )
        places.append(None)
    yield Table(_SHIFT_HEADER, rows, places=places)


def _shift_cells(shift: Shift, *, names_launch: bool) -> list[str]:
    change = number(shift.change_us, signed=True)
    if shift.launch is None:
        return [f"{shift.what}, in several launches", change, ABSENT, ABSENT, str(shift.places)]
    what = f"{shift.what}, in launch {shift.launch}" if names_launch else shift.what
    return [what, change, number(shift.start_us), number(shift.end_us), str(shift.places)]


def _place(shift: Shift) -> Place:
    if shift.launch is None:
        return Place(kernels=[shift.kernel])
    return Place(shift.start_us, shift.end_us, launch=shift.launch, in_base=True)


def _kernels(change: Change, limit: int | None) -> Iterator[Element]:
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
    walls = "; wall times within a layer" if change.walls_within_layer else ""
    yield Heading(f"Kernels that changed most, {len(shown)} of {len(change.kernels)} (times in us{walls})")
    header = list(_KERNEL_HEADER)
    rows = list(map(_kernel_cells, shown))
    if change.interval_pct:
        header.append(_INTERVAL_COLUMN)
        rows = [[*cells, _interval(kernel.interval_pct)] for cells, kernel in zip(rows, shown, strict=True)]
    yield Table(header, rows, text_columns=2, places=[Place(kernels=[kernel.kernel]) for kernel in shown])


def _differs(kernel: KernelChange) -> bool:
    return bool(kernel.busy_change_us or kernel.wall_change_us) or kernel.base_rows != kernel.new_rows


def _kernel_cells(kernel: KernelChange) -> list[str]:
    rows = [f"{round(mean, 1):.10g}" for mean in (kernel.base_rows, kernel.new_rows) if mean is not None]
    status = "" if kernel.status == "both" else kernel.status
    return [
        kernel.kernel,
        f"was {kernel.renamed_from}" if kernel.renamed_from else status,
        " to ".join(dict.fromkeys(rows)),
        number(kernel.base_wall_us),
        number(kernel.wall_change_us, signed=True),
        _signed(ratio(100 * kernel.wall_change_us, kernel.base_wall_us or 0)),
        number(kernel.base_busy_us),
        number(kernel.busy_change_us, signed=True),
        _signed(kernel.busy_change_pct),
    ]


def _interval(interval_pct: tuple[float, float] | None) -> str:
    return " to ".join(map(_signed, interval_pct)) if interval_pct else ABSENT


def _minus(left: float | None, right: float | None) -> float | None:
    return None if left is None or right is None else left - right


def _signed(pct: float | None) -> str:
    return ABSENT if pct is None else f"{pct:+.1f}%"
