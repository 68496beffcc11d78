import csv
import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest

import swimlane
from swimlane.batches import job as batch_job
from swimlane.batches import pool as batch_pool
from tests.support.captures import ROOT, copy_example, edit, make, records_file, row, save

needs_fork = pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="the patch reaches workers by fork"
)


@pytest.fixture
def runs(tmp_path):
    """Every layout, with folder names that a careless scheme would give one output name."""
    root = tmp_path / "runs"
    for at, folder in enumerate(
        ("outputs/a_b/c", "outputs/a/b_c", "build_output/p/dfx_outputs/rank0/d0", "build_output/p/dfx_outputs/rank1/d0")
    ):
        make(root / folder, [row(0, 0, 0, at + 1)], names=["=SUM(A1)"])
    for case in ("x", "y"):
        save(root / f"flat/perf_swimlane_20260301_101010_{case}.json", {"version": 1, "tasks": [row(0, 0, 0, 9)]})
    swimlane.convert(copy_example("tuned", root / "today"))
    return root


def test_every_capture_gets_a_line_and_its_own_trace(runs):
    table = swimlane.batch(runs, output_dir=runs / "traces")
    assert sorted(table["makespan_us"])[:6] == [1, 2, 3, 4, 9, 9]
    assert (len(table), table["error"].isna().all(), set(table["generation"])) == (7, True, {"R1", "R2", "R6"})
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
    assert (len(first), len(converted()), len(converted(arrows="all"))) == (7, 0, 0)
    edit(runs / "today" / "deps.json", lambda deps: deps["edges"].pop())
    save(runs / "outputs/a/b_c/deps.json", {"edges": []})
    Path(first["trace"][0]).write_text("{")
    assert len(converted()) == 3
    assert (len(converted(arrows="none")), len(converted(arrows="none", force=True))) == (7, 7)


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
    assert (result.code, "8 captures; 0 converted, 6 up to date, 2 failed" in result.out) == (1, True)
    with Path("out/summary.csv").open(newline="") as file:
        errors = [line["error"] for line in csv.DictReader(file) if line["error"]]
    assert "truncated" in errors[0] and errors[1].startswith("missing: no capture")


@needs_fork
@pytest.mark.parametrize("own_executor", [False, True])
def test_a_worker_that_dies_costs_only_its_line(runs, tmp_path, monkeypatch, own_executor):
    def write_or_die(parts, path, *rest, real=batch_job.write_trace):
        if "a_b" in path.name:
            batch_job.write_file(path, iter(lambda: os._exit(9), None))
        return real(parts, path, *rest)

    def forking(*arguments, **options):
        return ProcessPoolExecutor(*arguments, mp_context=multiprocessing.get_context("fork"), **options)

    monkeypatch.setattr(batch_job, "write_trace", write_or_die)
    monkeypatch.setattr(batch_pool, "ProcessPoolExecutor", forking)
    table = swimlane.batch(runs, output_dir=tmp_path / "out", jobs=2, executor=forking(2) if own_executor else None)
    [failed] = table.dropna(subset="error").itertuples()
    assert ("a_b" in failed.path, "worker died" in failed.error, table["trace"].count()) == (True, True, 6)
    assert not list((tmp_path / "out").glob("*.partial"))


def test_it_works_under_spawn(runs, tmp_path):
    script = (
        "import multiprocessing as m, sys, swimlane; m.set_start_method('spawn'); "
        "print(swimlane.batch(*sys.argv[1:])['trace'].count())"
    )
    assert subprocess.check_output([sys.executable, "-c", script, runs, tmp_path / "out"], text=True, cwd=ROOT) == "7\n"


def test_it_runs_on_a_dask_cluster(runs, tmp_path):
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, local_directory=tmp_path, **options) as cluster,
        Client(cluster) as client,
    ):
        table = swimlane.batch(runs, output_dir=tmp_path / "out", executor=client.get_executor(), format="pftrace")
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= len(table)
    assert [Path(trace).stat().st_size > 0 for trace in table["trace"]] == [True] * 7
