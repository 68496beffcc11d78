import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import swimlane
from tests.support.captures import ROOT, edit, make, row


@pytest.fixture
def capture(tmp_path):
    return make(tmp_path / "run", [row(0, 0, 0, 1.1), row(1, 1, 0, 0.3)], names=["mm"])


def test_an_old_table_never_gets_a_later_batchs_kernels(capture, tmp_path):
    old = swimlane.batch(capture, tmp_path / "out")
    make(capture, [row(0, 0, 0, 1.1), row(1, 1, 0, 0.3)], names=["renamed"])
    swimlane.batch(capture, tmp_path / "out")
    with pytest.raises(swimlane.SwimlaneError, match="a later batch has replaced"):
        swimlane.batch_kernels(old)


def test_a_table_without_digests_is_told_by_its_figures(capture, tmp_path):
    old = swimlane.batch(capture, tmp_path / "out").drop(columns="kernels_digest")
    assert len(swimlane.batch_kernels(old)) == 1
    make(capture, [row(0, 0, 0, 5), row(1, 1, 0, 0.3)], names=["mm"])
    swimlane.batch(capture, tmp_path / "out")
    with pytest.raises(swimlane.SwimlaneError, match="a later batch has replaced"):
        swimlane.batch_kernels(old)


def test_a_table_from_the_csv_outlives_a_rerun_with_the_same_figures(capture, tmp_path):
    swimlane.batch([capture, tmp_path / "missing"], tmp_path / "out")
    old = pd.read_csv(tmp_path / "out" / "summary.csv")
    swimlane.batch(capture, tmp_path / "out", arrows="none")
    assert swimlane.batch_kernels(old)["kernel"].tolist() == ["mm"]


def test_a_folder_from_before_digests_is_read_and_reused(capture, tmp_path):
    summary = tmp_path / "out" / "summary.csv"
    swimlane.batch(capture, tmp_path / "out").drop(columns="kernels_digest").to_csv(summary, index=False)
    [state] = (tmp_path / "out" / ".swimlane").iterdir()
    edit(state, lambda stored: stored["outcome"]["line"].pop("kernels_digest"))
    assert swimlane.batch_kernels(pd.read_csv(summary))["kernel"].tolist() == ["mm"]
    assert swimlane.batch(capture, tmp_path / "out")["error"].isna().all()


def test_other_code_of_the_same_version_converts_again(capture, tmp_path, monkeypatch):
    """Every run is from a copy, since the checkout may change after this process has imported it."""

    def run_from_the_copy():
        return subprocess.check_output([sys.executable, "-m", "swimlane", "batch", capture], text=True)

    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "swimlane", "swimlane")
    assert "1 converted, 0 up to date" in run_from_the_copy()
    assert "0 converted, 1 up to date" in run_from_the_copy()
    with Path("swimlane/model/version.py").open("a") as file:
        file.write("# upgraded\n")
    assert "1 converted, 0 up to date" in run_from_the_copy()
