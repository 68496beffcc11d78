"""The sides of a comparison: captures or benchmark logs."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from msgspec.structs import replace

from swimlane.analysis.comparison.completeness import extent_of
from swimlane.analysis.comparison.repeat import Repeat, SideRuns, by_family, repeat_of, typical_run
from swimlane.analysis.ranks.group import FASTEST_RANK, by_rank, fastest_rank, rank_times
from swimlane.analysis.ranks.lateness import start_skew_us
from swimlane.api.capture import Capture, run_of
from swimlane.loaders.bench_log import logs_at, read_log
from swimlane.loaders.folders.companions import GOING_ON
from swimlane.loaders.folders.discovery import find_runs
from swimlane.loaders.folders.walk import lacks_data, natural_order
from swimlane.model.benchmark import BenchLog
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, idle_option, make_finding, troubles
from swimlane.model.paths import valid_text
from swimlane.model.values import Option
from swimlane.pipeline.options import AS_FOUND, Inputs, PathLike, as_path
from swimlane.pipeline.run import Run

Runs: TypeAlias = Capture | PathLike | Iterable[Capture | PathLike]


class Found:
    """What the user gave for one side, before any of it is loaded."""

    def __init__(self, name: str, runs: Runs) -> None:
        self.name = name
        self.captures: list[Capture | PathLike] = []
        self.logs: list[Path] = []
        self.passed_over: list[Finding] = []
        for given in [runs] if isinstance(runs, Capture | str | os.PathLike) else runs:
            if isinstance(given, Capture):
                self.captures.append(given)
            else:
                self._search(as_path(given))
        if not self.captures and not self.logs:
            raise SwimlaneError(f"The {name} side has no capture. Give a capture, or a folder of repeats.")

    def _search(self, path: Path) -> None:
        """A folder stands for its logs only if it holds no capture."""
        if not os.path.isdir(path) and (logs := logs_at(path)):  # noqa: PTH112 - it never raises
            self.logs += logs
            return
        try:
            runs, passed_over = find_runs(path)
        except SwimlaneError:
            if not (logs := logs_at(path)):
                raise
            self.logs += logs
        else:
            self.captures += runs
            self.passed_over += passed_over

    def read_logs(self) -> tuple[list[BenchLog], list[Finding]]:
        """In natural order. Two processes never print the same figures and durations, so equal logs are copies."""
        logs: dict[str, BenchLog] = {}
        findings = []
        for log in map(read_log, sorted(self.logs, key=natural_order)):
            if logs.setdefault(log.digest if log.timings else log.path, log) is not log:
                findings += _given_twice(self.name, log.path)
        return list(logs.values()), findings


def _given_twice(side: str, path: str) -> list[Finding]:
    message = "A run is given twice, by its path, a link or a copy. It counts once."
    return make_finding(FindingKind.REPEATED_RUN, message, examples=[f"{side}: {path}"])


class Repeats:
    """One side of a comparison. Its runs are loaded one at a time, in natural order, and a `Repeat` of each kept."""

    def __init__(self, found: Found, options: Inputs = AS_FOUND) -> None:
        self.name = found.name
        self._options = replace(options, rank=None)
        self._rank = options.rank
        self._takes_fastest = options.rank == FASTEST_RANK
        self.repeats: dict[str, Repeat] = {}
        self.runs = SideRuns(self.repeats, lacks_data(found.passed_over))
        self.findings = list(found.passed_over)
        self.inputs: list[Path] = []
        self._sources: dict[str, Capture | PathLike] = {}
        self._digests: set[str] = set()
        if self._takes_fastest:
            self._choose_fastest(found.captures)
        for source in sorted(found.captures, key=_place_by_name):
            self._add(source)

    @cached_property
    def typical(self) -> Run:
        """The run with the median makespan."""
        return self._chosen_part(run_of(self._sources[typical_run(self.repeats)], self._options))

    def _choose_fastest(self, sources: Iterable[Capture | PathLike]) -> None:
        """One rank stands for all repeats: the least time of each run would be biased by their jitter."""
        runs = (run_of(source, self._options) for source in sources)
        self._rank = fastest_rank(list({run.digest: rank_times(run.placed) for run in runs}.values()))
        reason = f"the {self.name} side does not have the same several chips in each run"
        self.findings += idle_option(Option("rank", FASTEST_RANK), reason, self._rank is None)

    def _chosen_part(self, run: Run) -> Run:
        return run if self._rank is None else run.of_rank(self._rank)

    def _add(self, source: Capture | PathLike) -> None:
        whole = run_of(source, self._options)
        run = self._chosen_part(whole)
        path = valid_text(run.path)
        self.inputs += run.inputs
        if run.digest in self._digests:
            self.findings += _given_twice(self.name, path)
            return
        self._digests.add(run.digest)
        if path in self.repeats:  # other launches of the same file
            path += f" (launch {run.placed[0].launch.number})"
        for finding in run.findings:
            if finding.code == FindingKind.UNREADABLE_RANK.code:
                cause = finding.message.removesuffix(GOING_ON)
                raise SwimlaneError(f"{path}: a run that lacks a rank cannot be compared. {cause}")
        if not any(len(part.launch.rows) for part in run.placed):
            raise SwimlaneError(
                f"{path}: there is no usable task row to compare. Take this capture out of the {self.name} side."
            )
        self.repeats[path] = _repeat_of(run, whole if self._takes_fastest else run)
        self._sources[path] = source
        # The edit under test makes the base's source stale, and a comparison gives no places.
        bearing = [each for each in troubles(run.findings) if each.code != FindingKind.STALE_SOURCE.code]
        self.findings += [replace(each, examples=(f"{self.name}: {path}",)) for each in bearing]


def _repeat_of(run: Run, needed: Run) -> Repeat:
    """`needed` is what must be complete: the fastest rank is known only if all are there."""
    ranks = by_rank(list(map(by_family, needed.placed)))
    extent = extent_of(ranks, needed.findings, lacks_data(needed.findings))
    group = run.rank_group
    return repeat_of(
        {rank: ranks[rank] for rank in by_rank(run.placed)},
        ranks,
        extent,
        late_rank=group.lateness.late,
        waiting_ranks=group.lateness.waiting_for_late,
        start_skew_us=start_skew_us(group.timings),
    )


def _place_by_name(source: Capture | PathLike) -> list[str | int]:
    return natural_order(run_of(source).path if isinstance(source, Capture) else Path(source))
