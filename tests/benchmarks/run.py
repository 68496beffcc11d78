"""Measure whole `swimlane` processes, and print the table of docs/performance.md.

From the repository's root: python -m tests.benchmarks.run [--beside OTHER/bin/swimlane] [--write]
"""

import argparse
import compileall
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import astuple, dataclass
from importlib.util import find_spec
from pathlib import Path

from tests.benchmarks.measuring import Command, measure, side_by_side

SWIMLANE = Path(sys.executable).with_name("swimlane")
DOCS = Path(__file__).parents[2] / "docs" / "performance.md"
HEADER = """| Input | Command | Seconds | CPU seconds | Over the floor | Peak MiB | MB written | Remark |
|---|---|--:|--:|--:|--:|--:|---|"""
PARSE_ONLY = "import orjson, sys; kept = [orjson.loads(open(path, 'rb').read()) for path in sys.argv[1:]]"
BATCH_SIZE = 200
SHAPES = {
    "fan_in": ("One task with {:,} producers", 100_000),
    "chain": ("A chain of {:,} tasks", 200_000),
    "untimed_chain": ("A chain of {:,} tasks without rows", 100_000),
    "untimed_fan": ("Fans of {:,} tasks without rows", 100_000),
    "overlapping_bars": ("{:,} overlapping bars on one core", 10_000),
    "phases": ("{:,} phase records", 2_000_000),
    "submission_log": ("A `submit_trace.bin` of {:,} records", 100_000),
    "shared_graph": ("{:,} launches that each run 20 tasks of one graph", 1_000),
}


@dataclass(frozen=True)
class Case:
    title: str
    arguments: tuple
    output: str = ""
    in_every_release: bool = True

    def command(self, program, capture, folder):
        name, *options = self.arguments
        destination = ["-o", folder / self.output] if self.output else []
        return Command([program, name, capture, *options, *destination], is_foreign=program != SWIMLANE)


CASES = {
    "json": Case("`convert`, JSON", ("convert",), "whole.json"),
    "protobuf": Case("`convert`, protobuf", ("convert",), "whole.pftrace"),
    "overview": Case("`convert --overview`", ("convert", "--overview"), "overview.pftrace", in_every_release=False),
    "analyze": Case("`analyze`", ("analyze",)),
    "simulate": Case("`simulate --scale`", ("simulate", "--scale", "up_proj=0.5"), in_every_release=False),
}


@dataclass(frozen=True)
class Line:
    input: str
    command: str
    seconds: str
    cpu_seconds: str = ""
    over_floor: str = ""
    mib: str = ""
    mb: str = ""
    remark: str = ""

    def __str__(self):
        return f"| {' | '.join(astuple(self))} |"


class Benchmark:
    """Each public method is a part, and yields its lines of the table."""

    def __init__(self, options, scratch):
        self._options = options
        self._scratch = scratch
        self._inputs = options.inputs or scratch / "inputs"

    def layers(self):
        for times in self._options.times:
            for form in self._options.forms:
                capture = self._made(f"{form}-{times}", "layers", times, form)
                repeats = 15 if times < 10 else 5 if times < 1000 else 1
                yield from self._cases(f"{form} x {times}", capture, repeats)

    def launches(self):
        count = self._options.launches
        yield from self._cases(f"{count} launches", self._made(f"launches-{count}", "launches", count), repeats=3)

    def shapes(self):
        """The slowest command on each. Against half the size, a quadratic step would approach 4."""
        cases = [CASES[name] for name in ("json", "protobuf", "analyze")]
        for shape, (title, size) in SHAPES.items():
            captures = {n: self._made(f"{shape}-{n}", shape, n) for n in (size // 2, size)}
            commands = {
                (case, n): case.command(self._options.program, captures[n], self._scratch)
                for case in cases
                for n in captures
            }
            costs = side_by_side(commands, self._options.repeats or 1)
            case = max(cases, key=lambda case: costs[case, size].seconds)
            cost = costs[case, size]
            growth = max(costs[each, size].seconds / costs[each, size // 2].seconds for each in cases)
            yield Line(
                title.format(size),
                case.title,
                f"{cost.seconds:.2f}",
                f"{cost.cpu_seconds:.2f}",
                mib=f"{cost.mib:.0f}",
                remark=f"at most {growth:.1f} times that of half the size",
            )

    def batch(self):
        layer = self._made("r5-1", "layers", 1, "r5")
        runs = self._scratch / "runs"
        captures = [shutil.copytree(layer, runs / str(at)) for at in range(BATCH_SIZE)]
        separately = sum(measure(Command([self._options.program, "convert", capture])).seconds for capture in captures)
        command = Command([self._options.program, "batch", runs, "-o", self._scratch / "traces", "--force"])
        cost = side_by_side({"batch": command}, self._options.repeats or 3)["batch"]
        remark = f"{cost.seconds / separately:.2f} of the time of separate commands"
        yield Line(f"{BATCH_SIZE} times r5 x 1", "`batch`", f"{cost.seconds:.2f}", mib=f"{cost.mib:.0f}", remark=remark)

    def _cases(self, title, capture, repeats):
        cases = [CASES[name] for name in self._options.cases]
        beside, theirs = self._options.beside, self._scratch / "beside"
        files = [*capture.glob("*_records.json"), capture / "deps.json"]
        commands = {"floor": Command([sys.executable, "-c", PARSE_ONLY, *files])}
        for case in cases:
            commands[case] = case.command(self._options.program, capture, self._scratch)
            if beside and case.in_every_release:
                commands[case, "beside"] = case.command(beside, capture, theirs)
        costs = side_by_side(commands, self._options.repeats or repeats)

        floor = costs["floor"]
        yield Line(title, "The floor", f"{floor.seconds:.2f}", f"{floor.cpu_seconds:.2f}", mib=f"{floor.mib:.0f}")
        for case in cases:
            own, other = costs[case], costs.get((case, "beside"))
            output = self._scratch / case.output
            yield Line(
                "",
                case.title,
                _figure(own.seconds, other and other.seconds, ".2f"),
                _figure(own.cpu_seconds, other and other.cpu_seconds, ".2f"),
                f"{own.seconds / floor.seconds:.2f}",
                _figure(own.mib, other and other.mib, ".0f"),
                _figure(_megabytes(output), other and _megabytes(theirs / case.output), ".1f") if case.output else "",
                _loading(output) if output.suffix == ".pftrace" and self._options.loading else "",
            )

    def _made(self, name, shape, *arguments):
        folder = self._inputs / name
        if not folder.exists():
            maker = [sys.executable, "-m", "tests.benchmarks.inputs", shape, folder, *map(str, arguments)]
            subprocess.run(maker, check=True)
        return folder


def _figure(own, other, style):
    """With its ratio to the other release's, in brackets."""
    return f"{own:{style}} ({own / other:.2f})" if other else f"{own:{style}}"


def _megabytes(path):
    return path.stat().st_size / 1e6


def _loading(trace):
    command = [sys.executable, "-m", "tests.benchmarks.loading", trace]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def parse_arguments():
    parts = ["layers", "launches", "shapes", "batch"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--program", type=Path, default=SWIMLANE, help="the `swimlane` to measure; by default this environment's")
    add("--beside", type=Path, help="the `swimlane` program of another installed release, to take turns with")
    add("--write", action="store_true", help="put the table into docs/performance.md")
    add(
        "--inputs",
        type=Path,
        help="a folder of captures named like r5-330 or launches-330; missing ones are made there",
    )
    add("--parts", nargs="+", choices=parts, default=parts)
    add("--cases", nargs="+", choices=CASES, default=list(CASES))
    add("--times", type=int, nargs="+", default=[1, 33, 330], help="layers in a capture")
    add("--forms", nargs="+", choices=["r2", "r5", "r6"], default=["r5"])
    add("--launches", type=int, default=330, help="launches of one layer in a capture")
    add("--repeats", type=int, help="runs of each command; by default fewer for larger inputs")
    add("--no-loading", dest="loading", action="store_false", help="do not load the traces in Perfetto")
    return parser.parse_args()


def main():
    options = parse_arguments()
    compileall.compile_dir(Path(find_spec("swimlane").origin).parent, quiet=1)  # as pip does, unless it is editable
    table = [HEADER]
    print(HEADER)
    with tempfile.TemporaryDirectory() as scratch:
        benchmark = Benchmark(options, Path(scratch))
        for part in options.parts:
            for line in getattr(benchmark, part)():
                table.append(str(line))
                print(line, flush=True)
    if options.write:
        text = DOCS.read_text(encoding="utf-8")
        DOCS.write_text(
            re.sub(r"(?m)^\| Input .*\n(\|.*\n)*", lambda _: "\n".join(table) + "\n", text), encoding="utf-8"
        )


if __name__ == "__main__":
    main()
