"""Before and after."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec.structs import replace

from swimlane.analysis.comparison.change import Change, Repeat, SideRuns, change, repeat_of, typical_run
from swimlane.analysis.comparison.completeness import extent_of
from swimlane.analysis.comparison.kernel_changes import KernelChange
from swimlane.analysis.comparison.significance import Verdict
from swimlane.analysis.ranks.group import FASTEST_RANK, by_rank, fastest_rank, rank_times
from swimlane.analysis.ranks.lateness import start_skew_us
from swimlane.api.capture import Capture, as_json_value, run_of
from swimlane.loaders.folders.discovery import RunFiles, find_runs
from swimlane.loaders.folders.walk import lacks_data, natural_order
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, idle_option, make_finding, merge_findings, troubles
from swimlane.model.paths import valid_text
from swimlane.pipeline.options import (
    AS_FOUND,
    Drawing,
    Inputs,
    Names,
    PathLike,
    TraceOptions,
    as_path,
    parse_drawing,
    parse_inputs,
)
from swimlane.pipeline.run import Run
from swimlane.pipeline.tracing import Trace, trace_path, write_trace
from swimlane.reports.comparison import ShiftLine, comparison_document, comparison_page
from swimlane.reports.text import as_markdown, as_text

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack

Runs: TypeAlias = Capture | PathLike | Iterable[Capture | PathLike]


class Repeats:
    """One side of a comparison. Its runs are loaded one at a time, in natural order, and a `Repeat` of each kept."""

    def __init__(self, name: str, runs: Runs, options: Inputs = AS_FOUND) -> None:
        self.name = name
        self._options = replace(options, rank=None)
        self._rank = options.rank
        self._takes_fastest = options.rank == FASTEST_RANK
        self.repeats: dict[str, Repeat] = {}
        self.passed_over: list[Finding] = []
        self.findings: list[Finding] = []
        self.inputs: list[Path] = []
        self._sources: dict[str, Capture | PathLike] = {}
        self._digests: set[str] = set()
        sources: list[Capture | PathLike] = []
        for given in [runs] if isinstance(runs, Capture | str | os.PathLike) else runs:
            sources += [given] if isinstance(given, Capture) else self._find_runs(as_path(given))
        if self._takes_fastest:
            self._choose_fastest(sources)
        for source in sorted(sources, key=_place_by_name):
            self._add(source)
        if not self.repeats:
            raise SwimlaneError(f"The {name} side has no capture. Give a capture, or a folder of repeats.")

    def typical(self) -> Run:
        """The run with the median makespan."""
        return self._chosen_part(run_of(self._sources[typical_run(self.repeats)], self._options))

    def _choose_fastest(self, sources: Iterable[Capture | PathLike]) -> None:
        """One rank stands for all repeats: the least time of each run would be biased by their jitter."""
        runs = (run_of(source, self._options) for source in sources)
        self._rank = fastest_rank(list({run.digest: rank_times(run.placed) for run in runs}.values()))
        reason = f"the {self.name} side does not have the same several chips in each run"
        self.findings += idle_option("--rank fastest", reason, self._rank is None)

    def _chosen_part(self, run: Run) -> Run:
        return run if self._rank is None else run.of_rank(self._rank)

    def _find_runs(self, path: Path) -> list[RunFiles]:
        runs, passed_over = find_runs(path)
        self.findings += passed_over
        self.passed_over += lacks_data(passed_over)
        return runs

    def _add(self, source: Capture | PathLike) -> None:
        whole = run_of(source, self._options)
        run = self._chosen_part(whole)
        path = valid_text(run.path)
        self.inputs += run.inputs
        if run.digest in self._digests:
            message = "A run is given twice, by its path, a link or a copy. It counts once."
            self.findings += make_finding(FindingKind.REPEATED_RUN, message, examples=[f"{self.name}: {path}"])
            return
        self._digests.add(run.digest)
        if path in self.repeats:  # other launches of the same file
            path += f" (launch {run.placed[0].launch.number})"
        for finding in run.findings:
            if finding.code == FindingKind.UNREADABLE_RANK.code:
                raise SwimlaneError(f"{path}: a run that lacks a rank cannot be compared. {finding.message}")
        if not any(len(part.launch.rows) for part in run.placed):
            raise SwimlaneError(
                f"{path}: there is no usable task row to compare. Take this capture out of the {self.name} side."
            )
        self.repeats[path] = _repeat_of(run, whole if self._takes_fastest else run)
        self._sources[path] = source
        self.findings += [replace(each, examples=(f"{self.name}: {path}",)) for each in troubles(run.findings)]


def _repeat_of(run: Run, needed: Run) -> Repeat:
    """`needed` is what must be complete: the fastest rank is known only if all are there."""
    extent = extent_of(by_rank(needed.placed), needed.findings, lacks_data(needed.findings))
    group = run.rank_group
    return repeat_of(
        by_rank(run.placed),
        extent,
        late_rank=group.lateness.late,
        waiting_ranks=group.lateness.waiting_for_late,
        start_skew_us=start_skew_us(group.timings),
    )


def _place_by_name(source: Capture | PathLike) -> list[str | int]:
    return natural_order(run_of(source).path if isinstance(source, Capture) else Path(source))


class Comparison:
    """What `swimlane.compare` returns."""

    def __init__(self, base: Repeats, new: Repeats, *, paired: bool = False) -> None:
        self._base = base
        self._new = new
        self._change = change_between(base, new, paired=paired)

    @property
    def verdict(self) -> Verdict:
        """`faster`, `slower`, `no_change`, or `unknown` if the runs are too few, too scattered, or lack data."""
        return self._change.verdict

    @property
    def makespan_change_pct(self) -> float | None:
        """Of the mean makespan; positive is slower."""
        return self._change.makespan_change_pct

    @property
    def interval_pct(self) -> tuple[float, float] | None:
        """The 95% confidence interval of that change."""
        return self._change.interval_pct

    @cached_property
    def kernels(self) -> pd.DataFrame:
        """A line for each kernel of either side, what changed most first."""
        from swimlane.reports.record_frames import records_frame

        return records_frame(KernelChange, self._change.kernels)

    @cached_property
    def shifts(self) -> pd.DataFrame:
        """Where the time was won or lost, the largest first. `change_us` adds up to the change in makespan."""
        from swimlane.reports.record_frames import records_frame

        return records_frame(ShiftLine, comparison_document(self._change).shifts)

    def to_dict(self) -> dict[str, Any]:
        """What `swimlane compare --json` prints."""
        return as_json_value(comparison_document(self._change))

    def to_markdown(self) -> str:
        """For a pull request."""
        return as_markdown(comparison_page(self._change))

    def convert(self, output: PathLike, **options: Unpack[TraceOptions]) -> Trace:
        """Write the median run of each side into one trace, base above new. Options are `swimlane.convert`'s."""
        return write_pair(self._base, self._new, output, parse_drawing(options))

    def __str__(self) -> str:
        return as_text(comparison_page(self._change))

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}, makespan change {self.makespan_change_pct}%>"

    def _repr_html_(self) -> str:
        from swimlane.reports.html.documents import fragment

        return fragment(comparison_page(self._change))


def compare(
    base: Runs, new: Runs, *, paired: bool = False, rank: str | None = None, collectives: Names | None = None
) -> Comparison:
    """Compare two runs, or two sets of repeats: each side is a capture, a folder of captures, or a list of them.

    With `paired`, the i-th runs of the two sides, in natural order of their names, were made one after the other.
    `rank` and `collectives` are `load`'s; `rank="fastest"` takes on each side the rank with the least median makespan.
    """
    options = parse_inputs({"rank": rank, "collectives": collectives})
    return Comparison(Repeats("base", base, options), Repeats("new", new, options), paired=paired)


def change_between(base: Repeats, new: Repeats, *, paired: bool = False) -> Change:
    if paired and len(base.repeats) != len(new.repeats):
        raise SwimlaneError(
            f"Pairs need equally many runs, but the base has {len(base.repeats)} and the new side {len(new.repeats)} "
            "(a run that is given twice counts once). Add the missing runs, or compare without --paired."
        )
    sides = [SideRuns(side.repeats, side.passed_over) for side in (base, new)]
    about_option = idle_option("--paired", "each side has only one run", paired and len(base.repeats) == 1)
    return change(sides[0], sides[1], merge_findings(base.findings + new.findings + about_option), paired=paired)


def write_pair(base: Repeats, new: Repeats, output: PathLike, drawing: Drawing) -> Trace:
    sides = {"base": base.typical(), "new": new.typical()}
    parts = [replace(part, label=f"{name} {part.label}".strip()) for name, run in sides.items() for part in run.placed]
    return write_trace(parts, trace_path(output, Path()), drawing, base.inputs + new.inputs)
