"""From what a walk found to runs: one for a CAPTURE argument, or all of them for a comparison or a batch."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from swimlane.loaders.decoding.document import Document
from swimlane.loaders.decoding.files import SizeLimit, read_utf8
from swimlane.loaders.folders.companions import CompanionFile, CompanionReader, read_program_name
from swimlane.loaders.folders.launches import LaunchFiles, shared_launches
from swimlane.loaders.folders.places import PlaceInRun, absolute, has_records_name, labels, rank_names
from swimlane.loaders.folders.recognition import stands_for_its_run
from swimlane.loaders.folders.walk import PassedOver, as_findings, walk
from swimlane.model.columns import grouped
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind
from swimlane.model.launch import DispatchIdentity
from swimlane.model.values import Subcommand

_DEFAULT_ROOTS = ("outputs", "build_output")
_IDENTITY_TEXTS = ("owner_instance_id", "callable_digest")


class Source(Struct, frozen=True, kw_only=True):
    """A records file and its place in its run. The fields that `Recording` also has mean the same."""

    path: Path
    place: PlaceInRun
    identity: DispatchIdentity | None
    timing_identity: DispatchIdentity | None  # which the host's log knows; differs if the graph had a pass of its own
    findings: list[Finding]
    rank: str = ""
    label: str = ""
    shared_launch: str | None = None


class RunFiles(Struct, frozen=True):
    """The records files of one run, and what was passed over among them. It can be used wherever a path can."""

    path: Path
    sources: list[Source]
    passed_over: list[PassedOver] = []

    def __fspath__(self) -> str:
        return str(self.path)


class Survey(Struct, frozen=True):
    """Every run below a folder. `passed_over` holds what lies in none of them."""

    runs: list[RunFiles]
    passed_over: list[PassedOver]

    @property
    def records(self) -> list[Path]:
        return [source.path for run in self.runs for source in run.sources]

    @property
    def all_passed_over(self) -> list[PassedOver]:
        return self.passed_over + [each for run in self.runs for each in run.passed_over]


def survey(*roots: Path, takes_trace: Callable[[Path], bool] | None = None) -> Survey:
    found = walk(*roots, takes_trace=takes_trace)
    groups = _group_by_run(found.records)
    searched = set(roots)
    paths = [_path_of_run(files, searched) for files in groups]
    inside: dict[Path, list[PassedOver]] = {path: [] for path in paths}
    outside: list[PassedOver] = []
    for each in found.passed_over:
        next((inside[above] for above in each.path.parents if above in inside), outside).append(each)
    return Survey([_run_files(path, files, inside[path]) for path, files in zip(paths, groups, strict=True)], outside)


def find_runs(path: Path) -> tuple[list[RunFiles], list[Finding]]:
    """The runs that a capture or a folder of repeats stands for, and what was passed over between them.

    A folder that has a records file directly in it stands for that run. Finished traces count only where there are
    no records.
    """
    if not os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, it never raises
        return [_run_files(path, [path], [])], []
    found = survey(path)
    if not found.runs and not any(each.lacks_data for each in found.passed_over):
        found = survey(path, takes_trace=stands_for_its_run)
    if not found.runs:
        raise _no_records_error(path, found.passed_over)
    direct = [run for run in found.runs if any(source.path.parent == path for source in run.sources)]
    usual = [run for run in direct if has_records_name(run.sources[0].path)]
    candidates = usual or direct or found.runs
    if len(candidates) > 1:
        taken = {id(run) for run in candidates}
        others = [run for run in found.runs if id(run) not in taken]
        return candidates, as_findings(found.passed_over + _as_other_captures(others))
    chosen = candidates[0]
    others = [run for run in found.runs if run is not chosen]
    return [RunFiles(path, chosen.sources, found.all_passed_over + _as_other_captures(others))], []


def find_capture(path: Path) -> RunFiles:
    """The one run that a CAPTURE argument stands for."""
    runs, _ = find_runs(path)
    if len(runs) > 1:
        first, second = (run.sources[0].path.relative_to(path) for run in runs[:2])
        raise SwimlaneError(
            f"{path}: holds {len(runs)} unrelated captures, such as {first} and {second}. "
            f"Name one of them, or convert them all with {Subcommand('batch')}."
        )
    return runs[0]


def run_around(records: list[Path]) -> RunFiles | None:
    """The run on several chips of which these records files are one chip's, if its other folders are there."""
    places = [PlaceInRun.of(path) for path in records]
    if not places[0].is_on_chip or len({place.chip for place in places}) > 1:
        return None
    for run in survey(places[0].base).runs:
        if any(source.path == records[0] for source in run.sources):
            return run if len({source.place.chip for source in run.sources if source.place.is_on_chip}) > 1 else None
    return None


def newest_capture() -> Path:
    """The run with the newest records file under the folders where the runtime and PyPTO write."""
    runs = survey(*filter(Path.is_dir, map(Path, _DEFAULT_ROOTS))).runs
    if not runs:
        raise SwimlaneError(
            f"No capture was given, and there is none under outputs/ or build_output/ in {Path.cwd()}. "
            "Name a records file or its folder."
        )
    return max(runs, key=lambda run: max(source.path.stat().st_mtime_ns for source in run.sources)).path


def _no_records_error(folder: Path, passed_over: list[PassedOver]) -> SwimlaneError:
    if unreadable := [each for each in passed_over if each.lacks_data]:
        return SwimlaneError(f"{unreadable[0].place}: {unreadable[0].message}")
    return SwimlaneError(
        f"{folder}: no records file (such as l2_perf_records.json) in this folder or below it. "
        f"Name the folder of a profiled run, or the file itself. Benchmark logs are for {Subcommand('compare')}."
    )


def _as_other_captures(runs: list[RunFiles]) -> list[PassedOver]:
    return [PassedOver(FindingKind.OTHER_CAPTURES, run.sources[0].path) for run in runs]


def _group_by_run(files: list[Path]) -> list[list[Path]]:
    """The ranks, launches and windows under one base are a run. Of several files in one place, the usual name joins."""
    runs: dict[object, list[Path]] = {}
    for place, in_place in grouped(files, PlaceInRun.of).items():
        usual = [file for file in in_place if has_records_name(file)] or in_place
        for file in in_place:
            runs.setdefault((place.base, bool(place.rank)) if usual == [file] else file, []).append(file)
    return list(runs.values())


def _path_of_run(files: list[Path], roots: set[Path]) -> Path:
    """The file, if it stands alone; otherwise the run's folder, or the part of it that was searched."""
    place = PlaceInRun.of(files[0])
    if files[0] in roots or (len(files) == 1 and (place.is_plain or not has_records_name(files[0]))):
        return files[0]
    return next(folder for folder in files[0].parents if folder in roots or absolute(folder) == place.base)


def _run_files(path: Path, files: list[Path], passed_over: list[PassedOver]) -> RunFiles:
    sources = [_source(file) for file in files]
    places = [source.place for source in sources]
    launches = shared_launches(places, [source.identity for source in sources])
    is_whole_run = places[0].base.is_relative_to(absolute(path))
    if is_whole_run and not any(each.lacks_data for each in passed_over):
        passed_over = passed_over + _absent_ranks(path, launches, sources)
    if len(sources) > 1:
        shared = {at: launch.name for launch in launches if len(launch.ranks) > 1 for at in launch.members}
        names = enumerate(zip(rank_names(places), labels(places), strict=True))
        sources = [
            replace(sources[at], rank=rank, label=label, shared_launch=shared.get(at)) for at, (rank, label) in names
        ]
    return RunFiles(path, sources, passed_over)


def _source(file: Path) -> Source:
    companions = CompanionReader(file)
    identity = next(companions.read(CompanionFile.DISPATCH_IDENTITY, _read_identity), None)
    of_timing = next(companions.read(CompanionFile.TIMING_IDENTITY, _read_identity), identity)
    list(companions.read(CompanionFile.DISPATCH_PROGRAM, read_program_name))  # for the finding, if it is damaged
    return Source(
        path=file,
        place=PlaceInRun.of(file),
        identity=identity or of_timing,
        timing_identity=of_timing,
        findings=companions.findings,
    )


def _read_identity(path: Path, limit: SizeLimit) -> DispatchIdentity:
    document = Document(path, read_utf8(path, limit))
    values: dict[str, Any] = {
        key: document.get(key, str if key in _IDENTITY_TEXTS else int) for key in DispatchIdentity.__struct_fields__
    }
    identity = DispatchIdentity(**values)
    for key in ("run_id", "task_slot", "group_size"):
        if getattr(identity, key) is None:
            raise document.error(key, "it is absent")
    return identity


def _absent_ranks(path: Path, launches: list[LaunchFiles], sources: list[Source]) -> list[PassedOver]:
    """The identities tell of ranks that left no folder at all. A file without an identity may be of any launch."""
    unidentified = {each.place.chip for each in sources if each.identity is None and each.place.is_on_chip}
    return [
        PassedOver(FindingKind.MISSING_RECORDS, path, shortage)
        for launch in launches
        for shortage in launch.shortages(unidentified)
    ]
