"""What is said about a file that cannot be decoded."""

import re

from msgspec import Struct

from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding

_BYTE = re.compile(r" ?\(byte (\d+)\)")


class JsonFault(Struct, frozen=True):
    """Why a text is not JSON, which msgspec tells only in the words of its error."""

    detail: str
    byte: int | None
    is_truncation: bool

    @classmethod
    def of(cls, error: Exception) -> "JsonFault":
        text = str(error)
        byte = _BYTE.search(text)
        return cls(
            detail=_BYTE.sub("", text).removeprefix("JSON is malformed: "),
            byte=int(byte[1]) if byte else None,
            is_truncation="truncated" in text,
        )


def unreadable_companion(error: SwimlaneError) -> list[Finding]:
    return _passed_over(FindingKind.UNREADABLE_COMPANION, error)


def unreadable_rank(error: SwimlaneError) -> list[Finding]:
    return _passed_over(FindingKind.UNREADABLE_RANK, error)


def _passed_over(kind: FindingKind, error: SwimlaneError) -> list[Finding]:
    return make_finding(kind, f"{error} Going on without this file.")
