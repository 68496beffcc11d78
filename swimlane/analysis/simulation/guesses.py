"""The guesses at the unknowns under which a change is tried, and the recorded program under each of them."""

from collections.abc import Iterator
from typing import Literal, TypeAlias

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.schedule.holds import submission_anchor
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.analysis.simulation.changes.change import Changes
from swimlane.analysis.simulation.model import Model, model_of, submissions_of
from swimlane.analysis.simulation.runtime.program import Program, program_of
from swimlane.analysis.simulation.unknowns import LIKELIEST, Submissions, Unknowns, noise
from swimlane.model.columns import Ints, distinct, min_by, missing, order_by, pick

# The fields of `Unknowns`, and what remains when they are all known: the recorded run's `luck`, the waits that its
# `level` does not explain, its `peers`, and how well the `model` follows the scheduler.
Unknown: TypeAlias = Literal[
    "division", "block_cost", "overlap", "submissions", "seed", "crowding", "luck", "level", "peers", "model"
]

RACES = [replace(LIKELIEST, seed=seed) for seed in range(5)]  # with five, the median passes over two flukes

_OTHER_GUESSES: dict[Unknown, list[Unknowns]] = {
    "division": [
        Unknowns(division="equal"),
        Unknowns(division="neighbours"),
        *(Unknowns(division="random", seed=seed) for seed in range(3)),  # one draw may well be a mild one
    ],
    "block_cost": [Unknowns(block_cost=0), Unknowns(block_cost=2500)],  # the one kernel measured had 2.44 us
    "overlap": [Unknowns(overlap=0), Unknowns(overlap=1)],
}
_CROWDED = Unknowns(crowding=0.01)  # seen on hardware, though not in every kernel
_JITTER = 0.05  # the most by which a row's time differs between two runs, as a share
_LONG_ROW = 20_000  # nanoseconds; in a longer one, chance evens out, so that its jitter grows only as a root
_STALLS_THAT_SETTLE = 8  # an orchestrator that went on just after a task ended this often does wait for tasks
_LONG_PAUSE = 20  # times the median time between submissions; a shorter one is the orchestrator's own work


def other_guesses(run: Schedule, changes: Changes) -> Iterator[tuple[Unknown, Unknowns]]:
    """Each differs from the likeliest in one unknown on which these changes can turn."""
    for unknown, guesses in _OTHER_GUESSES.items():
        if any(unknown in change.turns_on for change in changes):
            yield from ((unknown, guess) for guess in guesses)
    if changes:
        yield "crowding", _CROWDED
    yield from (("submissions", Unknowns(submissions=guess)) for guess in _other_submissions(run))
    if not submissions_of(run):
        yield "level", Unknowns(slow=True)


def model_under(schedule: Schedule, unknowns: Unknowns) -> Model:
    """The unchanged program. It is run once, however many changes are held against it."""
    models = _models(schedule)
    key = Unknowns(submissions=unknowns.submissions, slow=unknowns.slow, seed=unknowns.seed)
    if key not in models:
        model = model_of(schedule)
        if key.slow:
            slowed = program_of(schedule, model.costs, slow=True)
            model = replace(model, program=slowed) if slowed.pace > model.program.pace else model
        reads = model.program.tasks.reads
        if key.submissions == "follow":
            model = model.with_waits(_anchors(model), reads)
        elif key.submissions == "keep":
            model = model.with_waits(missing(len(reads)), missing(len(reads)) if schedule.guesses_reads else reads)
        if key.seed:
            model = replace(model, program=_with_jitter(model.program, key.seed), unknowns=key)
        models[key] = model
    return models[key]


@once_per_schedule
def _models(schedule: Schedule) -> dict[Unknowns, Model]:
    return {LIKELIEST: model_of(schedule)}


@once_per_schedule
def _other_submissions(run: Schedule) -> list[Submissions]:
    """What seems a wait for a task may be the orchestrator's own work, and a long pause that seems none may be one."""
    anchor, submitted = submission_anchor(run), run.submitted
    waits = distinct(anchor[anchor >= 0])
    ends_a_wait = min_by(anchor[anchor >= 0], submitted[anchor >= 0], len(run.launch.rows))[waits]
    resumed = _after_long_pauses(submitted[submitted >= 0])
    is_open: dict[Submissions, bool] = {
        "keep": 0 < len(waits) < _STALLS_THAT_SETTLE,
        "follow": bool((~np.isin(resumed, ends_a_wait) & (resumed > run.launch.rows.end.min())).any()),
    }
    return [guess for guess in is_open if is_open[guess]]


def _after_long_pauses(submitted: Ints) -> Ints:
    times = distinct(submitted)
    pause = np.diff(times)
    return times[1:][pause > _LONG_PAUSE * np.sort(pause)[len(pause) // 2]] if len(pause) else pause


def _with_jitter(program: Program, seed: int) -> Program:
    """Seeds come in pairs with opposite jitter, so that a tie is sure to fall both ways."""
    rows, (pair, is_opposite) = program.rows, divmod(seed + 1, 2)
    reach = _JITTER * np.minimum(rows.duration, np.sqrt(rows.duration * float(_LONG_ROW)))
    duration = rows.duration + np.rint(reach * noise(len(rows), pair) * (-1 if is_opposite else 1)).astype(np.int64)
    return replace(program, rows=replace(rows, duration=duration))


def _anchors(model: Model) -> Ints:
    """Each long pause of the orchestrator is a wait for the last task that retired in it."""
    submitted, done = model.outcome.submitted, model.outcome.done
    in_order = order_by(done)
    in_order = in_order[model.program.tasks.blocks[in_order] > 0]
    awaited = pick(in_order, np.searchsorted(done[in_order], submitted) - 1)
    return np.where(np.isin(submitted, _after_long_pauses(submitted)), awaited, model.program.tasks.anchor)
