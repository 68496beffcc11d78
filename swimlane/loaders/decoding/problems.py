"""What is said about a file that cannot be decoded."""

from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding


def unreadable_companion(error: SwimlaneError) -> list[Finding]:
    return _passed_over(FindingKind.UNREADABLE_COMPANION, error)


def unreadable_rank(error: SwimlaneError) -> list[Finding]:
    return _passed_over(FindingKind.UNREADABLE_RANK, error)


def _passed_over(kind: FindingKind, error: SwimlaneError) -> list[Finding]:
    return make_finding(kind, f"{error} Going on without this file.")
