"""An analysis works out only what is asked for, and its document follows from what it declares."""

import pytest

import swimlane
from swimlane.analysis import analysis
from swimlane.analysis.figures import ledger
from tests.support.captures import EXAMPLES
from tests.support.models import DENSE, model


@pytest.fixture
def calls(monkeypatch):
    """Spies on a function of a module, and gives the list of the schedules that it is called with."""

    def spy(module, name):
        schedules, original = [], getattr(module, name)
        monkeypatch.setattr(module, name, lambda first, *rest: schedules.append(first) or original(first, *rest))
        return schedules

    return spy


def test_a_window_neither_simulates_nor_schedules_its_whole_launch(tmp_path, calls):
    model(tmp_path, [DENSE] * 4)
    advised, scheduled = calls(analysis, "guidance_for"), calls(ledger, "ideal_schedule")
    window = swimlane.analyze(tmp_path, layer=2).to_dict()
    assert advised == []
    assert {len(schedule.launch.rows) for schedule in scheduled} == {window["rows"]}


def test_only_the_described_launch_is_scheduled_and_simulated(calls):
    advised, scheduled = calls(analysis, "guidance_for"), calls(ledger, "ideal_schedule")
    figures = swimlane.analyze(EXAMPLES / "two_ranks").to_dict()
    assert len(figures["launches"]) > 1
    assert {schedule.launch.number for schedule in advised + scheduled} == {figures["launch"]}


def test_a_line_agrees_with_the_analysis_of_its_launch():
    for line in swimlane.analyze(EXAMPLES / "two_ranks").to_dict()["launches"]:
        own = swimlane.analyze(EXAMPLES / "two_ranks", launch=line["launch"]).to_dict()
        assert line["makespan_us"] == own["makespan_us"]
        assert line["bounds"].items() <= own["bounds"].items()
        assert line["critical_wait_us"] == own["critical_path"]["wait_us"]


def test_the_document_has_each_declared_figure_and_the_sentences():
    keys = swimlane.analyze(EXAMPLES / "level4").to_dict().keys()
    assert keys == {*analysis.Analysis.figure_types(), "verdict", "limitations", "kernels_to_tune"}
