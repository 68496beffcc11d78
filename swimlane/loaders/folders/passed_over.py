"""What a search of the folders met and did not take."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from swimlane.model.findings import Finding, FindingKind, make_finding, merge_findings

_MESSAGES = {
    FindingKind.MISSING_RECORDS: (
        "A rank, a launch or a repeat has no records file, so it is in no figure. "
        "Its run may have crashed: copy its files again, or capture it again."
    ),
    FindingKind.UNREADABLE_PATH: (
        "A folder, link or file that may hold a capture cannot be read. Repair it, or move it away."
    ),
    FindingKind.OTHER_CAPTURES: (
        "The folder holds other captures than the one directly in it, and they are not read. "
        "Name one of them, or convert them all with `swimlane batch`; as repeats, give each a folder of its own."
    ),
    FindingKind.GRAPH_WITHOUT_RECORDS: (
        "A folder has a graph and no records. If it is the graph pass of a capture, give it with --deps-json."
    ),
    FindingKind.REPEATED_PATH: "The same folder or file is there under two names, and is read once.",
}
_LACKING_DATA = {
    FindingKind.MISSING_RECORDS.code,
    FindingKind.UNREADABLE_PATH.code,
    FindingKind.UNREADABLE_RANK.code,
    FindingKind.OTHER_CAPTURES.code,
}


class PassedOver(Struct, frozen=True):
    kind: FindingKind
    path: Path
    reason: str = ""

    @property
    def place(self) -> str:
        return f"{self.path} ({self.reason})" if self.reason else str(self.path)

    @property
    def message(self) -> str:
        return _MESSAGES[self.kind]

    @property
    def lacks_data(self) -> bool:
        return self.kind.code in _LACKING_DATA


def as_findings(passed_over: Iterable[PassedOver]) -> list[Finding]:
    return merge_findings(
        finding for each in passed_over for finding in make_finding(each.kind, each.message, examples=[each.place])
    )


def lacks_data(findings: Iterable[Finding]) -> list[Finding]:
    """The findings which say that whole records files were left out."""
    return [finding for finding in findings if finding.code in _LACKING_DATA]
