import csv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import swimlane
from tests.support.captures import edit, records_file, save
from tests.support.sweeps import make_sweep


@pytest.fixture
def runs(tmp_path):
    return make_sweep(tmp_path / "runs")


def test_every_capture_gets_a_line_and_its_own_trace(runs):
    table = swimlane.batch(runs, output_dir=runs / "traces")
    assert sorted(table["makespan_us"])[:6] == [1, 2, 3, 4, 9, 9]
    assert len(table) == 7
    assert table["error"].isna().all()
    assert set(table["generation"]) == {"R1", "R2", "R6"}
    for line in table.itertuples():
        assert (
            Path(line.trace).read_bytes() == swimlane.convert(line.path, runs.parent / "alone.json").path.read_bytes()
        )
    assert swimlane.batch([runs, runs / "today"], output_dir=runs / "traces")["path"].tolist() == table["path"].tolist()


def test_globs_take_folders_and_files_but_no_companions(runs, tmp_path):
    assert len(swimlane.batch([f"{runs}/outputs/**/*.json", f"{runs}/to*"], output_dir=tmp_path / "out")) == 3


def test_a_rerun_converts_only_what_changed(runs, tmp_path):
    def converted(**options):
        table = swimlane.batch(runs, output_dir=tmp_path / "out", executor=ThreadPoolExecutor(1), **options)
        return table[~table["skipped"]]

    first = converted()
    assert len(first) == 7
    assert len(converted()) == 0
    assert len(converted(arrows="all")) == 0
    edit(runs / "today" / "deps.json", lambda deps: deps["edges"].pop())
    save(runs / "outputs/a/b_c/deps.json", {"edges": []})
    Path(first["trace"][0]).write_text("{")
    assert len(converted()) == 3
    assert len(converted(arrows="none")) == 7
    assert len(converted(arrows="none", force=True)) == 7


def test_kernel_figures_come_as_one_tidy_table_and_stay_text_in_csv(runs, tmp_path):
    table = swimlane.batch(runs / "outputs", output_dir=tmp_path / "out")
    assert swimlane.batch_kernels(table)[["path", "kernel", "busy_us"]].values.tolist() == [
        [line.path, "=SUM(A1)", line.makespan_us] for line in table.itertuples()
    ]
    with (tmp_path / "out" / "kernels.csv").open(newline="") as file:
        assert {line["kernel"] for line in csv.DictReader(file)} == {"'=SUM(A1)"}


def test_a_bad_capture_or_root_costs_only_its_line_and_the_exit_code(cli, runs):
    assert cli("batch", runs, "-o", "out", "-j", 2).code == 0
    records_file(runs / "today").write_text('{"aicore_tasks": [')
    result = cli("batch", runs, "missing", "-o", "out")
    assert result.code == 1
    assert "8 captures; 0 converted, 6 up to date, 2 failed" in result.out
    with Path("out/summary.csv").open(newline="") as file:
        errors = [line["error"] for line in csv.DictReader(file) if line["error"]]
    assert "truncated" in errors[0]
    assert errors[1].startswith("missing: no capture")


def test_a_worker_words_its_error_for_the_caller_of_the_batch(cli, runs, tmp_path):
    in_python = swimlane.batch(runs / "outputs", output_dir=tmp_path / "out", jobs=2, layer=0)
    assert in_python["error"].str.contains("`layer_by=`").all()
    assert cli("batch", runs / "outputs", "-o", "out", "-j", 2, "--layer", 0).err.count("--layer-by") == len(in_python)
