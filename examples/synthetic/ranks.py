"""Write simulated runs as the ranks of one launch, with the identity files and the host's logs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import orjson

from examples.synthetic.files import write_capture
from examples.synthetic.run import Run

_FIRST_PID = 7000
_LAUNCH_US = 86_400 * 10**6  # on the host's clock
_BIND_US = 400
_VALIDATE_US = 150
_PREAMBLE_US = 12
_SLACK_US = 20  # by which the host's wait outlasts the device's work


def write_ranks(runs: Sequence[Run], folder: Path, *, skew_us: int) -> None:
    """Each rank is launched `skew_us` after the one before."""
    for rank, run in enumerate(runs):
        pid = _FIRST_PID + rank
        identity = {
            "run_id": 1,
            "task_slot": 0,
            "group_index": rank,
            "group_size": len(runs),
            "chip_rank": rank,
            "local_capture_index": 0,
            "endpoint_dispatch_id": 1,
            "pipeline_slot": 0,
            "pipeline_generation": 1,
            "host_pid": pid,
        }
        own = write_capture(run, folder / f"rank{rank}" / "d0", form="r6", level=2)
        (own / "dispatch_identity.json").write_bytes(orjson.dumps(identity, option=orjson.OPT_APPEND_NEWLINE))
        (folder / f"host.{pid}.log").write_bytes("".join(_log_lines(run, pid, _LAUNCH_US + rank * skew_us)).encode())


def _log_lines(run: Run, pid: int, launched_us: int) -> Iterator[str]:
    def line(name: str, start_us: int, duration_us: int, *extras: str) -> str:
        times = f"ts={start_us * 1000} dur={duration_us * 1000}"
        words = f"v=1 pid={pid} tid={pid} inv=1 depth={name.count('.')} name=chip.run{name} {times}"
        return " ".join(["[STRACE]", words, *extras]) + "\n"

    scheduling_ticks = max(row.finish for row in run.rows) - min(row.dispatch for row in run.rows)
    scheduling_us = scheduling_ticks // run.ticks_per_us + 2
    device_us = _PREAMBLE_US + scheduling_us
    waiting_us = device_us + _SLACK_US
    ids = "run_id=1 dispatch_id=1 slot_id=0 generation=1 run_epoch=1"
    yield line(".bind", launched_us - _BIND_US, _BIND_US)
    yield line(".runner_run", launched_us, waiting_us)
    yield line(".validate", launched_us + waiting_us, _VALIDATE_US)
    yield line(".runner_run.device_wall", 0, device_us, "clk=dev")
    yield line(".runner_run.device_wall.preamble", 0, _PREAMBLE_US, "clk=dev")
    yield line(".runner_run.device_wall.sched", _PREAMBLE_US, scheduling_us, "clk=dev")
    yield line("", launched_us - _BIND_US, _BIND_US + waiting_us + _VALIDATE_US, ids)
