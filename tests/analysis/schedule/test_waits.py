"""When a wait is for a core. The chip has two AIC cores, and the last task is the one that waits."""

import pytest

import swimlane
from tests.support.captures import EXAMPLES
from tests.support.chips import Task, chip_capture


def running(core, start, end):
    return Task("other", [(core, start, end, start, end)], submitted=0)


def waits_of_last(folder, *tasks):
    story = swimlane.analyze(chip_capture(folder, list(tasks)), task=len(tasks) - 1).to_dict()["task"]
    return {cause: time for cause, time in story["waits_us"].items() if time}


@pytest.mark.parametrize(
    ("others", "submitted", "dispatch", "waits"),
    [
        pytest.param([(0, 0, 40), (1, 0, 60)], 0, 49, {"core_busy": 40, "not_dispatched": 9}, id="all cores work"),
        pytest.param([(0, 0, 40), (1, 0, 10)], 0, 49, {"core_busy": 10, "not_dispatched": 39}, id="another is free"),
        pytest.param([(0, 30, 40), (1, 0, 60)], 0, 49, {"core_busy": 10, "not_dispatched": 39}, id="its own idles"),
        pytest.param(
            [(0, 0, 40), (1, 0, 60)],
            25,
            49,
            {"not_submitted": 25, "core_busy": 15, "not_dispatched": 9},
            id="it could not have run",
        ),
        pytest.param([(0, 0, 49), (1, 0, 20)], 0, 5, {"core_busy": 20, "queued": 29}, id="queued on the wrong core"),
    ],
)
def test_a_core_is_busy_only_while_it_works_and_no_other_is_free(tmp_path, others, submitted, dispatch, waits):
    waiting = Task("mm", [(0, 50, 70, dispatch, 71)], submitted=submitted)
    assert waits_of_last(tmp_path, *(running(*each) for each in others), waiting) == waits | {"pick_up": 1}


def test_a_mix_block_needs_a_whole_cluster(tmp_path):
    """The other AIC core is free, but a vector core of its cluster is not."""
    mix = Task("mix", [(core, 50, 70, 49, 71) for core in (0, 2, 3)], submitted=0)
    waits = waits_of_last(tmp_path, running(0, 0, 40), running(4, 0, 30), mix)
    assert waits == {"core_busy": 30, "not_dispatched": 19, "pick_up": 1}


@pytest.mark.parametrize(
    ("level", "unseen"),
    [
        (1, {"queued", "awaits_value", "not_submitted", "not_noticed", "async", "not_dispatched", "pick_up"}),
        (2, {"awaits_value", "not_submitted", "async"}),
        (3, {"awaits_value", "not_submitted"}),
        (4, set()),
    ],
)
def test_a_cause_that_the_level_cannot_see_is_null(level, unseen):
    analysis = swimlane.analyze(EXAMPLES / f"level{level}", task="attention")
    result = analysis.to_dict()
    for part in (result["critical_path"], result["task"], *result["stages"], *result["idle_gaps"]):
        assert {cause for cause, time in part["waits_us"].items() if time is None} == unseen
    for frame in (analysis.critical_path, analysis.stages, analysis.task_waits):
        assert {cause for cause in result["task"]["waits_us"] if frame[f"{cause}_us"].isna().all()} == unseen
