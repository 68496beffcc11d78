"""Which scheduler thread served each row, and in which of its phases; and what the orchestrator submitted."""

import numpy as np

from swimlane.model import phase_kinds
from swimlane.model.columns import (
    MISSING,
    Ints,
    argmax_by,
    count,
    distinct,
    factorize,
    max_before,
    missing,
    pick,
    run_starts,
    search_in_groups,
)
from swimlane.model.launch import Launch


def threads_by_dispatches(launch: Launch) -> Ints:
    """For each core that has rows, the thread whose dispatch phases hold most of its dispatches."""
    cores, dispatching = launch.cores, launch.phases.is_kind(*phase_kinds.DISPATCHING)
    if not dispatching.any():
        return missing(len(cores))
    row, voters, votes = np.arange(len(launch.rows)), [], []
    for thread in distinct(launch.phases.thread[dispatching]).tolist():
        phase = phase_holding(launch, phase_kinds.DISPATCHING, row, np.full(len(row), thread), launch.rows.dispatch)
        voters.append(cores.of_row[phase >= 0])
        votes.append(np.full(len(voters[-1]), thread))
    core, vote = np.concatenate(voters), np.concatenate(votes)
    sample, ballot = factorize(core, vote)
    return pick(vote[sample], argmax_by(core[sample], np.bincount(ballot), len(cores)))


def phase_holding(launch: Launch, kinds: tuple[str, ...], row: Ints, thread: Ints, time: Ints) -> Ints:
    """For each row with a thread and a time, that thread's first phase of these kinds that holds it, ends included."""
    phases = launch.phases
    phase = np.flatnonzero(phases.is_kind(*kinds))
    if not len(phase):
        return missing(len(row))
    lane, asked_lane = thread_lanes(launch, phase, row, thread)
    end = phases.end[phase]
    reached = np.maximum(max_before(run_starts(lane), end), end)
    first = np.minimum(search_in_groups(lane, reached, asked_lane, time), len(phase) - 1)
    holds = (lane[first] == asked_lane) & (phases.start[phase[first]] <= time) & (time <= end[first])
    return np.where(holds, phase[first], MISSING)


def thread_lanes(launch: Launch, phase: Ints, row: Ints, thread: Ints) -> tuple[Ints, Ints]:
    """A rising number for each launch and thread of these phases, and that of each row's thread if it is among them."""
    of_phase, own_thread = launch.phase_segments.launch[phase], launch.phases.thread[phase]
    starts = run_starts(of_phase, own_thread)
    of_lane, lane_thread, of_row = of_phase[starts], own_thread[starts], launch.row_segments.launch[row]
    lane = np.minimum(search_in_groups(of_lane, lane_thread, of_row, thread), len(of_lane) - 1)
    return np.cumsum(starts) - 1, np.where((of_lane[lane] == of_row) & (lane_thread[lane] == thread), lane, MISSING)


def submissions(launch: Launch) -> int | None:
    """Each submission ends with one record: the whole call, or its last step."""
    steps, summary = launch.steps, launch.setting.orchestrator_summary
    if not len(steps):
        return summary.submissions if summary else None
    return (
        count(steps.is_kind(phase_kinds.SUBMIT))
        or count(steps.is_kind(phase_kinds.FANIN))
        or len(distinct(steps.submit_idx))
    )
