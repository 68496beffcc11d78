"""What `swimlane compare` says: its page, its JSON, and the words of its gate."""

from collections.abc import Iterator

from msgspec import Struct

from swimlane.analysis.checks.trust import Doubt
from swimlane.analysis.comparison.attribution import ShiftKind
from swimlane.analysis.comparison.change import Change, ChangeFigures, Side
from swimlane.analysis.comparison.completeness import CutOff, FewerLaunches, FewerRanks, Shortfall
from swimlane.analysis.comparison.kernel_changes import KernelChange, names_cannot_match
from swimlane.analysis.comparison.shifts import Shift
from swimlane.analysis.comparison.significance import BEYOND_JITTER, SAME_WITHIN_PCT
from swimlane.analysis.ranks.lateness import NOTABLE_SHARE_OF_RUN
from swimlane.analysis.schedule.critical_path import CAUSES
from swimlane.analysis.units import ratio
from swimlane.model.findings import MAX_EXAMPLES, Finding
from swimlane.model.names import UNKNOWN_KERNEL
from swimlane.model.tables import CORE_TYPES
from swimlane.model.values import ABSENT, TIMES_IN_US, US, Count, Option, PercentChange, Share, Text, Time, Unit, Words
from swimlane.reports.findings import finding_line
from swimlane.reports.page import Cell, Column, Element, Heading, Place, Sentences, Table
from swimlane.reports.verdict.doubts import doubt_sentence

TOP_LINES = 8  # of each table, so that the page fits on a screen
_MOST_DECIMALS = 6  # of a percentage; what is left beyond them is rounding
_TOO_SCATTERED = (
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
    Column("Change", "Positive where time was lost. All shifts add up to the change in makespan."),
    Column("From", "Where it begins in the base run."),
    Column("To", "Where it ends in the base run."),
    Column("Places", "Over how many steps of the path it is spread."),
)
_KERNEL_HEADER = (
    Column("Kernel", "Kernels are matched by name, also across a changed numeric suffix."),
    Column("Status", "Whether only one side has it, or the base has it under another name."),
    Column("Rows", "How often it was dispatched to a core, in the base and, if that differs, in the new run."),
    Column("Base wall", "From its first start to its last end in a base run."),
    Column("Wall change", "Positive is slower."),
    Column("Wall %", "That change, as a share of the base."),
    Column("Base busy", "The time of its rows in a base run, added up over all cores."),
    Column("Busy change", "Positive is slower."),
    Column("Busy %", "That change, as a share of the base."),
)
_INTERVAL_COLUMN = Column("Interval", "Of the change in busy time. Of 20 unchanged kernels, one may exclude zero.")


class ShiftLine(Struct, frozen=True, kw_only=True):
    """A `Shift` with its name."""

    start_us: float
    end_us: float
    change_us: float
    what: str
    kind: ShiftKind
    kernel: str
    cause: str | None
    places: int
    launch: int | None


class ComparisonDocument(ChangeFigures, frozen=True, kw_only=True):
    """What `swimlane compare --json` prints."""

    doubts: list[str]  # which runs lack data; with any, the verdict is `unknown`
    shifts: list[ShiftLine]  # the largest first; they add up to the change in mean makespan


def comparison_document(change: Change) -> ComparisonDocument:
    figures = [name for name in ShiftLine.__struct_fields__ if name != "what"]
    return ComparisonDocument(
        **{name: getattr(change, name) for name in ChangeFigures.__struct_fields__},
        doubts=[str(_shortfall(each)) for each in change.shortfalls],
        shifts=[
            ShiftLine(what=shift_name(shift), **{name: getattr(shift, name) for name in figures})
            for shift in change.shifts
        ],
    )


def gate_failure(change: Change, limit_pct: float) -> Text | None:
    if not change.new_is_complete:
        return Text("The gate cannot pass on less data than its base. {}", _shortfall(change.shortfalls[0]))
    if not change.exceeds(limit_pct):
        return None
    moved = PercentChange(change.makespan_change_pct)
    failure = Text("The makespan changed by {}, which is above the limit of {:g}%.", moved, limit_pct)
    if change.verdict == "unknown" and not change.interval_pct:
        failure += " These runs give no interval, so the change alone decides."
    return failure


def gate_warning(change: Change) -> str | None:
    """For a gate that passed."""
    if change.verdict == "unknown" and change.interval_pct:
        return f"The gate passes only because no slowdown is proven. {_TOO_SCATTERED}"
    return None


def shift_name(shift: Shift) -> str:
    kernel = shift.kernel if shift.status == "both" else f"{shift.kernel} ({shift.status})"
    if shift.kind == "wait":
        return f"wait before {kernel}" + (f": {CAUSES[shift.cause]}" if shift.cause else "")
    if shift.kind == "path":
        return f"{'more' if shift.change_us > 0 else 'less'} of {kernel} on the path"
    return kernel


def comparison_page(change: Change, limit: int | None = TOP_LINES) -> Iterator[Element]:
    """`limit` is the number of shifts, and of kernels that both sides have."""
    yield Heading(f"Comparison: {change.verdict.replace('_', ' ')}")
    yield Sentences(list(_answer(change)))
    if change.findings:
        yield Sentences(list(map(finding_line, change.findings)), bulleted=True)
    yield _means(change.base, change.new)
    yield from _shifts(change, limit)
    yield from _kernels(change, limit)


def _answer(change: Change) -> Iterator[Words]:
    base, new = change.base, change.new
    percent = PercentChange(change.makespan_change_pct)
    moved = Text("from {} to {}: {}.", Time(base.makespan_us), Time(new.makespan_us), percent)
    if change.shortfalls:
        yield from map(_shortfall, change.shortfalls[:MAX_EXAMPLES])
        yield Text("So the two sides cannot be compared. In what was recorded, the makespan went {}", moved)
        return
    yield Text("The makespan went {}", moved)
    yield from _against_jitter(change)
    yield from _about_ranks(base, new)


def _about_ranks(base: Side, new: Side) -> Iterator[Words]:
    if base.typical_rank and new.typical_rank:
        ranks = " against ".join(dict.fromkeys([base.typical_rank, new.typical_rank]))
        has_repeats = max(len(base.captures), len(new.captures)) > 1
        yield f"A run counts by one rank: {ranks}{' in the median runs' if has_repeats else ''}."
    if abs(_minus(new.start_skew_us, base.start_skew_us) or 0) > NOTABLE_SHARE_OF_RUN * base.makespan_us:
        yield Text("The ranks' start skew went from {} to {}.", Time(base.start_skew_us), Time(new.start_skew_us))
    before, after = _late_rank(base), _late_rank(new)
    sides = {"both sides": after} if str(before) == str(after) else {"the base side": before, "the new side": after}
    yield from (Text("On {}, {}", where, late) for where, late in sides.items() if late)


def _late_rank(side: Side) -> Text | None:
    """If it is another than the one whose figures are shown."""
    rank = side.late_rank
    if rank is None or rank == side.typical_rank:
        return None
    late = f"{side.typical_rank} waits for {rank}" if side.waits_for_late else f"{rank} is late"
    return Text("{}. To see what changed there, add {}.", late, Option("rank", rank))


def _against_jitter(change: Change) -> Iterator[Words]:
    base, new = change.base, change.new
    runs = f"{Count(len(base.captures), 'base run')} and {Count(len(new.captures), 'new run')}"
    if not change.interval_pct:
        yield f"With {runs}, a change cannot be told from jitter. Give a folder of repeats on each side."
        return
    low, high = change.interval_pct
    includes_zero = low <= 0 <= high
    yield Text(
        "Over {runs}, the {confidence} interval is {interval}, which {holds} zero.",
        runs=Count(len(base.captures), "pair") if change.paired else runs,
        confidence=Share(change.confidence, decimals=0),
        interval=_interval(change.interval_pct),
        holds="includes" if includes_zero else "excludes",
    )
    if change.verdict == "no_change":
        yield f"So the change may be jitter, and is at most {SAME_WITHIN_PCT}%."
    elif change.verdict == "unknown":
        yield _TOO_SCATTERED
    elif includes_zero:
        yield (
            f"But the mean and the median both changed by a factor of over {BEYOND_JITTER}, "
            "which is too much to put down to jitter. Add repeats to tell by how much."
        )
    yield Text("The median went from {} to {}.", Time(base.median_us), Time(new.median_us))


def _shortfall(shortfall: Shortfall) -> Words:
    path = shortfall.path
    match shortfall.reason:
        case Finding(message=message, examples=examples):
            sentence = f"{message} ({', '.join(examples)})" if examples else message
            return f"{path}: {sentence}" if path else sentence
        case Doubt() as doubt:
            return Text("{}: {}", path, doubt_sentence(doubt))
        case FewerRanks(has, due, absent):
            return f"{path} has {has} of the {due} ranks: it lacks {', '.join(absent)}."
        case FewerLaunches(rank, has, due):
            return f"{path} has {has} of the {due} launches{_on(rank)}."
        case CutOff(rank, unit, where, kernel):
            of_kernel = "" if kernel == UNKNOWN_KERNEL else f" of {kernel}"
            place = {"anywhere": "", "start_or_end": " at its start or end", "last_task": " of its last task"}[where]
            return (
                f"{path} lacks {unit}{of_kernel}{place}{_on(rank)}; "
                "only its deps.json could tell whether they were lost or removed."
            )


def _means(base: Side, new: Side) -> Table:
    times = {
        "Makespan": (base.makespan_us, new.makespan_us),
        "Critical path: tasks": (base.critical_compute_us, new.critical_compute_us),
        "Critical path: waits": (base.critical_wait_us, new.critical_wait_us),
    }
    if base.start_skew_us is not None or new.start_skew_us is not None:
        times["Start skew of ranks"] = (base.start_skew_us, new.start_skew_us)
    rows: list[list[Cell]] = [
        [Text("{}{}", name, US), Time(old), Time(now), Time(_minus(now, old), signed=True)]
        for name, (old, now) in times.items()
    ]
    for name in CORE_TYPES:
        old = getattr(base.utilization, name)
        now = getattr(new.utilization, name)
        points = _minus(now, old)
        moved = ABSENT if points is None else f"{100 * points:+.1f} points"
        rows.append([f"{name.upper()} utilisation", Share(old), Share(now), moved])
    return Table(_MEANS_HEADER, rows)


def _shifts(change: Change, limit: int | None) -> Iterator[Element]:
    if not change.shifts:
        return
    yield Heading(
        Text("Where the time was won or lost ({}in the base{})", Unit("times in us, "), _on(change.base.typical_rank))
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
    units = Text(" ({}wall times within a layer)", Unit("times in us; ")) if change.walls_within_layer else TIMES_IN_US
    yield Heading(Text("Kernels that changed most, {} of {}{}", len(shown), len(change.kernels), units))
    header = list(_KERNEL_HEADER)
    rows = list(map(_kernel_cells, shown))
    if change.interval_pct:
        header.append(_INTERVAL_COLUMN)
        rows = [[*cells, _interval(kernel.interval_pct)] for cells, kernel in zip(rows, shown, strict=True)]
    yield Table(header, rows, text_columns=2, places=[Place(kernels=[kernel.kernel]) for kernel in shown])


def _differs(kernel: KernelChange) -> bool:
    return bool(kernel.busy_change_us or kernel.wall_change_us) or kernel.base_rows != kernel.new_rows


def _kernel_cells(kernel: KernelChange) -> list[Cell]:
    rows = [f"{round(mean, 1):.10g}" for mean in (kernel.base_rows, kernel.new_rows) if mean is not None]
    status = "" if kernel.status == "both" else kernel.status
    return [
        kernel.kernel,
        f"was {kernel.renamed_from}" if kernel.renamed_from else status,
        " to ".join(dict.fromkeys(rows)),
        Time(kernel.base_wall_us),
        Time(kernel.wall_change_us, signed=True),
        PercentChange(ratio(100 * kernel.wall_change_us, kernel.base_wall_us or 0)),
        Time(kernel.base_busy_us),
        Time(kernel.busy_change_us, signed=True),
        PercentChange(kernel.busy_change_pct),
    ]


def _interval(interval_pct: tuple[float, float] | None) -> Words:
    return Text("{} to {}", *map(_interval_end, interval_pct)) if interval_pct else ABSENT


def _interval_end(pct: float) -> PercentChange:
    """Which side of zero an end lies on decides the verdict, so one that is close gets more digits."""
    for decimals in range(1, _MOST_DECIMALS + 1):
        if round(pct, decimals):
            return PercentChange(pct, decimals)
    return PercentChange(0)


def _on(rank: str | None) -> str:
    return f" on {rank}" if rank else ""


def _minus(left: float | None, right: float | None) -> float | None:
    return None if left is None or right is None else left - right
