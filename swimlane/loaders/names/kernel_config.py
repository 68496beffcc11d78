"""`kernel_config.py`: kernel names, read from the syntax tree. The file is never executed."""

import ast
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from swimlane.loaders.decoding.files import SizeLimit, read_utf8
from swimlane.model.errors import SwimlaneError

_REMEDY = "Give a name map with --func-names instead"
_LIMIT = SizeLimit(16 * 2**20, _REMEDY)

# A kernel id and its name, or the line of an entry that cannot be read.
_Entry: TypeAlias = tuple[int, str] | int


def read_kernel_config(path: Path) -> tuple[dict[int, str], list[int]]:
    """The names by kernel id, and the lines of the entries that only running the file would reveal."""
    constants: dict[str, ast.expr] = {}
    entries: list[_Entry] | None = None
    doubtful: list[int] = []  # the lines that may or may not replace entries
    for statement in _parse(path).body:
        assignments = list(_assignments(statement))
        for name, value in assignments:
            if name != "KERNELS":
                constants[name] = _resolved(value, constants)
                continue
            if not _mentions_kernels(value):
                entries, doubtful = [], []
            entries = [*(entries or []), *_entries(value, constants | {name: ast.List([])})]
        if not assignments:
            for name in _rebound_names(statement):
                constants.pop(name, None)
        for line, replacement in _possible_replacements(statement):
            alternative = list(_entries(replacement, constants))
            if isinstance(replacement, ast.BinOp) and _mentions_kernels(replacement):
                alternative = [*(entries or []), *alternative]
            entries = _common_entries(entries, alternative)
            doubtful.append(line)
        if entries is not None:
            # Whether a loop or a condition adds anything, only running the file would tell.
            is_certain = isinstance(statement, ast.Expr | ast.AugAssign)
            for addition in _additions(statement):
                entries += _entries(addition, constants) if is_certain else [statement.lineno]
    if entries is None:
        raise SwimlaneError(f"{path}: there is no top-level KERNELS list. Give the program's kernel_config.py.")
    names = dict(entry for entry in entries if isinstance(entry, tuple))
    unread = [entry for entry in entries if isinstance(entry, int)]
    if unread and not names and not doubtful:
        raise SwimlaneError(f"{path}: line {unread[0]}: KERNELS is computed, and the file is never run. {_REMEDY}.")
    return names, sorted(unread + doubtful)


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
    names = dict(entry for entry in after if isinstance(entry, tuple))
    if before is None:
        return list(names.items())
    earlier = dict(entry for entry in before if isinstance(entry, tuple))
    return sorted(earlier.items() & names.items())


def _entries(node: ast.expr, constants: dict[str, ast.expr]) -> Iterator[_Entry]:
    for item in _items(node, constants):
        values = _entry(item)
        if values is not None and not {"func_id", "name"} <= values.keys():
            continue
        func_id, name = (_constant((values or {}).get(key), constants) for key in ("func_id", "name"))
        if isinstance(func_id, int) and isinstance(name, str):
            yield func_id, name.encode(errors="replace").decode()
        else:
            yield item.lineno


def _parse(path: Path) -> ast.Module:
    source = read_utf8(path, _LIMIT)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source)
    except SyntaxError as error:
        raise SwimlaneError(f"{path}: line {error.lineno or 1}: not valid Python ({error.msg}). {_REMEDY}.") from None
    except (ValueError, RecursionError, MemoryError):
        raise SwimlaneError(f"{path}: not Python source, or nested too deeply. {_REMEDY}.") from None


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
