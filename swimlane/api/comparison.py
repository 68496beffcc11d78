"""Before and after."""

from __future__ import annotations

from collections.abc import Iterator, Sized
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.comparison.benchmarks import BenchmarkChange, ProgramChange, benchmark_change
from swimlane.analysis.comparison.change import MeasuredChange, change
from swimlane.analysis.comparison.kernel_changes import KernelChange
from swimlane.analysis.comparison.significance import Verdict
from swimlane.analysis.comparison.task_waits import task_pair
from swimlane.analysis.ranks.group import FASTEST_RANK, by_rank
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.api.arguments import public
from swimlane.api.capture import as_json_value, run_of
from swimlane.api.repeats import Found, Repeats, Runs
from swimlane.api.tables import Record
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.findings import Finding, idle_option, merge_findings
from swimlane.model.values import Option
from swimlane.pipeline.options import Drawing, Inputs, Names, PathLike, TraceOptions, parse_drawing, parse_inputs
from swimlane.pipeline.tracing import Trace, trace_path, write_trace
from swimlane.reports.comparison.benchmarks import benchmark_page
from swimlane.reports.comparison.captures import comparison_page
from swimlane.reports.comparison.document import (
    BenchmarkDocument,
    ComparisonDocument,
    ShiftLine,
    StructureLine,
    benchmark_document,
    comparison_document,
)
from swimlane.reports.comparison.tables import TOP_LINES
from swimlane.reports.comparison.task import TaskWait, task_waits
from swimlane.reports.page import Element
from swimlane.reports.text import as_markdown, as_text

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack


class Comparison:
    """What `swimlane.compare` returns. A table that its inputs cannot fill is empty."""

    def __init__(
        self, base: Runs, new: Runs, inputs: Inputs, *, paired: bool = False, task: str | int | None = None
    ) -> None:
        found = Found("base", base), Found("new", new)
        self._sides: tuple[Repeats, Repeats] | None = None
        self._change: MeasuredChange | BenchmarkChange
        if any(side.logs for side in found):
            _refuse_for_logs(*found, inputs, task)
            self._change = _change_in_logs(*found, paired=paired, fastest=inputs.rank == FASTEST_RANK)
        else:
            self._sides = Repeats(found[0], inputs), Repeats(found[1], inputs)
            self._change = change_between(*self._sides, paired=paired, task=task)

    @property
    def verdict(self) -> Verdict:
        """`faster`, `slower`, `no_change`, or `unknown` if the runs are too few, too scattered, or lack data."""
        return self._change.verdict

    @property
    def makespan_change_pct(self) -> float | None:
        """Of the mean makespan, or for logs of the effective time; positive is slower."""
        return self._change.makespan_change_pct

    @property
    def interval_pct(self) -> tuple[float, float] | None:
        """The 95% confidence interval of that change."""
        return self._change.interval_pct

    @property
    def predicted(self) -> dict[str, Any] | None:
        """What `simulate` predicts from the base, with `change` and `range_pct`, if it can express the whole change."""
        predicted: dict[str, Any] | None = self.to_dict().get("predicted")
        return predicted and Record(predicted)

    @cached_property
    def structure(self) -> pd.DataFrame:
        """What changed in the program: `kernel`, `what`, `base`, `new`, and that in words."""
        return self._frame(StructureLine, "structure")

    @cached_property
    def kernels(self) -> pd.DataFrame:
        """A line for each family of kernels on either side, what changed most first."""
        return self._frame(KernelChange, "kernels")

    @cached_property
    def shifts(self) -> pd.DataFrame:
        """Where the time was won or lost, the largest first. `change_us` adds up to the change in makespan."""
        return self._frame(ShiftLine, "shifts")

    @cached_property
    def programs(self) -> pd.DataFrame:
        """A line for each program that benchmark logs timed."""
        return self._frame(ProgramChange, "programs")

    @cached_property
    def task_waits(self) -> pd.DataFrame:
        """The waits of the chosen `task` on both sides, by cause."""
        from swimlane.reports.record_frames import records_frame

        pair = self._change.task if isinstance(self._change, MeasuredChange) else None
        return records_frame(TaskWait, task_waits(pair) if pair else [])

    def to_dict(self) -> dict[str, Any]:
        """What `swimlane compare --json` prints."""
        return as_json_value(self._document)

    def to_markdown(self) -> str:
        """For a pull request."""
        return as_markdown(self._page())

    @public(TraceOptions)
    def convert(self, output: PathLike, **options: Unpack[TraceOptions]) -> Trace:
        """Write the median run of each side into one trace, base above new. Options are `swimlane.convert`'s."""
        return self._write(output, parse_drawing(options))

    def _write(self, output: PathLike, drawing: Drawing) -> Trace:
        if self._sides is None:
            raise UsageError("Benchmark logs have no rows to draw. For a trace, compare captures.")
        base, new = self._sides
        parts = [
            replace(part, label=f"{side.name} {part.label}".strip())
            for side in self._sides
            for part in side.typical.placed
        ]
        return write_trace(parts, trace_path(output, Path()), drawing, base.inputs + new.inputs)

    @cached_property
    def _document(self) -> ComparisonDocument | BenchmarkDocument:
        if isinstance(self._change, MeasuredChange):
            return comparison_document(self._change)
        return benchmark_document(self._change)

    def _frame(self, kind: type[Struct], key: str) -> pd.DataFrame:
        from swimlane.reports.record_frames import records_frame

        return records_frame(kind, getattr(self._document, key, []))

    def _page(self, *, verbose: bool = False) -> Iterator[Element]:
        if isinstance(self._change, MeasuredChange):
            return comparison_page(self._change, None if verbose else TOP_LINES)
        return benchmark_page(self._change, None if verbose else TOP_LINES)

    def __str__(self) -> str:
        return as_text(self._page())

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}, makespan change {self.makespan_change_pct}%>"

    def _repr_html_(self) -> str:
        from swimlane.reports.html.notebook import fragment

        return fragment(self._page())


@public()
def compare(
    base: Runs,
    new: Runs,
    *,
    paired: bool = False,
    task: str | int | None = None,
    rank: str | None = None,
    collectives: Names | None = None,
) -> Comparison:
    """Compare two runs, or two sets of repeats: each side is a capture or a benchmark log, a folder of them, or a list.

    With `paired`, the i-th runs of the two sides, in natural order of their names, were made one after the other.
    `task` is a label or id in the base, or a kernel, whose waits are then shown for both sides.
    `rank` and `collectives` are `load`'s; `rank="fastest"` takes on each side the rank with the least median time.
    """
    return Comparison(base, new, parse_inputs({"rank": rank, "collectives": collectives}), paired=paired, task=task)


def change_between(
    base: Repeats, new: Repeats, *, paired: bool = False, task: str | int | None = None
) -> MeasuredChange:
    findings = merge_findings(base.findings + new.findings + _check_pairs(base.repeats, new.repeats, paired=paired))

    def launches() -> list[Schedule]:
        return [_median_launch(side.typical.schedules) for side in (base, new)]

    found = change(base.runs, new.runs, findings, launches, paired=paired)
    if task is None:
        return found
    before, after = by_rank(base.typical.placed), by_rank(new.typical.placed)
    rank = found.base.typical_rank or ""
    counterpart = after.get(rank) or after[found.new.typical_rank or ""]
    return replace(found, task=task_pair(before[rank], counterpart, task))


def _median_launch(schedules: list[Schedule]) -> Schedule:
    timed = sorted((each for each in schedules if len(each.launch.rows)), key=lambda each: each.makespan)
    return timed[(len(timed) - 1) // 2]


def _change_in_logs(base: Found, new: Found, *, paired: bool, fastest: bool) -> BenchmarkChange:
    (before, of_base), (after, of_new) = base.read_logs(), new.read_logs()
    findings = merge_findings(of_base + of_new + _check_pairs(before, after, paired=paired))
    return benchmark_change(before, after, findings, paired=paired, fastest=fastest)


def _refuse_for_logs(base: Found, new: Found, inputs: Inputs, task: str | int | None) -> None:
    log = (base.logs + new.logs)[0]
    if base.captures or new.captures:
        run_of((base.captures + new.captures)[0])  # a path that is no capture either has its own error
        raise SwimlaneError(
            f"{log}: a benchmark log cannot be compared with a capture, since its effective time is no makespan. "
            "Give logs on both sides, or captures on both."
        )
    if task is not None or inputs.collectives:
        raise UsageError(
            f"Benchmark logs have no tasks or kernels. Leave out {Option('task')} and {Option('collectives')}."
        )
    if inputs.rank not in (None, FASTEST_RANK):
        fastest = Option("rank", FASTEST_RANK)
        raise UsageError(f"A log numbers its ranks by process id, which differs between logs. Give {fastest}.")


def _check_pairs(base: Sized, new: Sized, *, paired: bool) -> list[Finding]:
    if paired and len(base) != len(new):
        raise SwimlaneError(
            f"Pairs need equally many runs, but the base has {len(base)} and the new side {len(new)} "
            f"(a run that is given twice counts once). Add the missing runs, or compare without {Option('paired')}."
        )
    return idle_option(Option("paired", True), "each side has only one run", paired and len(base) == 1)
