"""Write a `pmu.csv` for a capture, as the runtime would have if the run had counted."""

from collections.abc import Mapping
from pathlib import Path

import swimlane

CYCLES_PER_US = 1850
PIPE_COUNTERS = tuple(f"{pipe}_busy_cycles" for pipe in ("vec", "cube", "scalar", "mte1", "mte2", "mte3"))


def write_counters(
    capture: Path,
    path: Path,
    per_cycle: Mapping[str, Mapping[str, float]],
    *,
    group: int = 2,
    names: tuple[str, ...] = (*PIPE_COUNTERS, "icache_miss", "icache_req"),
) -> Path:
    """`per_cycle` has each kernel's counts for one cycle, as in `{"qkv": {"mte2_busy_cycles": 0.9}}`; others are 0."""
    lines = [",".join(["thread_id,core_id,task_id,func_id,core_type,pmu_total_cycles", *names, "event_type"])]
    for row in swimlane.load(capture).rows.sort_values(["core_id", "start_us"]).to_dict("records"):
        cycles = round(row["duration_us"] * CYCLES_PER_US)
        counts = [round(cycles * per_cycle.get(row["kernel"], {}).get(name, 0)) for name in names]
        dispatch = [0, row["core_id"], f"0x{row['task_id']:016x}", row["func_id"], int(row["core_type"] == "aiv")]
        lines.append(",".join(map(str, [*dispatch, cycles, *counts, group])))
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path
