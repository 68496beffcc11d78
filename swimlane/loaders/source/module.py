"""One file of a PyPTO program: the kernels that it defines and launches, and the files that it imports."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from swimlane.loaders.decoding.python import parse_python
from swimlane.model.paths import valid_text
from swimlane.model.source import Form, Site, SourceLine

_SCOPES: dict[str, Form] = {"at": "pl.at", "spmd": "pl.spmd"}
_SUBMITS: dict[str, Form] = {"submit": "pl.submit", "spmd_submit": "pl.spmd_submit"}
_IN_CORE = {"incore", "aic", "aiv"}  # in a decorator, as in `pl.function(type=pl.FunctionType.InCore)`

_Value = TypeVar("_Value", int, str, bool)


class Definition(Struct, frozen=True, kw_only=True):
    """The code of one kernel: a scope, or an in-core function."""

    site: Site
    lines: range
    name: str | None  # the scope's hint, or the function's name
    function: str  # the one that holds the scope


class Module(Struct, kw_only=True):
    path: Path
    file: str  # the path, as text that any output can hold
    code_lines: set[int] = set()  # those in which a statement or an expression begins
    definitions: list[Definition] = []
    launches: dict[str, list[Site | None]] = {}  # by the function called; None is a plain call
    callees: dict[str, set[str]] = {}  # by the function that calls them
    imports: list[Path] = []  # that may or may not exist, without `.py`


class _Context(Struct, frozen=True):
    function: str = ""
    spmd: Site | None = None
    in_cluster: bool = False


def read_module(path: Path, source: bytes) -> Module:
    module = Module(path=path, file=valid_text(path), launches=defaultdict(list), callees=defaultdict(set))
    pending: list[tuple[ast.AST, _Context]] = [(parse_python(path, source, "Mend the file"), _Context())]
    while pending:  # a long expression is too deep for recursion
        node, context = pending.pop()
        if isinstance(node, ast.stmt | ast.expr):
            module.code_lines.add(node.lineno)
            context = _note(module, node, context)
        pending += [(child, context) for child in ast.iter_child_nodes(node)]
    module.definitions.sort(key=lambda definition: definition.site.place)
    return module


def _note(module: Module, node: ast.stmt | ast.expr, context: _Context) -> _Context:
    """Add what the node says to the module, and return the context of what lies inside it."""
    match node:
        case ast.Import() | ast.ImportFrom():
            module.imports += _imported(node, module.path.parent)
        case ast.FunctionDef(name=name):
            if any(_name(part).lower() in _IN_CORE for each in node.decorator_list for part in ast.walk(each)):
                site = Site(place=SourceLine(module.file, node.lineno), form="def")
                module.definitions.append(Definition(site=site, lines=_lines(node), name=name, function=name))
            return _Context(name)
        case ast.For(iter=ast.Call() as call):
            return _note_scope(module, node, call, None, context)
        case ast.With():
            for item in node.items:
                if isinstance(item.context_expr, ast.Call):
                    context = _note_scope(module, node, item.context_expr, item.optional_vars, context)
        case ast.Call(args=[kernel, *_]) if form := _SUBMITS.get(_name(node.func)):
            module.launches[_name(kernel)].append(_site(module, node, form, context))
        case ast.Call():
            if not isinstance(node.func, ast.Attribute) or _name(node.func.value) == "self":  # not `pl.gather`
                module.launches[_name(node.func)].append(context.spmd)
            module.callees[context.function].add(_name(node.func))
    return context


def _note_scope(
    module: Module, block: ast.For | ast.With, call: ast.Call, target: ast.expr | None, context: _Context
) -> _Context:
    if _name(call.func) == "cluster":
        return replace(context, in_cluster=True)
    if (form := _SCOPES.get(_name(call.func))) is None:
        return context
    handle = target.id if isinstance(target, ast.Name) else None
    site = replace(_site(module, call, form, context), is_loop=isinstance(block, ast.For), handle=handle)
    hint = _literal(call, "name_hint", str, "")
    if hint is not None:  # a computed hint tells nothing, and neither is its scope one without a hint
        definition = Definition(site=site, lines=_lines(block), name=hint or None, function=context.function)
        module.definitions.append(definition)
    return replace(context, spmd=site) if form == "pl.spmd" else context


def _site(module: Module, call: ast.Call, form: Form, context: _Context) -> Site:
    unset = None if context.spmd or context.in_cluster else False  # the task may get its flags from around it
    blocks = _literal(call, "core_num", int, None)
    if form == "pl.spmd" and call.args:
        blocks = _constant(call.args[0], int)
    return Site(
        place=SourceLine(module.file, call.lineno),
        form=form,
        allow_early_resolve=_literal(call, "allow_early_resolve", bool, unset),
        sync_start=_literal(call, "sync_start", bool, unset),
        blocks=blocks,
        in_cluster=context.in_cluster,
    )


def _literal(call: ast.Call, keyword: str, kind: type[_Value], unset: _Value | None) -> _Value | None:
    given = {each.arg: each.value for each in call.keywords}
    if keyword in given:
        return _constant(given[keyword], kind)
    return None if None in given else unset  # `**options` may hold it


def _constant(node: ast.expr, kind: type[_Value]) -> _Value | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, kind) else None


def _name(node: ast.AST) -> str:
    """The last part of a dotted name, so that it does not matter as what `pypto.language` was imported."""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def _lines(node: ast.stmt) -> range:
    return range(node.lineno, (node.end_lineno or node.lineno) + 1)


def _imported(node: ast.Import | ast.ImportFrom, folder: Path) -> Iterator[Path]:
    if isinstance(node, ast.ImportFrom):
        folder = folder.joinpath(*[".."] * (node.level - 1), *(node.module or "").split("."))
        if node.module:
            yield folder
    for alias in node.names:
        yield folder.joinpath(*alias.name.split("."))
