"""Before and after."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from msgspec.structs import replace

from swimlane.analysis.runs.comparison import Change, KernelChange, Verdict, change
from swimlane.analysis.runs.headline import Profile, profile
from swimlane.api.capture import Capture, as_json_value, run_of
from swimlane.loaders.folders.discovery import runs_at
from swimlane.model.catalogue import FindingKind
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, merge_findings, troubles
from swimlane.model.paths import valid_text
from swimlane.pipeline.arguments import PathLike, TraceOptions, as_path
from swimlane.pipeline.run import Run
from swimlane.pipeline.tracing import Trace, trace_path, write_trace
from swimlane.reports.comparison import comparison_page
from swimlane.reports.text import as_markdown, as_text

if TYPE_CHECKING:
    import pandas as pd
    from typing_extensions import Unpack

Runs: TypeAlias = Capture | PathLike | Iterable[Capture | PathLike]


class Repeats:
    """One side of a comparison. Only profiles are kept, so any number of runs fits in memory."""

    def __init__(self, name: str, runs: Runs) -> None:
        self.profiles: dict[str, Profile] = {}
        self.findings: list[Finding] = []
        self.inputs: list[Path] = []
        self._sources: dict[str, Capture | Path] = {}
        for given in [runs] if isinstance(runs, Capture | str | os.PathLike) else runs:
            for source in [given] if isinstance(given, Capture) else runs_at(as_path(given)):
                self._add(name, source)
        if not self.profiles:
            raise SwimlaneError(f"The {name} side has no capture. Give a capture, or a folder of repeats.")

    def typical(self) -> Run:
        """The run with the median makespan."""
        by_makespan = sorted(self.profiles, key=lambda path: self.profiles[path].makespan_us)
        return run_of(self._sources[by_makespan[(len(by_makespan) - 1) // 2]])

    def _add(self, name: str, source: Capture | Path) -> None:
        run = run_of(source)
        path = valid_text(run.path)
        if path in self.profiles:  # other launches of the same file
            path += f" (launch {run.schedules[0].launch.number})"
        for finding in run.findings:
            if finding.code == FindingKind.UNREADABLE_RANK.code:
                raise SwimlaneError(f"{path}: a run that lacks a rank cannot be compared. {finding.message}")
        # A run on several chips lasts as long as its slowest.
        slowest = max(map(profile, run.by_rank.values()), key=lambda each: each.makespan_us)
        if not slowest.rows:
            raise SwimlaneError(
                f"{path}: there is no usable task row to compare. Take this capture out of the {name} side."
            )
        self.profiles[path] = slowest
        self._sources[path] = source
        self.findings += [replace(each, examples=(f"{name}: {path}",)) for each in troubles(run.findings)]
        self.inputs += run.inputs


class Comparison:
    """What `swimlane.compare` returns."""

    def __init__(self, base: Repeats, new: Repeats) -> None:
        self._base = base
        self._new = new
        self._change = change_between(base, new)

    @property
    def verdict(self) -> Verdict:
        """`faster`, `slower`, `no_change`, or `unknown` without repeats on both sides."""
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
        """A line for each kernel of either side, the largest change in busy time first."""
        from swimlane.reports.frames.records import records_frame

        return records_frame(KernelChange, self._change.kernels)

    def to_dict(self) -> dict[str, Any]:
        """What `swimlane compare --json` prints."""
        return as_json_value(self._change)

    def to_markdown(self) -> str:
        """For a pull request."""
        return as_markdown(comparison_page(self._change))

    def convert(self, output: PathLike, **options: Unpack[TraceOptions]) -> Trace:
        """Write the median run of each side into one trace, base above new. Options are `swimlane.convert`'s."""
        return write_pair(self._base, self._new, output, options)

    def __str__(self) -> str:
        return as_text(comparison_page(self._change))

    def __repr__(self) -> str:
        return f"<Comparison: {self.verdict}, makespan change {self.makespan_change_pct}%>"

    def _repr_html_(self) -> str:
        from swimlane.reports.html.documents import fragment

        return fragment(comparison_page(self._change))


def compare(base: Runs, new: Runs) -> Comparison:
    """Compare two runs, or two sets of repeats: each side is a capture, a folder of captures, or a list of them."""
    return Comparison(Repeats("base", base), Repeats("new", new))


def change_between(base: Repeats, new: Repeats) -> Change:
    return change(base.profiles, new.profiles, merge_findings(base.findings + new.findings))


def write_pair(base: Repeats, new: Repeats, output: PathLike, options: TraceOptions) -> Trace:
    sides = {"base": base.typical(), "new": new.typical()}
    parts = [replace(part, label=f"{name} {part.label}".strip()) for name, run in sides.items() for part in run.parts]
    return write_trace(parts, trace_path(output, Path()), options, base.inputs + new.inputs)
