"""The names that the runtime and PyPTO give to the files of a capture. Any of them may also end in `.gz`."""

import re
from enum import Enum
from fnmatch import fnmatchcase
from pathlib import Path

PYPTO_FOLDERS = ("dfx_outputs", "swimlane_data")  # inside the folder of a program

_RECORDS_NAME = re.compile(
    r"((l2_perf|l2_swimlane|chip_swimlane)_records|perf_swimlane)(_.*)?\.json(\.gz)?|records_e\d+\.json(\.gz)?"
)
_UNREAD_PREFIXES = ("merged_swimlane", "CPM_", "l3_swimlane", ".")


class CompanionFile(Enum):
    """The files that are read beside a records file. A `*` stands for any text.

    A file listed here is never taken for records or overwritten by a trace, and a batch notices when it changes.
    """

    DEPS = "deps.json"
    SUBMIT_TRACE = "submit_trace.bin"
    NAME_MAP = "name_map*.json"
    KERNEL_CONFIG = "kernel_config.py"
    DISPATCH_PROGRAM = "dispatch_program.json"
    DISPATCH_IDENTITY = "dispatch_identity.json"
    HOST_LOG = "host.*.log"
    HOST_CLOCK_LOG = "host_clock_alignment.*.log"

    def matches(self, file_name: str) -> bool:
        return fnmatchcase(file_name.removesuffix(".gz"), self.value)

    def spellings(self, wildcard: str = "") -> tuple[str, str]:
        """The plain name and the gzipped one, with `wildcard` in place of a `*`."""
        name = self.value.replace("*", wildcard)
        return name, f"{name}.gz"

    @property
    def prefix(self) -> str:
        """What a renamed copy still begins with, as in `deps (1).json`."""
        return Path(self.value).stem.partition("*")[0]


_GRAPH_FILES = (CompanionFile.DEPS, CompanionFile.SUBMIT_TRACE)  # the better source first
HOST_LOGS = (CompanionFile.HOST_LOG, CompanionFile.HOST_CLOCK_LOG)
GRAPH_NAMES = tuple(name for kind in _GRAPH_FILES for name in kind.spellings())

_NOT_RECORDS_PREFIXES = (*_UNREAD_PREFIXES, *(kind.prefix for kind in CompanionFile if kind.value.endswith(".json")))


def alternative_name(path: Path, number: int) -> Path:
    """For an output whose default name is taken."""
    return path.with_suffix(f".alt{number}{path.suffix}")


def has_alternative_name(path: Path) -> bool:
    return bool(re.search(r"\.alt\d+\.json(\.gz)?$", path.name))


def has_records_name(path: Path) -> bool:
    return bool(_RECORDS_NAME.fullmatch(path.name))


def has_input_name(path: Path) -> bool:
    """Whether the runtime gives this name to a file of a capture."""
    return has_records_name(path) or any(kind.matches(path.name) for kind in CompanionFile)


def may_be_renamed_records(path: Path) -> bool:
    """Whether it is a JSON file whose name does not say that it is something else."""
    return path.name.lower().endswith((".json", ".json.gz")) and not path.name.startswith(_NOT_RECORDS_PREFIXES)
