"""Write what a benchmark of a program would print under `PYPTO_BENCH=1`. The times are made up."""

import random
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median

_ROUNDS = 100
_PROCESS_JITTER = 0.005  # all rounds of one process are off by the same share
_ROUND_JITTER = 0.02


def bench_log(time_us: float, *, seed: int = 0, skews_us: Sequence[float] = (), passes: bool = True) -> str:
    """One process. With `skews_us` it runs on several chips, each of which waits so long for the last to start."""
    chance = random.Random(seed)
    own_us = time_us * chance.gauss(1, _PROCESS_JITTER)
    rounds = [own_us * chance.gauss(1, _ROUND_JITTER) for _ in range(_ROUNDS)]

    def figures(skew_us: float) -> str:
        summaries = {"min": min(rounds), "median": median(rounds), "mean": fmean(rounds), "max": max(rounds)}
        return " ".join(f"{name}={summary + skew_us:.1f}" for name, summary in summaries.items())

    first_process = chance.randrange(1000, 30000)
    outcome = "PASS" if passes else "FAIL"
    lines = [
        f"  effective_us ({_ROUNDS} rounds) {figures(max(skews_us, default=0))}",
        *(f"    rank {first_process + rank}: eff_us {figures(skew)}" for rank, skew in enumerate(skews_us)),
        f"  'out' {outcome}  shape=(16, 5120)",
        *([f"PASS ({chance.uniform(3, 5):.2f}s)"] if passes else []),
    ]
    return "A synthetic benchmark log.\n" + "".join(f"[RUN] {line}\n" for line in lines)


def write_bench_logs(
    folder: Path, time_us: float, *, processes: int = 5, seed: int = 0, skews_us: Sequence[float] = ()
) -> Path:
    """`run1.log` and so on: one side of a comparison. Give the other side another `seed`."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(1, processes + 1):
        text = bench_log(time_us, seed=seed * processes + number, skews_us=skews_us)
        (folder / f"run{number}.log").write_text(text, encoding="utf-8")
    return folder
