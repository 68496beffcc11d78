"""From a kernel's name back to the scopes and functions that the compiler could have given it.

`k` is a hint or an in-core function; `k_0` is `k` again; `f_k` is `k` again in the function `f`; `f_incore_0` is a
scope without a hint in `f`; and `_aic` and `_aiv` mark the halves of a MIX kernel. A hint may itself look like any.
The numbers rise in the order of the program, as they do in every capture from hardware.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from swimlane.loaders.source.inlining import Copy, Inliner, Scopes
from swimlane.loaders.source.module import Definition, Module

_HALF = re.compile(r"_ai[cv]$")
_COPY = re.compile(r"_\d+$")
_UNNAMED = re.compile(r"(.+)_incore_(\d{1,9})")


def without_half(kernel: str) -> str:
    return _HALF.sub("", kernel)


class Naming:
    """The definitions of some modules, beside the names of all the kernels that were made from them."""

    def __init__(self, modules: Sequence[Module], kernels: Collection[str]) -> None:
        definitions = [each for module in modules for each in module.definitions]
        self._patterns = [each for each in definitions if each.is_pattern]
        self._named: dict[str, list[Definition]] = defaultdict(list)
        for each in definitions:
            if each.name and not each.is_pattern:
                self._named[each.name].append(each)
        inliner = Inliner(modules)
        self._functions_named = cache(inliner.functions_named)
        self._called = inliner.called
        self._kernels = set(map(without_half, kernels))
        self._copied = {stem for name in self._kernels - self._named.keys() for stem in _stems(name)}
        self.candidates = {kernel: list(dict.fromkeys(self._by_name(kernel))) for kernel in kernels}
        self._made_from: dict[str | None, set[str]] = defaultdict(set)  # the kernels that each hint may have made
        for kernel, own in self.candidates.items():
            for each in own:
                self._made_from[each.name].add(without_half(kernel))
        self._programs = list(filter(self._has_every_kernel, inliner.programs()))

    def narrowed(self, kernel: str) -> list[Definition]:
        """The candidates that lie in the program that ran, and at the kernel's turn among those of its hint."""
        candidates, name = self.candidates[kernel], without_half(kernel)
        hints = {each.name for each in candidates}
        if hints == {None} and (unnamed := _UNNAMED.fullmatch(name)):
            programs, turns = self._functions_named(unnamed[1]), self._unnamed_turns(unnamed[1])
        else:
            programs, turns = self._programs, self._turns(*hints) if len(hints) == 1 else []
        possible: set[Definition] = set()
        for program in programs:
            copies = [each for hint in hints for each in program.get(hint, [])]
            at_turn = _at_turn(copies, turns.index(name), len(turns)) if name in turns else copies
            if name in turns and not at_turn:  # the source does not explain the names, so their order tells nothing
                return [] if self._is_overbooked(candidates, len(copies)) else candidates
            possible |= {each.definition for each in at_turn}
        return [each for each in candidates if each in possible] or candidates

    def _is_overbooked(self, candidates: list[Definition], copies: int) -> bool:
        """Whether one scope is all that more kernels have than it can make. Some come from code that was not read."""
        sharing = {without_half(kernel) for kernel, own in self.candidates.items() if own == candidates}
        return len(candidates) == 1 and len(sharing) > max(copies, 1)

    def _has_every_kernel(self, program: Scopes) -> bool:
        scopes = {each.definition for copies in program.values() for each in copies}
        return not any(scopes.isdisjoint(candidates) for candidates in self.candidates.values() if candidates)

    def _turns(self, hint: str | None) -> list[str]:
        """`k`, `k_0`, `k_1` and so on, if those are all the kernels that were made from the hint, and only from it."""
        made = self._made_from[hint]
        turns = [f"{hint}", *(f"{hint}_{number}" for number in range(len(made) - 1))]
        return turns if made == set(turns) and self._named.keys().isdisjoint(turns[1:]) else []

    def _unnamed_turns(self, function: str) -> list[str]:
        matches = [each for each in map(_UNNAMED.fullmatch, self._kernels) if each and each[1] == function]
        return [each[0] for each in sorted(matches, key=lambda each: int(each[2]))]

    def _by_name(self, kernel: str) -> list[Definition]:
        name = kernel if kernel in self._named else without_half(kernel)
        if name in self._named:
            # A hint `k_0` has that name to itself, unless the other names show that `k` was copied.
            rivals = [each for stem in _stems(name) if stem in self._copied for each in self._named.get(stem, [])]
            return self._first_of(name) + rivals + (self._computed(name) if name in self._copied else [])
        stems = [name, *_stems(name)]
        computed = [each for stem in stems for each in self._computed(stem)]
        for stem in stems:
            if found := self._named.get(stem, []) + self._in_function(stem) + self._without_hint(stem):
                return found + computed
        return computed

    def _computed(self, name: str) -> list[Definition]:
        return [each for each in self._patterns if fnmatchcase(name, each.name or "")]

    def _first_of(self, hint: str) -> list[Definition]:
        """Without the scopes that are known to have been named after their function instead."""
        scopes = self._named[hint]
        return [each for each in scopes if not self._has_own_name(each.function, hint)] or scopes

    def _has_own_name(self, function: str, hint: str) -> bool:
        name = f"{function}_{hint}"
        return name in self._kernels and name not in self._named and function not in self._called

    def _in_function(self, name: str) -> list[Definition]:
        splits = [(name[:at], name[at + 1 :]) for at, letter in enumerate(name) if letter == "_"]
        return [each for function, hint in splits if hint in self._named for each in self._scopes_in(function, hint)]

    def _without_hint(self, name: str) -> list[Definition]:
        return self._scopes_in(unnamed[1], None) if (unnamed := _UNNAMED.fullmatch(name)) else []

    def _scopes_in(self, function: str, hint: str | None) -> list[Definition]:
        return [each.definition for scopes in self._functions_named(function) for each in scopes.get(hint, [])]


def _at_turn(copies: list[Copy], turn: int, kernels: int) -> list[Copy]:
    """The copies that can have made that one of so many kernels. They are counted off from both ends while sure."""
    sure = [each for each in copies if each.is_once]
    if len(sure) == kernels:
        return [sure[turn]]
    unsure = [at for at, each in enumerate(copies) if not each.is_once]
    if len(sure) > kernels or not unsure:
        return []
    if turn < unsure[0]:
        return [copies[turn]]
    from_end = len(copies) - (kernels - turn)
    return [copies[from_end]] if from_end > unsure[-1] else copies[unsure[0] : unsure[-1] + 1]


def _stems(name: str) -> Iterator[str]:
    """`k_0` and `k`, for `k_0_1`."""
    while (stem := _COPY.sub("", name)) != name:
        yield (name := stem)
