"""Where a kernel is written in its PyPTO program."""

from collections.abc import Iterable, Mapping
from itertools import takewhile
from pathlib import PurePath
from typing import Literal

from msgspec import Struct

Form = Literal["pl.at", "pl.spmd", "pl.submit", "pl.spmd_submit", "def", "body"]


class SourceLine(Struct, frozen=True, order=True):
    """A line of the program, counted from 1."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Site(Struct, frozen=True, kw_only=True):
    """The call that makes a kernel's tasks, or the `def` of an in-core function that is called directly.

    Where only the build tells a line of the kernel's code, the form is `body`.
    A flag that the call leaves out is False. A value that only running the program would tell is None.
    """

    place: SourceLine
    form: Form
    allow_early_resolve: bool | None = False
    sync_start: bool | None = False
    blocks: int | None = None  # only where the call has a number
    in_cluster: bool = False  # inside `with pl.cluster():`
    is_loop: bool = False  # `for i in pl.spmd(...)`, which takes no `deps=`
    handle: str | None = None  # the `tid` of `with ... as tid`


def places_of(sites: Iterable[Site]) -> list[SourceLine]:
    return sorted({site.place for site in sites})


def short_places(sites: Mapping[str, Iterable[Site]]) -> dict[str, str]:
    """Each kernel's places as `attention.py:41 or attention.py:97`, without the folders that all files share."""
    folders = {PurePath(site.place.file).parent.parts for own in sites.values() for site in own}
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, zip(*folders, strict=False))))

    def short(place: SourceLine) -> str:
        return f"{PurePath(*PurePath(place.file).parts[shared:])}:{place.line}"

    return {kernel: " or ".join(map(short, places_of(own))) for kernel, own in sites.items()}
