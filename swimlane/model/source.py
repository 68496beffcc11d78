"""Where a kernel is written in its PyPTO program."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

Form = Literal["pl.at", "pl.spmd", "pl.submit", "pl.spmd_submit", "def"]


class SourceLine(Struct, frozen=True, order=True):
    """A line of the program, counted from 1."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Site(Struct, frozen=True, kw_only=True):
    """The call that makes a kernel's tasks, or the `def` of an in-core function that is called directly.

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
