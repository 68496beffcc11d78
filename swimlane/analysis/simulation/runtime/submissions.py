"""The two ways in which submissions can answer a change. In the unchanged program, both give the same run."""

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.simulation.runtime.engine import Outcome
from swimlane.analysis.simulation.runtime.program import Program
from swimlane.model.columns import max_by, missing, order_by, pick


def keeping_their_times(program: Program, outcome: Outcome) -> Program:
    """The orchestrator goes at its own pace."""
    tasks = replace(program.tasks, anchor=missing(len(program.tasks)), submit_delay=outcome.submitted)
    return replace(program, tasks=tasks)


def following_the_run(program: Program, outcome: Outcome) -> Program:
    """The orchestrator waits for room: each submission keeps its distance from the last retirement before it."""
    retired = max_by(program.layout.task, outcome.finish, len(program.tasks))
    retired = np.where(retired >= 0, retired + program.tasks.transfer, retired)
    in_order = order_by(retired)[np.count_nonzero(retired < 0) :]
    anchor = pick(in_order, np.searchsorted(retired[in_order], outcome.submitted) - 1)
    delay = outcome.submitted - np.maximum(pick(retired, anchor), 0)
    return replace(program, tasks=replace(program.tasks, anchor=anchor, submit_delay=delay))
