"""Write a PyPTO program whose scopes fit a capture, and the part of a build folder that points into it."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import swimlane
from swimlane.model.names import kernel_family


def write_source(capture: Path, path: Path) -> dict[str, int]:
    """One scope for each family of kernels, with its first task's blocks and flag. Returns the line of each."""
    lines = ['"""A synthetic program: its scopes fit a capture, but it computes nothing."""', ""]
    lines += ["import pypto.language as pl", "", "", "@pl.jit", "def layer(x):"]
    places: dict[str, int] = {}
    tasks = swimlane.load(capture).tasks.dropna(subset="kernel").fillna({"block_num": 1, "early_dispatch": False})
    for task in tasks.sort_values("start_us").to_dict("records"):
        if (hint := kernel_family(task["kernel"])) not in places:
            places[hint] = len(lines) + 1
            keywords = f'name_hint="{hint}"' + ", allow_early_resolve=True" * task["early_dispatch"]
            one_block = f"    with pl.at(level=pl.Level.CORE_GROUP, {keywords}):"
            many_blocks = f"    for _block in pl.spmd({task['block_num']}, {keywords}):"
            lines += [many_blocks if task["block_num"] > 1 else one_block, "        x = pl.add(x, x)"]
    path.write_text("\n".join([*lines, "    return x", ""]), encoding="utf-8")
    return places


def write_build(folder: Path, operations: Mapping[str, Iterable[tuple[object, int]]]) -> None:
    """`ptoas/<kernel>.pto`, with an operation from each file and line. The capture belongs in `folder/dfx_outputs`."""
    (folder / "ptoas").mkdir(parents=True, exist_ok=True)
    for kernel, places in operations.items():
        body = "".join(
            f'    pto.tadd ins(%a : !pto.tile_buf<loc=vec>) loc("{file}":{line}:9)\n' for file, line in places
        )
        text = f"module {{\n  func.func @{kernel}() {{\n{body}    return\n  }}\n}}\n"
        (folder / "ptoas" / f"{kernel}.pto").write_text(text, encoding="utf-8")
