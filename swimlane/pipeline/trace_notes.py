"""The notes that let a JSON trace be read back as its capture."""

from collections.abc import Sequence

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.placed import Placed, by_label
from swimlane.analysis.schedule.staging import has_flags
from swimlane.model.tables import AIC
from swimlane.model.trace_notes import NOTES_KEY, ChipNotes, Origin, TraceNotes


def notes_about(parts: Sequence[Placed], origin: Origin) -> dict[str, object]:
    """The trace's `otherData`."""
    chips = {label: _chip_notes(own) for label, own in by_label(parts).items()}
    return {NOTES_KEY: TraceNotes(chips=chips, origin=origin)}


def _chip_notes(parts: list[Placed]) -> ChipNotes:
    first = parts[0].schedule.launch
    setting, host_clock = first.setting, first.setting.host_clock
    trusts = [trust_of(part.schedule) for part in parts]
    has_sound_graph = first.has_graph and not any(each.graph_doubts for each in trusts)
    return ChipNotes(
        rows=sum(len(part.schedule.launch.rows) for part in parts),
        offset_ns=max(0, parts[0].recording.offset_ns + parts[0].offset_ns),
        offset_uncertainty_ns=parts[0].recording.offset_uncertainty_ns,
        shared_launch=parts[0].recording.shared_launch,
        edges=max(len(part.schedule.launch.edges) for part in parts),
        core_types=tuple("aic" if code == AIC else "aiv" for code in setting.core_types),
        core_to_thread=setting.core_to_thread,
        kernel_names=dict(sorted(first.kernel_names.items())),
        host_origin_ns=max(0, host_clock.origin_ns) if host_clock else None,
        host_uncertainty_ns=host_clock.uncertainty_ns if host_clock else 0,
        stamps_dispatch_late=setting.stamps_dispatch_late,
        pmu_on=setting.pmu_on,
        has_sound_graph=has_sound_graph,
        lost_records=any(each.row_doubts for each in trusts),
        early_dispatch=_flagged_ids(parts) if has_sound_graph and has_flags(first) else None,
    )


def _flagged_ids(parts: list[Placed]) -> tuple[str, ...]:
    """As text, since other tools round large numbers."""
    tables = [part.schedule.launch.tasks for part in parts]
    ids = {task_id for tasks in tables for task_id in tasks.id[tasks.early_dispatch == 1].tolist()}
    return tuple(map(str, sorted(ids)))
