"""Kernel names: from `name_map*.json` or `kernel_config.py`, as the user named them or as they lie nearby."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from swimlane.loaders.decoding.document import Document
from swimlane.loaders.decoding.problems import unreadable_companion
from swimlane.loaders.folders.companions import Companions, find_companions
from swimlane.loaders.folders.file_names import CompanionFile
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding

_KERNEL_LAYER = 2


class Names(Struct, frozen=True):
    by_id: dict[int, str] = {}
    paths: tuple[Path, ...] = ()
    findings: list[Finding] = []


def choose_names(records: Path, given: Companions) -> Names:
    if given.func_names or given.kernel_config:
        config = _from_config(given.kernel_config) if given.kernel_config else Names()
        mapped = _from_map(given.func_names) if given.func_names else Names()
        return Names(config.by_id | mapped.by_id, config.paths + mapped.paths, config.findings)
    maps = find_companions(records, CompanionFile.NAME_MAP)
    names = _merge_if_consistent([_read_or_warn(_from_map, path) for path in maps])
    if not names.by_id and (configs := find_companions(records, CompanionFile.KERNEL_CONFIG)):
        config = _read_or_warn(_from_config, configs[0])
        return replace(config, findings=names.findings + config.findings)
    return names


def _from_map(path: Path) -> Names:
    return Names(read_name_map(path), (path,))


def _from_config(path: Path) -> Names:
    from swimlane.loaders.kernel_config import read_kernel_config

    names, unread = read_kernel_config(path)
    message = f"Entries of {path.name} are computed, and the file is never run. Name those kernels with --func-names."
    return Names(
        names, (path,), make_finding(FindingKind.COMPUTED_NAMES, message, len(unread), (f"line {n}" for n in unread))
    )


def _read_or_warn(read: Callable[[Path], Names], path: Path) -> Names:
    try:
        return read(path)
    except NamesProgramsError:
        return Names(
            findings=make_finding(
                FindingKind.PROGRAM_NAMES, f"{path.name} names programs, not kernels; it is not used."
            )
        )
    except SwimlaneError as error:
        return Names(findings=unreadable_companion(error))


def _merge_if_consistent(maps: list[Names]) -> Names:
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


class NamesProgramsError(SwimlaneError):
    """The file is sound, but it names whole programs."""


def read_name_map(path: Path) -> dict[int, str]:
    document = Document(path)
    keys = list(document)
    if keys and all(key.isdecimal() for key in keys):
        names = document.convert("the top level", {key: document.get(key, str) for key in keys}, dict[int, str | None])
    elif "callable_id_to_name" in document or set(keys) <= {"level", "orchestrator_name"}:
        if (layer := document.get("level", int, _KERNEL_LAYER)) != _KERNEL_LAYER:
            raise NamesProgramsError(
                f"{path}: a level-{layer} name map names programs, not kernels. Give the level-2 one."
            )
        names = document.get("callable_id_to_name", dict[int, str | None], {})
    else:
        raise SwimlaneError(f"{path}: not a name map: it has no `callable_id_to_name`. Give the run's name_map*.json.")
    return {func_id: name for func_id, name in names.items() if name}
