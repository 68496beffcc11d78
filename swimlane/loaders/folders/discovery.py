"""Find records files in the folder layouts that the runtime and PyPTO write."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from swimlane.loaders.decoding.files import read_head
from swimlane.loaders.folders.file_names import has_records_name, may_be_renamed_records
from swimlane.model.errors import SwimlaneError
from swimlane.model.paths import is_protobuf_name

_RECORDS_TEXT = re.compile(r'"(aicore_tasks|l2_perf_level|(l2|chip)_swimlane_level|start_time_us)"\s*:')
_SKIPPED_FOLDERS = {"tensor_dump", "args_dump", "scope_stats", "node_modules", "__pycache__"}
_PLACE_IN_RUN = re.compile(
    r"(?P<base>.*?)(?:(?:(?P<node>node\d+)/)?(?P<rank>rank\d+)/(?P<dispatch>d\d+)/)?"
    r"(?:(?:swimlane-\d+/)?records_(?P<epoch>e\d+)\.json(?:\.gz)?|[^/]*)",
    re.DOTALL,
)
_DEFAULT_ROOTS = ("outputs", "build_output")


class _SeveralCapturesError(SwimlaneError):
    pass


class Source(NamedTuple):
    """A records file. In a run on several chips, `rank` names its chip and `label` tells it from the other files."""

    path: Path
    rank: str = ""
    label: str = ""


def records_in(folder: Path) -> list[Path]:
    """The records files directly in a folder: those with a usual name, and others that read like one."""
    try:
        files = sorted((path for path in folder.iterdir() if path.is_file()), key=natural_order)
    except OSError as error:
        raise SwimlaneError(f"{folder}: cannot be listed ({error.strerror}). Check the folder's permissions.") from None
    present = set(files)
    unzipped_first = [path for path in files if path.suffix != ".gz" or path.with_suffix("") not in present]
    return [path for path in unzipped_first if is_records_file(path)]


def is_records_file(path: Path) -> bool:
    if has_records_name(path):
        return not is_trace(path)
    if not may_be_renamed_records(path):
        return False
    return bool(_RECORDS_TEXT.search(read_head(path))) and not is_trace(path)


def is_trace(path: Path) -> bool:
    return os.path.isfile(path) and (is_protobuf_name(path.name) or '"traceEvents"' in read_head(path))  # noqa: PTH113


def runs_at(path: Path) -> list[Path]:
    """The runs that a capture or a folder of repeats stands for. The ranks of a run stay together, as their folder."""
    try:
        capture_sources(path)
    except _SeveralCapturesError:
        return list(dict.fromkeys(map(_run_of, records_below(path))))
    return [path]


def records_below(root: Path) -> list[Path]:
    """Every records file in a folder and the folders below it."""
    return [path for folder in _folders(root) for path in records_in(folder)]


def newest_capture() -> Path:
    candidates = [path for root in map(Path, _DEFAULT_ROOTS) if root.is_dir() for path in records_below(root)]
    if not candidates:
        raise SwimlaneError(
            f"No capture was given, and there is none under outputs/ or build_output/ in {Path.cwd()}. "
            "Name a records file or its folder."
        )
    return max(candidates, key=lambda path: path.stat().st_mtime_ns)


def capture_sources(path: Path) -> list[Source]:
    """The records files that a CAPTURE argument stands for: one, or one for each rank."""
    if not os.path.isdir(path):  # noqa: PTH112 - unlike Path.is_dir, it never raises
        return [Source(path)]
    files = records_in(path)
    files = [file for file in files if has_records_name(file)] or files or records_below(path)
    if not files:
        raise SwimlaneError(
            f"{path}: no records file (such as l2_perf_records.json) in this folder or below it. "
            "Name the folder of a profiled run, or the file itself."
        )
    if len(files) == 1:
        return [Source(files[0])]
    if ranks := _as_ranks(files):
        return ranks
    raise _SeveralCapturesError(
        f"{path}: holds {len(files)} unrelated captures, such as {files[0].relative_to(path)} and "
        f"{files[1].relative_to(path)}. Name one of them, or convert them all with `swimlane batch`."
    )


def natural_order(path: Path) -> list[str | int]:
    """A sort key that puts rank2 before rank10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"(\d+)", str(path)))]


def _run_of(file: Path) -> Path:
    place = _PLACE_IN_RUN.fullmatch(file.as_posix())
    return Path(place["base"]) if place and (place["rank"] or place["epoch"]) else file


def _as_ranks(files: list[Path]) -> list[Source] | None:
    """Sources with distinct labels, if the files are the ranks and launches of one run."""
    places = [match.groupdict() for file in files if (match := _PLACE_IN_RUN.fullmatch(file.absolute().as_posix()))]
    if len({place["base"] for place in places}) > 1 or not all(place["rank"] or place["epoch"] for place in places):
        return None
    varying = [key for key in ("node", "dispatch", "epoch") if len({place[key] for place in places}) > 1]
    shown = [key for key in ("node", "rank", "dispatch", "epoch") if key == "rank" or key in varying]

    def name(place: dict[str, str], keys: Iterable[str]) -> str:
        return " ".join(place[key] for key in keys if key in shown and place[key])

    sources = [
        Source(file, name(at, ("node", "rank")), name(at, shown)) for file, at in zip(files, places, strict=True)
    ]
    return sources if len({source.label for source in sources}) == len(files) else None


def _folders(root: Path) -> Iterator[Path]:
    pending, seen = [root], set()
    while pending:
        folder = pending.pop()
        if (real := folder.resolve()) in seen:
            continue
        seen.add(real)
        yield folder
        inner = [path for path in folder.iterdir() if path.is_dir() and os.access(path, os.R_OK | os.X_OK)]
        wanted = [path for path in inner if path.name not in _SKIPPED_FOLDERS and not path.name.startswith(".")]
        pending += sorted(wanted, key=natural_order, reverse=True)
