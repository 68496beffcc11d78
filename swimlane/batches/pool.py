"""Run the jobs of a batch so that a worker's death costs only the job that caused it."""

import multiprocessing
import os
import signal
import warnings
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    CancelledError,
    Executor,
    Future,
    ProcessPoolExecutor,
    wait,
)
from queue import SimpleQueue
from threading import Thread

from swimlane.batches.job import Job, Outcome, run_job
from swimlane.model.signals import unwind_on_signals
from swimlane.writers.output import remove_partials

_DIED = (
    "{}: the worker died while converting it, perhaps out of memory. Convert it alone to see why. "
    "(If every line says this, a script needs `if __name__ == '__main__':` around the batch.)"
)


def default_workers() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_executor(jobs: Sequence[Job], executor: Executor, workers: int) -> Iterator[tuple[Job, Outcome]]:
    """The caller's executor is left running. If it is closed or breaks, local processes take over what is left."""
    futures: dict[Future[Outcome], Job] = {}
    ended: SimpleQueue[Future[Outcome]] = SimpleQueue()  # `as_completed` would wait for ever for a cancelled one
    stranded = []
    try:
        for job in jobs:
            try:
                future = executor.submit(run_job, job)
            except Exception:  # each kind of executor has its own way to say that it is closed
                stranded.append(job)
            else:
                futures[future] = job
                future.add_done_callback(ended.put)
        for _ in futures:
            future = ended.get()
            if _was_dropped(future):
                stranded.append(futures[future])
            else:
                yield futures[future], _outcome(futures[future], future)
    finally:
        for future in futures:
            future.cancel()
    if stranded:
        message = f"The executor is closed or broken, so local processes convert what is left ({len(stranded):,})."
        warnings.warn(message, stacklevel=1)
    yield from on_processes(stranded, workers)


def on_processes(jobs: Sequence[Job], workers: int) -> Iterator[tuple[Job, Outcome]]:
    """One death breaks a whole pool, so the jobs that were under way are tried again, each in a pool of its own."""
    waiting = deque(jobs)
    while waiting:
        suspects: list[Job] = []
        yield from _until_broken(waiting, workers, suspects)
        for job in suspects:
            culprits: list[Job] = []
            yield from _until_broken(deque([job]), 1, culprits)
            remove_partials(job.trace.parent, [job.trace.name])
            yield from ((job, job.failed(_DIED.format(job.records))) for job in culprits)


def _until_broken(waiting: deque[Job], workers: int, suspects: list[Job]) -> Iterator[tuple[Job, Outcome]]:
    running: dict[Future[Outcome], Job] = {}
    pool = ProcessPoolExecutor(min(workers, len(waiting)), initializer=_prepare_worker)
    try:
        while running or (waiting and not suspects):
            while waiting and not suspects and len(running) <= workers:
                job = waiting.popleft()
                try:
                    running[pool.submit(_run_in_worker, job)] = job
                except BrokenExecutor:
                    suspects.append(job)
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                job = running.pop(future)
                if _was_dropped(future):
                    suspects.append(job)
                else:
                    yield job, _outcome(job, future)
    finally:
        pool.shutdown(cancel_futures=True)


def _was_dropped(future: Future[Outcome]) -> bool:
    """Whether the executor failed, rather than the job."""
    return future.cancelled() or isinstance(future.exception(), BrokenExecutor | CancelledError)


def _outcome(job: Job, future: Future[Outcome]) -> Outcome:
    if error := future.exception():
        return job.failed(
            f"{job.records}: the worker failed ({type(error).__name__}: {error}). Convert it alone to see why."
        )
    return future.result()


def _prepare_worker() -> None:
    unwind_on_signals("SIGINT", "SIGTERM", "SIGHUP")
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A parent that is killed cannot stop its workers, which would wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)


def _run_in_worker(job: Job) -> Outcome:
    try:
        return run_job(job)
    except SystemExit:  # the partial file is gone by now; the pool would catch this and keep the worker alive
        os._exit(1)
