"""Which scheduler thread served each row, and in which of its phases; and what the orchestrator submitted."""

import numpy as np

from swimlane.model import phase_kinds
from swimlane.model.columns import MISSING, Ints, Mask, argmax_by, count, distinct, factorize, missing, pick
from swimlane.model.launch import Launch


def threads_by_dispatches(launch: Launch) -> Ints:
    """For each core that has rows, the thread whose dispatch phases hold most of its dispatches."""
    cores, dispatching = launch.cores, launch.phases.is_kind(*phase_kinds.DISPATCHING)
    if not dispatching.any():
        return missing(len(cores))
    voters, votes = [], []
    for thread, phases in _by_thread(launch, dispatching):
        voters.append(cores.of_row[_holding(launch, phases, launch.rows.dispatch) >= 0])
        votes.append(np.full(len(voters[-1]), thread))
    core, vote = np.concatenate(voters), np.concatenate(votes)
    sample, ballot = factorize(core, vote)
    return pick(vote[sample], argmax_by(core[sample], np.bincount(ballot), len(cores)))


def phase_holding(launch: Launch, kinds: tuple[str, ...], thread: Ints, time: Ints) -> Ints:
    """For each (thread, time), the phase of one of these kinds that holds it."""
    result = missing(len(time))
    for number, phases in _by_thread(launch, launch.phases.is_kind(*kinds)):
        asked = np.flatnonzero(thread == number)
        result[asked] = _holding(launch, phases, time[asked])
    return result


def _by_thread(launch: Launch, wanted: Mask) -> list[tuple[int, Ints]]:
    index = np.flatnonzero(wanted)
    thread = launch.phases.thread[index]
    threads = distinct(thread)
    return list(zip(threads.tolist(), np.split(index, np.searchsorted(thread, threads))[1:], strict=True))


def _holding(launch: Launch, phases: Ints, time: Ints) -> Ints:
    """The first of one thread's phases that holds each time, ends included."""
    start, end = launch.phases.start[phases], launch.phases.end[phases]
    first = np.minimum(np.searchsorted(np.maximum.accumulate(end), time), len(phases) - 1)
    return np.where((start[first] <= time) & (time <= end[first]), phases[first], MISSING)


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
