"""The graph and the kernel names that go with a records file.

A broken file that was only found nearby is a warning; a broken file that the user named is an error.
"""

import os
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.loaders.content import GraphContent
from swimlane.loaders.decoding.document import Document
from swimlane.loaders.folders.discovery import NAME_MAP_NAME, PYPTO_FOLDERS
from swimlane.loaders.graph.deps import read_deps
from swimlane.loaders.names.name_map import NamesProgramsError, read_name_map
from swimlane.model.catalogue import FindingKind
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, make_finding

GRAPH_NAMES = ("deps.json", "deps.json.gz", "submit_trace.bin", "submit_trace.bin.gz")
_FLAT_NAME = re.compile(r".*?_\d{8}_\d{6}(?:_(.+?))?\.json(?:\.gz)?")


class Companions(Struct, frozen=True):
    """The files that the user named."""

    deps_json: Path | None = None
    func_names: Path | None = None
    kernel_config: Path | None = None


class Names(Struct, frozen=True):
    by_id: dict[int, str] = {}
    paths: tuple[Path, ...] = ()
    findings: list[Finding] = []


def read_graph_file(path: Path) -> GraphContent:
    if is_submit_trace(path):
        from swimlane.loaders.graph.submit_trace import read_submit_trace

        return read_submit_trace(path)
    return read_deps(path)


def is_submit_trace(path: Path) -> bool:
    return path.name.removesuffix(".gz").endswith(".bin")


def nearby_files(records: Path) -> list[Path]:
    """Every file that loading these records may read when none is named."""
    return [*_graph_files(records), *_name_maps(records), *_kernel_configs(records)]


def find_graph(records: Path, given: Companions, fanout: GraphContent) -> GraphContent:
    if given.deps_json:
        return _with_fanout(read_graph_file(given.deps_json), fanout)
    findings: list[Finding] = []
    for path in _graph_files(records):
        try:
            graph = _with_fanout(read_graph_file(path), fanout)
            return replace(graph, findings=findings + graph.findings)
        except SwimlaneError as error:
            findings += _unreadable(error)
    if len(fanout.pred):
        message = (
            "There is no usable deps.json, so edges come from the rows' fanout, "
            "which is incomplete: it misses consumers "
            "submitted after their producer ended. Capture a deps.json, or give one with --deps-json."
        )
        return replace(fanout, findings=findings + make_finding(FindingKind.FANOUT_ONLY, message))
    message = (
        "There is no usable deps.json, so the trace has no dependency arrows. "
        "Run the program once more with the runtime's "
        "dependency capture (dep_gen) on, and put its deps.json beside the records or give it with --deps-json."
    )
    return replace(fanout, findings=findings + make_finding(FindingKind.NO_GRAPH, message))


def find_names(records: Path, given: Companions) -> Names:
    if given.func_names or given.kernel_config:
        config = _from_config(given.kernel_config) if given.kernel_config else Names()
        mapped = _from_map(given.func_names) if given.func_names else Names()
        return Names(config.by_id | mapped.by_id, config.paths + mapped.paths, config.findings)
    names = _agreed([_attempt(_from_map, path) for path in _name_maps(records)])
    for path in () if names.by_id else _kernel_configs(records)[:1]:
        config = _attempt(_from_config, path)
        names = replace(config, findings=names.findings + config.findings)
    return names


def _with_fanout(graph: GraphContent, fanout: GraphContent) -> GraphContent:
    """Fill the gaps of a damaged replay."""
    if graph.is_complete or not len(fanout.pred):
        return graph
    names = ("pred", "succ", "edge_sources", "orders")
    return replace(graph, **{name: np.concatenate([getattr(graph, name), getattr(fanout, name)]) for name in names})


def _from_map(path: Path) -> Names:
    return Names(read_name_map(path), (path,))


def _from_config(path: Path) -> Names:
    from swimlane.loaders.names.kernel_config import read_kernel_config

    names, unread = read_kernel_config(path)
    message = f"Entries of {path.name} are computed, and the file is never run. Name those kernels with --func-names."
    return Names(
        names, (path,), make_finding(FindingKind.COMPUTED_NAMES, message, len(unread), (f"line {n}" for n in unread))
    )


def _attempt(read: Callable[[Path], Names], path: Path) -> Names:
    try:
        return read(path)
    except NamesProgramsError:
        return Names(
            findings=make_finding(
                FindingKind.PROGRAM_NAMES, f"{path.name} names programs, not kernels; it is not used."
            )
        )
    except SwimlaneError as error:
        return Names(findings=_unreadable(error))


def _unreadable(error: SwimlaneError) -> list[Finding]:
    return make_finding(FindingKind.UNREADABLE_COMPANION, f"{error} Going on without this file.")


def _agreed(maps: list[Names]) -> Names:
    """Several name maps count only if none contradicts another: names belong to their capture."""
    findings = [finding for names in maps for finding in names.findings]
    paths = tuple(path for names in maps for path in names.paths)
    merged = {func_id: name for names in maps for func_id, name in names.by_id.items()}
    if all(names.by_id.items() <= merged.items() for names in maps):
        return Names(merged, paths, findings)
    message = "The name maps beside the records contradict each other, so none is used. Choose one with --func-names."
    return Names(
        findings=findings + make_finding(FindingKind.AMBIGUOUS_NAMES, message, len(paths), (p.name for p in paths))
    )


def _homes(records: Path) -> list[Path]:
    """The folders that can hold companions: the file's own, and the one above a `swimlane-<k>`."""
    folder = records.parent
    absolute = folder.resolve()
    return [folder, absolute.parent] if re.fullmatch(r"swimlane-\d+", absolute.name) else [folder]


def _existing(records: Path, *names: str) -> list[Path]:
    """A dangling link counts, so that it is reported."""
    return [path for home in _homes(records) for name in names if os.path.lexists(path := home / name)]


def _graph_files(records: Path) -> list[Path]:
    return _existing(records, *GRAPH_NAMES)


def _name_maps(records: Path) -> list[Path]:
    """In the flat layout a folder holds many runs, and a file's name ends in its case, if it has one."""
    flat = _FLAT_NAME.fullmatch(records.name)
    if flat and flat[1]:  # by name, so that a batch does not list one huge folder for each of its captures
        own = f"name_map_{flat[1]}.json"
        return _existing(records, own, f"{own}.gz") or _existing(records, "name_map.json", "name_map.json.gz")
    listings = {home: _listing(home) for home in _homes(records)}
    maps = sorted(home / name for home, names in listings.items() for name in filter(NAME_MAP_NAME.fullmatch, names))
    if not flat or not any(path.name.startswith("name_map_") for path in maps):
        return maps
    cases = {f"name_map_{run[1]}" for run in map(_FLAT_NAME.fullmatch, listings[records.parent]) if run}
    return [path for path in maps if path.name.removesuffix(".gz").removesuffix(".json") not in cases]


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
    return [path for folder in folders if (path := folder / "kernel_config.py").is_file()]


def _dispatched_program(folder: Path) -> str | None:
    try:
        program: str = Document(folder / "dispatch_program.json").get("program", str, "")
    except SwimlaneError:
        return None
    return program if re.fullmatch(r"\w[\w.\- ]{0,200}", program) else None
