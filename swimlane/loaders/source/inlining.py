"""The scopes that the compiler meets in a function, in order, once all that it calls is inlined.

Where a name could mean several functions, all count, and none as certain.
"""

import builtins
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from swimlane.loaders.source.module import Definition, Function, Module, Use

_MOST_STEPS = 200_000  # calls can multiply without end; a model has some hundreds


class Copy(NamedTuple):
    """A scope at one place of an inlined function."""

    definition: Definition
    is_once: bool


Scopes = dict[str | None, list[Copy]]  # by hint


class Inliner:
    def __init__(self, modules: Sequence[Module]) -> None:
        self._module_of = {function: module for module in modules for function in module.functions}
        self._named: dict[str, list[Function]] = defaultdict(list)
        for function in self._module_of:
            if function.name:
                self._named[function.name].append(function)
        self._with_star = {self._module_of[each].path for each in self._named.get("*", [])}
        self._steps: dict[Function, list[tuple[Definition | Function, bool]]] = {}
        self._steps_left = _MOST_STEPS
        uses = [step.target for each in self._module_of for step in each.steps if isinstance(step.target, Use)]
        self.called = {use.name for use in uses if use.is_call}
        handed_on = dict.fromkeys(use.name for use in uses if not use.is_call)
        self._handed_on = [each for name in handed_on for each in self._named.get(name, [])]

    def programs(self) -> list[Scopes]:
        """The scopes of each function that can be compiled on its own."""
        return self._each_inlined([each for each in self._module_of if each.is_program])

    def functions_named(self, name: str) -> list[Scopes]:
        return self._each_inlined(self._named.get(name, []))

    def _each_inlined(self, functions: list[Function]) -> list[Scopes]:
        inlined: dict[Function, Scopes] = defaultdict(dict)
        for function in functions:
            for copy in self._inlined(function):
                inlined[function].setdefault(copy.definition.name, []).append(copy)
        return list(inlined.values()) if self._steps_left > 0 else []

    def _inlined(self, function: Function) -> Iterator[Copy]:
        callers = {function: (iter(self._steps_of(function)), True)}  # a stack that can be searched
        while callers and self._steps_left > 0:
            self._steps_left -= 1
            steps, is_called_once = next(reversed(callers.values()))
            target, is_once = next(steps, (None, False))
            if target is None:
                callers.popitem()
            elif isinstance(target, Definition):
                yield Copy(target, is_called_once and is_once)
            elif target not in callers:
                callers[target] = iter(self._steps_of(target)), is_called_once and is_once

    def _steps_of(self, function: Function) -> list[tuple[Definition | Function, bool]]:
        if function not in self._steps:
            steps = self._steps[function] = []
            for step in sorted(function.steps, key=lambda step: step.end):
                if isinstance(step.target, Definition):
                    steps.append((step.target, step.is_once))
                elif self._steps_left > 0:
                    meant, is_sure = self._meant_by(step.target, self._module_of[function])
                    steps += [(each, step.is_once and is_sure and len(meant) == 1) for each in meant]
                    self._steps_left -= len(meant)
        return self._steps[function]

    def _meant_by(self, use: Use, module: Module) -> tuple[list[Function], bool]:
        """The functions, and whether the name must mean one of them."""
        named = self._named.get(use.name, [])
        if use.owner in ("", "self"):
            found = [each for each in named if self._module_of[each] is module]
            may_be_elsewhere = bool(use.owner) or module.path in self._with_star
        else:
            found = [each for each in named if self._module_of[each].path.stem == use.owner]
            may_be_elsewhere = True
        if not found and not use.owner and use.is_call and not hasattr(builtins, use.name):  # such as a parameter
            return list(dict.fromkeys(named + self._handed_on)), False
        return (found, True) if found or not may_be_elsewhere else (named, False)
