from itertools import combinations
from math import dist

from swimlane.pipeline.run import load_run
from swimlane.reports.colours import WAIT_COLOUR, kernel_colours
from tests.support.captures import make, row


def run(folder, names):
    """The first name is the busiest."""
    rows = [row(at, 0, 100 * at, 100 * at + 99 - at, kernel=at) for at in range(len(names))]
    return load_run(make(folder, rows, names=names)).schedules


def rgb(colour):
    return tuple(bytes.fromhex(colour[1:]))


def test_the_busiest_families_differ_clearly_from_each_other_and_from_a_wait(tmp_path):
    colours = kernel_colours(run(tmp_path, [f"k{at}x" for at in range(8)])).values()
    assert min(dist(rgb(one), rgb(other)) for one, other in combinations([*colours, WAIT_COLOUR], 2)) > 50


def test_a_kernel_keeps_its_colour_when_it_is_tuned_or_another_run_is_drawn_beside(tmp_path):
    before, after = run(tmp_path / "a", ["gate_proj", "up_proj"]), run(tmp_path / "b", ["up_proj", "gate_proj"])
    assert kernel_colours(before) == kernel_colours(after)
    beside = run(tmp_path / "c", [f"k{at}x" for at in range(20)])
    assert kernel_colours(before).items() < kernel_colours(before, beside).items()
