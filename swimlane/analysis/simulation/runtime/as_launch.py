"""A simulated run as a launch, on which every figure and every trace works."""

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.schedule.chip import ON_AIC, ON_AIV, SLOTS
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.staging import has_flags
from swimlane.analysis.simulation.runtime.engine import Outcome
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.model import phase_kinds
from swimlane.model.columns import MISSING, Ints, Mask, factorize, marked, max_by, missing, order_by, pick
from swimlane.model.launch import Launch, Setting
from swimlane.model.tables import AIC, AIV, Edges, EdgeSource, Intervals, Phases, Rows, Steps, TaskKind, Tasks, Uploads


def as_launch(recorded: Schedule, program: Program, outcome: Outcome) -> Launch:
    """It begins when the recorded run does. It has the kinds of stamp that that run has, and no others."""
    launch = recorded.launch
    outcome = _delayed(outcome, max(recorded.run_start - int(outcome.start.min()), 0))
    remains = _remaining(program)
    index = np.cumsum(remains) - 1
    tasks = _tasks(launch, program).take(remains)
    sample, _ = factorize(program.edges.pred, program.edges.succ)
    return replace(
        launch,
        setting=_setting(launch, program),
        rows=_rows(launch, program, outcome, tasks, index),
        damaged_rows=Rows.of(0),
        phases=_transfer_polls(program, outcome),
        steps=_submissions(recorded, program, outcome, tasks, index),
        uploads=Uploads.of(0),
        lifecycle=Intervals.of(0),
        tasks=tasks,
        edges=Edges(
            pred=index[program.edges.pred[sample]],
            succ=index[program.edges.succ[sample]],
            sources=np.full(len(sample), EdgeSource.UNSPECIFIED, np.int64),
            orders=np.ones(len(sample), np.bool_),
        ),
        kernel_names=program.kernel_names,
        counters=None,
    )


def _delayed(outcome: Outcome, delay: int) -> Outcome:
    stamps = ("dispatch", "start", "end", "finish", "submitted")
    return replace(outcome, **{name: getattr(outcome, name) + delay for name in stamps})


def _remaining(program: Program) -> Mask:
    return ~marked(len(program.tasks), program.fused_away)


def _setting(launch: Launch, program: Program) -> Setting:
    chip, recorded = program.chip, launch.setting
    return Setting(
        generation=recorded.generation,
        level=min(recorded.level, 2),
        id_layout=recorded.id_layout,
        core_to_thread=tuple(map(chip.thread_of, chip.cores)),
        launched_cores=len(chip.cores),
        core_types=(AIC,) * chip.aic + (AIV,) * chip.aiv,
        clock_hz=recorded.clock_hz,
    )


def _tasks(launch: Launch, program: Program) -> Tasks:
    """The junctions that a change has added are dummy tasks, with ids after the launch's own."""
    recorded, shape, blocks = launch.tasks, program.tasks.shape, program.tasks.blocks
    added, flagged = np.arange(len(shape) - len(recorded)), program.tasks.flagged
    is_mix = (shape != ON_AIC) & (shape != ON_AIV)
    kind = np.where(
        blocks > 1, np.where(is_mix, TaskKind.SPMD_MIX, TaskKind.SPMD), np.where(is_mix, TaskKind.MIX, TaskKind.PLAIN)
    )
    listed_at = np.concatenate([recorded.listed_at, recorded.listed_at.max() + 1 + added])
    return Tasks.of(
        len(shape),
        id=np.concatenate([recorded.id, recorded.id[-1] + (added + 1).astype(np.uint64)]),
        kind=np.where(blocks > 0, kind, np.concatenate([recorded.kind, np.full(len(added), TaskKind.DUMMY)])),
        listed_at=listed_at if (recorded.listed_at >= 0).any() else missing(len(shape)),
        kernel_ids=_kernel_ids(program),
        has_kernel_ids=marked(len(shape), program.layout.task[program.rows.func_id >= 0]),
        block_num=np.where(blocks > 0, blocks, MISSING),
        early_dispatch=flagged.astype(np.int64) if flagged.any() or has_flags(launch) else missing(len(shape)),
    )


def _kernel_ids(program: Program) -> Ints:
    layout = program.layout
    slot = layout.part + (program.tasks.shape[layout.task] & ON_AIC == 0)
    kernel_ids = max_by(layout.task * len(SLOTS) + slot, program.rows.func_id, len(program.tasks) * len(SLOTS))
    return kernel_ids.reshape(-1, len(SLOTS))


def _rows(launch: Launch, program: Program, outcome: Outcome, tasks: Tasks, index: Ints) -> Rows:
    chip, task = program.chip, index[program.layout.task]
    core_id = max_by(np.array(chip.cores), np.arange(len(chip.cores)), len(SLOTS) * chip.clusters)[outcome.core]
    stamps = {"dispatch": outcome.dispatch, "finish": outcome.finish} if launch.rows.has_scheduler_timing.any() else {}
    rows = Rows.of(
        len(task),
        start=outcome.start,
        end=outcome.end,
        core_id=core_id,
        core_type=np.where(core_id < chip.aic, AIC, AIV),
        func_id=program.rows.func_id,
        task_id=tasks.id[task],
        task=task,
        **stamps,
    )
    return rows.take(order_by(rows.start, rows.end))


def _submissions(recorded: Schedule, program: Program, outcome: Outcome, tasks: Tasks, index: Ints) -> Steps:
    if not (recorded.submitted >= 0).any():
        return Steps.of(0)
    known = np.flatnonzero(_remaining(program))
    known = known[order_by(outcome.submitted[known])]
    return Steps.of(
        len(known),
        start=outcome.submitted[known],
        end=outcome.submitted[known],
        thread=np.zeros(len(known), np.int64),
        kind=np.zeros(len(known), np.int64),
        kind_names=(phase_kinds.SUBMIT,),
        task_id=tasks.id[index[known]],
        task=index[known],
        submit_idx=np.arange(len(known)),
    )


def _transfer_polls(program: Program, outcome: Outcome) -> Phases:
    """The records by which a transfer is known."""
    transfer = program.tasks.transfer
    finish = max_by(program.layout.task, outcome.finish, len(transfer))
    ended = np.sort(pick(finish + transfer, np.flatnonzero(transfer)))
    return Phases.of(
        len(ended),
        start=ended,
        end=ended,
        thread=np.zeros(len(ended), np.int64),
        kind=np.zeros(len(ended), np.int64),
        kind_names=(phase_kinds.ASYNC_POLL,),
        tasks_processed=np.ones(len(ended), np.int64),
    )
