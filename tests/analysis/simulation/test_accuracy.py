"""Predictions against the truth: the synthetic runtime runs each program as it is, and as its author would edit it."""

from dataclasses import replace
from functools import cache
from statistics import median

import pytest

import swimlane
from tests.support.captures import SHARED, needs_real_captures
from tests.support.edits import REFERENCE_PAIRS, Program, Task, dealt
from tests.support.random_programs import KINDS, Case, is_near, random_case, true_change_pct, try_case
from tests.support.runtime import Machine, chain

A2A3, A5 = Machine(submit=1000), Machine(clusters=28, threads=4, submit=1000)


def task(kernel, shape, blocks, block_us, after=(), **options):
    return Task(kernel, shape, blocks, block_us, list(after), setup_us=min(1, block_us), **options)


def decoder_layer():
    lengths = tuple(1 + at * 7 % 5 for at in range(48))
    shares = [24 * share for share in dealt(lengths, 24, strided=False)]
    head = chain(
        task("norm", "aiv", 8, 5),
        task("quant", "aiv", 16, 3),
        task("proj", "aic", 4, 40),
        task("pad", "aiv", 96, 1.5),
        task("attention", "mix", 24, 40, pieces=lengths, shares=shares),
    )
    writes = chain(*(task("write", "aiv", 1, 3, head[-1:]) for _ in range(8)))
    out = task("out", "aic", 25, 20, writes[-1:])
    gates = [task("gate", "aic", 1, 12, [out]) for _ in range(60)]
    return [*head, *writes, out, *gates, task("store", "aiv", 4, 3, gates)]


def small_tasks():
    """The orchestrator is the limit."""
    norm = task("norm", "aiv", 4, 4)
    tiles = [task("tile", "aic", 1, 6, [norm]) for _ in range(96)]
    return [norm, *tiles, task("store", "aiv", 1, 4, tiles)]


def tiles_in_pairs():
    """Each cube task is followed by a vector task, and all of those by a sum."""
    products = [task("product", "aic", 1, 12) for _ in range(16)]
    activations = [task("activation", "aiv", 1, 6, [each]) for each in products]
    total = task("total", "aiv", 16, 6, activations)
    return [*products, *activations, total, task("out", "aic", 24, 60, [total])]


def side_work(sync_start=False):
    """Unhurried work takes cores that the main chain will need."""
    norm = task("norm", "aiv", 8, 20)
    side, main = task("side", "aic", 12, 80), task("main", "aic", 20, 30, [norm], sync_start=sync_start)
    return [norm, side, main, task("tail", "aiv", 8, 120, [main])]


def steps():
    return chain(*(task(kernel, shape, 2, 5) for _ in range(8) for kernel, shape in (("gemm", "aic"), ("add", "aiv"))))


PROGRAMS = {
    "layer": Program(decoder_layer(), A2A3),
    "layer on a5": Program(decoder_layer(), A5),
    "small tasks": Program(small_tasks(), replace(A2A3, submit=2000)),
    "one wide task": Program(small_tasks(), replace(A2A3, submit=2000)).edited(["--group", "tile"]),
    "pairs": Program(tiles_in_pairs(), A2A3),
    "side work": Program(side_work(), A2A3),
    "side work and a drain": Program(side_work(sync_start=True), A2A3),
    "steps": Program(steps(), A2A3),
    "steps with a full ring": Program(steps(), replace(A2A3, ring=4)),
    "steps submitted slowly": Program(steps(), replace(A2A3, submit=20_000)),
}
CASES = [
    ("layer", "--scale attention=0.5"),
    ("layer", "--scale gate=3"),
    ("layer", "--blocks proj=24"),
    ("layer", "--blocks pad=12"),
    ("layer", "--blocks pad=480"),
    ("layer", "--blocks out=24"),
    ("layer", "--fuse norm,quant"),
    ("layer", "--drop-edge write:write"),
    ("layer", "--early quant,proj,write,out"),
    ("layer", "--balance attention"),
    ("layer", "--cores aic=12 --cores aiv=24"),
    ("layer", "--cores aic=30 --cores aiv=60"),
    ("layer", "--scale attention=0.5 --drop-edge write:write --fuse norm,quant --blocks proj=24"),
    ("layer on a5", "--blocks proj=28"),
    ("layer on a5", "--flag write"),
    ("small tasks", "--group tile"),
    ("small tasks", "--group tile=4"),
    ("one wide task", "--ungroup tile"),
    ("pairs", "--fuse product,activation"),
    ("pairs", "--fuse activation,total"),
    ("side work", "--add-edge main:side"),
    ("side work", "--sync-start main=on"),
    ("side work and a drain", "--sync-start main=off"),
    ("steps", "--flag gemm"),
    ("steps", "--fuse gemm,add"),
    ("steps with a full ring", "--scale gemm=3"),
    ("steps submitted slowly", "--scale gemm=0.5"),
]


@pytest.fixture(scope="module")
def captured(tmp_path_factory):
    @cache
    def capture(name, level=4):
        return swimlane.load(PROGRAMS[name].run().capture(tmp_path_factory.mktemp("run"), level))

    return capture


@pytest.mark.parametrize(("name", "change"), CASES)
def test_each_kind_of_change_is_predicted(captured, name, change):
    simulation = swimlane.simulate(captured(name), change.split())
    true_pct = true_change_pct(*Case(0, PROGRAMS[name], 4, change.split()).runs(3))
    assert is_near(simulation.change_pct, true_pct), (simulation.change_pct, true_pct)


def waves_behind_a_ring():
    """Each wave of small tasks fills the ring, so the long `side` task after it is submitted late."""
    tasks = []
    for layer in range(3):
        head = task("head", "aiv", 4, 60, tasks[-1:], layer=layer)
        tiles = [task("tile", "aic", 1, 10, [head], layer=layer) for _ in range(20)]
        side = task("side", "aiv", 2, 60, layer=layer)
        tasks += [head, *tiles, side, task("store", "aiv", 1, 4, [*tiles, side], layer=layer)]
    return Program(tasks, replace(A2A3, ring=16))


@pytest.mark.parametrize("level", [2, 4])
@pytest.mark.parametrize("change", ["--group tile", "--ungroup head", "--scale head=0.5"])
def test_the_stalls_of_a_full_ring_move_with_the_number_of_tasks(tmp_path, change, level):
    result = try_case(Case(0, waves_behind_a_ring(), level, change.split()), tmp_path, runs=1)
    assert result.change_pct == pytest.approx(result.true_pct, abs=3)


def test_new_edges_cost_the_orchestrator_time(tmp_path):
    heads = [task("head", "aiv", 1, 2) for _ in range(16)]
    joins = [task("join", "aiv", 1, 2, heads) for _ in range(12)]
    tasks = [*heads, *joins, *(task("tile", "aic", 1, 2) for _ in range(30))]
    case = Case(0, Program(tasks, replace(A2A3, link=400)), 4, ["--add-edge", "head:tile"])
    result = try_case(case, tmp_path, runs=1)
    assert result.true_pct > 50
    assert result.change_pct == pytest.approx(result.true_pct, rel=0.15)


def test_a_gain_that_an_unrecorded_orchestrator_may_take_is_unclear(tmp_path):
    tasks = chain(*(task("step", "aiv", 1, 2) for _ in range(40)))
    case = Case(0, Program(tasks, replace(A2A3, submit=2500)), 2, ["--drop-edge", "step:step"])
    result = try_case(case, tmp_path, runs=1)
    assert result.holds
    assert result.change_pct < result.true_pct - 20


@pytest.mark.parametrize("name", ["layer", "layer on a5"])
@pytest.mark.parametrize("level", [1, 2, 4])
def test_the_unchanged_program_is_within_five_percent(captured, name, level):
    simulation = swimlane.simulate(captured(name, level))
    assert simulation.model_us == pytest.approx(simulation.recorded_us, rel=0.05)


@pytest.mark.parametrize("name", ["layer", "layer on a5"])
def test_the_measured_costs_are_those_of_the_runtime(captured, name):
    costs, machine = swimlane.simulate(captured(name)).to_dict()["costs"], PROGRAMS[name].machine
    assert costs["threads"] == machine.threads
    assert costs["pickup_us"] == pytest.approx(machine.pickup / 1000, rel=0.1)
    assert costs["switch_us"] == pytest.approx(machine.switch / 1000, rel=0.1)
    assert costs["notice_us"] == pytest.approx(machine.notice / 1000, rel=0.25)
    assert costs["dispatch_us"] == pytest.approx(machine.dispatch / 1000, rel=0.5)


def test_ranges_hold_the_truth_on_random_programs_and_are_narrow(tmp_path):
    """A sample this small catches only a collapse. `tests.benchmarks.accuracy` measures the rates."""
    results = [try_case(random_case(seed), tmp_path, runs=3) for seed in range(len(KINDS))]
    assert sum(each.holds for each in results) >= 0.8 * len(results)
    assert not [each for each in results if each.is_false_gain]
    assert median(each.width for each in results) < 10


@needs_real_captures
@pytest.mark.parametrize("folder", sorted(SHARED.glob("captures/*hardware*")), ids=lambda path: path.name)
def test_the_model_is_near_each_hardware_capture(folder):
    simulation = swimlane.simulate(folder)
    assert simulation.model_us == pytest.approx(simulation.recorded_us, rel=0.05)
    assert simulation.makespan_us == simulation.recorded_us


@needs_real_captures
@pytest.mark.parametrize(("name", "change"), REFERENCE_PAIRS)
def test_each_reference_pair_is_predicted(name, change):
    simulation = swimlane.simulate(SHARED / "faults" / name / "before", change.split())
    true_pct = 100 * (swimlane.analyze(SHARED / "faults" / name / "after").makespan_us / simulation.recorded_us - 1)
    assert is_near(simulation.change_pct, true_pct), (simulation.change_pct, true_pct)
