"""Where the companions of a records file lie.

A broken file that was only found nearby is a warning; a broken file that the user named is an error.
"""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct

from swimlane.loaders.decoding.document import Document
from swimlane.loaders.folders.file_names import GRAPH_NAMES, HOST_LOGS, PYPTO_FOLDERS, CompanionFile, has_records_name
from swimlane.loaders.folders.places import PlaceInRun, absolute
from swimlane.model.errors import SwimlaneError

_FLAT_NAME = re.compile(r".*?_\d{8}_\d{6}(?:_(?P<case>.+?))?\.json(?:\.gz)?")
_SESSION = re.compile(r"swimlane-\d+")


class Companions(Struct, frozen=True):
    """The files that the user named."""

    deps_json: Path | None = None
    func_names: Path | None = None
    kernel_config: Path | None = None


def find_companions(records: Path, kind: CompanionFile) -> list[Path]:
    """The files of this kind that go with the records, the nearest first."""
    finder = _FINDERS.get(kind)
    return finder(records) if finder else _existing(records, *kind.spellings())


def graphs_of(records: Path) -> list[Path]:
    """The nearest first, and within a folder the better source first."""
    return _existing(records, *GRAPH_NAMES)


def nearby_files(records: Path) -> list[Path]:
    """Every file that loading these records may read when none is named."""
    owners = [records, graph] if (graph := graph_pass_of(records)) else [records]
    return [path for owner in owners for kind in CompanionFile for path in find_companions(owner, kind)]


def graph_pass_of(records: Path) -> Path | None:
    """For records without a graph in `d<k>`, the graph of `d<k-1>`, if that folder has no records."""
    home = _homes(records)[-1]
    dispatch = re.fullmatch(r"d(\d{1,9})", home.name or home.resolve().name)
    if not dispatch or graphs_of(records):
        return None
    before = (home if home.name else home.resolve()).with_name(f"d{int(dispatch[1]) - 1}")
    names = _listing(before)
    if any(has_records_name(Path(name)) or _SESSION.fullmatch(name) for name in names):
        return None
    return next((before / name for name in GRAPH_NAMES if name in names), None)


def names_of(file: Path) -> Companions:
    """The nearest files that name the kernels of a records file or a graph."""
    return Companions(
        func_names=next(iter(_name_maps(file)), None), kernel_config=next(iter(_kernel_configs(file)), None)
    )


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


def _host_logs(records: Path, kinds: Sequence[CompanionFile]) -> list[Path]:
    """From the file's own folder up to the root of its run. The flat layout is older than host logs."""
    if _FLAT_NAME.fullmatch(records.name):
        return []
    place = PlaceInRun.of(records)
    folders = [folder for folder in absolute(records).parents if folder.is_relative_to(place.base)]
    if place.dispatch:  # a rank's folder holds no log, and listing it for each of its launches would be quadratic
        folders.remove(place.base.joinpath(*place.chip))
    return [
        folder / name
        for folder in folders
        for name in sorted(_listing(folder))
        if any(kind.matches(name) for kind in kinds)
    ]


def logs_of(records: Path, *, knows_process: bool) -> list[Path]:
    """The host logs in which to look for a launch.

    Without its process id, those that the ranks share count only if every rank can have one there:
    the launches of two ranks look alike, and the only log might be the other's.
    """
    logs = _host_logs(records, HOST_LOGS)
    place = PlaceInRun.of(records)
    if knows_process or not logs or not place.rank:
        return logs
    rank_folder = place.base.joinpath(*place.chip)
    own = [log for log in logs if log.is_relative_to(rank_folder)]
    processes = {log.name.split(".")[1] for log in logs}
    ranks = [name for name in _listing(rank_folder.parent) if re.fullmatch(r"rank\d+", name)]
    return own or (logs if len(processes) >= len(ranks) else [])


def _listing(folder: Path) -> list[str]:
    try:
        return os.listdir(folder)  # noqa: PTH208  (a Path for each entry takes several times as long)
    except OSError:
        return []


def _kernel_configs(records: Path) -> list[Path]:
    home = _homes(records)[-1].resolve()
    folders = [home]
    if home.name in PYPTO_FOLDERS:
        folders.append(home.parent)
    elif program := _dispatched_program(home):
        folders += [above.parent / "next_levels" / program for above in home.parents if above.name in PYPTO_FOLDERS]
    return [path for folder in folders if (path := folder / CompanionFile.KERNEL_CONFIG.value).is_file()]


def _dispatched_program(folder: Path) -> str | None:
    try:
        program: str = Document(folder / CompanionFile.DISPATCH_PROGRAM.value).get("program", str, "")
    except SwimlaneError:
        return None
    return program if re.fullmatch(r"\w[\w.\- ]{0,200}", program) else None


# The kinds that do not simply lie beside the records under a fixed name.
_FINDERS: dict[CompanionFile, Callable[[Path], list[Path]]] = {
    CompanionFile.NAME_MAP: _name_maps,
    CompanionFile.KERNEL_CONFIG: _kernel_configs,
    **{kind: partial(_host_logs, kinds=[kind]) for kind in HOST_LOGS},
}
