"""A batch's folders, files and globs to its records files."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

from swimlane.batches.job import Outcome
from swimlane.batches.lines import RunLine
from swimlane.loaders.folders.discovery import is_records_file, natural_order, records_below
from swimlane.model.errors import SwimlaneError
from swimlane.model.paths import valid_text
from swimlane.pipeline.arguments import PathLike, as_path


def find_captures(roots: Sequence[PathLike]) -> tuple[list[Path], list[Outcome]]:
    """The records files, each once, and a failed line for each root that has none."""
    if not roots:
        raise SwimlaneError("No root was given. Name a folder that holds captures.")
    captures: dict[Path, Path] = {}
    problems = []
    for root in roots:
        try:
            for file in _captures_at(root):
                # Path.resolve would raise for a loop of links, which should only fail its own line.
                captures.setdefault(Path(os.path.realpath(file)), file.parent.resolve() / file.name)
        except (SwimlaneError, OSError) as error:
            problems.append(Outcome(RunLine(path=valid_text(root), error=valid_text(error))))
    if not captures:
        raise SwimlaneError(problems[0].line.error)
    return list(captures.values()), problems


def _captures_at(root: PathLike) -> list[Path]:
    named = as_path(root)
    files: list[Path] = []
    for path in [named] if named.exists() else _expand_glob(named):
        if path.is_dir():
            files += records_below(path)
        elif path == named or is_records_file(path):
            files.append(path)
    if not files:
        raise SwimlaneError(f"{root}: no capture was found there. Name a folder that holds records files, or a glob.")
    return files


def _expand_glob(pattern: Path) -> list[Path]:
    matches = glob.glob(str(pattern), recursive=True)  # noqa: PTH207 - Path.glob takes no absolute pattern
    return sorted(map(Path, matches), key=natural_order)
