"""`kernel_config.py`: kernel names, read from the syntax tree. The file is never executed."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from msgspec import Struct

from swimlane.loaders.decoding.files import SizeLimit, read_utf8
from swimlane.loaders.decoding.python import parse_python
from swimlane.model.errors import SwimlaneError
from swimlane.model.values import Option, Text

_REMEDY = Text("Give a name map with {} instead", Option("func_names"))


class _Kernel(Struct, frozen=True):
    func_id: int
    name: str


class _Unread(Struct, frozen=True):
    """An entry that only running the file would reveal."""

    line: int


_Entry: TypeAlias = _Kernel | _Unread


def read_kernel_config(path: Path, limit: SizeLimit) -> tuple[dict[int, str], list[int]]:
    """The names by kernel id, and the lines of the entries that only running the file would reveal."""
    known = _Knowledge()
    for statement in parse_python(path, read_utf8(path, limit), _REMEDY).body:
        known.follow(statement)
    if known.entries is None:
        raise SwimlaneError(f"{path}: there is no top-level KERNELS list. Give the program's kernel_config.py.")
    names = _names(known.entries)
    unread = [entry.line for entry in known.entries if isinstance(entry, _Unread)]
    if unread and not names and not known.doubtful_lines:
        raise SwimlaneError(f"{path}: line {unread[0]}: KERNELS is computed, and the file is never run. {_REMEDY}.")
    return names, sorted(unread + known.doubtful_lines)


class _Knowledge:
    """What the top-level statements so far say for certain."""

    def __init__(self) -> None:
        self.constants: dict[str, ast.expr] = {}
        self.entries: list[_Entry] | None = None  # until KERNELS is assigned
        self.doubtful_lines: list[int] = []  # those that may or may not replace entries

    def follow(self, statement: ast.stmt) -> None:
        assignments = list(_assignments(statement))
        for name, value in assignments:
            if name == "KERNELS":
                self._assign_kernels(value)
            else:
                self.constants[name] = _resolved(value, self.constants)
        if not assignments:
            self._forget_rebound_constants(statement)
        for line, replacement in _possible_replacements(statement):
            self._doubt_kernels(line, replacement)
        self._add_kernels(statement)

    def _assign_kernels(self, value: ast.expr) -> None:
        if not _mentions_kernels(value):
            self.entries = []
            self.doubtful_lines = []
        added = _entries(value, self.constants | {"KERNELS": ast.List([])})
        self.entries = [*(self.entries or []), *added]

    def _forget_rebound_constants(self, statement: ast.stmt) -> None:
        for name in _rebound_names(statement):
            self.constants.pop(name, None)

    def _doubt_kernels(self, line: int, replacement: ast.expr) -> None:
        alternative = list(_entries(replacement, self.constants))
        if isinstance(replacement, ast.BinOp) and _mentions_kernels(replacement):
            alternative = [*(self.entries or []), *alternative]
        self.entries = _common_entries(self.entries, alternative)
        self.doubtful_lines.append(line)

    def _add_kernels(self, statement: ast.stmt) -> None:
        if self.entries is None:
            return
        # Whether a loop or a condition adds anything, only running the file would tell.
        is_certain = isinstance(statement, ast.Expr | ast.AugAssign)
        for addition in _additions(statement):
            self.entries += _entries(addition, self.constants) if is_certain else [_Unread(statement.lineno)]


def _names(entries: list[_Entry]) -> dict[int, str]:
    return {entry.func_id: entry.name for entry in entries if isinstance(entry, _Kernel)}


def _mentions_kernels(node: ast.AST) -> bool:
    return any(isinstance(inner, ast.Name) and inner.id == "KERNELS" for inner in ast.walk(node))


def _rebound_names(statement: ast.stmt) -> Iterator[str]:
    """The module's variables that a statement may set, as under `if` or in a loop."""
    if not isinstance(statement, ast.FunctionDef | ast.ClassDef):
        for node in ast.walk(statement):
            if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
                yield node.id


def _possible_replacements(statement: ast.stmt) -> Iterator[tuple[int, ast.expr]]:
    """The line and the new list of each assignment that may not run. After a change in place, no entry is known."""
    unknown = ast.List([])
    uses_kernels = _mentions_kernels(statement)
    for node in ast.walk(statement):
        match node:
            case ast.Assign() | ast.AnnAssign() if node is not statement:
                for name, value in _assignments(node):
                    if name == "KERNELS":
                        yield node.lineno, value
            case ast.Subscript(slice=ast.Constant("name" | "func_id"), ctx=ast.Store()) if uses_kernels:
                yield node.lineno, unknown
            case ast.Subscript(ast.Name("KERNELS"), ctx=ast.Store()):
                yield node.lineno, unknown


def _common_entries(before: list[_Entry] | None, after: list[_Entry]) -> list[_Entry]:
    """The names that hold whether or not `after` replaces `before`."""
    common = _names(after).items() if before is None else sorted(_names(before).items() & _names(after).items())
    return [_Kernel(func_id, name) for func_id, name in common]


def _entries(node: ast.expr, constants: dict[str, ast.expr]) -> Iterator[_Entry]:
    for item in _items(node, constants):
        values = _entry(item)
        if values is not None and not {"func_id", "name"} <= values.keys():
            continue
        func_id, name = (_constant((values or {}).get(key), constants) for key in ("func_id", "name"))
        if isinstance(func_id, int) and isinstance(name, str):
            yield _Kernel(func_id, name.encode(errors="replace").decode())
        else:
            yield _Unread(item.lineno)


def _assignments(statement: ast.stmt) -> Iterator[tuple[str, ast.expr]]:
    if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
        for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
            if isinstance(target, ast.Name):
                yield target.id, statement.value


def _additions(statement: ast.stmt) -> Iterator[ast.expr]:
    """The lists that `KERNELS += ...`, `extend`, `append` and `insert` add, also inside a loop or a condition."""
    for node in ast.walk(statement):
        match node:
            case ast.AugAssign(target=ast.Name("KERNELS"), value=value):
                yield value
            case ast.Call(func=ast.Attribute(ast.Name("KERNELS"), "extend" | "append" as method), args=[value]):
                yield value if method == "extend" else ast.List([value])
            case ast.Call(func=ast.Attribute(ast.Name("KERNELS"), "insert"), args=[_, value]):
                yield ast.List([value])


def _items(node: ast.expr, constants: dict[str, ast.expr]) -> Iterator[ast.expr]:
    """The elements of a list written as literals, sums and names; anything else counts as one element."""
    pending, opened = [node], set()
    while pending:
        node = _resolved(pending.pop(), constants)
        if id(node) in opened:
            continue
        opened.add(id(node))
        match node:
            case ast.List(elts=parts) | ast.Tuple(elts=parts):
                pending += reversed(parts)
            case ast.BinOp(left, ast.Add(), right):
                pending += [right, left]
            case ast.Starred(value):
                pending.append(value)
            case _:
                yield node


def _entry(node: ast.expr) -> dict[object, ast.expr] | None:
    match node:
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            named: dict[object, ast.expr] = {key.value: value for key, value in pairs if isinstance(key, ast.Constant)}
            # A `**other` may supply a key that is not written out.
            return named if all(keys) or {"func_id", "name"} <= named.keys() else None
        case ast.Call(func=ast.Name("dict"), keywords=keywords):
            return {keyword.arg: keyword.value for keyword in keywords}
    return None


def _resolved(node: ast.expr, constants: dict[str, ast.expr]) -> ast.expr:
    return constants.get(node.id, node) if isinstance(node, ast.Name) else node


def _constant(node: ast.expr | None, constants: dict[str, ast.expr]) -> object:
    value = node and _resolved(node, constants)
    return value.value if isinstance(value, ast.Constant) else None
