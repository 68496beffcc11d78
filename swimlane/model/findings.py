"""Findings: one record for each kind of trouble in a capture."""

from collections.abc import Iterable
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from swimlane.model.catalogue import FindingKind, Severity
from swimlane.model.paths import valid_text

MAX_EXAMPLES = 3
_WORST_FIRST = ("error", "warning", "info")


class Finding(Struct, frozen=True):
    """One kind of trouble.

    `info` is a limit of the format in a healthy capture, `warning` is lost or suspect data,
    and `error` is a capture that contradicts itself or the format.
    """

    code: str
    severity: Severity
    count: int
    message: str
    examples: tuple[str, ...] = ()


class Validation(Struct, frozen=True):
    """The result of `swimlane validate`."""

    passed: bool
    findings: list[Finding]


def make_finding(
    kind: FindingKind, message: str, count: int = 1, examples: Iterable[str] = (), *, harmless: bool = False
) -> list[Finding]:
    """The finding in a list, which is empty when `count` is 0. Only the first few `examples` are consumed.

    `harmless` lowers it to `info`, for a kind that sound captures also show.
    """
    if not count:
        return []
    shown = tuple(map(valid_text, islice(examples, MAX_EXAMPLES)))
    return [Finding(kind.code, "info" if harmless else kind.severity, int(count), valid_text(message), shown)]


def troubles(findings: Iterable[Finding]) -> list[Finding]:
    """The warnings and errors."""
    return [finding for finding in findings if finding.severity != "info"]


def merge_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Add up the findings that say the same, and put the worst first."""
    merged: dict[tuple[str, str], Finding] = {}
    for finding in findings:
        key = finding.code, finding.message
        if earlier := merged.get(key):
            examples = tuple(dict.fromkeys(earlier.examples + finding.examples))[:MAX_EXAMPLES]
            merged[key] = replace(earlier, count=earlier.count + finding.count, examples=examples)
        else:
            merged[key] = finding
    return sorted(merged.values(), key=lambda finding: _WORST_FIRST.index(finding.severity))
