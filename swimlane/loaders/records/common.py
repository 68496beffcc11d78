"""What the microsecond form and the raw-cycle form of the records file have in common."""

from typing import Any, TypeAlias

import numpy as np

from swimlane.loaders.content import RecordsContent
from swimlane.loaders.decoding import fields
from swimlane.loaders.decoding.document import Document
from swimlane.loaders.decoding.fields import NaturalOrNone, Record, Uint64
from swimlane.model.columns import MISSING, Ints, factorize, max_by, min_by, missing
from swimlane.model.findings import FindingKind, make_finding
from swimlane.model.tables import AIC, AIV, CORE_TYPES, QUEUE_FIELDS

ON_CORE = "aicore"  # the `producer` of records whose scheduler runs on a core, not on the AICPU

POP_FIELDS = ("pop_hit", "pop_miss")

Depths: TypeAlias = tuple[NaturalOrNone, NaturalOrNone, NaturalOrNone]


class QueueFields(Record, kw_only=True):
    pop_hit: NaturalOrNone = MISSING
    pop_miss: NaturalOrNone = MISSING
    shared_at_start: Depths | None = None
    shared_at_end: Depths | None = None
    local_at_start: Depths | None = None
    local_at_end: Depths | None = None


class PhaseFields(QueueFields, kw_only=True):
    loop_iter: NaturalOrNone = MISSING
    tasks_processed: NaturalOrNone = 0
    task_id: Uint64 | None = None


def queue_columns(records: list[Any]) -> dict[str, Ints]:
    return {name: fields.integers(records, name) for name in POP_FIELDS} | {
        name: fields.triples(fields.values(records, name)) for name in QUEUE_FIELDS
    }


def phase_columns(records: list[Any]) -> dict[str, Ints]:
    return {name: fields.integers(records, name) for name in ("loop_iter", "tasks_processed")} | queue_columns(records)


def core_types(document: Document, place: str, names: list[str]) -> Ints:
    """Codes of `CORE_TYPES`. `place` has a `{}` for the index of a bad name."""
    codes, spellings = fields.categories(names)
    for name in spellings:
        if name.strip().lower() not in CORE_TYPES:
            raise document.error(place.format(names.index(name)), f"the core type '{name:.40}' is neither aic nor aiv")
    return np.array([CORE_TYPES.index(name.strip().lower()) for name in spellings], np.int64)[codes]


def types_by_numbering(cores: int) -> Ints:
    """A chip numbers its AIC cores first, and has two AIV cores for each. Empty for a count that no chip has."""
    clusters, spare = divmod(cores, 3)
    return missing(0) if spare else np.repeat([AIC, AIV], [clusters, 2 * clusters])


def level_from_content(*, has_steps: bool, has_phases: bool, has_finishes: bool) -> int:
    """The level of a file that does not state it."""
    if has_steps:
        return 4
    if has_phases:
        return 3
    return 2 if has_finishes else 1


def note_missing_phases(document: Document, content: RecordsContent) -> None:
    level = content.setting.level
    promises = (
        (3, content.phases, "scheduler", FindingKind.MISSING_SCHEDULER_PHASES),
        (4, content.steps, "orchestrator", FindingKind.MISSING_ORCHESTRATOR_PHASES),
    )
    for promised_at, table, what, kind in promises:
        message = f"Level {level} promises {what} phases, and the file has none. Capture the run again to see them."
        document.note(make_finding(kind, message, level >= promised_at and not len(table)))


def epochs_by_time(epoch: Ints, time: Ints, known_epoch: Ints, known_time: Ints, *, nearest: bool = False) -> Ints:
    """Fill the gaps in `epoch` from stamps whose epoch is known.

    A record between two launches goes to the one that follows, or to the `nearest`.
    """
    known = (known_epoch >= 0) & (known_time >= 0)
    if (epoch >= 0).all() or not known.any():
        return epoch
    sample, launch = factorize(known_epoch[known])
    first, last = (extreme(launch, known_time[known], len(sample)) for extreme in (min_by, max_by))
    in_time = np.argsort(last, kind="stable")
    boundaries = last[in_time][:-1]
    if nearest:
        boundaries = boundaries + np.maximum(first[in_time][1:] - boundaries, 0) // 2
    return np.where(epoch >= 0, epoch, known_epoch[known][sample][in_time][np.searchsorted(boundaries, time)])
