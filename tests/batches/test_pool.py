import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pytest

import swimlane
from swimlane.batches import job as batch_job
from swimlane.batches import pool as batch_pool
from tests.support.captures import ROOT
from tests.support.sweeps import make_sweep

needs_fork = pytest.mark.skipif(
    "fork" not in multiprocessing.get_all_start_methods(), reason="the patch reaches workers by fork"
)


@pytest.fixture
def runs(tmp_path):
    return make_sweep(tmp_path / "runs")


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
    assert "a_b" in failed.path
    assert "worker died" in failed.error
    assert table["trace"].count() == 6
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
