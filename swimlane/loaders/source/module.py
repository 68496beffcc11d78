"""One file of a PyPTO program: the kernels that it defines and launches, and what it calls and imports."""

import ast
import glob
from collections import Counter, defaultdict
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
_COMPILED = {"jit", "function"}
_ROLLED = {"range", "parallel"}  # loops whose body is compiled once
_BRANCHING = ast.If | ast.IfExp | ast.BoolOp | ast.Match | ast.Try | ast.While | ast.Lambda | ast.ListComp

_Value = TypeVar("_Value", int, str, bool)


class Definition(Struct, frozen=True, kw_only=True):
    """The code of one kernel: a scope, or an in-core function."""

    site: Site
    lines: range
    name: str | None  # the scope's hint, or the function's name
    function: str  # the one that holds the scope
    is_pattern: bool = False  # the hint is an f-string, and `name` has a wildcard for each of its fields


class Use(Struct, frozen=True):
    """A name that may stand for a function."""

    name: str
    owner: str = ""  # the `owner` of `owner.name`, or the module from which it is imported
    is_call: bool = False


class Step(Struct, frozen=True):
    end: tuple[int, int]  # a line and column, by which a call comes after its arguments
    target: Definition | Use
    is_once: bool  # it is compiled exactly once with its function: no branch may drop it, and no loop copy it


class Function(Struct, kw_only=True, eq=False):
    """A `def`, or a name that an import or an assignment may have given to one."""

    name: str
    is_program: bool = False  # it can be compiled on its own
    steps: list[Step] = []
    first_return: int | None = None  # its line


class Module(Struct, kw_only=True):
    path: Path
    file: str  # the path, as text that any output can hold
    code_lines: set[int] = set()  # those in which a statement or an expression begins
    definitions: list[Definition] = []
    scopes_of_unknown_hint: list[Definition] = []  # they may have made any kernel
    launches: dict[str, list[Site | None]] = {}  # by the function called, as `f` or `module.f`; None is a plain call
    functions: list[Function]  # the first is the file's own code
    originals: dict[str, str] = {}  # of the names that `import ... as` gives
    constants: dict[str, ast.expr] = {}
    imports: list[Path] = []  # that may or may not exist, without `.py`


class _Context(Struct, frozen=True):
    function: Function
    is_once: bool = True
    call: ast.Call | None = None  # the nearest
    spmd: Site | None = None
    in_cluster: bool = False


def read_module(path: Path, source: bytes) -> Module:
    tree = parse_python(path, source, "Mend the file")
    module = Module(path=path, file=valid_text(path), launches=defaultdict(list), functions=[Function(name="")])
    module.constants = _constants(tree)
    pending: list[tuple[ast.AST, _Context]] = [(tree, _Context(module.functions[0]))]
    while pending:  # a long expression is too deep for recursion
        node, context = pending.pop()
        if isinstance(node, ast.stmt | ast.expr):
            module.code_lines.add(node.lineno)
            context = _note(module, node, context)
        pending += reversed([(child, context) for child in ast.iter_child_nodes(node)])
    return module


def _constants(tree: ast.Module) -> dict[str, ast.expr]:
    """The values of the names that the file gives at its top, and binds nowhere else."""
    bindings = Counter[str]()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) | ast.alias(name=name, asname=None):
                bindings[name] += 1
    constants = {}
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(id=name)], value) | ast.AnnAssign(ast.Name(id=name), value=ast.expr() as value):
                constants[name] = value
    return {name: value for name, value in constants.items() if bindings[name] == 1}


def _note(module: Module, node: ast.stmt | ast.expr, context: _Context) -> _Context:
    """Add what the node says to the module, and return the context of what lies inside it."""
    match node:
        case ast.Import() | ast.ImportFrom():
            _note_import(module, node)
        case ast.FunctionDef():
            return _Context(_note_function(module, node))
        case ast.Assign(targets=targets) if not context.function.name:
            return _Context(_note_assignment(module, targets, node.value), is_once=False)
        case ast.AnnAssign(target=target) if not context.function.name:
            return _Context(_note_assignment(module, [target], node.value), is_once=False)
        case ast.Return():
            context.function.first_return = context.function.first_return or node.end_lineno
        case ast.For(iter=ast.Call() as call) if _is_rolled(module, call):
            return _note_scope(module, node, call, None, context)
        case ast.With():
            for item in node.items:
                if isinstance(item.context_expr, ast.Call):
                    context = _note_scope(module, node, item.context_expr, item.optional_vars, context)
        case ast.Call():
            _note_call(module, node, context)
            return replace(context, call=node)
        case ast.Name(ctx=ast.Load()) | ast.Attribute():
            owner = _name(node.value) or "?" if isinstance(node, ast.Attribute) else ""
            use = context.call if context.call and context.call.func is node else node
            _add_step(context, use, Use(_name(node), owner, is_call=use is not node), is_once=use is not node)
    return replace(context, is_once=False) if isinstance(node, ast.For | _BRANCHING) else context


def _add_step(context: _Context, node: ast.expr, target: Definition | Use, *, is_once: bool) -> None:
    may_have_returned = (context.function.first_return or node.lineno) < node.lineno
    end = node.end_lineno or 0, node.end_col_offset or 0
    context.function.steps.append(Step(end, target, is_once and context.is_once and not may_have_returned))


def _note_import(module: Module, node: ast.Import | ast.ImportFrom) -> None:
    module.imports += _imported(node, module.path.parent)
    for alias in node.names:
        name = alias.asname or alias.name
        module.originals[name] = alias.name.rpartition(".")[2]
        if isinstance(node, ast.ImportFrom):
            origin = (node.module or "?").rpartition(".")[2]
            module.functions.append(Function(name=name, steps=[Step((0, 0), Use(alias.name, origin), is_once=True)]))


def _note_function(module: Module, node: ast.FunctionDef) -> Function:
    words = {_name(part).lower() for each in node.decorator_list for part in ast.walk(each)}
    function = Function(name=node.name, is_program=bool(words & _COMPILED) and not words & {"inline", *_IN_CORE})
    module.functions.append(function)
    if words & _IN_CORE:
        site = Site(place=SourceLine(module.file, node.lineno), form="def")
        module.definitions.append(Definition(site=site, lines=_lines(node), name=node.name, function=node.name))
        function.steps.append(Step((0, 0), module.definitions[-1], is_once=False))
    return function


def _note_assignment(module: Module, targets: list[ast.expr], value: ast.expr | None) -> Function:
    """As in `attend = pl.jit.inline(_attend)`, each name may lead to whatever the value mentions."""
    steps: list[Step] = []
    for name in filter(None, (_name(part) for target in targets for part in ast.walk(target))):
        module.functions.append(
            Function(name=name, is_program=_name(getattr(value, "func", None)) in _COMPILED, steps=steps)
        )
    return Function(name="", steps=steps)


def _note_call(module: Module, call: ast.Call, context: _Context) -> None:
    if call.args and (form := _SUBMITS.get(_called(module, call))):
        module.launches[_original(module, call.args[0])].append(_site(module, call, form, context))
    elif isinstance(call.func, ast.Attribute) and _name(call.func.value) != "self":  # `pl.gather` is no `gather`
        module.launches[f"{_original(module, call.func.value)}.{call.func.attr}"].append(context.spmd)
    else:
        module.launches[_called(module, call)].append(context.spmd)


def _is_rolled(module: Module, loop: ast.Call) -> bool:
    """Python's own `range` is unrolled, and an option of `pl.range` may copy its body."""
    name = _called(module, loop)
    is_plain = isinstance(loop.func, ast.Attribute) and all(each.arg == "init_values" for each in loop.keywords)
    return name in _SCOPES or (name in _ROLLED and is_plain)


def _note_scope(
    module: Module, block: ast.For | ast.With, call: ast.Call, target: ast.expr | None, context: _Context
) -> _Context:
    if _called(module, call) == "cluster":
        return replace(context, in_cluster=True)
    if (form := _SCOPES.get(_called(module, call))) is None:
        return context
    handle = target.id if isinstance(target, ast.Name) else None
    site = replace(_site(module, call, form, context), is_loop=isinstance(block, ast.For), handle=handle)
    hint, is_pattern = _hint(module, call)
    definition = Definition(
        site=site, lines=_lines(block), name=hint or None, function=context.function.name, is_pattern=is_pattern
    )
    if hint is None:  # which is not the same as a scope without a hint
        module.scopes_of_unknown_hint.append(definition)
    else:
        module.definitions.append(definition)
        # `with pl.spmd(n):` may only launch a function, and `pl.at` has levels that make no kernel.
        is_kernel = bool(hint) or site.is_loop or "CORE_GROUP" in map(_name, ast.walk(call))
        _add_step(context, call, definition, is_once=is_kernel)
    return replace(context, spmd=site) if form == "pl.spmd" else context


def _hint(module: Module, call: ast.Call) -> tuple[str | None, bool]:
    """Its text, which is empty if the call has none, and whether that is a pattern."""
    match next((each.value for each in call.keywords if each.arg == "name_hint"), None):
        case ast.Name(id=name) if value := module.constants.get(name):
            return _constant(value, str), False
        case ast.JoinedStr(values=values):
            parts = [_constant(each, str) for each in values]
            pattern = "".join("?*" if part is None else glob.escape(part) for part in parts)
            return (pattern if pattern.strip("?*_") else None), True
    return _literal(call, "name_hint", str, ""), False


def _site(module: Module, call: ast.Call, form: Form, context: _Context) -> Site:
    unset = None if context.spmd or context.in_cluster else False  # the task may get its flags from around it
    blocks = _literal(call, "core_num", int, None)
    if form == "pl.spmd" and call.args:
        count = call.args[0]
        blocks = _constant(module.constants.get(count.id, count) if isinstance(count, ast.Name) else count, int)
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


def _called(module: Module, call: ast.Call) -> str:
    return _original(module, call.func)


def _original(module: Module, node: ast.expr) -> str:
    return module.originals.get(node.id, node.id) if isinstance(node, ast.Name) else _name(node)


def _name(node: ast.AST | None) -> str:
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
