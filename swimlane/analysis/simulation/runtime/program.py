"""What was run, without when or where: tasks, their blocks and their edges."""

from enum import IntEnum
from functools import cached_property

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.chip import (
    NO_CORE,
    ON_AIC,
    ON_AIV,
    ON_BOTH_AIV,
    SLOTS,
    Chip,
    chip_of,
    row_threads,
    slots_of,
)
from swimlane.analysis.schedule.holds import is_staged, starts_together
from swimlane.analysis.schedule.recorded import Links, Schedule
from swimlane.analysis.schedule.row_groups import block_of_row
from swimlane.analysis.schedule.staging import has_flags
from swimlane.analysis.schedule.transfers import transfer_time
from swimlane.analysis.simulation.runtime.costs import Costs
from swimlane.analysis.simulation.runtime.submissions import USUAL_PACE, submission_columns
from swimlane.model.columns import (
    Ints,
    Mask,
    count,
    distinct,
    fill_missing,
    marked,
    max_by,
    min_by,
    missing,
    order_by,
    place_in_run,
    run_starts,
)
from swimlane.model.tables import AIC, AIV, Table, TaskKind


class Role(IntEnum):
    """What a task is to the scheduler."""

    JUNCTION = 0  # added by a change to stand for edges; it takes no time, and staging passes through it
    KERNEL = 1  # it has blocks, unless a change has moved them to another task
    DUMMY = 2  # it runs on no core, and a thread retires it; a task that was predicated off is one too
    ALLOC = 3  # it only allocates, and is done as soon as it is submitted


class ProgramTasks(Table, frozen=True, eq=False, kw_only=True):
    """The launch's tasks under their own indices, then any that a change has added."""

    role: Ints
    shape: Ints  # see `chip`
    blocks: Ints
    turn: Ints  # of tasks that become ready together, the lowest is queued first
    together: Mask  # `sync_start`
    flagged: Mask  # it has the early-dispatch flag, which opens the way for its consumers
    predicated: Mask  # it has a predicate, so it is never staged
    transfer: Ints  # how long after its last finish its consumers are released
    submit_order: Ints  # the lowest is submitted first; of equals, the one with the lowest index
    submit_cost: Ints  # the orchestrator's own time for it; none is paid for a task that was fused into another
    links: Ints  # the number of producers for which that time is
    reads: Ints  # the task whose value the orchestrator waits for before it submits this one, if any
    anchor: Ints  # the task whose retirement it waits for, since a ring of unknown size is full, if any
    slots: Ints  # the size of its ring of task slots, if that was seen to fill; else 0

    @classmethod
    def junctions(cls, size: int) -> "ProgramTasks":
        numbers, no = np.zeros(size, np.int64), np.zeros(size, np.bool_)
        columns = dict.fromkeys(cls.__struct_fields__, numbers) | {"together": no, "flagged": no, "predicated": no}
        return cls.of(size, **columns | {"reads": missing(size), "anchor": missing(size)})

    @property
    def waiter(self) -> Mask:
        """The tasks that look like PyPTO's `defer_wait`: one AIV block that completes asynchronously."""
        return np.asarray((self.transfer > 0) & (self.shape == ON_AIV) & (self.blocks == 1))

    @property
    def rows_per_block(self) -> Ints:
        return np.array([len(slots_of(shape)) for shape in range(1 << len(SLOTS))])[self.shape]


class ProgramRows(Table, frozen=True, eq=False, kw_only=True):
    """Task by task; within a task, block by block; within a block, AIC first."""

    duration: Ints
    func_id: Ints


class RowLayout(Struct, frozen=True, eq=False):
    """Where each task's rows lie among a program's rows."""

    bounds: Ints  # those of task `t` are `bounds[t]:bounds[t + 1]`
    task: Ints
    block: Ints  # counted within the task
    part: Ints  # counted within the block

    @classmethod
    def of(cls, tasks: ProgramTasks) -> "RowLayout":
        rows_per_block = tasks.rows_per_block
        sizes = tasks.blocks * rows_per_block
        bounds = np.concatenate([[0], np.cumsum(sizes)])
        task = np.repeat(np.arange(len(tasks)), sizes)
        block, part = np.divmod(np.arange(len(task)) - bounds[task], rows_per_block[task])
        return cls(bounds, task, block, part)


class Program(Struct, frozen=True, eq=False, dict=True, kw_only=True):
    chip: Chip
    tasks: ProgramTasks
    rows: ProgramRows
    edges: Links
    kernel_names: dict[int, str]
    done_by: Ints  # for each of the launch's tasks, the task that does its work: itself, unless it was fused
    pace: int = USUAL_PACE  # the orchestrator's time for a task, where no record tells
    link_cost: int = 0  # its time for each producer of a task

    @cached_property
    def layout(self) -> RowLayout:
        return RowLayout.of(self.tasks)

    @cached_property
    def width(self) -> Ints:
        """How many blocks of each task can run at once."""
        return _widths(self.chip, self.tasks.shape)

    @cached_property
    def stageable(self) -> Mask:
        """The tasks that may be staged: each producer is flagged or only allocates, and one does more than that."""
        tasks, edges = self.tasks, self.edges
        edges = edges.where(tasks.role[edges.pred] != Role.ALLOC)
        is_junction = tasks.role == Role.JUNCTION
        waits = reached_from(~is_junction, edges, is_junction)
        is_barred = reached_from(~is_junction & ~tasks.flagged, edges, is_junction)
        return waits & ~is_barred & ~tasks.predicated & (tasks.blocks > 0)

    @property
    def is_submitted(self) -> Mask:
        """The tasks that the orchestrator knows of."""
        return np.asarray((self.tasks.role != Role.JUNCTION) & ~marked(len(self.tasks), self.fused_away))

    @property
    def fused_away(self) -> Ints:
        """The tasks that were fused into another."""
        return np.flatnonzero(self.done_by != np.arange(len(self.done_by)))


def reached_from(sources: Mask, edges: Links, is_junction: Mask) -> Mask:
    """The tasks to which an edge leads from one of `sources`, directly or through junctions."""
    reached = marked(len(sources), edges.succ[sources[edges.pred]])
    onward = edges.where(is_junction[edges.pred])
    while len(further := onward.succ[reached[onward.pred] & ~reached[onward.succ]]):
        reached[further] = True
    return reached


def program_of(schedule: Schedule, costs: Costs, *, slow: bool = False) -> Program:
    launch = schedule.launch
    chip = chip_of(launch)
    shape, blocks = shapes_and_blocks(schedule, chip)
    submissions = submission_columns(schedule, costs, _first_claim(schedule, costs), slow=slow)
    tasks = ProgramTasks(
        role=np.select([blocks > 0, launch.tasks.kind == TaskKind.ALLOC], [Role.KERNEL, Role.ALLOC], Role.DUMMY),
        shape=shape,
        blocks=blocks,
        turn=fill_missing(schedule.dispatch, schedule.start),
        together=starts_together(schedule) & (blocks <= _widths(chip, shape)),
        flagged=_flagged(schedule),
        predicated=_predicated(schedule),
        transfer=transfer_time(schedule),
        submit_order=submissions.order,
        submit_cost=submissions.cost,
        links=np.bincount(schedule.binding.succ, minlength=len(blocks)),
        reads=submissions.reads,
        anchor=submissions.anchor,
        slots=submissions.slots,
    )
    return Program(
        chip=chip,
        tasks=tasks,
        rows=_rows(schedule, tasks),
        edges=schedule.binding,
        kernel_names=dict(launch.kernel_names),
        done_by=np.arange(len(tasks)),
        pace=submissions.pace,
        link_cost=submissions.link,
    )


def _first_claim(schedule: Schedule, costs: Costs) -> int:
    """When a thread began on the batch of the run's first row. Without stamps, that is its task's rows there."""
    rows, thread = schedule.launch.rows, row_threads(schedule.launch)
    stamp = fill_missing(rows.dispatch, rows.task)
    further_rows = count((thread == thread[0]) & (stamp == stamp[0]) & (schedule.previous_row < 0)) - 1
    return schedule.run_start - costs.pickup - costs.dispatch.first_row - further_rows * costs.dispatch.per_row


def _widths(chip: Chip, shapes: Ints) -> Ints:
    width = np.zeros(len(shapes), np.int64)
    for shape in distinct(shapes[shapes != NO_CORE]).tolist():
        width[shapes == shape] = chip.width(shape)
    return width


def shapes_and_blocks(schedule: Schedule, chip: Chip) -> tuple[Ints, Ints]:
    """Each task's shape and its number of blocks, as its rows show them."""
    rows, tasks = schedule.launch.rows, schedule.launch.tasks
    on_aic = np.bincount(rows.task[rows.core_type == AIC], minlength=len(tasks))
    on_aiv = np.bincount(rows.task[rows.core_type == AIV], minlength=len(tasks))
    has_two_kernels = (tasks.kernel_ids[:, 1:] >= 0).all(axis=1)
    in_pairs = (has_two_kernels | (on_aic > 0)) & (on_aiv > np.maximum(on_aic, 1)) & (chip.aiv > 1)
    shape = np.where(on_aic > 0, ON_AIC, NO_CORE) | np.select([in_pairs, on_aiv > 0], [ON_BOTH_AIV, ON_AIV], NO_CORE)
    return shape, np.maximum(on_aic, np.where(in_pairs, (on_aiv + 1) // 2, on_aiv))


def _rows(schedule: Schedule, tasks: ProgramTasks) -> ProgramRows:
    """The blocks keep the order in which they were handed out. A row that a block lacks takes no time."""
    rows = schedule.launch.rows
    block = block_of_row(schedule)
    handed_out = min_by(block, fill_missing(rows.dispatch, rows.start), len(rows))[block]
    rows = rows.take(order_by(rows.task, rows.core_type, handed_out, block, rows.core_id))

    nth = place_in_run(run_starts(rows.task, rows.core_type))
    is_vector = rows.core_type == AIV
    aic_rows = (tasks.shape & ON_AIC)[rows.task]
    rows_per_block = tasks.rows_per_block[rows.task]
    nth_block, nth_part = np.divmod(nth, np.where(is_vector, rows_per_block - aic_rows, 1))
    layout = RowLayout.of(tasks)
    part = np.where(is_vector, aic_rows + nth_part, 0)
    place = np.asarray(layout.bounds[rows.task] + nth_block * rows_per_block + part, np.int64)
    size = len(layout.task)
    return ProgramRows(
        duration=np.maximum(max_by(place, rows.end - rows.start, size), 0), func_id=max_by(place, rows.func_id, size)
    )


def _flagged(schedule: Schedule) -> Mask:
    """As the graph says. Where it does not say, the producers of the tasks that were seen to be staged."""
    launch, edges = schedule.launch, schedule.binding
    if has_flags(launch):
        return np.asarray(launch.tasks.early_dispatch == 1)
    staged = marked(len(launch.tasks), launch.rows.task[is_staged(schedule)])
    return marked(len(launch.tasks), edges.pred[staged[edges.succ]])


def _predicated(schedule: Schedule) -> Mask:
    """A capture shows a predicate only where it was false. Other tasks of the same kernels are taken to have it too."""
    tasks = schedule.launch.tasks
    is_off, kernel = tasks.kind == TaskKind.PREDICATED_OFF, tasks.kernel_ids.max(axis=1)
    return np.asarray(is_off | ((kernel >= 0) & np.isin(kernel, kernel[is_off])))
