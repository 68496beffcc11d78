"""The `metadata` of the raw-cycle form: its keys, the types of the cores, and the losses that it reports."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from swimlane.loaders.decoding.document import Document
from swimlane.loaders.decoding.fields import Natural, NaturalOrNone, Uint64
from swimlane.loaders.host.clocks import Anchors, BoundedAlignment
from swimlane.model.columns import MISSING, Ints, fill_missing, pick
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.tables import AIV

_LOSS_COUNTERS = (
    "not_received_buffers",
    "unpublished_loss",
    "transport_retired",
    "transport_retired_records",
    "cut_failed_queues",
    "unattributable_handoffs",
)
_LOSS_WORDS = ("drop", "lost", "loss", "trunc")  # in the names of counters that this version does not know
_VERDICTS = {"partial_safe": "it has known gaps", "partial_cut_unknown": "its loss could not be counted"}
_UNFINISHED = {
    "processing_complete": "it could not fix the end of the run",
    "metadata_complete": "it left out host records or whole sections",
}
_SHORTER = "Capture a shorter run, or at a lower level."


class HostCapture(Struct, kw_only=True):
    status: str = "complete"
    expected_records: Natural | None = None
    recorded_records: Natural | None = None
    dropped_records: Natural = 0
    error: Any = None


class Metadata(Struct, kw_only=True):
    """The keys that are interpreted. `Setting.metadata` keeps the others."""

    clock_freq_hz: Annotated[int, Meta(ge=1, le=9 * 10**9)]
    num_cores: Natural | None = None
    core_types: tuple[str, ...] = ()
    core_to_thread: tuple[NaturalOrNone, ...] = ()
    runtime: str | None = None
    orchestrator_source: str | None = None
    host_orchestration_origin_ns: Annotated[int, Meta(ge=0, le=2**62)] = 0
    host_timestamp_quantization_ns: Natural = 0
    host_clock_domain_id: str | int | None = None
    host_capture: HostCapture | None = None
    clock_anchors: Anchors | None = None
    clock_alignment: BoundedAlignment | None = None
    collection: dict[str, Any] | None = None
    run_boundaries: list[tuple[Natural, Uint64]] | None = None
    dropped_run_boundaries: Natural | None = None

    @property
    def is_replayed_window(self) -> bool:
        """Whether the file holds all replays of a torch graph under one epoch."""
        return bool(self.collection and self.collection.get("recorded_window") is True)


def read_metadata(document: Document) -> Metadata:
    metadata: Metadata | None = document.get("metadata", Metadata)
    if metadata is None:
        raise document.error("metadata", "it is absent, and ticks mean nothing without its clock_freq_hz")
    return metadata


def other_metadata(document: Document) -> dict[str, Any]:
    shown_elsewhere = ("clock_freq_hz", "num_cores", "core_types", "core_to_thread", "clock_anchors")
    metadata = document.get("metadata", dict[str, Any])
    return {key: metadata[key] for key in sorted(metadata) if key not in shown_elsewhere}


def row_core_types(document: Document, types: Ints, core_id: Ints) -> Ints:
    beyond = core_id[core_id >= len(types)]
    message = "Rows name cores that metadata.core_types does not list; they are shown as AIV cores."
    document.note(make_finding(FindingKind.UNLISTED_CORES, message, len(beyond), (f"core {id_}" for id_ in beyond)))
    return fill_missing(pick(types, np.where(core_id < len(types), core_id, MISSING)), AIV)


def reported_losses(metadata: Metadata, host_records: int) -> list[Finding]:
    findings = host_losses(metadata.host_capture, host_records) if metadata.host_capture else []
    if metadata.collection:
        findings += _collector_verdict(metadata.collection) + _collector_counters(metadata.collection)
    return findings


def host_losses(capture: HostCapture, host_records: int) -> list[Finding]:
    counts = {host_records, capture.expected_records, capture.recorded_records} - {None}
    if capture.status == "complete" and not capture.dropped_records and len(counts) == 1:
        return []
    lost = max(capture.dropped_records, (capture.expected_records or 0) - host_records, 1)
    message = "The host did not record every submission, so the orchestrator's lane has gaps."
    return make_finding(FindingKind.HOST_RECORDS_LOST, message, lost, [f"status {capture.status}"])


def _collector_verdict(collection: dict[str, Any]) -> list[Finding]:
    reasons = [reason for flag, reason in _UNFINISHED.items() if collection.get(flag) is False]
    verdict = collection.get("verdict")
    if verdict not in (None, "published"):
        meaning = _VERDICTS.get(str(verdict), "this version does not know it")
        reasons.insert(0, f"its verdict is {verdict!s:.40} ({meaning})")
    message = f"The runtime's collector does not call the file whole: {'; '.join(reasons)}. {_SHORTER}"
    return make_finding(FindingKind.RECORDS_DROPPED, message, bool(reasons))


def _collector_counters(collection: dict[str, Any]) -> list[Finding]:
    """A finding for each counter, since they count in different units."""
    findings = []
    uncounted = []
    for name, value in _loss_counters(collection):
        if value is None:
            uncounted.append(name)
        elif isinstance(value, int | float) and value >= 1:
            message = f"The runtime's collector reports a loss in {name:.60}. {_SHORTER}"
            findings += make_finding(FindingKind.RECORDS_DROPPED, message, int(min(value, 2**53)))
    message = "The runtime's collector could not count its losses, so only gaps in the records can show one."
    is_uncounted = bool(uncounted) or collection.get("counts_unknown") is True
    return findings + make_finding(FindingKind.LOSSES_UNCOUNTED, message, is_uncounted, uncounted)


def _loss_counters(collection: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """From the object, and from the objects directly in it."""
    for name, value in sorted(collection.items()):
        entries = {f"{name}.{key}": item for key, item in value.items()} if isinstance(value, dict) else {name: value}
        for key, item in entries.items():
            if key in _LOSS_COUNTERS or any(word in key for word in _LOSS_WORDS):
                yield key, item
