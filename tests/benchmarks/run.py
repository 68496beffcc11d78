"""Measure whole `swimlane` processes against the parse floor, and print the tables of docs/performance.md.

From the repository's root: python -m tests.benchmarks.run [--inputs DIR] [--times 1 33 330 1486]
"""

import argparse
import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from statistics import median

SWIMLANE = str(Path(sys.executable).with_name("swimlane"))
FLOOR = [
    sys.executable,
    "-c",
    "import orjson, sys; kept = [orjson.loads(open(path, 'rb').read()) for path in sys.argv[1:]]",
]
SHAPES = {
    "fan_in": ("One task with N producers", 100_000),
    "chain": ("A chain of N tasks", 200_000),
    "untimed_chain": ("A chain of N tasks without rows", 100_000),
    "untimed_fan": ("Fans of N tasks without rows", 100_000),
    "overlapping_bars": ("N overlapping bars on one core", 10_000),
    "phases": ("N phase records", 2_000_000),
    "submission_log": ("A `submit_trace.bin` of N records", 100_000),
}


def measure(command):
    """Wall seconds and peak MiB of one process."""
    began = time.perf_counter()
    child = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        sys.exit(f"failed: {child.args}")
    return time.perf_counter() - began, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def side_by_side(commands, repeats):
    """Each command's median seconds and MiB. They take turns, so that a slow spell of the machine hits all."""
    rounds = [[measure(command) for command in commands] for _ in range(repeats)]
    return [tuple(map(median, zip(*own, strict=True))) for own in zip(*rounds, strict=True)]


def made(folder, shape, *arguments):
    if not folder.exists():
        subprocess.run(
            [sys.executable, "-m", "tests.benchmarks.inputs", shape, folder, *map(str, arguments)], check=True
        )
    return folder


def swimlane_commands(capture, scratch):
    return [
        *([SWIMLANE, "convert", capture, "-o", scratch / name] for name in ("t.json", "t.pftrace")),
        [SWIMLANE, "analyze", capture],
    ]


def table(*header):
    print(f"\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}")


def line(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def scale(options, inputs, scratch):
    table("Input", "Floor", "JSON", "Protobuf", "`analyze`", "Peak MiB: floor / JSON / protobuf", "MB: JSON / protobuf")
    for times in options.times:
        for form in options.forms:
            capture = made(inputs / f"{form}-{times}", "layers", times, form)
            floor = [*FLOOR, *capture.glob("*_records.json"), capture / "deps.json"]
            repeats = options.repeats or (15 if times < 10 else 7 if times < 100 else 3)
            results = side_by_side([floor, *swimlane_commands(capture, scratch)], repeats)
            (floor_s, _), *ours = results
            line(
                f"{form} x {times}",
                f"{floor_s:.3g} s",
                *(f"{seconds:.3g} s ({seconds / floor_s:.2f})" for seconds, _ in ours),
                " / ".join(f"{memory:.0f}" for _, memory in results[:3]),
                " / ".join(f"{(scratch / name).stat().st_size / 1e6:.1f}" for name in ("t.json", "t.pftrace")),
            )


def shapes(options, inputs, scratch):
    table("Shape", "N", "JSON", "Protobuf", "`analyze`")
    for shape, (title, size) in SHAPES.items():
        half, whole = (
            side_by_side(swimlane_commands(made(inputs / f"{shape}-{n}", shape, n), scratch), options.repeats or 1)
            for n in (size // 2, size)
        )
        line(
            title,
            f"{size:,}",
            *(
                f"{seconds:.2f} s (x {seconds / before:.1f})"
                for (before, _), (seconds, _) in zip(half, whole, strict=True)
            ),
        )


def batch(options, inputs, scratch):
    layer = made(inputs / "r5-1", "layers", 1, "r5")
    captures = [shutil.copytree(layer, scratch / "runs" / str(at)) for at in range(200)]
    separately = sum(measure([SWIMLANE, "convert", capture])[0] for capture in captures)
    [(together, _)] = side_by_side(
        [[SWIMLANE, "batch", scratch / "runs", "-o", scratch / "traces", "--force"]], options.repeats or 3
    )
    table("Captures", "Separate commands", "`swimlane batch`", "Share")
    line("200", f"{separately:.1f} s", f"{together:.2f} s", f"{together / separately:.3f}")


def loading(options, inputs, scratch):
    """Last, since it makes this process large, and a child starts with its parent's peak."""
    import swimlane
    from tests.support.processor import processor_on
    from tests.support.traces import LOSSES

    times, form = max(options.times), options.forms[-1]
    trace = swimlane.convert(made(inputs / f"{form}-{times}", "layers", times, form), scratch / "t.pftrace")
    began = time.perf_counter()
    with processor_on(trace.path) as query:
        [(slices, arrows)] = query("select (select count(*) from slice) as slices, count(*) as arrows from flow")
        seconds = time.perf_counter() - began
        table("Protobuf", "Loads in", "Slices read / written", "Arrows read / written", "Loss stats")
        line(
            f"{form} x {times}",
            f"{seconds:.1f} s",
            f"{slices:,} / {trace.slices:,}",
            f"{arrows:,} / {trace.arrows:,}",
            str(query(LOSSES) or "none"),
        )


def main():
    parts = {part.__name__: part for part in (scale, shapes, batch, loading)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument(
        "--inputs", type=Path, help="a folder of captures named like r5-330; those missing are made there"
    )
    parser.add_argument("--times", type=int, nargs="+", default=[1, 33, 330], help="layers in a capture")
    parser.add_argument("--forms", nargs="+", default=["r2", "r5", "r6"])
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--repeats", type=int, help="runs of each command; by default fewer for larger inputs")
    options = parser.parse_args()
    compileall.compile_dir(Path(find_spec("swimlane").origin).parent, quiet=1)  # as pip does, unless it is editable
    with tempfile.TemporaryDirectory() as scratch:
        for name in (name for name in parts if name in options.parts):
            parts[name](options, options.inputs or Path(scratch, "inputs"), Path(scratch))


if __name__ == "__main__":
    main()
