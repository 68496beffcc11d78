"""Kernel names: from `name_map*.json` or `kernel_config.py`, as the user named them or as they lie nearby."""

from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from swimlane.loaders.decoding.document import Document
from swimlane.loaders.decoding.files import SizeLimit, read_utf8
from swimlane.loaders.folders.companions import CompanionFile, CompanionReader
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.launch import Recording
from swimlane.model.values import Option

_KERNEL_LAYER = 2  # the `level` of a map whose callables are kernels; higher ones name whole programs


class Names(Struct, frozen=True):
    by_id: dict[int, str] = {}
    paths: tuple[Path, ...] = ()
    findings: list[Finding] = []


def choose_names(companions: CompanionReader) -> Names:
    if named := given_names(companions):
        return named
    maps = list(companions.read(CompanionFile.NAME_MAP, _from_nearby_map))
    names = _merge_if_consistent(maps)
    if names.by_id:
        return names
    config = next(companions.read(CompanionFile.KERNEL_CONFIG, _from_config), Names())
    return replace(config, findings=names.findings + config.findings)


def given_names(companions: CompanionReader) -> Names | None:
    """From the files that the user named, if any. The name map has the last word."""

    def read(kind: CompanionFile, parse: Callable[[Path, SizeLimit], Names]) -> Names:
        return next(companions.read(kind, parse)) if companions.named(kind) else Names()

    config = read(CompanionFile.KERNEL_CONFIG, _from_config)
    mapped = read(CompanionFile.NAME_MAP, _from_map)
    paths = config.paths + mapped.paths
    return Names(config.by_id | mapped.by_id, paths, config.findings) if paths else None


def share_names(recordings: Sequence[Recording], digests: Sequence[str | None]) -> list[Recording]:
    """A file without names takes those of the files with its program's digest, unless they contradict each other."""
    known: dict[str | None, list[Names]] = {}
    for recording, digest in zip(recordings, digests, strict=True):
        if digest and (by_id := recording.launches[0].kernel_names):
            known.setdefault(digest, []).append(Names(dict(by_id), recording.files.names))
    agreed = {digest: _merge_if_consistent(maps) for digest, maps in known.items()}
    return [_with_names(each, agreed.get(digest, Names())) for each, digest in zip(recordings, digests, strict=True)]


def _with_names(recording: Recording, names: Names) -> Recording:
    if recording.launches[0].kernel_names or not names.by_id:
        return recording
    return replace(
        recording,
        files=replace(recording.files, names=names.paths),
        launches=[replace(launch, kernel_names=names.by_id) for launch in recording.launches],
        findings=[finding for finding in recording.findings if finding.code != FindingKind.NO_NAMES.code],
    )


class _NamesProgramsError(SwimlaneError):
    """The file is sound, but it names whole programs."""


def _from_map(path: Path, limit: SizeLimit) -> Names:
    document = Document(path, read_utf8(path, limit))
    keys = list(document)
    if keys and all(key.isdecimal() for key in keys):
        names = document.convert("the top level", {key: document.get(key, str) for key in keys}, dict[int, str | None])
    elif "callable_id_to_name" in document or set(keys) <= {"level", "orchestrator_name"}:
        if (layer := document.get("level", int, _KERNEL_LAYER)) != _KERNEL_LAYER:
            raise _NamesProgramsError(
                f"{path}: a level-{layer} name map names programs, not kernels. Give the level-2 one."
            )
        names = document.get("callable_id_to_name", dict[int, str | None], {})
    else:
        raise SwimlaneError(f"{path}: not a name map: it has no `callable_id_to_name`. Give the run's name_map*.json.")
    return Names({func_id: name for func_id, name in names.items() if name}, (path,))


def _from_nearby_map(path: Path, limit: SizeLimit) -> Names:
    try:
        return _from_map(path, limit)
    except _NamesProgramsError:
        message = f"{path.name} names programs, not kernels; it is not used."
        return Names(findings=make_finding(FindingKind.PROGRAM_NAMES, message))


def _from_config(path: Path, limit: SizeLimit) -> Names:
    from swimlane.loaders.kernel_config import read_kernel_config

    names, unread = read_kernel_config(path, limit)
    message = (
        f"Entries of {path.name} are computed, and the file is never run. "
        f"Name those kernels with {Option('func_names')}."
    )
    return Names(
        names, (path,), make_finding(FindingKind.COMPUTED_NAMES, message, len(unread), (f"line {n}" for n in unread))
    )


def _merge_if_consistent(maps: list[Names]) -> Names:
    """Several name maps count only if none contradicts another: names belong to their capture."""
    findings = [finding for names in maps for finding in names.findings]
    paths = tuple(path for names in maps for path in names.paths)
    merged = {func_id: name for names in maps for func_id, name in names.by_id.items()}
    if all(names.by_id.items() <= merged.items() for names in maps):
        return Names(merged, paths, findings)
    message = (
        "The name maps beside the records contradict each other, so none is used. "
        f"Choose one with {Option('func_names')}."
    )
    return Names(
        findings=findings + make_finding(FindingKind.AMBIGUOUS_NAMES, message, len(paths), (p.name for p in paths))
    )
