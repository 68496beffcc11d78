"""The layers of a model: repeats in the order of its kernels that also run one after the other.

A loop over heads, blocks or batches repeats too. It is no layers if its turns overlap in time, hardly depend on each
other, or hold only a small part of the run. A strictly serial loop that fills the run cannot be told from layers.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from swimlane.analysis.schedule.dag import longest_paths
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.row_groups import families_of
from swimlane.analysis.stretches.intervals import Tiling, median_by
from swimlane.analysis.stretches.repeats import (
    KernelSequence,
    Repeats,
    can_hold_layers,
    last_end,
    marks_among,
    proposed_marks,
    regular_repeats,
)
from swimlane.model.columns import (
    MISSING,
    Floats,
    Ints,
    distinct,
    fill_missing,
    marked,
    max_by,
    median,
    min_by,
    missing,
    order_by,
    sum_by,
)
from swimlane.model.errors import SwimlaneError
from swimlane.model.names import require_kernels
from swimlane.model.values import Option

_COUNTS_TRIED = 8  # numbers of repeats; it bounds the time of the search
_MOSTLY = 0.7  # the share that must run in turn; the rest allows for prefetches and overlap at the bounds
_LEAST_SHARE_OF_RUN = 0.4  # a prologue and a large head may take the rest; repeats that take less are a loop
_LEAST_DEPENDENT_SHARE = 0.5  # of a layer's time, in tasks that need the layer before
_LAYERS_SAMPLED = 5  # for that share, since each takes a walk through the graph

# By how much an outlier exceeds the median of its kind:
_OUTLIER_DEVIATIONS = 7  # median absolute deviations, which is nearly five standard deviations
_LEAST_EXCESS = 0.05  # less is not worth a tuner's look, however even the others are
_LEAST_EXCESS_AT_AN_END = 0.15  # where no neighbour overlaps with a layer and takes some of its time
_FEW_LAYERS = 8  # too few to show their spread...
_LEAST_EXCESS_AMONG_FEW = 0.2  # ...so only an excess beyond any usual jitter counts


class Layers(Tiling, frozen=True, eq=False):
    """Before the layers lies the prologue, after them the epilogue."""

    kind: Ints  # layers of the same kernels are one kind; 0 is the commonest
    of_task: Ints  # by the program, though a task may run ahead of its layer; `MISSING` outside the layers
    marker: str  # the kernel with which the first layer begins

    def __len__(self) -> int:
        return len(self.kind)

    @property
    def duration(self) -> Ints:
        return np.diff(self.bounds)

    @property
    def usual_duration(self) -> Ints:
        """For each layer, the median of its kind."""
        return median_by(self.kind, self.duration, len(self))[self.kind]

    @property
    def typical(self) -> int:
        """The median layer of the commonest kind."""
        return int(np.flatnonzero((self.kind == 0) & (self.duration == self.usual_duration))[0])

    @property
    def outliers(self) -> Ints:
        """The layers that take longer than their kind's spread explains, the largest excess first."""
        excess = self.duration - self.usual_duration
        relative: Floats = excess / np.maximum(self.usual_duration, 1)
        least = np.full(len(self), _LEAST_EXCESS)
        least[[0, -1]] = _LEAST_EXCESS_AT_AN_END
        if len(self) < _FEW_LAYERS:
            least[:] = _LEAST_EXCESS_AMONG_FEW
        slow = np.flatnonzero(relative > np.maximum(least, _OUTLIER_DEVIATIONS * median(np.abs(relative))))
        return slow[order_by(-excess[slow])]


def find_layers(schedule: Schedule) -> Layers | None:
    """None if nothing repeats, or only a loop whose turns do not follow from each other."""
    if not len(schedule.launch.rows):
        return None
    tasks = _program_order(schedule)
    for repeats in _repeats_among(schedule, tasks):
        for candidate in _with_neighbours(schedule, tasks, repeats):
            layers = _place_in_time(schedule, tasks, candidate)
            if _run_in_turn(schedule, layers) and not _is_loop(schedule, layers):
                return layers
    return None


def layers_by(schedule: Schedule, pattern: str) -> Layers:
    """A layer begins at each task, or burst of tasks, of this kernel, family or glob."""
    kernels = schedule.launch.kernels
    is_marking = kernels.rows_named(set(require_kernels(pattern, kernels.names)))
    is_marker = marked(len(schedule.start), schedule.launch.rows.task[is_marking])
    tasks = _program_order(schedule)
    places = np.flatnonzero(is_marker[tasks])
    *_, program = _programs(schedule, tasks)
    for marks in [*marks_among(places), places]:
        if len(marks) > 1 and _follow_each_other(schedule, tasks[marks]):
            repeats = Repeats(program, np.append(marks, last_end(program, marks, int(marks[-1]))))
            return _place_in_time(schedule, tasks, repeats)
    raise SwimlaneError(
        f"'{pattern}' does not mark layers: it runs once, or its tasks run side by side. "
        f"Give {Option('layer_by')} the kernel with which each layer begins."
    )


def _program_order(schedule: Schedule) -> Ints:
    """The timed tasks as they were submitted, which is the same in every layer; failing that, as they started."""
    tasks, timed = schedule.launch.tasks, np.flatnonzero(schedule.launch.timed)
    by_start = timed[order_by(schedule.start[timed])]
    submitter = fill_missing(tasks.parent[by_start], by_start)
    turn = tasks.listed_at[submitter]
    if turn.min() < 0:
        turn = schedule.submitted[submitter]
    return by_start[order_by(turn)] if turn.min() >= 0 else by_start


def _programs(schedule: Schedule, tasks: Ints) -> Iterator[KernelSequence]:
    """By kernel, and then by family: a compiler that unrolls the layers numbers each one's copy of a kernel."""
    rows, kernel = schedule.launch.rows, schedule.kernel[tasks]
    work = sum_by(rows.task, rows.end - rows.start, len(schedule.start))[tasks]
    by_kernel = KernelSequence.of(kernel, work)
    yield by_kernel
    by_family = KernelSequence.of(families_of(schedule).of_kernel[kernel], work)
    if 1 < by_family.kernel_count < by_kernel.kernel_count:
        yield by_family


def _repeats_among(schedule: Schedule, tasks: Ints) -> Iterator[Repeats]:
    """The regular ones, the finest first; but those that cut layers in two only if there are no others."""
    for program in _programs(schedule, tasks):
        proposals = islice(_promising_marks(schedule, tasks, program), _COUNTS_TRIED)
        doubtful = []
        for repeats in filter(None, (regular_repeats(program, marks) for marks in proposals)):
            if repeats.has_a_split or repeats.are_halves:
                doubtful.append(repeats)
            else:
                yield repeats
        yield from doubtful


def _promising_marks(schedule: Schedule, tasks: Ints, program: KernelSequence) -> Iterator[Ints]:
    """For each number of repeats, the first proposal that passes the checks that cost little."""
    counts_given = set()
    for marks in proposed_marks(program):
        is_new = len(marks) not in counts_given
        if is_new and can_hold_layers(program, marks) and _follow_each_other(schedule, tasks[marks]):
            counts_given.add(len(marks))
            yield marks


def _with_neighbours(schedule: Schedule, tasks: Ints, repeats: Repeats) -> Iterator[Repeats]:
    """First joined with the repeats right before and after, whose kind may share no kernel with them; then alone."""
    bounds = repeats.bounds
    first, last = bounds[[0, -1]]
    if first:
        before = (each.bounds for each in _repeats_among(schedule, tasks[:first]) if each.bounds[-1] == first)
        bounds = np.concatenate([next(before, bounds[:1])[:-1], bounds])
    if last < len(tasks):
        after = (last + each.bounds for each in _repeats_among(schedule, tasks[last:]) if each.bounds[0] == 0)
        bounds = np.concatenate([bounds, next(after, bounds[-1:])[1:]])
    if len(bounds) > len(repeats.bounds):
        yield Repeats(repeats.program, bounds)
    yield repeats


def _follow_each_other(schedule: Schedule, tasks: Ints) -> bool:
    return bool(np.mean(schedule.start[tasks[1:]] >= schedule.end[tasks[:-1]]) >= _MOSTLY)


def _place_in_time(schedule: Schedule, tasks: Ints, repeats: Repeats) -> Layers:
    """A layer begins when the one before it is done and one of its own tasks runs.

    So neither a task that runs ahead, such as a prefetch, nor one that nothing waits for moves a bound.
    Parts are numbered from the prologue, 0, to the epilogue.
    """
    parts = len(repeats) + 2
    part = np.repeat(np.arange(parts), np.diff(repeats.bounds, prepend=0, append=len(tasks)))
    part_of_task = missing(len(schedule.start))
    part_of_task[tasks] = part
    start, end = schedule.start[tasks], schedule.end[tasks]

    gate = schedule.gate[tasks]
    awaited = gate[(gate >= 0) & (part - part_of_task[gate] <= 1)]
    done = fill_missing(max_by(part_of_task[awaited], schedule.end[awaited], parts), max_by(part, end, parts))
    done_before = np.maximum.accumulate(np.concatenate([[schedule.run_start], done[:-1]]))
    remains = end > done_before[part]
    begins = np.maximum(done_before, min_by(part[remains], start[remains], parts))
    if repeats.bounds[-1] == len(tasks):
        begins[-1] = schedule.run_end

    return Layers(
        bounds=np.maximum.accumulate(begins[1:]),
        kind=_kinds(repeats),
        of_task=np.where((part_of_task > 0) & (part_of_task < parts - 1), part_of_task - 1, MISSING),
        marker=schedule.kernel_name(int(tasks[repeats.bounds[0]])),
    )


def _kinds(repeats: Repeats) -> Ints:
    """The first and the last layer may well be one of a kind. Any other such is the kind before it, gone astray."""
    if not can_hold_layers(repeats.program, repeats.bounds[:-1]):
        return np.zeros(len(repeats), np.int64)
    kind = repeats.kind
    stays = np.bincount(kind)[kind] > 1
    stays[[0, -1]] = True
    like: Ints = kind[np.maximum.accumulate(np.where(stays, np.arange(len(kind)), 0))]
    return like


def _run_in_turn(schedule: Schedule, layers: Layers) -> bool:
    """Whether the layers make up much of the run, and their tasks mostly run within their own layer's time."""
    if layers.duration.sum() < _LEAST_SHARE_OF_RUN * schedule.makespan:
        return False
    task = np.flatnonzero(layers.of_task >= 0)
    layer, start, end = layers.of_task[task], schedule.start[task], schedule.end[task]
    within = np.minimum(end, layers.end[layer]) - np.maximum(start, layers.start[layer])
    keeps_to_it = sum_by(layer, np.maximum(within, 0), len(layers)) >= _MOSTLY * sum_by(layer, end - start, len(layers))
    return bool(keeps_to_it.mean() >= _MOSTLY)


def _is_loop(schedule: Schedule, layers: Layers) -> bool:
    """Whether the graph shows that most of a repeat could run without the one before. A few repeats stand for all.

    That is a loop over heads or batches, whose turns at most add up their results in order. Of repeats without any
    edge from outside, the graph says nothing.
    """
    links, dependent_shares = schedule.acyclic, []
    into = layers.of_task[links.succ]
    for layer in sorted({1 + (len(layers) - 1) * nth // _LAYERS_SAMPLED for nth in range(_LAYERS_SAMPLED)}):
        own = links.where(into == layer)
        producer = schedule.stands_for[own.pred]
        from_outside = (producer >= 0) & (layers.of_task[producer] != layer)
        if from_outside.any():
            nodes, (pred, succ) = _renumber(fill_missing(producer, own.pred), own.succ)  # a dummy cuts no chain
            follows = marked(len(nodes), succ[from_outside & (layers.of_task[producer] >= 0)])
            depends = longest_paths(pred, succ, np.zeros_like(nodes), follows.astype(np.int64)) > 0
            members = np.flatnonzero(layers.of_task == layer)
            time = schedule.end[members] - schedule.start[members]
            is_dependent = marked(len(schedule.start), nodes[depends])[members]
            dependent_shares.append(time[is_dependent].sum() / max(time.sum(), 1))
    return bool(dependent_shares) and median(dependent_shares) < _LEAST_DEPENDENT_SHARE


def _renumber(pred: Ints, succ: Ints) -> tuple[Ints, Ints]:
    nodes = distinct(np.concatenate([pred, succ]))
    return nodes, np.searchsorted(nodes, [pred, succ])
