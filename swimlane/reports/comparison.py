"""The report of `swimlane compare`."""

from collections.abc import Iterator

from swimlane.analysis.runs.comparison import Change, KernelChange
from swimlane.model.tables import CORE_TYPES
from swimlane.reports.findings import finding_line
from swimlane.reports.page import (
    ABSENT,
    Column,
    Element,
    Heading,
    Place,
    Sentences,
    Table,
    counted,
    micros,
    number,
    percent,
)

TOP_KERNELS = 15
_MEANS_HEADER = (
    Column("Mean", "Each figure is the mean over a side's runs."),
    Column("Base", "Before the change."),
    Column("New", "After the change."),
    Column("Change", "New minus base."),
)
_KERNEL_HEADER = (
    Column("Kernel", "Kernels are matched by name."),
    Column("Status", "Whether only one side has it."),
    Column("Base rows", "How often it was dispatched to a core in a base run."),
    Column("New rows", "The same in a new run."),
    Column("Base busy", "The time of its rows in a base run, added up over all cores.", is_time=True),
    Column("New busy", "The same in a new run.", is_time=True),
    Column("Change", "In busy time; positive is slower.", is_time=True),
    Column("%", "That change, as a share of the base."),
    Column("Base wall", "From its first start to its last end in a base run.", is_time=True),
    Column("New wall", "The same in a new run.", is_time=True),
)


def comparison_page(change: Change, limit: int | None = TOP_KERNELS) -> Iterator[Element]:
    base, new = change.base, change.new
    yield Heading(f"Comparison: {change.verdict.replace('_', ' ')}")
    sentences = [
        f"The makespan went from {micros(base.makespan_us)} to {micros(new.makespan_us)}: "
        f"{_signed(change.makespan_change_pct)}."
    ]
    runs = f"{counted(len(base.captures), 'base run')} and {counted(len(new.captures), 'new run')}"
    if change.interval_pct:
        low, high = map(_signed, change.interval_pct)
        reading = "includes zero, so the change may be jitter" if change.verdict == "no_change" else "excludes zero"
        sentences.append(f"Over {runs}, the {change.confidence:.0%} interval is {low} to {high}, which {reading}.")
    else:
        sentences.append(f"With {runs}, a change cannot be told from jitter. Give a folder of repeats on each side.")
    yield Sentences(sentences)
    if change.findings:
        yield Sentences(list(map(finding_line, change.findings)), bulleted=True)

    times = {
        "Makespan us": (base.makespan_us, new.makespan_us),
        "Critical path: tasks us": (base.critical_compute_us, new.critical_compute_us),
        "Critical path: waits us": (base.critical_wait_us, new.critical_wait_us),
    }
    shares = {
        f"{name.upper()} utilisation": (getattr(base.utilization, name), getattr(new.utilization, name))
        for name in CORE_TYPES
    }
    rows = [
        [name, number(old), number(now), number(_minus(now, old), signed=True)] for name, (old, now) in times.items()
    ]
    for name, (old, now) in shares.items():
        points = _minus(now, old)
        rows.append([name, percent(old), percent(now), ABSENT if points is None else f"{100 * points:+.1f} points"])
    yield Table(_MEANS_HEADER, rows)

    changed = [kernel for kernel in change.kernels if _differs(kernel)]
    shown = [kernel for at, kernel in enumerate(changed) if limit is None or at < limit or kernel.status != "both"]
    yield Heading(f"Kernels by change in busy time, {len(shown)} of {len(change.kernels)} (times in us)")
    if shown:
        places = [Place(kernels=[kernel.kernel]) for kernel in shown]
        yield Table(_KERNEL_HEADER, list(map(_kernel_cells, shown)), text_columns=2, places=places)
    else:
        yield Sentences(["No kernel changed."])


def _differs(kernel: KernelChange) -> bool:
    return bool(kernel.busy_change_us) or (kernel.base_rows, kernel.base_wall_us) != (
        kernel.new_rows,
        kernel.new_wall_us,
    )


def _kernel_cells(kernel: KernelChange) -> list[str]:
    rows = (ABSENT if mean is None else f"{round(mean, 1):.10g}" for mean in (kernel.base_rows, kernel.new_rows))
    return [
        kernel.kernel,
        "" if kernel.status == "both" else kernel.status,
        *rows,
        *map(number, (kernel.base_busy_us, kernel.new_busy_us)),
        number(kernel.busy_change_us, signed=True),
        _signed(kernel.busy_change_pct),
        *map(number, (kernel.base_wall_us, kernel.new_wall_us)),
    ]


def _minus(left: float | None, right: float | None) -> float | None:
    return None if left is None or right is None else left - right


def _signed(pct: float | None) -> str:
    return ABSENT if pct is None else f"{pct:+.1f}%"
