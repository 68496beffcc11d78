"""What must hold for any schedule."""

from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from pytest import approx

import swimlane
from swimlane.analysis.schedule.replay import replay_of, task_slack
from swimlane.pipeline.run import load_run
from tests.support.captures import every_capture, make
from tests.support.schedules import sound_schedules, wild_schedules


def assert_identities(capture):
    result = swimlane.analyze(capture, what_if={"*": 1}).to_dict()
    makespan, path, bounds = result["makespan_us"], result["critical_path"], result["bounds"]
    lower = bounds["lower_us"]
    if lower is None:  # rows are lost
        assert {path["wait_us"], result["idle_us"], result["ledger"], *result["utilization"].values()} == {None}
        return
    assert bounds["work_us"] <= lower
    assert (bounds["dependency_us"] or 0) <= lower
    assert lower <= makespan
    assert bounds["max_saving_us"] in (None, approx(makespan - lower, abs=1e-9))
    if ledger := result["ledger"]:
        assert min(ledger.values()) >= 0
        assert sum(ledger.values()) == approx(makespan)
        assert ledger[f"{result['limit']}_us"] == max(ledger.values())
        assert lower <= bounds["ideal_us"] <= bounds["no_delay_makespan_us"]
    assert all(
        0 <= share <= 1
        for share in [*result["utilization"].values(), *result["overhead"].values()]
        if share is not None
    )
    for gap in result["idle_gaps"]:
        assert sum(filter(None, gap["waits_us"].values())) == approx(gap["duration_us"])
    for thread in result["scheduler"]["threads"]:
        assert thread["between_phases_us"] + sum(each["time_us"] for each in thread["phases"]) == approx(
            thread["span_us"]
        )
    if path["task_count"]:
        assert round(1000 * path["compute_us"]) + round(1000 * path["wait_us"]) == round(1000 * makespan)
        assert sum(filter(None, path["waits_us"].values())) == approx(path["wait_us"])
        assert sum(path[f"wait_{kind}_us"] for kind in ("after_producer", "after_core", "at_start")) == approx(
            path["wait_us"]
        )
        assert sum(kernel["critical_us"] for kernel in result["kernels"]) == approx(path["compute_us"])
        assert lower <= bounds["no_delay_makespan_us"] <= makespan
        assert result["what_if"]["makespan_us"] in (makespan, None)
        assert_the_path_tiles_the_run(path["steps"], makespan)
        waits = swimlane.analyze(capture).task_waits.set_index("task")
        assert (waits[[f"{cause}_us" for cause in path["waits_us"]]].dropna(axis=1, how="all") >= 0).all(axis=None)
        slack = waits["slack_us"]
        assert slack.notna().all()
        assert slack[[step["task"] for step in path["steps"]]].max() == 0


def assert_the_path_tiles_the_run(steps, makespan):
    for before, step in pairwise(steps):
        assert before["end_us"] + step["wait_us"] == approx(step["start_us"])
    assert steps[-1]["end_us"] - (steps[0]["start_us"] - steps[0]["wait_us"]) == approx(makespan)


@every_capture
def test_captures(capture):
    assert_identities(swimlane.load(capture))


@settings(max_examples=100)
@given(schedule=sound_schedules() | wild_schedules(), factor=st.floats(0, 2))
def test_any_schedule(schedule, factor, tmp_path_factory):
    capture = swimlane.load(make(tmp_path_factory.mktemp("schedule"), *schedule))
    assert_identities(capture)
    kernel = capture.rows["kernel"][0]
    # The model's scheduler has anomalies, as any greedy one does; none may reach the user.
    change = swimlane.analyze(capture, what_if={kernel: factor}).what_if["change_pct"] or 0
    assert change * (factor - 1) >= 0


@settings(max_examples=60)
@given(schedule=sound_schedules())
def test_slack_is_how_much_longer_a_task_may_take(schedule, tmp_path_factory):
    (recorded,) = load_run(make(tmp_path_factory.mktemp("slack"), *schedule)).schedules
    rows, replay = recorded.launch.rows, replay_of(recorded)
    for row in np.flatnonzero((recorded.row_count[rows.task] == 1) & (rows.end > rows.start)):
        for extra in (0, 1):
            delay = replay.delay.copy()  # to what follows, a row that starts later is one that takes longer
            delay[row] += task_slack(recorded)[rows.task[row]] + extra
            assert replace(replay, delay=delay).makespan() == recorded.makespan + extra
