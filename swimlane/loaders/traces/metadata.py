"""The `metadata` that the runtime's converter writes beside the events."""

from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from swimlane.loaders.decoding.fields import Natural
from swimlane.loaders.records.metadata import HostCapture, host_losses
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding


class _Placement(Struct, frozen=True):
    slack_ns: Natural | None = None


class _Alignment(Struct, frozen=True):
    max_uncertainty_ns: Natural | None = None


class _Rank(Struct, frozen=True):
    rank: int
    placement: _Placement | None = None


class ConverterMetadata(Struct, frozen=True, kw_only=True):
    runtime: str | None = None
    ranks: tuple[_Rank, ...] = ()
    host_capture: HostCapture | None = None
    cross_domain_latency_available: bool | None = None  # the host's stamps and the device's are on one clock
    clock_alignment: _Alignment | None = None

    @property
    def rank_labels(self) -> set[str]:
        return {f"rank{each.rank}" for each in self.ranks}

    def host_uncertainty_ns(self, label: str) -> int | None:
        """How well the converter could place this chip on the host's clock, if it did."""
        for each in self.ranks:
            if label == f"rank{each.rank}" and each.placement:
                return each.placement.slack_ns
        if self.cross_domain_latency_available:
            return (self.clock_alignment or _Alignment()).max_uncertainty_ns or 0
        return None

    def losses(self, submissions: int) -> list[Finding]:
        return host_losses(self.host_capture, submissions) if self.host_capture else []


def read_metadata(path: Path, text: Raw) -> ConverterMetadata:
    try:
        metadata = msgspec.json.decode(text or b"null", type=ConverterMetadata | None, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise SwimlaneError(f"{path}: in metadata: {error}. Give the trace as it was written.") from None
    return metadata or ConverterMetadata()
