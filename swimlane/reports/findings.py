"""Findings in a line each."""

from collections.abc import Iterator, Sequence

from swimlane.model.findings import Finding
from swimlane.reports.page import Element, Heading, Sentences


def finding_line(finding: Finding) -> str:
    details = [f"{finding.count:,} found"] if finding.count > 1 else []
    if finding.examples:
        details.append(("such as " if finding.count > len(finding.examples) else "") + ", ".join(finding.examples))
    return f"{finding.severity}: {finding.message} [{'; '.join([finding.code, *details])}]"


def findings_page(findings: Sequence[Finding]) -> Iterator[Element]:
    yield Heading("Findings")
    yield Sentences(list(map(finding_line, findings)) or ["None."], bulleted=bool(findings))
