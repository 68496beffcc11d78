"""The runtime that predictions are held against follows the real one's rules."""

import json
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

import pytest

import swimlane
from tests.support.captures import SHARED, needs_real_captures
from tests.support.edits import REFERENCE_PAIRS, Program, Task
from tests.support.random_programs import random_case
from tests.support.runtime import Job, Machine, Runtime, chain


def dispatches(run, job):
    return sorted(row.dispatch for row in run.rows[job])


def last_finish(run, job):
    return max(row.finish for row in run.rows[job])


def is_staged(run, job):
    return dispatches(run, job)[0] < max(last_finish(run, each) for each in job.after if each.runs)


@pytest.mark.parametrize(("threads", "blocks", "batches"), [(3, 8, 1), (3, 9, 2), (3, 24, 3), (4, 8, 2), (4, 24, 4)])
def test_a_thread_claims_what_its_idle_cores_hold_and_sends_it_with_one_stamp(threads, blocks, batches):
    job = Job("gemm", "aic", blocks, 50)
    rows = Runtime([job], Machine(threads=threads)).rows[job]
    assert len({(row.core % threads, row.dispatch) for row in rows}) == batches


@pytest.mark.parametrize(("shape", "is_held"), [("mix", True), ("aic", False)])
def test_only_a_mix_task_with_blocks_unclaimed_holds_other_shapes_back(shape, is_held):
    wide, small = Job("wide", shape, 12, 50, vectors=1), Job("small", "aiv", 1, 5)
    run = Runtime([wide, small], Machine(clusters=3))
    assert (dispatches(run, small)[0] > min(row.end for row in run.rows[wide])) == is_held


def test_a_consumer_is_staged_only_if_every_producer_has_the_flag():
    flagged, plain, alloc = Job("a", "aic", 1, 30, flag=True), Job("b", "aic", 1, 30), Job("", "alloc")
    opened, closed = Job("c", "aiv", 1, 5, [flagged, alloc]), Job("d", "aiv", 1, 5, [flagged, plain])
    predicated = Job("e", "aiv", 1, 5, [flagged], predicate=True)
    run = Runtime([alloc, flagged, plain, opened, closed, predicated])
    assert [is_staged(run, job) for job in (opened, closed, predicated)] == [True, False, False]


def test_staging_runs_one_task_ahead_and_stops_at_a_dummy():
    first, second, third, _, last = jobs = chain(
        *(Job(name, "aiv" if name else "dummy", 1, 30, flag=True) for name in ("a", "b", "c", "", "d"))
    )
    run = Runtime(jobs)
    assert dispatches(run, second)[0] < last_finish(run, first) < dispatches(run, third)[0] < last_finish(run, second)
    assert dispatches(run, last)[0] > last_finish(run, third)


@pytest.mark.parametrize(("blocks", "staged"), [(3, True), (30, False)])
def test_nothing_is_staged_while_a_ready_queue_holds_a_task(blocks, staged):
    steps = chain(Job("step", "aiv", 1, 20, flag=True), Job("step", "aiv", 1, 20))
    assert is_staged(Runtime([Job("gemm", "aic", blocks, 50), *steps], Machine(clusters=3)), steps[1]) == staged


def test_a_drain_holds_every_shape_back_until_the_chip_has_room():
    long, short = Job("long", "aic", 1, 100), Job("short", "aiv", 1, 10)
    together, other = Job("together", "aic", 6, 10, sync_start=True), Job("other", "aiv", 1, 5, [short])
    run = Runtime([long, short, together, other], Machine(clusters=6, submit=3000))
    assert last_finish(run, long) < dispatches(run, together)[0] < dispatches(run, other)[0]


def test_the_orchestrator_submits_nothing_until_the_value_that_it_reads_is_written():
    router = Job("router", "aiv", 1, 80)
    run = Runtime([router, Job("expert", "aic", 1, 5, reads=[router]), Job("other", "aic", 1, 5)])
    assert run.run.submits[0][1] < last_finish(run, router) <= run.run.submits[1][0] < run.run.submits[2][0]


@pytest.mark.parametrize("seed", range(12))
def test_an_edited_random_program_runs_soundly(seed):
    case = random_case(seed)
    run = case.program.edited(case.arguments).run()
    for job, rows in run.rows.items():
        assert len(rows) == job.runs * job.blocks * (1 + job.vectors if job.shape == "mix" else 1)
        assert all(row.dispatch < row.start < row.end < row.finish for row in rows)
        assert all(row.start > last_finish(run, each) for each in job.after if each.runs for row in rows[:1])
        assert not job.starts_together or len({row.start for row in rows}) == 1
    by_core = sorted(run.run.rows, key=lambda row: (row.core, row.token))
    assert all(first.end < second.start for first, second in pairwise(by_core) if first.core == second.core)


# The costs that the phases of these reference captures show.
REFERENCE = Machine(
    poll=200, notice=600, release=0, retire=0, pop=800, dispatch=400, pickup=800, switch=200, submit=500
)


def reference_program(folder):
    """The program of a capture that another implementation of the rules has scheduled."""
    graph, rows = json.loads((folder / "deps.json").read_bytes()), swimlane.load(folder).rows
    tasks = {}
    for task in graph["tasks"]:
        matrix, *vectors = (each >= 0 for each in task["kernel_ids"])
        shape = ("mix" if any(vectors) else "aic") if matrix else "aiv" if any(vectors) else "dummy"
        own = rows[rows.task_id == int(task["task_id"])]
        kernel, block_us = (own.kernel.iloc[0].split("_")[0], own.duration_us.mean()) if len(own) else ("", 0)
        after = [tasks[edge["pred"]] for edge in graph["edges"] if edge["succ"] == task["task_id"]]
        reads = [each for each in tasks.values() if each.kernel == "router"]
        tasks[task["task_id"]] = Task(
            kernel, shape, task["block_num"], block_us, after, reads=reads, vectors=sum(vectors)
        )
    cores = json.loads((folder / "chip_swimlane_records.json").read_bytes())["metadata"]["num_cores"]
    return Program(list(tasks.values()), replace(REFERENCE, clusters=cores // 3))


@needs_real_captures
@pytest.mark.parametrize(("name", "change"), REFERENCE_PAIRS)
def test_it_agrees_with_each_reference_pair(name, change):
    folder = SHARED / "faults" / name
    before = reference_program(folder / "before")
    for side, program in (("before", before), ("after", before.edited(change.split()))):
        makespan_us = fmean(program.run(seed).makespan_us for seed in range(3))
        assert makespan_us == pytest.approx(swimlane.analyze(folder / side).makespan_us, rel=0.03)
