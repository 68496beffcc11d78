"""What users stored with a release opens, whole. Each folder holds what that release wrote from `captures.py`."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import swimlane
from tests.stored.captures import plain, two_ranks, with_fanout
from tests.support.captures import findings, pairs, troubles

STORED = Path(__file__).parent

every_release = pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])


@pytest.mark.parametrize(
    ("trace", "capture"),
    [
        ("0.1.0/trace.json", plain),
        ("0.2.0/trace.json", plain),
        ("0.2.0/ranks.json", two_ranks),
        ("0.3.0/trace.json", plain),
        ("0.3.0/ranks.json", two_ranks),
    ],
)
def test_a_trace_gives_the_figures_of_its_capture(tmp_path, trace, capture):
    figures, expected = swimlane.analyze(STORED / trace).to_dict(), swimlane.analyze(capture(tmp_path)).to_dict()
    assert [key for key in expected if figures[key] != expected[key]] == ["findings"]
    assert troubles(STORED / trace) == troubles(tmp_path)


def test_the_notes_give_back_what_no_slice_shows():
    capture = swimlane.load(STORED / "0.2.0/ranks.json", rank=1)
    assert capture.info()["launched_cores"] == 3
    assert capture.tasks["early_dispatch"].tolist() == [True, False]
    assert capture.rows["start_us"].tolist() == [31, 44]


@every_release
def test_an_exported_graph_keeps_its_edges_and_stays_incomplete(tmp_path, release):
    graph = STORED / release / "deps.json"
    assert pairs(plain(tmp_path / "plain"), deps_json=graph) == [(0, 1), (1, 2)]
    assert "incomplete_graph" in findings(with_fanout(tmp_path), deps_json=graph)


@every_release
def test_a_batchs_folder_is_read_and_then_reused(tmp_path, release):
    folder = shutil.copytree(STORED / release / "batch", tmp_path / "batch")
    (trace,) = folder.glob("*.json")
    runs = pd.read_csv(folder / "summary.csv").assign(trace=str(trace))  # the folder was written elsewhere
    assert swimlane.batch_kernels(runs)[["kernel", "busy_us"]].values.tolist() == [["matmul", 9], ["softmax", 3.5]]
    assert swimlane.analyze(trace).to_dict()["makespan_us"] == runs["makespan_us"][0] == 18

    swimlane.batch(plain(tmp_path / "run"), folder, jobs=1, progress=False)
    again = pd.read_csv(folder / "summary.csv")
    assert set(runs.columns) <= set(again.columns)
    assert again["makespan_us"].tolist() == [18]
    assert trace.exists()
