"""`pmu.csv` to columns. They go by name, and the names also tell the platform and the group of events."""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, dropwhile, islice
from pathlib import Path

import numpy as np
from msgspec import Struct

from swimlane.loaders.decoding.files import SizeLimit, read_utf8
from swimlane.model.columns import Ids, Ints, missing
from swimlane.model.counters import TOTAL_CYCLES, Counters, Platform
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding

_REMEDY = "Give the pmu.csv as the runtime wrote it"
_REQUIRED = ("task_id", "core_id", "func_id", "core_type", TOTAL_CYCLES)
_OPTIONAL = ("event_type", "run_epoch")
_NOT_COUNTERS = ("thread_id", *_REQUIRED, *_OPTIONAL)
_COUNTER_NAME = re.compile(r"[a-z\d]+(_[a-z\d]+)+")  # unlike a column of remarks or line numbers that a user added
_MOST_CYCLES = 2**40  # ten minutes in one kernel; below it, the sums of any file fit in 64 bits
_LINES_THAT_TELL_THE_FORM = 9  # so that a damaged one is outvoted
_PADDED_ID = len("0x") + 16

# A counter that only this group has on this platform.
_GROUPS: dict[str, tuple[Platform, int]] = {
    "cube_fp16_exec": ("a2a3", 1),
    "vec_busy_cycles": ("a2a3", 2),
    "main_read_req": ("a2a3", 4),
    "l0a_read_req": ("a2a3", 5),
    "bank_stall_cycles": ("a2a3", 6),
    "ub_read_bw_mte": ("a2a3", 7),
    "r0_read_cache_hit": ("a2a3", 8),
    "cube_fp_instr_busy": ("a5", 1),
    "cube_instr_busy": ("a5", 2),
    "bif_sc_pmu_read_main_instr_core": ("a5", 4),
    "pmu_wr_l0a_instr": ("a5", 5),
    "stu_pmu_wctl_ub_cflt": ("a5", 6),
    "pmu_fix_wr_ub_instr": ("a5", 7),
    "bif_sc_pmu_ar_close_l2_hit_core": ("a5", 8),
}


class PmuFile(Struct, frozen=True, eq=False, kw_only=True):
    """Each sound line of the file, in its order."""

    counters: Counters
    line: Ints  # its number in the file
    task_id: Ids
    core_id: Ints
    core_type: Ints
    epoch: Ints
    findings: list[Finding]
    kernel_names: Mapping[int, str] = {}  # of its own run, where they lie beside it


def read_pmu(path: Path, limit: SizeLimit) -> PmuFile:
    """A damaged line costs only itself."""
    lines = _cells(path, limit)
    header = [name.strip().lower() for name in next(lines)[1]]
    first_lines = list(islice(lines, _LINES_THAT_TELL_THE_FORM))
    platform, group = next((_GROUPS[name] for name in header if name in _GROUPS), (None, None))
    if (platform, group) == ("a5", 4) and "task_id" in header:
        header = _true_header_of_early_a5(header, [cells for _, cells in first_lines])
    counters = list(filter(_is_counter, header))
    names = [*_REQUIRED, *counters, *(name for name in _OPTIONAL if name in header)]
    for name in names:
        if header.count(name) != 1:
            raise SwimlaneError(f"{path}: the header must have the column `{name:.40}` once. {_REMEDY}.")

    places = {name: header.index(name) for name in names}
    sound, damage = array("Q"), []
    for number, cells in chain(first_lines, lines):
        try:
            sound.extend([*_numbers(cells, places, len(header)), number])
        except ValueError as error:
            damage.append(f"line {number}: {error}")
    if not sound:
        raise SwimlaneError(f"{path}: {damage[0] if damage else 'there is no line below the header'}. {_REMEDY}.")
    table = np.frombuffer(sound, np.int64).reshape(-1, len(names) + 1)
    column = dict(zip([*names, "line"], table.T, strict=True))
    if group is None and "event_type" in column:
        group = int(column["event_type"][0])
    message = f"Lines of {path.name} are damaged, and their counters are left out. {_REMEDY}."
    return PmuFile(
        counters=Counters(
            path=path,
            group=group,
            platform=platform,
            names=(TOTAL_CYCLES, *counters),
            values=np.stack([column[name] for name in (TOTAL_CYCLES, *counters)], axis=1),
            func_id=column["func_id"],
        ),
        line=column["line"],
        task_id=column["task_id"].astype(np.uint64),
        core_id=column["core_id"],
        core_type=column["core_type"],
        epoch=column.get("run_epoch", missing(len(table))),
        findings=make_finding(FindingKind.PMU_DAMAGED, message, len(damage), damage),
    )


def _is_counter(name: str) -> bool:
    return name not in _NOT_COUNTERS and bool(_COUNTER_NAME.fullmatch(name))


def _cells(path: Path, limit: SizeLimit) -> Iterator[tuple[int, list[str]]]:
    """The header and each line below it, with their numbers. A spreadsheet may have saved them in its own dialect."""
    text = io.TextIOWrapper(io.BytesIO(read_utf8(path, limit)), "utf-8", errors="replace")
    lines = dropwhile(lambda line: TOTAL_CYCLES not in line[1].lower(), enumerate(text, 1))
    first, header = next(lines, (0, ""))
    if not (delimiter := re.search(r"[,;\t|]", header)):
        raise SwimlaneError(f"{path}: not a table of counters: no header has `{TOTAL_CYCLES}`. {_REMEDY}.")
    reader = csv.reader(chain([header], text), delimiter=delimiter[0], skipinitialspace=True)
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield first + reader.line_num - 1, cells
    except csv.Error as error:
        raise SwimlaneError(f"{path}: line {first + reader.line_num - 1}: not CSV ({error}). {_REMEDY}.") from None


def _numbers(cells: list[str], places: dict[str, int], width: int) -> Iterator[int]:
    """Raises a ValueError that says what is wrong with the line."""
    if len(cells) <= max(places.values()) or any(cells[width:]):
        raise ValueError(f"{len(cells)} values under {width} names")
    for name, place in places.items():
        base, end = (0, 2**64) if name == "task_id" else (10, _MOST_CYCLES)
        try:
            number = int(cells[place], base)
        except ValueError:
            raise ValueError(f"{name} is {cells[place][:24]!r}, not a plain whole number") from None
        if not 0 <= number < end:
            raise ValueError(f"{name} is {cells[place]:.24}, which is out of range")
        yield number


def _true_header_of_early_a5(header: list[str], lines: list[list[str]]) -> list[str]:
    """While a5 wrote ids unpadded, group 4's values stood two columns right of their names.

    Where the lines are no wider than the header, the last two counters were never written.
    """
    place = header.index("task_id")
    if all(len(cells[place].strip()) == _PADDED_ID for cells in lines[:1] if len(cells) > place):
        return header
    first = min(at for at, name in enumerate(header) if _is_counter(name))
    last = [name for name in header[first:] if name in _OPTIONAL]
    width = Counter(map(len, lines)).most_common(1)[0][0]
    moved = [*header[:first], "", "", *(name for name in header[first:] if name not in last)]
    return moved[: width - len(last)] + last
