import multiprocessing
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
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
@pytest.mark.filterwarnings("ignore:The executor is closed")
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


@pytest.fixture
def client(tmp_path):
    """Of a real Dask cluster on loopback, on which jobs wait until it is given a worker process."""
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=0, threads_per_worker=1, local_directory=tmp_path, **options) as cluster,
        Client(cluster, timeout=2) as client,
    ):
        yield client


def test_it_runs_on_a_dask_cluster(runs, tmp_path, client):
    client.cluster.scale(1)
    table = swimlane.batch(runs, output_dir=tmp_path / "out", executor=client.get_executor(), format="pftrace")
    assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= len(table)
    assert [Path(trace).stat().st_size > 0 for trace in table["trace"]] == [True] * 7


@pytest.mark.parametrize("mishap", ["closed before", "closed meanwhile", "scheduler lost"])
def test_local_processes_take_over_from_dask(runs, tmp_path, client, mishap):
    def strike_once_the_jobs_wait():
        wait_until(lambda: len(client.cluster.scheduler.tasks) == 7)
        if mishap == "scheduler lost":
            client.cluster.close()
        else:
            client.close()

    executor = client.get_executor()
    with ThreadPoolExecutor(1) as saboteur, pytest.warns(UserWarning, match="local processes convert"):
        if mishap == "closed before":
            client.close()
        else:
            saboteur.submit(strike_once_the_jobs_wait)
        table = swimlane.batch(runs, output_dir=tmp_path / "out", executor=executor)
    assert table["trace"].count() == 7


def test_local_processes_take_over_what_an_executor_cancels(runs, tmp_path):
    class Cancelling(Executor):
        def submit(self, *_):
            future = Future()
            future.cancel()
            return future

    with pytest.warns(UserWarning, match="local processes convert"):
        table = swimlane.batch(runs, output_dir=tmp_path / "out", executor=Cancelling())
    assert table["trace"].count() == 7


def wait_until(condition):
    while not condition():  # pytest's timeout ends this
        time.sleep(0.02)


@pytest.fixture
def stuck_batch(runs, tmp_path):
    """A batch in a process group of its own, with two workers that are each in the middle of a file."""
    script = (
        "import multiprocessing, time, swimlane.cli, swimlane.batches.job as job\n"
        "multiprocessing.set_start_method('fork')\n"
        "job.write_trace = lambda _, path, *rest: job.write_file(path, iter(lambda: time.sleep(0.05) or b'', None))\n"
        "swimlane.cli.main()"
    )
    command = [sys.executable, "-c", script, "batch", runs, "-o", tmp_path / "out", "-j", "2"]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, start_new_session=True) as batch:
        try:
            wait_until(lambda: batch.poll() is not None or len(list(tmp_path.glob("out/.*.partial"))) == 2)
            assert batch.poll() is None
            yield batch
        finally:
            with suppress(ProcessLookupError):
                os.killpg(batch.pid, signal.SIGKILL)


@needs_fork
@pytest.mark.parametrize(("send", "number"), [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGHUP)])
def test_workers_end_with_their_parent_and_leave_nothing(stuck_batch, tmp_path, send, number):
    send(stuck_batch.pid, number)
    _, said = stuck_batch.communicate(timeout=60)  # the pipe stays open while any worker lives
    assert said == b""
    assert not list(tmp_path.glob("out/.*.partial"))


@needs_fork
def test_a_rerun_clears_what_killed_workers_left(stuck_batch, runs, tmp_path):
    os.killpg(stuck_batch.pid, signal.SIGKILL)
    stuck_batch.communicate(timeout=60)
    swimlane.batch(runs, tmp_path / "out")
    assert not list(tmp_path.glob("out/.*.partial"))
