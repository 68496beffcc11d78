"""A tree of captures for batches."""

import swimlane
from tests.support.captures import copy_example, make, row, save


def make_sweep(root):
    """Every layout, with folder names that a careless scheme would give one output name."""
    for at, folder in enumerate(
        ("outputs/a_b/c", "outputs/a/b_c", "build_output/p/dfx_outputs/rank0/d0", "build_output/p/dfx_outputs/rank1/d0")
    ):
        make(root / folder, [row(0, 0, 0, at + 1)], names=["=SUM(A1)"])
    for case in ("x", "y"):
        save(root / f"flat/perf_swimlane_20260301_101010_{case}.json", {"version": 1, "tasks": [row(0, 0, 0, 9)]})
    swimlane.convert(copy_example("tuned", root / "today"))
    return root
