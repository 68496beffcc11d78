"""What each kind of change proposes, and the edit that comes with it."""

import shlex

import pytest

import swimlane
from examples.synthetic.source import write_source
from swimlane.analysis.simulation.changes.kinds import candidates
from swimlane.analysis.simulation.model import model_of
from swimlane.api.capture import run_of
from tests.support.captures import SHARED, needs_real_captures
from tests.support.runtime import Job, Machine, Runtime, chain

SLOW_SCHEDULER = Machine(pop=8000, poll=100)


@pytest.fixture
def folder(tmp_path):
    return lambda jobs, machine=None: Runtime(jobs, machine or Machine()).capture(tmp_path / "run")


def proposed(folder, left_out=()):
    model = model_of(run_of(swimlane.load(folder)).placed[0].schedule)
    return {" ".join(each.change.arguments): each for each in candidates(model, left_out)}


def advised(folder, **options):
    return {each["kind"]: each for each in swimlane.analyze(folder, **options).advice}


def steps(*names):
    return chain(*(Job(name, "aic", 24, 5) for name in names))


def test_a_chain_near_the_critical_one_is_heard_and_a_far_one_is_not(folder):
    chains = [Job("gate", "aic", 2, 200), Job("up", "aiv", 2, 199), Job("aside", "aiv", 2, 100)]
    families = {family for each in proposed(folder(chains)).values() for family in each.families}
    assert families == {"gate", "up"}


def test_a_late_orchestrator_is_relieved_by_grouping(folder):
    advice = advised(folder([Job("tile", "aic", 1, 20) for _ in range(96)], Machine(submit=3000)))["group"]
    assert advice["change"] == ["--group", "tile"]
    assert advice["evidence"].startswith("96 tasks could be 1.")


def test_uneven_blocks_are_balanced_and_even_ones_are_not(folder):
    uneven = Job("score", "aic", 24, 20, shares=[4] + [1] * 23)
    assert advised(folder([uneven]))["balance"]["change"] == ["--balance", "score"]
    assert "--balance score" not in proposed(folder([Job("score", "aic", 24, 20)]))


def test_unhurried_work_is_kept_off_the_cores(folder):
    load, spare, urgent = Job("load", "aiv", 48, 5), Job("spare", "aic", 24, 100), Job("urgent", "aic", 24, 20)
    spare.after = [load]
    jobs = [load, spare, *chain(load, urgent, Job("tail", "aiv", 48, 200))[1:]]
    advice = advised(folder(jobs))["order"]
    assert advice["change"] == ["--add-edge", "urgent:spare"]
    assert advice["edit"].startswith("add deps=[tid] to the scope of spare")


def test_only_kernels_whose_blocks_pair_off_are_proposed_for_fusion(folder):
    jobs = chain(Job("mm", "aic", 24, 5), Job("act", "aiv", 48, 5), Job("sum", "aiv", 1, 5), Job("out", "aiv", 7, 5))
    fusions = {text: each for text, each in proposed(folder(jobs, SLOW_SCHEDULER)).items() if "--fuse" in text}
    assert list(fusions) == ["--fuse mm,act"]
    assert "pl.SplitMode.UP_DOWN" in str(fusions["--fuse mm,act"].edit.words)


def test_no_flag_is_asked_of_a_dummy_or_of_a_kernel_that_is_left_out(folder):
    a, b, c, d, e = (Job(name, "aic", 8, 5) for name in "abcde")
    run = folder(chain(a, b, Job("", "dummy"), c, d, e), SLOW_SCHEDULER)

    def flags(left_out):
        return next(each.producers for each in proposed(run, left_out).values() if each.producers)

    assert flags(()) == ["a", "c", "d"]
    assert flags({"d"}) == ["a"]


def test_an_edit_names_the_call_and_its_line(folder, tmp_path):
    run = folder(chain(Job("proj", "aic", 4, 200), Job("add", "aiv", 48, 10)))
    line = write_source(run, tmp_path / "model.py")["proj"]
    advice = advised(run, source=tmp_path / "model.py")["blocks"]
    assert advice["edit"] == f"set the block count of pl.spmd(...) at model.py:{line} to 24, and the tile size to match"
    assert [(place["file"][-8:], place["line"]) for place in advice["source"]] == [("model.py", line)]
    assert advised(run)["blocks"]["source"] == []


def test_a_kernel_inside_a_cluster_takes_no_flag(folder, tmp_path):
    source = tmp_path / "model.py"
    source.write_text(
        'def f():\n    with pl.cluster():\n        for i in pl.spmd(24, name_hint="a"):\n            g()\n'
    )
    for change in ("--flag a", "--early b"):
        with pytest.raises(swimlane.SwimlaneError, match=r"pl\.cluster"):
            swimlane.simulate(folder(steps("a", "b")), change, source=source)


def test_advice_as_printed_can_be_pasted(cli, folder):
    run = folder(chain(Job("my proj", "aic", 4, 200), Job("add", "aiv", 48, 10)))
    advice, printed = advised(run)["blocks"], "--blocks 'my proj=24'"
    assert printed in cli("analyze", run).out
    assert cli("simulate", run, *shlex.split(printed), "--json").json["range_pct"] == advice["range_pct"]
    assert swimlane.simulate(run, printed).to_dict()["range_pct"] == advice["range_pct"]
    assert swimlane.analyze(run, what_if=printed).what_if["range_pct"] == advice["range_pct"]


@needs_real_captures
@pytest.mark.parametrize(("blocks", "wanted", "measured"), [(24, 120, 3.1), (120, 24, -3.0), (120, 119, 0)])
def test_ranges_hold_the_pair_from_hardware(blocks, wanted, measured):
    simulation = swimlane.simulate(SHARED / "runs" / f"qwen3-attn{blocks}", blocks={"attn_swpipe": wanted})
    low, high = simulation.range_pct
    assert low <= measured <= high
    assert measured < 0 or simulation.outlook != "gain"
