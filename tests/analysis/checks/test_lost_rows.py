"""No medium shows a figure that lost rows would change."""

import json

import pytest

import swimlane
from tests.support.chips import Task, chip_capture


@pytest.fixture(scope="module")
def lossy(tmp_path_factory):
    """A chain of 10 tasks, of which the middle 6 have no row."""
    tasks = [Task("mm", [(0, 10 * at, 10 * at + 9, 10 * at, 10 * at + 10)], [at - 1][:at]) for at in range(10)]
    for task in tasks[2:8]:
        task.rows, task.blocks = [], 1
    return chip_capture(tmp_path_factory.mktemp("lossy"), tasks)


def test_json_and_frames(lossy):
    analysis = swimlane.analyze(lossy, task="t8")
    result = analysis.to_dict()
    for figures in (result["utilization"], result["bounds"], result["overhead"], result["launches"][0]["bounds"]):
        assert set(figures.values()) == {None}
    assert [result[key] for key in ("idle_us", "graph_coverage", "static_path")] == [None] * 3
    assert result["stages"] == result["idle_gaps"] == result["critical_path"]["steps"] == []
    assert [result["task"][key] for key in ("waits_us", "slack_us", "waited_for")] == [None] * 3
    assert analysis.cores["utilization"].isna().all()
    assert analysis.kernels[["busy_share", "critical_us", "slack_us"]].isna().all(axis=None)
    assert analysis.task_waits[["unattributed_us", "slack_us", "critical", "waited_for"]].isna().all(axis=None)


@pytest.mark.parametrize("options", [["-v"], ["-v", "--from", "5us", "--to", "85us"], ["--task", "t8"]])
def test_text(lossy, cli, options):
    text = cli("analyze", lossy, *options).out
    assert "us" in text
    assert "%" not in text
    assert "Wait" not in text


def test_comparison(lossy, cli):
    text = cli("compare", lossy, lossy).out
    assert "99.00" in text
    assert "63.00" not in text  # the time in which no recorded row runs


def test_trace_and_plot(lossy, cli, tmp_path):
    cli("convert", lossy, "--overhead", "-o", tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_bytes())["traceEvents"]
    assert sum(event["ph"] == "X" for event in events) >= 4
    assert not [
        event for event in events if event["ph"] == "C" or {"slack_us", "waited_for"} & {*event.get("args", {})}
    ]
    assert not [event for event in events if event.get("name", "").startswith("wait")]
    with pytest.raises(swimlane.SwimlaneError, match="utilisation is unknown"):
        swimlane.load(lossy).plot_utilization()


@pytest.mark.parametrize("arrows", ["gating", "critical"])
def test_no_arrow_claims_a_last_producer(lossy, tmp_path, arrows):
    trace = swimlane.convert(lossy, tmp_path / "trace.json", arrows=arrows)
    assert trace.arrows == 0
    assert any("no task's last producer is known" in finding.message for finding in trace.findings)


def test_a_window_names_no_busiest_type_of_core(lossy):
    assert set(swimlane.analyze(lossy, from_time=5, to_time=85).bounds.values()) == {None}


def test_a_lost_first_task_may_have_taken_any_time(tmp_path):
    tasks = [Task("mm", [(0, 20 * at, 20 * at + 5, 20 * at, 20 * at + 6)], [at - 1][:at]) for at in range(6)]
    tasks[0].rows, tasks[0].blocks = [], 1
    analysis = swimlane.analyze(chip_capture(tmp_path, tasks))
    assert analysis.ledger is None
    assert analysis.leverage == []
