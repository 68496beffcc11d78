"""The launches of a file are worked on at once. Each must come out as it does alone."""

from collections import Counter
from contextlib import suppress

import pytest

import swimlane
from examples.synthetic.files import repeated, write_capture
from examples.synthetic.scheduler import simulate
from swimlane.analysis.briefs import briefs_of
from swimlane.analysis.checks.integrity import check
from swimlane.pipeline.options import parse_inputs
from swimlane.pipeline.run import load_run
from tests.support.captures import read, records_file, save
from tests.support.traces import read_trace

LAUNCHES = 4


def recorded(folder, number):
    """No two are alike: one is slower, one lost rows and its phases, and one has damaged and overlapping rows."""
    run = simulate(seed=number, clusters=2, factors={"gate_proj": 1 + number % 2})
    content = read(records_file(write_capture(repeated(run, 3), folder, form="r6", tensors=False)))
    rows = content["aicore_tasks"]
    if number == 1:
        del rows[::7]
        content["aicpu_orchestrator_phases"] = [[] for _ in content["aicpu_orchestrator_phases"]]
        for stream in content["scheduler_records"]["streams"]:
            stream["records"] = stream["metrics"] = []
    if number == 2:
        rows[3][4] = 0
        rows[20][4] += 5000
    return content


def launches_in_one_file(folder, period_ticks):
    contents = [recorded(folder, number) for number in range(LAUNCHES)]
    for number, content in enumerate(contents):
        later, epoch = number * period_ticks, number + 1
        for row in content["aicore_tasks"]:
            row[3:] = row[3] + later, row[4] and row[4] + later, row[5], epoch
        for row in content["scheduler_tasks"]["records"]:
            row[2:] = row[2] + later, row[3] + later, epoch
        streams = content["scheduler_records"]["streams"]
        for thread in (*(stream["records"] for stream in streams), *content["aicpu_orchestrator_phases"]):
            for each in thread:
                each.update(start_cycles=each["start_cycles"] + later, end_cycles=each["end_cycles"] + later)
                each.update(run_epoch=epoch)
    whole, *others = contents
    for other in others:
        whole["aicore_tasks"] += other["aicore_tasks"]
        whole["scheduler_tasks"]["records"] += other["scheduler_tasks"]["records"]
        for steps, more in zip(whole["aicpu_orchestrator_phases"], other["aicpu_orchestrator_phases"], strict=True):
            steps += more
        for stream, more in zip(*(each["scheduler_records"]["streams"] for each in (whole, other)), strict=True):
            before = len(stream["records"])
            stream["metrics"] += [each | {"record_index": each["record_index"] + before} for each in more["metrics"]]
            stream["records"] += more["records"]
    save(records_file(folder), whole)
    return folder


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    root = tmp_path_factory.mktemp("stacks")
    for name, period_ticks in (("in_turn", 10**6), ("overlapping", 3001), ("ranks/rank0", 10**6), ("ranks/rank1", 777)):
        launches_in_one_file(root / name, period_ticks)
    return root


def contents(capture, path, **options):
    """All that the trace processor reads, but for the number of a slice's launch."""

    def described(each):
        return each, each.colour, frozenset(pair for pair in each.args.items() if pair[0] != "launch")

    trace = read_trace(swimlane.convert(capture, path, **options).path)
    found = Counter(map(described, trace.slices))
    found.update((described(source), described(target)) for source, target in trace.arrows)
    found.update((track, *sample) for track, samples in trace.counters.items() for sample in samples)
    return found


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("in_turn", {}),
        ("overlapping", {"overhead": True}),
        ("overlapping", {"from_time": 200, "to_time": 700, "arrows": "critical"}),
        ("in_turn", {"cores": "aiv", "arrows": "gating", "layer_by": "gate_proj", "views": ["worker", "layers"]}),
        ("ranks", {"views": ["critical", "stages", "scheduler"]}),
    ],
)
def test_launches_drawn_together_equal_each_drawn_alone(captures, tmp_path, name, options):
    capture, path = captures / name, tmp_path / "trace.pftrace"
    alone = Counter()
    for number in range(len(load_run(capture).placed)):
        with suppress(swimlane.SwimlaneError):  # nothing of it may be left to draw
            alone += contents(capture, path, launch=number, **options)
    assert alone
    assert contents(capture, path, **options) == alone


@pytest.mark.parametrize("name", ["in_turn", "overlapping", "ranks"])
def test_launches_get_the_findings_and_figures_that_each_gets_alone(captures, name):
    together = load_run(captures / name).placed
    alone = [load_run(captures / name, parse_inputs({"launch": at})).placed[0] for at in range(len(together))]
    findings = [check(placed.schedule) for placed in together]
    assert findings == [check(placed.schedule) for placed in alone]
    assert len({frozenset(each.code for each in own) for own in findings}) >= 3
    assert briefs_of(together) == [brief for placed in alone for brief in briefs_of([placed])]


def test_each_slice_names_its_launch(captures, tmp_path):
    capture = swimlane.load(captures / "in_turn")
    slices = read_trace(swimlane.convert(capture, tmp_path / "trace.pftrace").path).slices
    period_ns = 10**6 * 10**9 // read(records_file(captures / "in_turn"))["metadata"]["clock_freq_hz"]
    assert [each.args["launch"] for each in slices] == [round(each.start / period_ns) for each in slices]
