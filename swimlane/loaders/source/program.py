"""The files of a PyPTO program: those that the user's path leads to, and those that the build names."""

import os
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from swimlane.loaders.decoding.files import SizeLimit, read_utf8
from swimlane.loaders.source.module import Module, read_module
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.values import Option

# A syntax tree takes a hundred times the memory of its source. A model's files have tens of kilobytes.
SOURCE_LIMIT = SizeLimit(4 * 2**20, "Split it into modules")


class Program:
    """Each file is read once. One that cannot be parsed costs only its own kernels."""

    def __init__(self, source: Path | None) -> None:
        """A folder stands for the Python files directly in it."""
        self.modules: list[Module] = []
        self.findings: list[Finding] = []
        self.unparsed: list[bytes] = []
        self.sought: list[Path] = []  # the files that were looked for on behalf of a build, also in vain
        self._by_real_path: dict[Path, Module | None] = {}
        self._given: list[Path] = []
        pending = _entry_files(source) if source else []
        for path in pending:  # which grows
            if path.resolve() not in self._by_real_path:
                self._given.append(path)
                if module := self._read(path):
                    pending += _existing(file for name in module.imports for file in _files_of(name))

    def module_built_as(self, built: str, build: Path) -> Module | None:
        """The file that had this path where the program was built, which may have been on another machine."""
        parts = PurePosixPath(built).parts
        if not built.endswith(".py"):
            return None
        likeness = {path: _shared_tail(parts, path.resolve().parts) for path in self._given}
        if most := max(likeness.values(), default=0):
            best = [path for path, shared in likeness.items() if shared == most]
            return self._read(best[0]) if len(best) == 1 else None
        # `build_output` lies in the folder from which the program was started, and may have been copied with it.
        started_in = build.parent.parent
        moved = [started_in.joinpath(*parts[skipped:]) for skipped in range(len(parts))]
        self.sought += moved
        return next(map(self._read, _existing(moved)), None)

    def _read(self, path: Path) -> Module | None:
        real = path.resolve()
        if real not in self._by_real_path:
            self._by_real_path[real] = None
            source = b""
            try:
                source = read_utf8(path, SOURCE_LIMIT)
                module = self._by_real_path[real] = read_module(path, source)
                self.modules.append(module)
            except SwimlaneError as error:
                self.unparsed.append(source)
                message = f"{error} It is passed over, so its kernels have no place."
                self.findings += make_finding(FindingKind.UNREADABLE_SOURCE, message)
        return self._by_real_path[real]


def _entry_files(source: Path) -> list[Path]:
    if files := _existing(sorted(source.glob("*.py")) if source.is_dir() else [source]):
        return files
    problem = "this folder has no Python file" if source.is_dir() else "no such file"
    raise SwimlaneError(
        f"{source}: {problem}. Give {Option('source')} the program's entry file, or the folder that holds it."
    )


def _files_of(module: Path) -> tuple[Path, Path]:
    return Path(os.path.normpath(f"{module}.py")), Path(os.path.normpath(module / "__init__.py"))


def _existing(paths: Iterable[Path]) -> list[Path]:
    return list(filter(os.path.isfile, paths))  # which, unlike `Path.is_file`, never raises


def _shared_tail(one: tuple[str, ...], other: tuple[str, ...]) -> int:
    pairs = list(zip(reversed(one), reversed(other), strict=False))
    return next((at for at, (left, right) in enumerate(pairs) if left != right), len(pairs))
