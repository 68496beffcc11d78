"""The one walk of the folders: every records file below a root, and all that was passed over on the way."""

import os
import re
import stat
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec import Struct

from swimlane.loaders.decoding.files import read_head
from swimlane.loaders.folders.companions import GRAPH_NAMES, graph_pass_of
from swimlane.loaders.folders.recognition import is_records_file, may_be_renamed_records
from swimlane.model.findings import Finding, FindingKind, make_finding, merge_findings
from swimlane.model.values import Option, Subcommand, Text

_NEVER_CAPTURES = {"tensor_dump", "args_dump", "scope_stats", "node_modules", "__pycache__"}
_NUMBERED = re.compile(r"(?P<series>(?:.*\D)?)\d{1,4}")  # rank3, d0, run12; a time stamp has more digits
_FILE_SUFFIX = re.compile(r"\.[A-Za-z]+")

_MESSAGES = {
    FindingKind.MISSING_RECORDS: (
        "A rank, a launch or a repeat has no records file, so it is in no figure. "
        "Its run may have crashed: copy its files again, or capture it again."
    ),
    FindingKind.UNREADABLE_PATH: (
        "A folder, link or file that may hold a capture cannot be read. Repair it, or move it away."
    ),
    FindingKind.OTHER_CAPTURES: Text(
        "The folder holds other captures than the one directly in it, and they are not read. "
        "Name one of them, or convert them all with {}; as repeats, give each a folder of its own.",
        Subcommand("batch"),
    ),
    FindingKind.GRAPH_WITHOUT_RECORDS: Text(
        "A folder has a graph and no records. If it is the graph pass of a capture, give it with {}.",
        Option("deps_json"),
    ),
    FindingKind.REPEATED_PATH: "The same folder or file is there under two names, and is read once.",
}
_LACKING_DATA = {
    FindingKind.MISSING_RECORDS.code,
    FindingKind.UNREADABLE_PATH.code,
    FindingKind.UNREADABLE_RANK.code,
    FindingKind.OTHER_CAPTURES.code,
}


class PassedOver(Struct, frozen=True):
    kind: FindingKind
    path: Path
    reason: str = ""

    @property
    def place(self) -> str:
        return f"{self.path} ({self.reason})" if self.reason else str(self.path)

    @property
    def message(self) -> str:
        return str(_MESSAGES[self.kind])

    @property
    def lacks_data(self) -> bool:
        return self.kind.code in _LACKING_DATA


def as_findings(passed_over: Iterable[PassedOver]) -> list[Finding]:
    return merge_findings(
        finding for each in passed_over for finding in make_finding(each.kind, each.message, examples=[each.place])
    )


def lacks_data(findings: Iterable[Finding]) -> list[Finding]:
    """The findings which say that whole records files were left out."""
    return [finding for finding in findings if finding.code in _LACKING_DATA]


class Walk(Struct, frozen=True):
    """`records` is in natural order, with a folder's own files before those below it."""

    records: list[Path]
    passed_over: list[PassedOver]


def walk(*roots: Path, takes_trace: Callable[[Path], bool] | None = None) -> Walk:
    """The roots are a folder, or the folders and files that a glob matched.

    A finished trace that `takes_trace` accepts counts as records, unless there are records in its folder or below.
    """
    walker = _Walker(roots)
    walker.visit_all()
    if takes_trace:
        walker.add_traces(takes_trace)
    passed_over = walker.passed_over + _without_records(walker)
    return Walk(
        records=sorted(walker.records, key=lambda file: (natural_order(file.parent), natural_order(file))),
        passed_over=sorted(passed_over, key=lambda each: natural_order(each.path)),
    )


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts rank2 before rank10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", str(path)))]


class _Walker:
    """Links are followed last, so that what has two names is found under its own."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self._files: list[Path] = []
        self.records: list[Path] = []
        self.passed_over: list[PassedOver] = []
        self.folders: list[Path] = []
        self.folders_with_graph: list[Path] = []
        self._pending: deque[Path] = deque()
        self._links: deque[Path] = deque()
        self._first_names: dict[str, Path] = {}
        for root in roots:
            self._queue(root, is_link=os.path.islink(root))  # noqa: PTH114 - it never raises

    def visit_all(self) -> None:
        while queue := self._pending or self._links:
            path = queue.popleft()
            try:
                self._visit(path)
            except OSError as error:
                if _may_hold_records(path):
                    self.passed_over.append(_unreadable(path, error))

    def add_traces(self, is_wanted: Callable[[Path], bool]) -> None:
        with_records = {folder for file in self.records for folder in file.parents}
        alone = [file for file in self._files if file.parent not in with_records]
        self.records += [file for file in alone if is_wanted(file) and self._is_new(file)]

    def _visit(self, path: Path) -> None:
        mode = path.stat().st_mode
        if stat.S_ISDIR(mode):
            is_root = not self.folders
            if not is_root and path.is_symlink() and path.parent.resolve().is_relative_to(path.resolve()):
                self.passed_over.append(PassedOver(FindingKind.REPEATED_PATH, path, "a link to a folder above it"))
            else:
                self._enter(path)
        elif stat.S_ISREG(mode):
            self._files.append(path)
            if may_be_renamed_records(path):
                self._take_if_records(path)

    def _enter(self, folder: Path) -> None:
        if not self._is_new(folder):
            return
        with os.scandir(folder) as listing:
            entries = {entry.name: entry for entry in listing if not entry.name.startswith(".")}
        self.folders.append(folder)
        if not entries.keys().isdisjoint(GRAPH_NAMES):
            self.folders_with_graph.append(folder)
        for name in sorted(entries.keys() - _NEVER_CAPTURES):
            is_packed_copy = name.endswith(".gz") and name.removesuffix(".gz") in entries
            if not is_packed_copy:
                self._queue(folder / name, is_link=entries[name].is_symlink())

    def _queue(self, path: Path, *, is_link: bool) -> None:
        (self._links if is_link else self._pending).append(path)

    def _take_if_records(self, file: Path) -> None:
        """A file with a usual name is taken even if it cannot be read, so that loading it says why."""
        if is_records_file(file):
            if self._is_new(file):
                self.records.append(file)
        elif not read_head(file).strip("\0"):
            file.open("rb").close()  # raises if it may not be read
            self.passed_over.append(PassedOver(FindingKind.UNREADABLE_PATH, file, "empty or damaged"))

    def _is_new(self, path: Path) -> bool:
        real = os.path.realpath(path)
        first_name = self._first_names.get(real)
        if first_name is None:
            self._first_names[real] = path
        elif first_name != path:
            self.passed_over.append(PassedOver(FindingKind.REPEATED_PATH, path, f"the same as {first_name}"))
        return first_name is None


def _may_hold_records(path: Path) -> bool:
    """All that the name of an unreadable path tells: it may be a records file, or a folder."""
    may_be_folder = os.path.isdir(path) or not _FILE_SUFFIX.fullmatch(path.suffix)  # noqa: PTH112 - it never raises
    return may_be_folder or may_be_renamed_records(path)


def _unreadable(path: Path, error: OSError) -> PassedOver:
    reason = "a link to nothing" if isinstance(error, FileNotFoundError) else error.strerror or ""
    return PassedOver(FindingKind.UNREADABLE_PATH, path, reason)


def _without_records(walker: _Walker) -> list[PassedOver]:
    """A folder lacks records if others of its series have them. Any other graph without records is only noted."""
    with_records = {folder for file in walker.records for folder in file.parents}
    reported = [each.path for each in walker.passed_over if each.lacks_data]
    explained = with_records | {folder for path in reported for folder in path.parents}
    explained |= {graph.parent for file in walker.records if (graph := graph_pass_of(file))}
    series = {_series(folder) for folder in with_records} - {None}
    series |= {file.parent / "window_#" for file in walker.records}  # the first window has no folder of its own
    lacking = {folder for folder in walker.folders if folder not in explained and _series(folder) in series}
    graphs = [
        folder
        for folder in walker.folders_with_graph
        if folder not in explained and lacking.isdisjoint([folder, *folder.parents])
    ]
    return [
        *(PassedOver(FindingKind.MISSING_RECORDS, folder) for folder in lacking),
        *(PassedOver(FindingKind.GRAPH_WITHOUT_RECORDS, folder) for folder in graphs),
    ]


def _series(folder: Path) -> Path | None:
    """`runs/rank#` for `runs/rank3`."""
    numbered = _NUMBERED.fullmatch(folder.name)
    return folder.with_name(f"{numbered['series']}#") if numbered else None
