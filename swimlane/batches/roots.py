"""A batch's folders, files and globs to its records files."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from swimlane.batches.job import Outcome, RunLine
from swimlane.loaders.folders.discovery import Survey, find_capture, survey
from swimlane.loaders.folders.walk import PassedOver, as_findings, natural_order
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding
from swimlane.model.paths import valid_text
from swimlane.pipeline.options import PathLike, as_path


class Found(NamedTuple):
    captures: list[Path]  # the records files, each once
    problems: list[Outcome]  # a failed line for each root that has none, and each place that lacks one
    notes: list[Finding]  # on what else was passed over


def find_captures(roots: Sequence[PathLike]) -> Found:
    if not roots:
        raise SwimlaneError("No root was given. Name a folder that holds captures.")
    captures: dict[Path, Path] = {}
    problems: dict[str, Outcome] = {}
    harmless: list[PassedOver] = []
    for root in roots:
        try:
            found = _search(root)
        except (SwimlaneError, OSError) as error:
            problems[str(error)] = _failed(root, str(error))
            continue
        for file in found.records:
            captures.setdefault(file.resolve(), file.parent.resolve() / file.name)
        for each in found.all_passed_over:
            if each.lacks_data:
                problems[each.place] = _failed(each.path, f"{each.place}: {each.message}", each.kind.code)
            else:
                harmless.append(each)
    if not captures:
        raise SwimlaneError(next(iter(problems.values())).line.error)
    return Found(list(captures.values()), list(problems.values()), as_findings(harmless))


def _failed(path: PathLike, error: str, code: str | None = None) -> Outcome:
    return Outcome(RunLine(path=valid_text(path), finding_codes=code, error=valid_text(error)))


def _search(root: PathLike) -> Survey:
    named = as_path(root)
    if os.path.isfile(named):  # noqa: PTH113 - unlike Path.is_file, it never raises
        return Survey([find_capture(named)], [])
    found = survey(*([named] if os.path.lexists(named) else _expand_glob(named)))
    if not found.runs and not any(each.lacks_data for each in found.passed_over):
        raise SwimlaneError(
            f"{root}: no capture was found there. Name a folder that holds records files, or a glob; "
            "a batch takes no finished traces."
        )
    return found


def _expand_glob(pattern: Path) -> list[Path]:
    matches = glob.glob(str(pattern), recursive=True)  # noqa: PTH207 - Path.glob takes no absolute pattern
    return sorted(map(Path, matches), key=natural_order)
