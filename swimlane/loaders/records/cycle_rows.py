"""Core rows and scheduler rows of the raw-cycle form, and their join on launch, core and dispatch token."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import TypeVar

import numpy as np
from msgspec import Raw, Struct
from msgspec.structs import asdict, replace

from swimlane.loaders.decoding import fields
from swimlane.loaders.decoding.document import Document
from swimlane.loaders.decoding.fields import Record, Uint64
from swimlane.loaders.host.clocks import ticks
from swimlane.loaders.records.common import ON_CORE, epochs_by_time
from swimlane.model.columns import (
    MISSING,
    Ids,
    Ints,
    count,
    factorize,
    marked,
    match,
    missing,
    order_by,
    pick,
    place_in_run,
    run_starts,
)
from swimlane.model.findings import FindingKind, make_finding
from swimlane.model.ids import NO_TASK
from swimlane.model.tables import Rows, Table

_COMMON_JUMPS = 20  # a lost buffer takes many rows at once, so more than one jump in so many rows needs other evidence
_FIRST_BUFFER_ROWS = 100  # well below the 1,000 or so rows of a buffer


class SchedulerTasks(Record, kw_only=True):
    schema_version: int | None = None
    producer: str | None = None
    records: list[list[Uint64]]


class _Producer(Struct):
    producer: str | None = None


class _TokenRows(Table, frozen=True, eq=False, kw_only=True):
    epoch: Ints
    core_id: Ints
    token: Ids


class CoreRows(_TokenRows, frozen=True, eq=False, kw_only=True):
    start: Ints
    end: Ints
    receive: Ints
    task_id: Ids


class SchedulerRows(_TokenRows, frozen=True, eq=False, kw_only=True):
    dispatch: Ints
    finish: Ints


class RawRows(Struct, frozen=True, eq=False):
    """Both tables, with times still in ticks."""

    cores: CoreRows
    scheduled: SchedulerRows
    tokens_count_dispatches: bool  # a scheduler that runs on a core uses the task's id as the token


_Rows = TypeVar("_Rows", bound=_TokenRows)


def read_raw_rows(document: Document) -> RawRows:
    cores = _core_rows(document)
    block = document.get("scheduler_tasks", dict[str, Raw], {})
    document.note_unknown(f"scheduler_tasks.{name}" for name in block if name not in SchedulerTasks.__struct_fields__)
    if not block:
        return RawRows(cores, _scheduler_rows(document, "aicpu_tasks", document.raw("aicpu_tasks")), True)
    scheduled = _scheduler_rows(document, "scheduler_tasks.records", block.get("records"))
    producer = document.get("scheduler_tasks", _Producer).producer
    return RawRows(cores, scheduled, tokens_count_dispatches=producer != ON_CORE)


def _core_rows(document: Document) -> CoreRows:
    key = "aicore_tasks"
    core, task_id, token, start, end, setup, epoch = _columns(document, key, document.raw(key), 5, 7)
    fields.check_not_rounded(document, key, task_id)
    fields.check_not_rounded(document, key, start)
    started = ticks(start)
    setup_ticks = setup.view(np.int64)
    return CoreRows(
        epoch=_epochs(epoch),
        core_id=_core_ids(document, key, core),
        token=token,
        task_id=task_id,
        start=started,
        end=ticks(end),
        receive=np.where((setup_ticks >= 0) & (setup_ticks < started), started - setup_ticks, MISSING),
    )


def _scheduler_rows(document: Document, key: str, text: Raw | None) -> SchedulerRows:
    core, token, dispatch, finish, epoch = _columns(document, key, text, 4, 5)
    return SchedulerRows(
        epoch=_epochs(epoch),
        core_id=_core_ids(document, key, core),
        token=token,
        dispatch=ticks(dispatch),
        finish=ticks(finish),
    )


def join_rows(document: Document, raw: RawRows, to_ns: Callable[[Ints], Ints]) -> Rows:
    """Every core row with its scheduler stamps, then the scheduler rows that match none."""
    cores, scheduled = raw.cores, raw.scheduled
    cores = replace(cores, epoch=epochs_by_time(cores.epoch, cores.start, scheduled.epoch, scheduled.finish))
    scheduled = replace(scheduled, epoch=epochs_by_time(scheduled.epoch, scheduled.dispatch, cores.epoch, cores.end))
    cores, core_turn = _in_key_order(document, cores, keys_are_unique=raw.tokens_count_dispatches)
    scheduled, scheduler_turn = _in_key_order(document, scheduled, keys_are_unique=raw.tokens_count_dispatches)

    # A key that repeats pairs its first core row with its first scheduler row, and so on.
    partner = match(
        (cores.epoch, cores.core_id, cores.token, core_turn),
        (scheduled.epoch, scheduled.core_id, scheduled.token, scheduler_turn),
    )
    lone = scheduled.take(~marked(len(scheduled), partner))
    message = "Scheduler rows have no core row, so their task and kernel time are lost. Their dispatch bars are drawn."
    document.note(make_finding(FindingKind.UNMATCHED_SCHEDULER_ROWS, message, len(lone), _places(lone)))
    if raw.tokens_count_dispatches:
        _note_token_gaps(document, cores)

    def with_lone(column: Ints, extra: Ints | None = None) -> Ints:
        return np.concatenate([column, np.full(len(lone), MISSING) if extra is None else extra])

    return Rows.of(
        len(cores) + len(lone),
        epoch=with_lone(cores.epoch, lone.epoch),
        core_id=with_lone(cores.core_id, lone.core_id),
        task_id=np.concatenate([cores.task_id, np.full(len(lone), NO_TASK)]),
        start=to_ns(with_lone(cores.start)),
        end=to_ns(with_lone(cores.end)),
        receive=to_ns(with_lone(cores.receive)),
        dispatch=to_ns(with_lone(pick(scheduled.dispatch, partner), lone.dispatch)),
        finish=to_ns(with_lone(pick(scheduled.finish, partner), lone.finish)),
    )


def _columns(document: Document, key: str, text: Raw | None, required: int, known: int) -> list[Ids]:
    """`known` columns; where a row has fewer, the rest is all ones."""
    table = fields.plain_table(bytes(text or b""))
    if table is None or not required <= table.shape[1] <= known:
        table = _any_table(document, key, required, known)
    return [table[:, at].copy() if at < table.shape[1] else np.full(len(table), NO_TASK) for at in range(known)]


def _any_table(document: Document, key: str, required: int, known: int) -> Ids:
    rows = (
        document.get("scheduler_tasks", SchedulerTasks).records
        if "." in key
        else document.get(key, list[list[Uint64]], [])
    )
    widths = set(map(len, rows))
    if min(widths, default=required) < required:
        at = next(at for at, row in enumerate(rows) if len(row) < required)
        raise document.error(f"{key}[{at}]", f"the row has {len(rows[at])} columns, and needs at least {required}")
    if max(widths, default=0) > known:
        message = f"Rows of {key} have more than the {known} columns that this version knows; the rest is not shown."
        document.note(make_finding(FindingKind.UNKNOWN_COLUMNS, message, sum(len(row) > known for row in rows)))
    if len(widths) > 1:
        rows, widths = [(row + [int(NO_TASK)] * known)[:known] for row in rows], {known}
    return fields.unsigned(document, key, list(chain.from_iterable(rows))).reshape(-1, max(widths, default=known))


def _epochs(column: Ids) -> Ints:
    return np.maximum(column.view(np.int64), MISSING)


def _core_ids(document: Document, key: str, column: Ids) -> Ints:
    if len(bad := np.flatnonzero(column > np.uint64(2**53))):
        raise document.error(f"{key}[{bad[0]}][0]", f"{column.view(np.int64)[bad[0]]} is not a core id")
    return column.view(np.int64)


def _in_key_order(document: Document, rows: _Rows, *, keys_are_unique: bool) -> tuple[_Rows, Ints]:
    """The rows without exact copies, and each one's turn among those with its key."""
    rows = rows.take(order_by(rows.epoch, rows.core_id, rows.token))
    repeats = ~run_starts(rows.epoch, rows.core_id, rows.token)
    if repeats.any():
        different, _ = factorize(*asdict(rows).values())
        suspect = repeats if keys_are_unique else ~marked(len(rows), different)
        message = "Rows repeat a core and dispatch token. Exact copies are counted once; rows that differ are all kept."
        document.note(make_finding(FindingKind.DUPLICATE_ROWS, message, count(suspect), _places(rows.take(suspect))))
        rows = rows.take(different)
    return rows, place_in_run(run_starts(rows.epoch, rows.core_id, rows.token))


def _note_token_gaps(document: Document, rows: CoreRows) -> None:
    """Tokens count a core's dispatches one by one, so a jump is a run of rows that is gone."""
    same_core = ~run_starts(rows.epoch, rows.core_id)[1:]
    tokens: Ints = rows.token.view(np.int64)
    step = np.diff(tokens)
    gaps = np.flatnonzero(same_core & (step > 1))
    firsts = np.flatnonzero(run_starts(rows.epoch, rows.core_id) & (rows.epoch == rows.epoch.min(initial=2**62)))
    # Tokens start at 1, so a core that starts far later than another has lost its first buffer.
    late = firsts[(rows.token[firsts] > _FIRST_BUFFER_ROWS) & (rows.token[firsts] == 1).any()]
    are_rare = len(gaps) * _COMMON_JUMPS <= count(same_core)
    # Tokens that neither begin at 1 on every core nor mostly go up by one are no count, and say nothing about loss.
    are_a_count = (len(firsts) > 1 and (rows.token[firsts] == 1).all()) or 2 * len(gaps) < count(same_core)
    is_loss = are_rare or (are_a_count and _have_room(rows, gaps, step[gaps] - 1))
    gaps = np.concatenate([late, gaps + 1 if is_loss else missing(0)])
    message = "Dispatch tokens jump, as they do when a full buffer is lost. Capture a shorter run, or at a lower level."
    examples = (f"core {rows.core_id[at]} before token {rows.token[at]}" for at in gaps)
    document.note(make_finding(FindingKind.LOST_BUFFERS, message, len(gaps), examples))


def _have_room(rows: CoreRows, gaps: Ints, skipped: Ints) -> bool:
    """Whether most jumps leave their core the time to run the skipped rows, were these as short as the shortest."""
    shortest = max(1, int((rows.end - rows.start).min()))
    pause = rows.start[gaps + 1] - rows.end[gaps]
    return bool(np.mean(pause / shortest >= skipped) > 1 / 2)


def _places(rows: _TokenRows) -> Iterator[str]:
    return (f"core {core} token {token}" for core, token in zip(rows.core_id, rows.token, strict=True))
