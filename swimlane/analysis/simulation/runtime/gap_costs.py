"""The costs of a level-1 capture, which has no dispatch or finish stamps, measured from its gaps.

The gap between a producer and its first consumer has three parts: one grows with the rows that a thread had to notice,
one with the rows of the batch that it then prepared, and one is fixed. Hand-overs of different sizes tell them apart.
"""

from typing import NamedTuple

import numpy as np

from swimlane.analysis.schedule.chip import row_threads
from swimlane.analysis.schedule.holds import starts_together
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.staging import may_be_staged
from swimlane.analysis.simulation.runtime.costs import (
    FEWEST_HAND_OVERS,
    Costs,
    Service,
    count_hand_overs,
    mix_tasks,
    stagger,
    usual,
    without_outliers,
)
from swimlane.model.columns import (
    Ints,
    Mask,
    argmax_by,
    argmin_by,
    elapsed,
    fill_missing,
    max_before,
    max_by,
    min_by,
    order_by,
    pick,
    place_in_run,
    run_starts,
)

_TRIED_COSTS = 40  # over a range of 1 to 100, so that neighbours are an eighth apart
_MOST_PER_ROW = 10_000  # more is a wait with a cause of its own, and no cost of each row
_SAME_BATCH = 400  # on hardware a batch's rows arrive 0.1 to 0.3 us apart, and preparing another row takes longer
_AS_GOOD = 1.1  # times the best misfit; a smaller difference is noise...
_SCATTER = 0.01  # ...as is this share of the gaps
_FIXED_IN_ROWS = 3  # on hardware with stamps, noticing and preparing a row cost the same, and the rest thrice as much


class _HandOver(NamedTuple):
    """The parts of the gap between a producer's end and the arrival of its consumer."""

    per_notice: int
    per_dispatch: int
    fixed: int

    @property
    def oddity(self) -> int:
        """How far it is from the usual proportions."""
        return abs(self.per_notice - self.per_dispatch) + abs(_FIXED_IN_ROWS * self.per_notice - self.fixed)


_USUAL = _HandOver(600, 600, 1800)  # on a2a3; for a run that shows too few hand-overs


class _Batches(NamedTuple):
    """The rows that found a free core when their task was ready, batch by batch."""

    row: Ints
    begins: Ints
    arrival: Ints  # of each row

    @property
    def sizes(self) -> Ints:
        return np.diff(self.begins, append=len(self.row))


def costs_from_gaps(schedule: Schedule, late: Mask) -> Costs:
    rows = schedule.launch.rows
    received = fill_missing(rows.receive, rows.start)
    ready = schedule.ready[rows.task]
    previous_end = pick(rows.end, schedule.previous_row)
    is_plain = (received >= ready) & ~starts_together(schedule)[rows.task]
    in_first_wave = received <= min_by(rows.task, rows.end, len(schedule.start))[rows.task]
    batches = _batches(schedule, received, np.flatnonzero(is_plain & in_first_wave & (previous_end <= ready)))
    per_notice, per_dispatch, fixed = _hand_over(schedule, batches, late)

    pickup = usual(elapsed(received, rows.start)[is_plain])
    lone_row = per_notice + per_dispatch + fixed
    was_queued = is_plain & (previous_end >= 0) & (ready + lone_row < previous_end)
    if lone_row:  # a longer gap went by way of the scheduler
        was_queued &= received - previous_end <= per_notice + per_dispatch
    return Costs(
        notice=Service(per_row=per_notice),
        complete=0,
        release=0,
        dispatch=Service(per_row=per_dispatch, waking=fixed, turning=fixed),
        dummy=0,
        pickup=pickup,
        send=stagger(batches.arrival, batches.begins),
        switch=usual((rows.start - previous_end)[was_queued], otherwise=pickup),
        resume=pickup,
        rows_per_core=1 if schedule.launch.setting.pmu_on else 2,
        in_batches=True,
        hand_overs=count_hand_overs(schedule),
        counting=schedule.launch.setting.pmu_on,
    )


def _batches(schedule: Schedule, received: Ints, row: Ints) -> _Batches:
    thread = row_threads(schedule.launch)
    row = row[order_by(thread[row], received[row])]
    arrival = received[row]
    after_pause = np.diff(arrival, prepend=0) > _SAME_BATCH
    begins = run_starts(thread[row]) | (run_starts(schedule.launch.rows.task[row]) & after_pause)
    return _Batches(row, np.flatnonzero(begins), arrival)


def _hand_over(schedule: Schedule, batches: _Batches, late: Mask) -> _HandOver:
    """The parts that explain the gaps best. Of those that do about equally well, the most usual."""
    rows, size = schedule.launch.rows, len(schedule.start)
    producer, arrival, batch_rows = _first_consumers(schedule, batches, late)
    if not len(producer):
        return _USUAL if may_be_staged(schedule).any() else _HandOver(0, 0, 0)
    thread = row_threads(schedule.launch)
    order = order_by(thread, rows.end)
    new_thread = run_starts(thread[order])
    task, end, earlier_rows = rows.task[order], rows.end[order], place_in_run(new_thread)
    most_per_row = _MOST_PER_ROW if len(producer) >= FEWEST_HAND_OVERS else _USUAL.per_notice
    whole_gaps = without_outliers(arrival - schedule.end[producer])
    weight = 1 / (1 + _bystanders(schedule, producer, arrival)) ** 2
    weight /= weight.sum()

    def explained(per_notice: int) -> tuple[_HandOver, float]:
        """If each thread notices its rows in order of their end, at this cost. Also the misfit."""
        head_start = (len(order) - earlier_rows) * per_notice
        noticed = np.maximum(max_before(new_thread, end + head_start) - head_start, end) + per_notice
        gaps = whole_gaps - (max_by(task, noticed, size) - schedule.end)[producer]
        spread = batch_rows - weight @ batch_rows
        slope = (weight * spread) @ gaps / (weight @ spread**2) if np.ptp(batch_rows) else per_notice
        per_dispatch = max(min(float(slope), float((weight @ gaps) / (weight @ batch_rows)), most_per_row), 0)
        rest = gaps - per_dispatch * batch_rows
        fixed = max(float(weight @ rest), 0)
        return _HandOver(per_notice, round(per_dispatch), round(fixed)), float(weight @ np.abs(rest - fixed))

    tried = np.geomspace(1e-2, 1, _TRIED_COSTS) * min(float(weight @ whole_gaps), most_per_row)
    misfits = dict(explained(round(cost)) for cost in tried.tolist())
    bearable = _AS_GOOD * min(misfits.values()) + _SCATTER * (weight @ whole_gaps)
    return min((parts for parts, misfit in misfits.items() if misfit <= bearable), key=lambda parts: parts.oddity)


def _bystanders(schedule: Schedule, producer: Ints, arrival: Ints) -> Ints:
    """How many rows ended during each hand-over. They kept the threads busy, which the model will see for itself."""
    ends = np.sort(schedule.launch.rows.end)
    return np.searchsorted(ends, arrival, "right") - np.searchsorted(ends, schedule.end[producer], "right")


def _first_consumers(schedule: Schedule, batches: _Batches, late: Mask) -> tuple[Ints, Ints, Ints]:
    """For each producer's first consumer: the producer, and when the last batch began to arrive, and its size.

    The other consumers queued behind the first. A task ends with its last batch, so that is the one that counts.
    A consumer that may have been staged, held back by a MIX task or submitted late does not tell.
    """
    size, task = len(schedule.start), schedule.launch.rows.task[batches.row]
    batch = np.repeat(np.arange(len(batches.begins)), batches.sizes)
    arrival = batches.arrival[batches.begins][batch]
    gated = np.flatnonzero(schedule.gate[task] >= 0)
    first = argmin_by(schedule.gate[task[gated]], batches.arrival[gated], size)
    producer = np.flatnonzero(first >= 0)
    consumer = task[gated[first[producer]]]
    last = argmax_by(task, arrival, size)[consumer]

    is_mix = mix_tasks(schedule)
    mix_started = np.sort(schedule.launch.rows.start[is_mix[schedule.launch.rows.task]])
    mix_between = np.searchsorted(mix_started, arrival[last]) > np.searchsorted(mix_started, schedule.end[producer])
    is_plain = ~(late | may_be_staged(schedule))[consumer] & (is_mix[consumer] | ~mix_between)
    producer, last = producer[is_plain], last[is_plain]
    return producer, arrival[last], batches.sizes[batch[last]]
