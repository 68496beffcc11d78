"""The sizes at which commands and functions do something else, each tried from both sides."""

import os
from pathlib import Path

import pytest

import swimlane
from swimlane.batches.job import RunLine
from swimlane.batches.page import batch_page
from swimlane.cli import inputs
from swimlane.cli.console import advise_on_size
from swimlane.pipeline import overview
from swimlane.reports.text import as_text
from swimlane.viewer import ui
from tests.support.captures import EXAMPLES

MIB = 2**20


@pytest.mark.parametrize(
    ("size_mb", "slices", "is_advised"), [(150, 250_000, False), (250, 250_000, True), (150, 350_000, True)]
)
def test_only_a_large_trace_gets_advice_on_its_size(capsys, size_mb, slices, is_advised):
    counts = {"arrows": 0, "slices_left_out": 0, "arrows_left_out": 0, "backward_arrows": 0}
    advise_on_size(swimlane.Trace(path=Path("t.json"), size_bytes=size_mb * 10**6, slices=slices, **counts))
    assert ("--overview" in capsys.readouterr().err) == is_advised


@pytest.mark.parametrize(
    ("name", "size_mib", "is_shown"),
    [("r.json", 10, False), ("r.json", 30, True), ("r.json.gz", 1, False), ("r.json.gz", 3, True)],
)
def test_only_a_large_capture_gets_a_progress_bar(tmp_path, monkeypatch, name, size_mib, is_shown):
    monkeypatch.setattr(inputs, "progress_bar", lambda enabled: enabled)
    (tmp_path / name).touch()
    os.truncate(tmp_path / name, size_mib * MIB)
    assert inputs.progress_on(tmp_path) == is_shown


@pytest.mark.parametrize(("events", "is_overview"), [(700_000, False), (1_500_000, True)])
def test_only_a_large_run_becomes_an_overview_by_itself(tmp_path, monkeypatch, events, is_overview):
    monkeypatch.setattr(overview, "estimated_events", lambda _: events)
    trace = swimlane.convert(EXAMPLES / "level1", tmp_path, overview=None)
    assert ("overview" in [finding.code for finding in trace.findings]) == is_overview


@pytest.mark.parametrize(("captures", "is_listed"), [(40, True), (90, False)])
def test_a_long_batch_lists_what_failed_and_not_all_the_rest(captures, is_listed):
    lines = [RunLine(path=f"/runs/run{number}/records.json") for number in range(captures)]
    shown = as_text(batch_page([*lines, RunLine(path="/runs/bad/records.json", error="cut short")]))
    assert "failed" in shown
    assert (f"run{captures - 1}" in shown) == is_listed


def test_a_notebook_stores_no_trace_past_the_documented_size(monkeypatch):
    capture = swimlane.load(EXAMPLES / "level1")
    monkeypatch.setattr(ui.gzip, "compress", lambda *_, **__: bytes(48 * MIB))
    assert len(capture.open_in_perfetto()._repr_html_()) > 48 * MIB
    monkeypatch.setattr(ui.gzip, "compress", lambda *_, **__: bytes(49 * MIB))
    with pytest.raises(swimlane.SwimlaneError, match="too large to store"):
        capture.open_in_perfetto()
