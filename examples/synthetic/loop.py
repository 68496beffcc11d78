"""All that a tuner has of one program, before and after one edit. Each time is the synthetic runtime's own."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from examples.synthetic.bench_log import bench_log
from examples.synthetic.counters import write_counters
from examples.synthetic.files import write_capture
from examples.synthetic.program import Job, Machine, chain
from examples.synthetic.run import Run
from examples.synthetic.runtime import run_program
from examples.synthetic.source import write_build

_SOURCE = Path(__file__).parents[1] / "loop" / "before" / "ffn.py"
_DOWN_BLOCKS = {"before": 6, "after": 24}
_MACHINE = Machine(ticks_per_us=50, notice=300, pop=400, submit=420, jitter=0.04)
_PROCESSES = 5
_SETUP_US = 4  # what a block of a projection costs before it does any work
_US_FOR_A_MILLION_WEIGHTS = 38
_PROJECTION = {"mte2_busy_cycles": 0.88, "mte1_busy_cycles": 0.31, "cube_busy_cycles": 0.24, "scalar_busy_cycles": 0.12}
_ELEMENTWISE = {"vec_busy_cycles": 0.46, "mte2_busy_cycles": 0.33, "mte3_busy_cycles": 0.14, "scalar_busy_cycles": 0.2}


def write_loop(folder: Path) -> None:
    original = _SOURCE.read_text(encoding="utf-8")
    for number, (side, blocks) in enumerate(_DOWN_BLOCKS.items()):
        jobs, home = _ffn(blocks), folder / side
        profiled, counted, *timed = (_run(jobs, seed=100 * number + at) for at in range(2 + _PROCESSES))
        build = home / "build_output" / "ffn"
        write_capture(profiled, build / "dfx_outputs", form="r6", tensors=False, program="ffn")
        source = original.replace(f"DOWN_BLOCKS = {_DOWN_BLOCKS['before']}", f"DOWN_BLOCKS = {blocks}")
        (home / _SOURCE.name).write_text(source, encoding="utf-8")
        write_build(build, {job.kernel: [(_SOURCE.name, _first_line_of(job.kernel, source))] for job in jobs})
        with TemporaryDirectory() as scratch:
            shares = {job.kernel: _PROJECTION if job.shape == "aic" else _ELEMENTWISE for job in jobs}
            write_counters(write_capture(counted, Path(scratch), form="r6"), home / "pmu.csv", shares)
        (home / "bench").mkdir(exist_ok=True)
        for at, run in enumerate(timed, 1):
            effective_us = max(row.finish for row in run.rows) / run.ticks_per_us  # from the first submission
            log = bench_log(effective_us, seed=100 * number + at)
            (home / "bench" / f"run{at}.log").write_text(log, encoding="utf-8")


def _ffn(down_blocks: int) -> list[Job]:
    """The tasks that `ffn.py` submits."""

    def projection(kernel: str, weights: int, blocks: int) -> Job:
        return Job(kernel, "aic", blocks, _SETUP_US + _US_FOR_A_MILLION_WEIGHTS * weights / 1e6 / blocks, flag=True)

    return chain(
        Job("rms_norm", "aiv", 16, 7, flag=True),
        projection("gate_up_proj", 3072 * 2 * 6144, 24),
        Job("silu_mul", "aiv", 16, 9, flag=True),
        projection("down_proj", 6144 * 3072, down_blocks),
        Job("residual_add", "aiv", 1, 6),
    )


def _run(jobs: list[Job], seed: int) -> Run:
    return run_program(jobs, replace(_MACHINE, seed=seed))


def _first_line_of(kernel: str, source: str) -> int:
    """Of its scope's body."""
    return source.partition(f'name_hint="{kernel}"')[0].count("\n") + 2
