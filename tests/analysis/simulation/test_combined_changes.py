"""Changes that meet each other, or a value that the orchestrator reads."""

import pytest
from pytest import approx

import swimlane
from tests.support.runtime import Job, Machine, Runtime, chain


@pytest.fixture
def simulate(tmp_path):
    return lambda jobs, changes: swimlane.simulate(Runtime(jobs, Machine(clusters=4)).capture(tmp_path), changes)


def start_of(simulation, kernel):
    return simulation.predicted.rows.query("kernel == @kernel").start_us.min()


def test_a_fused_task_waits_for_the_value_that_a_part_waited_for(simulate):
    first, second = chain(Job("a", "aic", 2, 50), Job("b", "aic", 2, 200))
    router = Job("router", "aiv", 1, 300)
    second.reads = [router]
    simulation = simulate([first, router, second], "--fuse a,b")
    assert start_of(simulation, "a+b") > 300
    assert simulation.change_pct == approx(10, abs=2)


def test_a_task_is_not_fused_with_the_one_whose_value_it_waits_for(simulate):
    router, reader = chain(Job("router", "aic", 2, 300), Job("b", "aic", 2, 200))
    reader.reads = [router]
    with pytest.raises(swimlane.SwimlaneError, match="would close a cycle"):
        simulate([router, reader], "--fuse router,b")


def test_the_tasks_after_a_read_still_wait_when_the_first_of_them_is_submitted_later(simulate):
    router = Job("router", "aiv", 1, 300)
    jobs = [router, Job("b", "aic", 1, 20, reads=[router]), Job("c", "aic", 1, 200)]
    assert start_of(simulate(jobs, "--add-edge c:b"), "c") > 300


def test_a_change_is_called_idle_only_if_it_is_after_the_earlier_ones(simulate):
    jobs = chain(Job("a", "aic", 1, 10, flag=True), Job("b", "aic", 1, 10), Job("c", "aic", 1, 10))
    assert "changes nothing" in str(simulate(jobs, "--flag a"))
    assert "changes nothing" not in str(simulate(jobs, "--fuse a,b --flag a"))
    apart = [Job("a", "aic", 1, 100), Job("b", "aiv", 1, 100)]
    assert "changes nothing" in str(simulate(apart, "--early b"))
    assert "changes nothing" not in str(simulate(apart, "--add-edge a:b --early b"))


def test_a_task_that_lost_its_only_producer_has_nothing_to_be_staged_behind(simulate):
    text = str(simulate(chain(Job("a", "aic", 1, 50), Job("b", "aic", 1, 50)), "--drop-edge a:b --early b"))
    assert "wait for no other kernel" in text
    assert "cannot be staged" not in text
