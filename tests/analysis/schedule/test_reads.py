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


def test_a_later_task_waits_for_the_value(routed):
    story = swimlane.analyze(routed, task=3).to_dict()["task"]
    assert story["awaited_value"]["kernel"] == "router"
    assert story["waits_us"]["awaits_value"] > 105
    assert story["waits_us"]["not_submitted"] < 3


def test_a_full_ring_is_no_read(tmp_path):
    Runtime(chain(*(Job("mm", "aic", 1, 30) for _ in range(24))), Machine(clusters=4, ring=3)).capture(tmp_path)
    schedule = schedule_of(tmp_path)
    assert (schedule.awaited < 0).all()
    assert (ring_anchor(schedule)[3:] >= 0).all()


@pytest.mark.parametrize("in_flight", [1, 3, 10, 30, 100])
def test_a_slow_orchestrator_is_seldom_taken_for_one_that_reads(in_flight):
    """It pauses for 30 to 300 us, whatever the tasks do. Times are in nanoseconds."""
    random, mistakes = np.random.default_rng(in_flight), 0
    for _ in range(300):
        pause = random.integers(30_000, 300_000)
        began = 1200 * np.arange(in_flight + 10)
        began[in_flight:] += pause
        finish = began + 1000 + random.integers(5_000, 2 * pause, len(began))
        mistakes += (awaited_values(began, began + 1000, finish) >= 0).any()
    print(in_flight, mistakes)
    assert mistakes <= 15
