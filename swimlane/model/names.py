"""Kernel names."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from string import ascii_lowercase

from swimlane.model.errors import SwimlaneError

UNKNOWN_KERNEL = "unknown"

_VARIANT_SUFFIX = re.compile(r"(?<=.)(_\d+)?(_ai[cv])?$")


def kernel_name(func_id: int, names: Mapping[int, str]) -> str:
    """The one name of a kernel, in every table and view."""
    if func_id < 0:
        return UNKNOWN_KERNEL
    # Perfetto colours a slice by its name without the digits, so a made-up name spells its number in letters too.
    return names.get(func_id) or f"func_{func_id}_{_letters(func_id)}"


@lru_cache(4096)
def kernel_family(name: str) -> str:
    """The name without the suffixes that a compiler adds to copies and halves: `fa_2_aic` is of family `fa`."""
    return _VARIANT_SUFFIX.sub("", name, count=1)


def kernels_named(pattern: str, names: Sequence[str]) -> list[str]:
    """The kernels of that name or family; failing that, those matching that glob."""
    named = [name for name in names if pattern in (name, kernel_family(name))]
    return named or [name for name in names if fnmatchcase(name, pattern)]


def require_kernels(pattern: str, names: Sequence[str]) -> list[str]:
    """`kernels_named`, for a pattern that the user gave."""
    if named := kernels_named(pattern, names):
        return named
    raise SwimlaneError(no_such_kernel(pattern, names))


def no_such_kernel(pattern: str, names: Sequence[str]) -> str:
    from difflib import get_close_matches

    likely = get_close_matches(pattern, names, n=5) or names[:10]
    examples = ", ".join(likely) or "none"
    return f"There is no kernel '{pattern}' in the chosen capture or launch. It has, for example: {examples}."


def _letters(number: int) -> str:
    head, last = divmod(number, 26)
    return (_letters(head - 1) if head else "") + ascii_lowercase[last]
