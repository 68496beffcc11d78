"""Predictions against the truth: the tests' runtime runs each program as it is, and as it would be."""

from dataclasses import dataclass, replace

import pytest

import swimlane
from swimlane.analysis.simulation.model import model_of
from swimlane.analysis.simulation.runtime.engine import run_program
from swimlane.analysis.simulation.runtime.program import program_of
from swimlane.pipeline.run import load_run
from tests.support.captures import SHARED, needs_real_captures
from tests.support.runtime import Job, Machine, Runtime, chain


@dataclass(frozen=True)
class Layer:
    """A decoder layer, as its author would edit it. A kernel's work is its blocks times their time."""

    attention_us: float = 40
    gate_us: float = 12
    proj_blocks: int = 4
    pad_blocks: int = 96
    out_blocks: int = 25
    fused: bool = False
    writes_in_chain: bool = True
    flags: tuple = ()

    def jobs(self):
        norm = [Job("norm", "aiv", 8, 4), Job("quant", "aiv", 16, 2)]
        head = chain(
            *([Job("norm_quant", "aiv", 16, 4)] if self.fused else norm),
            Job("proj", "aic", self.proj_blocks, 160 / self.proj_blocks),
            Job("pad", "aiv", self.pad_blocks, 48 / self.pad_blocks),
            Job("attention", "mix", 24, self.attention_us),
        )
        writes = [Job("write", "aiv", 1, 3, [head[-1]]) for _ in range(8)]
        if self.writes_in_chain:
            chain(*writes)
        out = Job("out", "aic", self.out_blocks, 500 / self.out_blocks, writes[-1:] if self.writes_in_chain else writes)
        gates = [Job("gate", "aic", 1, self.gate_us, [out]) for _ in range(60)]
        jobs = [*head, *writes, out, *gates, Job("store", "aiv", 4, 3, gates)]
        for job in jobs:
            job.flag = job.kernel in self.flags
        return jobs


MACHINE = Machine()
CASES = {
    "faster": ("--scale attention=0.5", Layer(attention_us=20), MACHINE),
    "slower": ("--scale gate=3", Layer(gate_us=36), MACHINE),
    "more blocks": ("--blocks proj=24", Layer(proj_blocks=24), MACHINE),
    "fewer blocks": ("--blocks pad=12", Layer(pad_blocks=12), MACHINE),
    "too many blocks": ("--blocks pad=480", Layer(pad_blocks=480), MACHINE),
    "a full wave": ("--blocks out=24", Layer(out_blocks=24), MACHINE),
    "fused": ("--fuse norm,quant", Layer(fused=True), MACHINE),
    "no chain": ("--drop-edge write:write", Layer(writes_in_chain=False), MACHINE),
    "early": (
        "--early quant --early proj --early write --early out",
        Layer(flags=("norm", "quant", "attention", "write")),
        MACHINE,
    ),
    "fewer cores": ("--cores aic=12 --cores aiv=24", Layer(), replace(MACHINE, clusters=12)),
    "more cores": ("--cores aic=30 --cores aiv=60", Layer(), replace(MACHINE, clusters=30)),
    "together": (
        "--scale attention=0.5 --blocks proj=24 --fuse norm,quant --drop-edge write:write",
        Layer(attention_us=20, proj_blocks=24, fused=True, writes_in_chain=False),
        MACHINE,
    ),
}


def assert_near(predicted_pct, before, after):
    """Within one point, plus a fifth of the true change."""
    true_pct = 100 * (after.makespan_us / before.makespan_us - 1)
    assert predicted_pct == pytest.approx(true_pct, abs=1 + abs(true_pct) / 5)


@pytest.fixture(scope="module")
def before():
    return Runtime(Layer().jobs())


@pytest.fixture(scope="module")
def captures(before, tmp_path_factory):
    return {level: swimlane.load(before.capture(tmp_path_factory.mktemp("run"), level)) for level in (1, 2, 4)}


@pytest.mark.parametrize("case", CASES)
def test_each_kind_of_change_is_predicted(before, captures, case):
    arguments, layer, machine = CASES[case]
    after = Runtime(layer.jobs(), machine)
    for level in (2, 4):
        assert_near(swimlane.simulate(captures[level], arguments.split()).change_pct, before, after)


@pytest.mark.parametrize("level", [1, 2, 4])
def test_the_unchanged_program_is_within_five_percent(captures, level):
    simulation = swimlane.simulate(captures[level])
    assert simulation.model_us == pytest.approx(simulation.recorded_us, rel=0.05)


def test_the_measured_costs_are_those_of_the_runtime(captures):
    costs = swimlane.simulate(captures[4]).to_dict()["costs"]
    assert costs["threads"] == MACHINE.threads
    assert costs["pickup_us"] == pytest.approx(MACHINE.pickup / 1000, rel=0.1)
    assert costs["switch_us"] == pytest.approx(MACHINE.switch / 1000, rel=0.1)
    assert costs["notice_us"] == pytest.approx(MACHINE.notice / 1000, rel=0.25)
    assert costs["dispatch_us"] == pytest.approx(MACHINE.dispatch / 1000, rel=0.5)


def layers(count, gemm_us):
    return chain(*(job for _ in range(count) for job in (Job("gemm", "aic", 4, gemm_us), Job("add", "aiv", 2, 5))))


def test_the_submissions_of_a_stalled_orchestrator_follow_the_run(tmp_path):
    machine = Machine(clusters=4, ring=4)
    before = Runtime(layers(6, 60), machine)
    prediction = swimlane.simulate(before.capture(tmp_path), scale={"gemm": 0.5}).to_dict()
    assert prediction["submissions"] == "follow"
    assert_near(prediction["change_pct"], before, Runtime(layers(6, 30), machine))
    assert prediction["alternative"]["submissions"] == "keep"
    assert prediction["alternative"]["change_pct"] == pytest.approx(-100 * 60 / before.makespan_us, abs=1)
    assert "If they keep their times" in prediction["notes"][-1]


def test_the_submissions_of_a_slow_orchestrator_keep_their_times(tmp_path):
    machine = Machine(clusters=4, submit=40_000)
    before = Runtime(layers(6, 30), machine)
    prediction = swimlane.simulate(before.capture(tmp_path), scale={"gemm": 0.5}).to_dict()
    assert prediction["submissions"] == "keep"
    assert_near(prediction["change_pct"], before, Runtime(layers(6, 15), machine))
    assert prediction["alternative"]["change_pct"] < -10


@needs_real_captures
@pytest.mark.parametrize("folder", sorted(SHARED.glob("captures/*hardware*")), ids=lambda path: path.name)
def test_the_model_is_near_each_hardware_capture(folder):
    simulation = swimlane.simulate(folder)
    assert simulation.model_us == pytest.approx(simulation.recorded_us, rel=0.055)
    assert simulation.makespan_us == simulation.recorded_us


@needs_real_captures
def test_the_costs_of_one_hardware_run_hold_for_another():
    folders = (SHARED / f"captures/r6-dsv41-a5-hardware-{name}" for name in ("before", "after"))
    before, after = (load_run(folder).schedules[0] for folder in folders)
    costs = model_of(before).costs
    assert run_program(program_of(after, costs), costs).makespan == pytest.approx(after.makespan, rel=0.05)
