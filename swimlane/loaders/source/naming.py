"""From a kernel's name back to the scopes and functions that the compiler could have given it.

`k` is a hint or an in-core function; `k_0` is `k` again; `f_k` is `k` again in the function `f`; `f_incore_0` is a
scope without a hint in `f`; and `_aic` and `_aiv` mark the halves of a MIX kernel. A hint may itself look like any.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from swimlane.loaders.source.module import Definition, Module

_HALF = re.compile(r"_ai[cv]$")
_COPY = re.compile(r"_\d+$")
_UNNAMED = re.compile(r"(.+)_incore_(\d{1,9})")


def without_half(kernel: str) -> str:
    return _HALF.sub("", kernel)


class Naming:
    """The definitions of some modules, beside the names of all the kernels that were made from them."""

    def __init__(self, modules: Sequence[Module], kernels: Collection[str]) -> None:
        self._named: dict[str, list[Definition]] = defaultdict(list)
        self._unnamed: dict[str, list[Definition]] = defaultdict(list)  # by function
        self._callees: dict[str, set[str]] = defaultdict(set)
        for module in modules:
            for each in module.definitions:
                (self._named[each.name] if each.name else self._unnamed[each.function]).append(each)
            for function, callees in module.callees.items():
                self._callees[function] |= callees
        self._called = set[str]().union(*self._callees.values())
        self._kernels = set(map(without_half, kernels))
        self._copied = {stem for name in self._kernels - self._named.keys() for stem in _stems(name)}
        self._numbers: dict[str, list[int]] = defaultdict(list)  # of each function's kernels that had no hint
        for unnamed in filter(None, map(_UNNAMED.fullmatch, self._kernels)):
            self._numbers[unnamed[1]].append(int(unnamed[2]))

    def candidates(self, kernel: str) -> list[Definition]:
        name = kernel if kernel in self._named else without_half(kernel)
        if name in self._named:
            # A hint `k_0` has that name to itself, unless the other names show that `k` was copied.
            rivals = [each for stem in _stems(name) if stem in self._copied for each in self._named.get(stem, [])]
            return self._first_of(name) + rivals
        for stem in (name, *_stems(name)):
            if found := self._named.get(stem, []) + self._in_function(stem) + self._without_hint(stem):
                return found
        return []

    def _first_of(self, hint: str) -> list[Definition]:
        """Without the scopes that are known to have been named after their function instead."""
        scopes = self._named[hint]
        return [each for each in scopes if not self._has_own_name(each.function, hint)] or scopes

    def _has_own_name(self, function: str, hint: str) -> bool:
        name = f"{function}_{hint}"
        return name in self._kernels and name not in self._named and function not in self._called

    def _in_function(self, name: str) -> list[Definition]:
        splits = [(name[:at], name[at + 1 :]) for at, letter in enumerate(name) if letter == "_"]
        return [
            each
            for function, hint in splits
            if function in self._callees and hint in self._named
            for inlined in [self._inlined_into(function)]
            for each in self._named[hint]
            if each.function in inlined
        ]

    def _without_hint(self, name: str) -> list[Definition]:
        """Scopes count in the order of the source. That tells one only if each made one kernel, in one function."""
        if not (unnamed := _UNNAMED.fullmatch(name)):
            return []
        function, number = unnamed[1], int(unnamed[2])
        scopes = [each for inlined in sorted(self._inlined_into(function)) for each in self._unnamed.get(inlined, [])]
        numbers = sorted(self._numbers[function])
        is_one_function = len({(each.site.place.file, each.function) for each in scopes}) == 1
        if is_one_function and len(scopes) == len(numbers) and number in numbers:
            return [scopes[numbers.index(number)]]
        return scopes

    def _inlined_into(self, function: str) -> set[str]:
        """The function, and all that it may call."""
        reached, pending = {function}, [function]
        while pending:
            new = self._callees.get(pending.pop(), set()) - reached
            reached |= new
            pending += new
        return reached


def _stems(name: str) -> Iterator[str]:
    """`k_0` and `k`, for `k_0_1`."""
    while (stem := _COPY.sub("", name)) != name:
        yield (name := stem)
