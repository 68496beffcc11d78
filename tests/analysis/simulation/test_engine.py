"""Each of the runtime's rules, on a program that is small enough to schedule by hand."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

from swimlane.analysis.schedule.chip import ON_AIC, ON_AIV, ON_BOTH_AIV, Chip, chip_of
from swimlane.analysis.schedule.recorded import Links
from swimlane.analysis.simulation.model import model_of
from swimlane.analysis.simulation.runtime.costs import Costs, Service
from swimlane.analysis.simulation.runtime.crowding import crowded
from swimlane.analysis.simulation.runtime.engine import run_program
from swimlane.analysis.simulation.runtime.program import Program, ProgramRows, ProgramTasks, Role
from swimlane.pipeline.run import load_run
from tests.support.chips import Task, chip_capture

MIX = ON_AIC | ON_BOTH_AIV
COSTS = Costs(
    notice=Service(per_row=1),
    complete=0,
    release=0,
    dispatch=Service(per_row=1),
    dummy=3,
    pickup=2,
    send=0,
    switch=0,
    resume=0,
    rows_per_core=2,
    in_batches=True,
    hand_overs=10,
    counting=False,
)


def task(shape, blocks=1, time=100, after=(), **columns):
    return {"shape": shape, "blocks": blocks, "time": time, "after": after, "role": Role.KERNEL} | columns


def dummy(after):
    return task(0, 0, after=after, role=Role.DUMMY)


def program(tasks, clusters=2, threads=2):
    table = ProgramTasks.junctions(len(tasks))
    columns = {
        name: np.array([each.get(name, getattr(table, name)[0]) for each in tasks])
        for name in ProgramTasks.__struct_fields__
    }
    table = replace(table, **columns | {"turn": np.arange(len(tasks))})
    duration = np.repeat([each["time"] for each in tasks], table.blocks * table.rows_per_block)
    edges = np.array(sorted((pred, succ) for succ, each in enumerate(tasks) for pred in each["after"]), np.int64)
    return Program(
        chip=Chip(clusters, 2 * clusters, threads),
        tasks=table,
        rows=ProgramRows(duration=duration, func_id=np.zeros_like(duration)),
        edges=Links(*edges.reshape(-1, 2).T),
        kernel_names={},
        done_by=np.arange(len(tasks)),
    )


def run(*tasks, costs=COSTS, **chip):
    return run_program(program(tasks, **chip), costs)


def test_one_thread_claims_what_its_idle_cores_hold_and_notices_it_all():
    outcome = run(task(ON_AIV, 4), clusters=4)
    assert outcome.dispatch.tolist() == [4] * 4
    assert outcome.finish.tolist() == [107, 108, 109, 110]


def test_only_the_rest_goes_to_another_thread():
    assert run(task(ON_AIV, 5), clusters=4).dispatch.tolist() == [4, 4, 4, 4, 1]


def test_a_batch_holds_several_tasks_and_pays_for_each():
    costs = replace(COSTS, dispatch=Service(per_row=1, per_task=10))
    assert run(task(ON_AIV), task(ON_AIV), costs=costs).dispatch.tolist() == [22, 22]
    assert run(task(ON_AIV, 2), costs=costs).dispatch.tolist() == [12, 12]


def test_a_runtime_without_batches_deals_the_blocks_out():
    assert run(task(ON_AIV, 4), clusters=4, costs=replace(COSTS, in_batches=False)).dispatch.tolist() == [1, 1, 2, 2]


def test_a_block_queues_on_a_busy_core_only_if_none_is_idle_and_stays_there():
    outcome = run(task(ON_AIC, time=500), task(ON_AIC, time=50, submit_cost=10), task(ON_AIC, submit_cost=1))
    assert outcome.core[1] != outcome.core[0] == outcome.core[2]
    assert outcome.start.tolist() == [3, 13, 503]


def test_a_waiting_mix_task_holds_back_a_block_for_an_idle_core():
    """The AIC core is full, so the MIX task waits until the first row on it is noticed."""
    tasks = task(ON_AIC, 2), task(MIX, submit_cost=10), task(ON_AIV, submit_cost=1)
    outcome = run(*tasks, clusters=1, threads=1)
    assert outcome.dispatch[-1] > outcome.dispatch[2] > outcome.finish[0] == 104


def test_a_drain_stops_every_dispatch_and_dummy_until_the_task_fits():
    tasks = task(ON_AIC), task(ON_AIC, 2, together=True, submit_cost=10), task(ON_AIV, submit_cost=1), dummy([])
    outcome = run(*tasks)
    assert outcome.start[1] == outcome.start[2] > outcome.finish[0] == 104
    assert min(outcome.dispatch[3], outcome.done[3]) >= 104


def test_a_drain_does_not_begin_without_an_idle_place():
    outcome = run(task(ON_AIC, 2), task(ON_AIC, 2, together=True, submit_cost=10), task(ON_AIV, submit_cost=1))
    assert outcome.dispatch[-1] == 12


def test_a_staged_sync_start_task_waits_behind_running_rows():
    outcome = run(task(ON_AIV, flagged=True), task(ON_AIC, time=300), task(ON_AIC, 2, after=[0], together=True))
    assert outcome.dispatch[2:].max() < outcome.end[0]
    assert outcome.start[2:].tolist() == [outcome.finish[1]] * 2


def test_a_staged_task_starts_when_its_producer_is_noticed_and_staging_runs_one_task_ahead():
    outcome = run(task(ON_AIC, flagged=True), task(ON_AIV, after=[0], flagged=True), task(ON_AIV, after=[1]))
    assert outcome.dispatch[1] < outcome.start[0] < outcome.finish[0] == outcome.start[1] <= outcome.dispatch[2]


@pytest.mark.parametrize(
    ("tasks", "costs"),
    [
        ([task(ON_AIC), task(ON_AIV, after=[0])], COSTS),
        ([task(ON_AIC, flagged=True), dummy([0]), task(ON_AIV, after=[1])], COSTS),
        ([task(ON_AIC, flagged=True), task(ON_AIC, 40, time=20), task(ON_AIV, after=[0])], COSTS),
        ([task(ON_AIC, flagged=True), task(ON_AIV, after=[0], predicated=True)], COSTS),
        ([task(ON_AIC, flagged=True), task(ON_AIV, after=[0])], replace(COSTS, counting=True)),
    ],
    ids=["no flag", "dummy", "ready queue", "predicate", "counters"],
)
def test_where_staging_stops(tasks, costs):
    outcome = run(*tasks, costs=costs)
    assert outcome.dispatch[-1] > outcome.finish[0]


def test_every_task_after_a_read_waits_for_the_value():
    outcome = run(task(ON_AIC), task(ON_AIV, reads=0, submit_cost=5), task(ON_AIV, submit_cost=5))
    assert outcome.submitted.tolist() == [0, 109, 114]


def test_an_orchestrator_that_would_wait_for_a_later_task_goes_on():
    assert run(task(ON_AIC, anchor=1), task(ON_AIV)).start.min() > 0


def test_the_seed_decides_who_wins_a_race():
    chain = program([task(ON_AIC, after=[at - 1] if at else []) for at in range(20)])
    first, again, other = (run_program(chain, COSTS, seed).core.tolist() for seed in (0, 0, 1))
    assert first == again != other


def random_program(chance):
    clusters, tasks = chance.randint(1, 5), []
    for at in range(chance.randint(2, 25)):
        after = chance.sample(range(at), min(at, chance.randrange(3)))
        shape, blocks = chance.choice([ON_AIC, ON_AIV, ON_BOTH_AIV, ON_AIC | ON_AIV, MIX]), chance.choice([1, 2, 3, 9])
        kernel = task(shape, blocks, chance.choice([0, 5, 100]), after, flagged=chance.random() < 0.7)
        kernel |= {"together": blocks <= clusters and chance.random() < 0.4, "transfer": chance.choice([0, 0, 0, 50])}
        without_core = dummy(after) | {"role": chance.choice([Role.DUMMY, Role.JUNCTION, Role.ALLOC])}
        submission = {"submit_cost": chance.choice([0, 0, 20]), "reads": at - 1 if chance.random() < 0.05 else -1}
        tasks.append((kernel if not at or chance.random() < 0.8 else without_core) | submission)
    return program(tasks, clusters, chance.randint(1, 4))


def test_any_program_runs_to_its_end_in_order_and_with_one_row_at_a_time_on_a_core():
    free = replace(COSTS, notice=Service(per_row=0), dispatch=Service(per_row=0), dummy=0, pickup=0)
    for seed in range(300):
        chance = random.Random(seed)
        costs = replace(chance.choice([COSTS, free]), rows_per_core=chance.choice([1, 2, 2]), in_batches=seed % 5 > 0)
        made = random_program(chance)
        outcome = run_program(made, costs, seed)
        assert min(outcome.done.min(), outcome.finish.min()) >= 0, seed
        assert ((outcome.dispatch <= outcome.start) & (outcome.end <= outcome.finish)).all(), seed
        for pred, succ in zip(made.edges.pred, made.edges.succ, strict=True):
            assert (outcome.start[made.layout.task == succ] >= outcome.done[pred]).all(), seed
        order = np.lexsort((outcome.end, outcome.start, outcome.core))
        assert (outcome.start[order][1:] >= outcome.end[order][:-1])[np.diff(outcome.core[order]) == 0].all(), seed


def model(folder, tasks, **options):
    return model_of(load_run(chip_capture(folder, tasks, **options)).schedules[0])


def test_rows_slow_down_only_when_their_company_grows(tmp_path):
    tasks = [Task("a", [(at, 10 * at, 10 * at + 10)], [at - 1] if at else []) for at in range(3)]
    recorded = model(tmp_path, tasks, clusters=3)
    at_once = replace(
        recorded, program=replace(recorded.program, edges=recorded.program.edges.where(np.zeros(2, bool)))
    )
    for each, time in ((recorded, 10_000), (at_once, 12_000)):
        slowed = crowded(each.program, each.outcome, (recorded.program, recorded.outcome), per_core=0.1)
        assert slowed.rows.duration.tolist() == [time] * 3


def stamped(core, start, time):
    return [(core, start, start + time, start - 1, start + time + 0.5)]


def test_a_task_that_goes_out_just_after_an_unrelated_one_is_taken_to_wait_for_it(tmp_path):
    tasks = [Task("a", stamped(0, 1, 5)), Task("b", stamped(0, 8, 100), [0]), Task("c", stamped(2, 111, 5))]
    inferred = model(tmp_path, tasks)
    assert inferred.program.tasks.anchor.tolist() == [-1, -1, 1]
    assert inferred.fit.error_pct == pytest.approx(0, abs=1)


def test_a_slow_orchestrator_shows_in_the_dispatches(tmp_path):
    inferred = model(tmp_path, [Task("a", stamped(2 + at % 4, 1 + 30 * at, 5)) for at in range(12)])
    assert np.median(inferred.program.tasks.submit_cost) == pytest.approx(30_000, rel=0.05)
    assert inferred.costs.hand_over < 5000


@pytest.mark.parametrize(("clusters", "threads"), [(24, 3), (32, 4)])
def test_a_capture_that_names_no_threads_has_its_chips_usual_number(tmp_path, clusters, threads):
    launch = model(tmp_path, [Task("a", [(0, 0, 1)])], clusters=clusters).schedule.launch
    assert chip_of(replace(launch, setting=replace(launch.setting, core_to_thread=()))).threads == threads
