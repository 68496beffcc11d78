"""Where an output goes, and where it must not."""

import os
from collections.abc import Sequence
from pathlib import Path

from swimlane.loaders.folders.file_names import has_input_name
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.pipeline.arguments import PathLike, as_path


def output_path(output: PathLike | None, folder: Path, default_name: str, suffixes: Sequence[str]) -> Path:
    """The file to write; a folder stands for the default name in it."""
    path = folder if output is None else as_path(output)
    if os.path.isdir(path) or os.fspath(output or "").endswith(("/", os.sep)):  # noqa: PTH112 - it never raises
        return path / default_name
    if path.name == "-" or path.suffix.lower() not in (*suffixes, ".gz", ""):
        raise UsageError(f"{path}: the name does not fit the format. End it in {' or '.join(suffixes[:2])}.")
    if has_input_name(path) and os.path.exists(path):  # noqa: PTH110
        raise SwimlaneError(
            f"{path}: this is an input of a capture, and is never overwritten. Choose another name with -o."
        )
    return path
