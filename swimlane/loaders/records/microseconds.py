"""Generations R1 to R3: joined rows, with times in microseconds."""

import math
from types import NoneType
from typing import Any

import numpy as np
from msgspec.structs import replace

from swimlane.loaders.content import LONGEST_RUN_NS, NO_GRAPH, GraphContent, RecordsContent, fanout_graph
from swimlane.loaders.decoding import fields
from swimlane.loaders.decoding.document import Document
from swimlane.loaders.decoding.fields import Natural, NaturalOrNone, Record, Uint64
from swimlane.loaders.records.common import (
    PhaseFields,
    core_types,
    level_from_content,
    note_missing_phases,
    phase_columns,
    types_by_numbering,
)
from swimlane.model import phase_kinds
from swimlane.model.columns import MISSING, Ints, Mask
from swimlane.model.findings import FindingKind, make_finding
from swimlane.model.ids import IdLayout, high_bits
from swimlane.model.launch import OrchestratorSummary, Setting
from swimlane.model.tables import Phases, Rows, Steps


class Row(Record, kw_only=True):
    """`duration_us`, `ring_id` and `fanout_count` repeat other fields, so they are not kept."""

    task_id: Uint64
    func_id: NaturalOrNone = MISSING
    core_id: Natural
    core_type: str
    ring_id: int | None = None
    start_time_us: float | None
    end_time_us: float | None
    duration_us: float | None = None
    dispatch_time_us: float | None = 0.0
    finish_time_us: float | None = 0.0
    kernel_ready_time_us: float | None = None
    fanout: tuple[Uint64, ...] | None = None
    fanout_count: int | None = None


class SchedulerPhase(PhaseFields, kw_only=True):
    phase: str
    start_time_us: float | None
    end_time_us: float | None


class OrchestratorStep(Record, kw_only=True):
    phase: str = phase_kinds.SUBMIT
    start_time_us: float | None
    end_time_us: float | None
    submit_idx: NaturalOrNone = MISSING
    task_id: Uint64 | None = None


class OrchestratorTotals(Record, kw_only=True):
    start_time_us: float = 0.0
    end_time_us: float = 0.0
    submit_count: Natural = 0
    phase_us: dict[str, float] = {}  # noqa: RUF012


def read_microsecond_form(document: Document, level: int | None, generation: str) -> RecordsContent:
    rows, fanout, has_counter_ids = _rows(document, generation)
    phases, steps = _phases(document), _steps(document)
    level = level or level_from_content(
        has_steps=len(steps) > 0,
        has_phases="aicpu_scheduler_phases" in document,
        has_finishes=bool((rows.finish >= 0).any()),
    )
    core_to_thread = tuple(document.get("core_to_thread", list[NaturalOrNone], ()))
    # These generations do not name their runtime, but host_build_graph writes thread lists and leaves them empty.
    is_host_built = "aicpu_scheduler_phases" in document and not (len(phases) or len(steps) or core_to_thread)
    setting = Setting(
        generation=generation,
        level=level,
        core_to_thread=core_to_thread,
        core_types=_launched_core_types(core_to_thread, rows),
        rows_have_fanout=fanout is not NO_GRAPH,
        stamps_dispatch_late=is_host_built,
        orchestrator_summary=_summary(document),
    )
    content = _rebase(RecordsContent(setting=setting, rows=rows, phases=phases, steps=steps, fanout=fanout))
    if is_host_built:
        message = "The file has only empty phase lists, as the host_build_graph runtime wrote them in this generation."
        document.note(make_finding(FindingKind.NO_PHASES_RECORDED, message, level >= 3))
    else:
        note_missing_phases(document, content)
    return _with_counter_ids(document, content) if has_counter_ids else content


def _launched_core_types(core_to_thread: tuple[int, ...], rows: Rows) -> tuple[int, ...]:
    """These generations list the launched cores only in `core_to_thread`. It counts if the rows agree with it."""
    types = types_by_numbering(len(core_to_thread))
    agrees = (rows.core_id < len(types)).all() and (types[rows.core_id] == rows.core_type).all()
    return tuple(types.tolist()) if agrees else ()


def _nanoseconds(records: list[Any], field: str) -> Ints:
    return fields.nanoseconds(fields.values(records, field))


def _rows(document: Document, generation: str) -> tuple[Rows, GraphContent, bool]:
    records = document.get("tasks", list[Row], [])
    ids = fields.task_ids(document, "tasks[].task_id", fields.values(records, "task_id"))
    dispatch, finish = _nanoseconds(records, "dispatch_time_us"), _nanoseconds(records, "finish_time_us")
    rows = Rows.of(
        len(records),
        task_id=ids,
        func_id=fields.integers(records, "func_id"),
        core_id=fields.integers(records, "core_id"),
        core_type=core_types(document, "tasks[{}].core_type", fields.values(records, "core_type")),
        start=_nanoseconds(records, "start_time_us"),
        end=_nanoseconds(records, "end_time_us"),
        # A dispatch at 0 is real exactly when the row has a finish.
        dispatch=np.where((dispatch == 0) & (finish <= 0), MISSING, dispatch),
        finish=np.where(finish == 0, MISSING, finish),
    )
    fanout = NO_GRAPH
    if set(map(type, fanouts := fields.values(records, "fanout"))) - {NoneType}:
        consumers, producer = fields.flatten([consumers or () for consumers in fanouts])
        fanout = fanout_graph(ids[producer], fields.task_ids(document, "tasks[].fanout", consumers))
    has_counter_ids = generation == "R1" and not high_bits(ids).any() and any(fields.values(records, "ring_id"))
    return rows, fanout, has_counter_ids


def _interval_columns(document: Document, key: str, threads: list[list[Any]]) -> tuple[list[Any], dict[str, Any]]:
    records, thread = fields.flatten(threads)
    kind, kind_names = fields.categories(fields.values(records, "phase"))
    return records, {
        "thread": thread,
        "kind": kind,
        "kind_names": kind_names,
        "start": _nanoseconds(records, "start_time_us"),
        "end": _nanoseconds(records, "end_time_us"),
        "task_id": fields.optional_task_ids(document, f"{key}[].task_id", records),
    }


def _phases(document: Document) -> Phases:
    key = "aicpu_scheduler_phases"
    records, columns = _interval_columns(document, key, document.get(key, list[list[SchedulerPhase]], []))
    return Phases.of(len(records), **columns, **phase_columns(records))


def _steps(document: Document) -> Steps:
    key = "aicpu_orchestrator_phases"
    items = document.get(key, list[list[OrchestratorStep] | OrchestratorStep], [])
    flat = [item for item in items if not isinstance(item, list)]  # the earliest files have no list for each thread
    records, columns = _interval_columns(document, key, [item for item in items if isinstance(item, list)] + [flat])
    return Steps.of(len(records), **columns, submit_idx=fields.integers(records, "submit_idx"))


def _summary(document: Document) -> OrchestratorSummary | None:
    totals = document.get("aicpu_orchestrator", OrchestratorTotals)
    if totals is None:
        return None
    step_ns = {step: round(us * 1000) for step, us in totals.phase_us.items() if math.isfinite(us * 1000)}
    return OrchestratorSummary(totals.submit_count, dict(sorted(step_ns.items())))


def _rebase(content: RecordsContent) -> RecordsContent:
    """Keep the file's time 0 unless the run lies far from it, and drop stamps that lie far from the run."""
    starts = np.concatenate([content.rows.start, content.phases.start, content.steps.start])
    starts = np.sort(starts[starts >= 0])
    middle = int(starts[len(starts) // 2]) if len(starts) else 0

    def is_near(stamps: Ints) -> Mask:
        return (stamps >= 0) & (abs(stamps - middle) <= LONGEST_RUN_NS)

    rows, phases, steps = content.rows, content.phases, content.steps
    origin = 0
    if middle > LONGEST_RUN_NS:
        stamps = np.concatenate([starts, rows.end, rows.dispatch, rows.finish, phases.end, steps.end])
        origin = int(stamps[is_near(stamps)].min())

    return content.with_stamps(lambda stamps: np.where(is_near(stamps), stamps - origin, MISSING))


def _with_counter_ids(document: Document, content: RecordsContent) -> RecordsContent:
    """Make each row a task of its own, since its id only counts the dispatches to its core."""
    message = (
        "Rows carry a dispatch counter in place of a task id, as the runtime wrote them in March 2026. "
        "Each is shown as its own task, c<core>d<counter>, with no arrows."
    )
    document.note(make_finding(FindingKind.COUNTER_IDS, message, len(content.rows)))
    rows = content.rows
    return replace(
        content,
        setting=replace(content.setting, id_layout=IdLayout.CORE_COUNTERS),
        rows=replace(rows, task_id=rows.core_id.astype(np.uint64) << np.uint64(32) | rows.task_id),
        steps=replace(content.steps, task_id=Steps.of(len(content.steps)).task_id),
        fanout=NO_GRAPH,
    )
