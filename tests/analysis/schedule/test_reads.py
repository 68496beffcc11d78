"""The orchestrator that waits for a kernel's value."""

import numpy as np
import pytest

import swimlane
from swimlane.analysis.schedule.holds import ring_anchor
from swimlane.analysis.schedule.reads import awaited_values
from tests.support.models import schedule_of
from tests.support.runtime import Job, Machine, Runtime, chain


@pytest.fixture(scope="module")
def routed(tmp_path_factory):
    """No edge leads from the router to the experts."""
    router = Job("router", "aiv", 1, 100)
    experts = [Job("expert", "aic", 2, 30, reads=[router]), Job("expert", "aic", 2, 30)]
    jobs = [*chain(Job("norm", "aiv", 4, 10), router), *experts]
    return Runtime(jobs, Machine(clusters=4)).capture(tmp_path_factory.mktemp("routed"))


def test_the_kernel_whose_value_is_read_is_on_the_path_and_in_the_shape(routed):
    analysis = swimlane.analyze(routed)
    result = analysis.to_dict()
    steps = result["critical_path"]["steps"]
    assert [step["kernel"] for step in steps] == ["norm", "router", "expert"]
    assert [step["value_of"] for step in steps] == [None, None, "router"]
    assert result["limit"] == "shape"
    assert result["ledger"]["submission_us"] < 3
    assert "for the value of router(" in " ".join(str(analysis).split())
    assert "seems" not in str(analysis)


def test_a_later_task_waits_for_the_value(routed):
    story = swimlane.analyze(routed, task=3).to_dict()["task"]
    assert story["awaited_value"]["kernel"] == "router"
    assert story["waits_us"]["awaits_value"] > 105
    assert story["waits_us"]["not_submitted"] < 3


def test_a_read_that_chance_could_explain_is_not_stated_as_a_fact(tmp_path):
    router = Job("router", "aiv", 1, 18)
    Runtime([router, Job("expert", "aic", 2, 10, reads=[router])], Machine(clusters=4)).capture(tmp_path)
    analysis = swimlane.analyze(tmp_path)
    text = " ".join(str(analysis).split())
    assert [read["is_guess"] for read in analysis.to_dict()["critical_path"]["value_reads"]] == [True]
    assert "to read a value of router. If it reads none, the limit may be submission." in text
    assert "Probably submitted after the value of" in str(swimlane.analyze(tmp_path, task="expert"))


def test_a_full_ring_is_no_read(tmp_path):
    Runtime(chain(*(Job("mm", "aic", 1, 30) for _ in range(24))), Machine(clusters=4, ring=3)).capture(tmp_path)
    schedule = schedule_of(tmp_path)
    assert (schedule.awaited < 0).all()
    assert (ring_anchor(schedule)[3:] >= 0).all()


def submissions(tasks, pauses_us):
    """When each begins, in nanoseconds. One takes 1 us and follows by 0.2 us, but for the pauses before some."""
    return np.cumsum([1200 + 1000 * pauses_us.get(task, 0) for task in range(tasks)])


@pytest.mark.parametrize(("in_flight", "is_last", "is_read"), [(3, False, True), (60, False, False), (60, True, True)])
def test_in_a_busy_run_some_task_always_ends_just_before_a_pause_does(in_flight, is_last, is_read):
    began = submissions(80, {70: 100})
    finish = began + 2000
    finish[70 - in_flight : 70] = np.linspace(began[69] + 5000, began[70] - 1500, in_flight)
    if not is_last:
        finish[0] = began[70] + 50_000
    assert (awaited_values(began, began + 1000, finish).awaited[70:] == 69).all() == is_read


def test_an_orchestrator_that_often_pauses_by_itself_is_not_taken_to_read():
    random, mistakes = np.random.default_rng(0), 0
    for _ in range(200):
        began = submissions(100, dict(zip(range(10, 100, 10), random.integers(60, 120, 9), strict=True)))
        finish = began + random.integers(5_000, 150_000, len(began))
        mistakes += (awaited_values(began, began + 1000, finish).awaited >= 0).any()
    assert mistakes <= 4


def test_a_slow_orchestrators_only_pause_is_seldom_a_certain_read():
    random, taken, certain = np.random.default_rng(0), 0, 0
    for _ in range(500):
        began = submissions(30, {20: random.integers(30, 200)})
        reads = awaited_values(began, began + 1000, began + random.integers(5_000, 100_000, len(began)))
        taken += (reads.awaited >= 0).any()
        certain += (reads.awaited >= 0).any() and not reads.is_guess
    assert certain <= 10 < taken
