"""What `analyze --brief --json` prints: enough to choose the next step, and small enough for a coding agent to read."""

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.figures.ledger import Ledger, Limit
from swimlane.analysis.simulation.leverage import Leverage
from swimlane.model.findings import Finding, troubles
from swimlane.reports.verdict.advice import AdviceJson
from swimlane.reports.verdict.document import value_of
from swimlane.reports.verdict.kernels import KernelToTune

MOST_BYTES = 6000  # as printed


class Brief(Struct, frozen=True, kw_only=True):
    """Each key but `left_out` is the same as in `analyze --json`."""

    launch: int
    rank: str | None
    makespan_us: float | None
    limit: Limit
    verdict: list[str]
    ledger: Ledger | None
    advice: list[AdviceJson]
    leverage: list[Leverage]
    kernels_to_tune: list[KernelToTune]
    findings: list[Finding]
    limitations: list[str]
    left_out: dict[str, int] = {}  # how many entries each list lost at its end, to keep within the size


def brief_document(analysis: Analysis) -> Brief:
    brief = Brief(**{key: value_of(key, analysis) for key in Brief.__struct_fields__ if key != "left_out"})
    for key, kept in _cuts(brief):
        while len(getattr(brief, key)) > kept and _printed_bytes(brief) > MOST_BYTES:
            left_out = brief.left_out | {key: brief.left_out.get(key, 0) + 1}
            brief = replace(brief, **{key: getattr(brief, key)[:-1]}, left_out=left_out)
    return brief


def _cuts(brief: Brief) -> list[tuple[str, int]]:
    """The lists to shorten, what is least needed first, and how much of each to keep. The worst findings lead."""
    modest = [("findings", len(troubles(brief.findings))), ("kernels_to_tune", 1), ("advice", 1), ("findings", 1)]
    return modest + [
        (key, 0) for key in ("kernels_to_tune", "leverage", "limitations", "advice", "findings", "verdict")
    ]


def _printed_bytes(brief: Brief) -> int:
    return len(msgspec.json.format(msgspec.json.encode(brief))) + len("\n")
