"""The files that go with a records file: which there are, where they lie, and the one way to read them.

To add one, list it in `CompanionFile`, and hand its parser to `CompanionReader.read`.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from swimlane.loaders.decoding.document import Document
from swimlane.loaders.decoding.files import CAPTURE_LIMIT, SizeLimit, read_utf8
from swimlane.loaders.folders.places import PYPTO_FOLDERS, PlaceInRun, absolute, has_records_name
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.launch import Recording
from swimlane.model.values import Option, Text

SUBMIT_TRACE = "submit_trace.bin"

_FLAT_NAME = re.compile(r".*?_\d{8}_\d{6}(?:_(?P<case>.+?))?\.json(?:\.gz)?")
_SESSION = re.compile(r"swimlane-\d+")

_Content = TypeVar("_Content")


class Companions(Struct, frozen=True):
    """The files that the user named."""

    deps_json: Path | None = None
    func_names: Path | None = None
    kernel_config: Path | None = None
    pmu: Path | None = None
    source: Path | None = None


class _Kind(Struct, frozen=True):
    names: tuple[str, ...]  # the better source first; a `*` stands for any text, and a single file may end in `.gz`
    option: str = ""  # the field of `Companions` that names a file in place of those nearby
    limit: SizeLimit = CAPTURE_LIMIT


class CompanionFile(Enum):
    """A file listed here is never taken for records or overwritten by an output, and a batch notices its changes."""

    GRAPH = _Kind(("deps.json", SUBMIT_TRACE), "deps_json")
    NAME_MAP = _Kind(("name_map*.json",), "func_names")
    # A syntax tree takes many times the memory of its source.
    KERNEL_CONFIG = _Kind(
        ("kernel_config.py",),
        "kernel_config",
        SizeLimit(16 * 2**20, Text("Give a name map with {} instead", Option("func_names"))),
    )
    COUNTERS = _Kind(("pmu.csv",), "pmu", SizeLimit(256 * 2**20, "Count a shorter run"))
    BUILT_KERNEL = _Kind(("*.pto",), limit=SizeLimit(64 * 2**20, Text("Give the program with {}", Option("source"))))
    DISPATCH_PROGRAM = _Kind(("dispatch_program.json",))
    DISPATCH_IDENTITY = _Kind(("dispatch_identity.json",))
    TIMING_IDENTITY = _Kind(("dispatch_identity.timing.json",))
    HOST_LOG = _Kind(("host.*.log", "host_clock_alignment.*.log"))

    def matches(self, file_name: str) -> bool:
        return any(fnmatchcase(file_name.removesuffix(".gz"), name) for name in self.value.names)

    def spellings(self, wildcard: str = "") -> list[str]:
        """The plain names and the gzipped ones, with `wildcard` in place of a `*`."""
        return [name.replace("*", wildcard) + packed for name in self.value.names for packed in ("", ".gz")]

    def near(self, records: Path) -> list[Path]:
        """The files of this kind that go with the records, the nearest first."""
        finder = _FINDERS.get(self)
        return finder(records) if finder else _existing(records, *self.spellings())


GRAPH_NAMES = CompanionFile.GRAPH.spellings()
GOING_ON = " Going on without this file."


class CompanionReader:
    """Reads the companions of one file, and keeps account of what it read and what it had to pass over."""

    def __init__(self, owner: Path, given: Companions | None = None) -> None:
        self.owner = owner
        self.files_read: list[Path] = []
        self.findings: list[Finding] = []
        self._given = given or Companions()

    def named(self, kind: CompanionFile) -> Path | None:
        return getattr(self._given, kind.value.option) if kind.value.option else None

    def paths(self, kind: CompanionFile) -> list[Path]:
        """The file that the user named, or else those nearby."""
        named = self.named(kind)
        return [named] if named else kind.near(self.owner)

    def read(
        self, kind: CompanionFile, parse: Callable[[Path, SizeLimit], _Content], among: Sequence[Path] | None = None
    ) -> Iterator[_Content]:
        """The content of each sound file of `paths(kind)`, or of those `among` them, read when it is asked for.

        A broken file that the user named is an error. One that only lay nearby costs its own content, and a finding.
        """
        for path in self.paths(kind) if among is None else among:
            try:
                content = parse(path, kind.value.limit)
            except SwimlaneError as error:
                if self.named(kind):
                    raise
                self.findings += going_on_without(error)
            else:
                self.files_read.append(path)
                yield content

    def accounted_for(self, recording: Recording) -> Recording:
        """For a reader that set to work after the recording was assembled: add its files and findings."""
        files = replace(recording.files, companions=(*recording.files.companions, *self.files_read))
        return replace(recording, files=files, findings=recording.findings + self.findings)


def going_on_without(error: SwimlaneError, kind: FindingKind = FindingKind.UNREADABLE_COMPANION) -> list[Finding]:
    return make_finding(kind, f"{error}{GOING_ON}")


def nearby_files(records: Path) -> list[Path]:
    """Every file that loading these records may read when none is named."""
    owners = [records, graph] if (graph := graph_pass_of(records)) else [records]
    return [path for owner in owners for kind in CompanionFile for path in kind.near(owner)]


def graph_pass_of(records: Path) -> Path | None:
    """For records without a graph in `d<k>`, the graph of `d<k-1>`, if that folder has no records."""
    home = _homes(records)[-1]
    dispatch = re.fullmatch(r"d(\d{1,9})", home.name or home.resolve().name)
    if not dispatch or CompanionFile.GRAPH.near(records):
        return None
    before = (home if home.name else home.resolve()).with_name(f"d{int(dispatch[1]) - 1}")
    names = _listing(before)
    if any(has_records_name(Path(name)) or _SESSION.fullmatch(name) for name in names):
        return None
    return next((before / name for name in GRAPH_NAMES if name in names), None)


def logs_of(records: Path, *, knows_process: bool) -> list[Path]:
    """The host logs in which to look for a launch.

    Without its process id, those that the ranks share count only if every rank can have one there:
    the launches of two ranks look alike, and the only log might be the other's.
    """
    logs = _host_logs(records)
    place = PlaceInRun.of(records)
    if knows_process or not logs or not place.rank:
        return logs
    rank_folder = place.base.joinpath(*place.chip)
    own = [log for log in logs if log.is_relative_to(rank_folder)]
    processes = {log.name.split(".")[1] for log in logs}
    ranks = [name for name in _listing(rank_folder.parent) if re.fullmatch(r"rank\d+", name)]
    return own or (logs if len(processes) >= len(ranks) else [])


def _homes(records: Path) -> list[Path]:
    """The folders that can hold companions: the file's own, and the one above a `swimlane-<k>`."""
    folder = records.parent
    if _SESSION.fullmatch(folder.name):
        return [folder, folder.parent]
    real = Path(os.path.realpath(folder))
    return [folder, real.parent] if _SESSION.fullmatch(real.name) else [folder]


def _existing(records: Path, *names: str) -> list[Path]:
    """A dangling link counts, so that it is reported."""
    return [path for home in _homes(records) for name in names if os.path.lexists(path := home / name)]


def _name_maps(records: Path) -> list[Path]:
    """In the flat layout a folder holds many runs, and a file's name ends in its case, if it has one."""
    name_map = CompanionFile.NAME_MAP
    flat = _FLAT_NAME.fullmatch(records.name)
    if flat and flat["case"]:  # by name, so that a batch does not list one huge folder for each of its captures
        own = _existing(records, *name_map.spellings(f"_{flat['case']}"))
        return own or _existing(records, *name_map.spellings())
    listings = {home: _listing(home) for home in _homes(records)}
    maps = sorted(home / name for home, names in listings.items() for name in filter(name_map.matches, names))
    if not flat or all(path.name in name_map.spellings() for path in maps):
        return maps
    cases = {run["case"] for run in map(_FLAT_NAME.fullmatch, listings[records.parent]) if run}
    of_other_runs = {name for case in cases for name in name_map.spellings(f"_{case}")}
    return [path for path in maps if path.name not in of_other_runs]


def _host_logs(records: Path) -> list[Path]:
    """From the file's own folder up to the root of its run. The flat layout is older than host logs."""
    if _FLAT_NAME.fullmatch(records.name):
        return []
    place = PlaceInRun.of(records)
    folders = [folder for folder in absolute(records).parents if folder.is_relative_to(place.base)]
    if place.dispatch:  # a rank's folder holds no log, and listing it for each of its launches would be quadratic
        folders.remove(place.base.joinpath(*place.chip))
    return [
        folder / name for folder in folders for name in sorted(_listing(folder)) if CompanionFile.HOST_LOG.matches(name)
    ]


def _listing(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208  (a Path for each entry takes several times as long)
    except OSError:
        return []


def _kernel_configs(records: Path) -> list[Path]:
    names = CompanionFile.KERNEL_CONFIG.spellings()
    return [path for folder in _build_folders(records) for name in names if (path := folder / name).is_file()]


def _built_kernels(records: Path) -> list[Path]:
    """Those of the nearest build. The ranks of one program lie below its `dfx_outputs`."""
    above = [folder.parent for folder in absolute(records).parents if folder.name in PYPTO_FOLDERS]
    for folder in (each / "ptoas" for each in (*_build_folders(records), *above[:1])):
        if names := sorted(name for name in _listing(folder) if name.endswith(".pto")):
            return [folder / name for name in names]
    return []


def _build_folders(records: Path) -> list[Path]:
    home = _homes(records)[-1].resolve()
    folders = [home]
    if home.name in PYPTO_FOLDERS:
        folders.append(home.parent)
    elif program := _dispatched_program(home):
        folders += [above.parent / "next_levels" / program for above in home.parents if above.name in PYPTO_FOLDERS]
    return folders


def read_program_name(path: Path, limit: SizeLimit) -> str:
    document = Document(path, read_utf8(path, limit))
    program: str = document.get("program", str, "")
    if not re.fullmatch(r"\w[\w.\- ]{0,200}", program):
        raise document.error("program", "it is not the name of a program's folder")
    return program


def _dispatched_program(folder: Path) -> str | None:
    """A damaged file is reported once, when its records are found."""
    kind = CompanionFile.DISPATCH_PROGRAM
    reader = CompanionReader(folder / kind.value.names[0])
    return next(reader.read(kind, read_program_name), None)


# The kinds that do not simply lie beside the records under a fixed name.
_FINDERS: dict[CompanionFile, Callable[[Path], list[Path]]] = {
    CompanionFile.NAME_MAP: _name_maps,
    CompanionFile.KERNEL_CONFIG: _kernel_configs,
    CompanionFile.BUILT_KERNEL: _built_kernels,
    CompanionFile.HOST_LOG: _host_logs,
}
