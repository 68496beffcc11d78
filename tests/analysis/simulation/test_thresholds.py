"""What happens on each side of the thresholds of predictions and advice."""

import pytest

import swimlane
from swimlane import SwimlaneError
from tests.support.chips import Task, chip_capture


def in_a_line(folder, kernels, *, time=10, gap=2):
    """One task after another, on the only AIC core."""
    tasks = [
        Task(kernel, [(0, at * (time + gap), at * (time + gap) + time)], [at - 1] if at else [])
        for at, kernel in enumerate(kernels)
    ]
    return chip_capture(folder, tasks, clusters=1)


def different(size):
    return [f"k{at}x" for at in range(size)]


def advice_of(folder, kind):
    return [each for each in swimlane.analyze(folder).advice if each["kind"] == kind]


@pytest.mark.parametrize(("idle", "is_trusted"), [(8, True), (13, False)])
def test_the_model_is_trusted_within_a_tenth(tmp_path, idle, is_trusted):
    """Nothing explains why `late` waits, so the model runs it at once."""
    tasks = [Task("step", [(0, 5 * at, 5 * at + 5)], [at - 1] if at else []) for at in range(20)]
    tasks.append(Task("late", [(1, 99 + idle, 100 + idle)]))
    assert swimlane.analyze(chip_capture(tmp_path, tasks)).to_dict()["advice_basis"]["is_trusted"] == is_trusted


@pytest.mark.parametrize(("tasks", "is_questioned"), [(2, False), (3, True)])
def test_three_tasks_are_a_chain(tmp_path, tasks, is_questioned):
    assert bool(advice_of(in_a_line(tmp_path, ["write"] * tasks), "edge")) == is_questioned


@pytest.mark.parametrize(
    ("hand_overs", "gap", "are_known"), [(2, 5, False), (3, 5, True), (3, 90, True), (3, 110, False)]
)
def test_fusing_needs_three_plausible_hand_overs(tmp_path, hand_overs, gap, are_known):
    assert bool(advice_of(in_a_line(tmp_path, different(hand_overs + 1), gap=gap), "fuse")) == are_known


@pytest.mark.parametrize(("consumers", "staged"), [(4, 4), (7, 5)])
def test_at_most_five_families_are_staged_at_once(tmp_path, consumers, staged):
    (advice,) = advice_of(in_a_line(tmp_path, different(consumers + 1), gap=10), "early")
    assert len(advice["kernels"]) == staged


@pytest.mark.parametrize(
    ("keyword", "name", "most"), [("scale", "mm", 1000), ("blocks", "mm", 100_000), ("cores", "aic", 1024)]
)
def test_the_largest_value_is_taken_and_the_next_refused(tmp_path, keyword, name, most):
    folder = in_a_line(tmp_path, ["mm"])
    assert swimlane.simulate(folder, **{keyword: {name: most}}).makespan_us >= 10
    with pytest.raises(SwimlaneError, match=f"{most + 1}.* is not"):
        swimlane.simulate(folder, **{keyword: {name: most + 1}})
