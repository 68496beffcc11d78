"""Tell the generation of a records file by its content, and hand it to the loader for that form."""

from pathlib import Path
from typing import Any

from msgspec.structs import replace

from swimlane.loaders.content import RecordsContent
from swimlane.loaders.decoding.document import Document
from swimlane.loaders.decoding.files import read_utf8
from swimlane.loaders.folders.companions import SUBMIT_TRACE
from swimlane.loaders.records.cycles import read_cycle_form
from swimlane.loaders.records.microseconds import read_microsecond_form
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding
from swimlane.model.paths import is_protobuf_name
from swimlane.model.values import Option

LEVEL_KEYS = ("chip_swimlane_level", "l2_swimlane_level", "l2_perf_level")
LEVELS = (1, 2, 3, 4)

_GIVE_RECORDS = "Give the records file (such as l2_perf_records.json) or its folder"
_KEYS_OF_RESULTS = {
    "analyze": ("makespan_us", "verdict"),
    "compare": ("base", "new", "verdict"),
    "info": ("generation", "level_includes"),
    "validate": ("passed", "findings"),
}


class NoRecordsError(SwimlaneError):
    """`reported` holds the findings of a collector's file, which may rightly be empty; for other files it is None."""

    def __init__(self, message: str, reported: list[Finding] | None = None) -> None:
        super().__init__(message)
        self.reported = reported


def read_records(path: Path) -> RecordsContent:
    if is_protobuf_name(path.name):
        raise SwimlaneError(
            f"{path}: this is a finished trace in protobuf, for `swimlane open` and `swimlane query`. "
            f"{_GIVE_RECORDS}, or a JSON trace."
        )
    if path.name.removesuffix(".gz") == SUBMIT_TRACE:
        raise SwimlaneError(f"{path}: this is a submission log, which has no timing. {_GIVE_RECORDS}.")
    document = Document(path, read_utf8(path))
    level_key = next((key for key in LEVEL_KEYS if key in document), None)
    level = _level(document, level_key) if level_key else None
    if "aicore_tasks" in document:
        content = read_cycle_form(document, level, "R4" if level_key == "l2_swimlane_level" else "R5")
    elif "tasks" in document and "edges" not in document and "makespan_us" not in document:
        generation = {None: "R1", "l2_perf_level": "R2"}.get(level_key, "R3")
        content = read_microsecond_form(document, level, generation)
    else:
        raise _not_records(document)
    if not any(map(len, (content.rows, content.phases, content.steps, content.uploads, content.lifecycle))):
        raise NoRecordsError(
            f"{path}: the file holds no task or phase records (its keys are {_some_keys(document)}). "
            "Capture a run that executes tasks; if this one did, its format is newer than this swimlane.",
            document.findings if "collection" in content.setting.metadata else None,
        )
    document.ignore("version", *LEVEL_KEYS)
    return replace(content, findings=document.all_findings())


def _level(document: Document, key: str) -> int:
    level = document.get(key, Any)
    if isinstance(level, bool) or level not in (*LEVELS, *map(str, LEVELS)):
        raise SwimlaneError(
            f"{document.path}: Unsupported {key}: {document.text(key)}. "
            "The levels are 1, 2, 3 and 4; capture the run at one of them."
        )
    return int(level)


def _not_records(document: Document) -> SwimlaneError:
    path = document.path
    if "traceEvents" in document:
        return SwimlaneError(
            f"{path}: this is a finished trace, which is read only from a file that has `traceEvents` in its first "
            f"64 KiB, not from a pipe. {_GIVE_RECORDS}."
        )
    for command, keys in _KEYS_OF_RESULTS.items():
        if all(key in document for key in keys):
            return SwimlaneError(f"{path}: this is the result of `swimlane {command}`, as JSON. {_GIVE_RECORDS}.")
    if "edges" in document:
        return SwimlaneError(
            f"{path}: this is a dependency graph (deps.json), which has no timing. "
            f"{_GIVE_RECORDS}; the command `swimlane graph` shows a graph alone."
        )
    if "callable_id_to_name" in document:
        return SwimlaneError(f"{path}: this is a name map, for {Option('func_names')}. {_GIVE_RECORDS}.")
    return SwimlaneError(
        f"{path}: not a records file of a known generation: it has neither `tasks` nor `aicore_tasks` "
        f"(its keys are {_some_keys(document)}). {_GIVE_RECORDS}, or update swimlane."
    )


def _some_keys(document: Document) -> str:
    return ", ".join(f"`{key:.40}`" for key in list(document)[:10]) or "none"
