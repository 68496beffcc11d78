"""The output of pypto-lib's harness under `PYPTO_BENCH=1`, amid whatever else the process and its CI printed."""

import glob
import io
import os
import re
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from swimlane.loaders.decoding.files import SizeLimit, read_head, read_utf8
from swimlane.loaders.folders.recognition import is_records_file, is_trace
from swimlane.loaders.folders.walk import natural_order, walk
from swimlane.model.benchmark import BenchLog, ProgramTime
from swimlane.model.paths import valid_text

LOG_LIMIT = SizeLimit(64 * 2**20, "Keep only its lines with [RUN]")

_MARK = "[RUN]"
_LOG_SUFFIXES = (".log", ".txt", ".out")
_HEAD_BYTES = 2**20  # searched in a file that is not named as a log; a compiler may print much before the harness
_COLOUR = re.compile(r"(?:\x1b|\^\[|␛)\[[0-9;]*[A-Za-z]")  # also as pagers and CI pages spell the escape
_NUMBER = r"\d{1,12}(?:\.\d+)?"
_FIGURES = re.compile(rf"\bmin=(?P<min>{_NUMBER})\s+median=(?P<median>{_NUMBER})\s+mean={_NUMBER}\s+max=\d")
_RANK = re.compile(r"rank\s+\d+:")
_KERNEL = re.compile(r"benchmark\s+kernel=(\S+)")
_FAILED = re.compile(r"(?:'[^']*'\s+)?FAIL")


def logs_at(path: Path) -> list[Path]:
    """The logs that a file, a folder or a glob stands for, in natural order. None may be there.

    A process that crashed early leaves a log without the harness's lines. It is known by its suffix, or as a file
    that is named like the logs beside it, so that it is not left out in silence.
    """
    if os.path.isfile(path):  # noqa: PTH113 - it never raises
        may_have_crashed = _suffix(path) in _LOG_SUFFIXES and not read_head(path).lstrip().startswith("{")
        return [path] if may_have_crashed or _has_mark(path) else []
    places = [path] if os.path.lexists(path) else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    files = walk(*places, takes_trace=lambda _: True).records
    suffixes = {_suffix(file) for file in files if _has_mark(file)}
    return sorted((file for file in files if _suffix(file) in suffixes), key=natural_order)


def read_log(path: Path) -> BenchLog:
    text = read_utf8(path, LOG_LIMIT).decode(errors="replace")
    timings: list[ProgramTime] = []
    kernels = []
    failures = []
    has_passed = is_flattened = has_untimed_rounds = False
    digest = sha256()
    for number, line in _harness_lines(text):
        digest.update(line.encode())
        figures = _FIGURES.search(line)
        median = (float(figures["median"]) or None) if figures else None
        is_flattened |= "fallback_flattened=1" in line
        if line.startswith("effective_us"):
            timings.append(ProgramTime(line=number, median_us=median))
            has_untimed_rounds |= bool(median and figures and not float(figures["min"]))
            has_passed = False
        elif _RANK.match(line) and timings:
            timings[-1].rank_medians_us.append(median)
        elif named := _KERNEL.match(line):
            kernels.append(named[1])
        elif _FAILED.match(line):
            failures.append(number)
        elif line.startswith("PASS"):
            has_passed = True
    return BenchLog(
        path=valid_text(path),
        digest=digest.hexdigest(),
        timings=timings,
        kernels=kernels,
        failed_at=failures[0] if failures else None,
        has_passed=has_passed,
        is_flattened=is_flattened,
        has_untimed_rounds=has_untimed_rounds,
    )


def _harness_lines(text: str) -> Iterator[tuple[int, str]]:
    """What follows the mark, with the number of its line. A time stamp or a job's name may come before the mark."""
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        if "RUN" in line:
            for part in _COLOUR.sub("", line).split(_MARK)[1:]:
                yield number, part.strip()


def _has_mark(file: Path) -> bool:
    head = read_head(file, LOG_LIMIT.size if _suffix(file) in _LOG_SUFFIXES else _HEAD_BYTES)
    return _MARK in _COLOUR.sub("", head) and not (is_records_file(file) or is_trace(file))


def _suffix(file: Path) -> str:
    return Path(file.name.removesuffix(".gz")).suffix.lower()
