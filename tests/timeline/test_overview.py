from itertools import pairwise

import numpy as np
import pytest

import swimlane
from swimlane.pipeline import overview as deciding
from swimlane.timeline import overview as overviews
from swimlane.timeline.excerpts import bin_edges
from tests.support.captures import EXAMPLES, make, make_raw, row

KERNELS = ["norm", "project", "attend", "mix", "expand", "reduce"]
US = 1000


def layered(folder, layers=60, slow=(41,)):
    """A chain of layers of six kernels. A layer takes 60 us, or 90 us if it is slow."""
    rows, time = [], 0
    for task in range(layers * len(KERNELS)):
        layer, kernel = divmod(task, len(KERNELS))
        length = 38 if layer in slow and kernel == 2 else 8
        rows.append(row(task, task % 4, time + 1, time + 1 + length, time, time + 2 + length, kernel=kernel))
        time += 2 + length
    return make(folder, rows, list(pairwise(range(len(rows)))), names=KERNELS)


def told(trace):
    [message] = [finding.message for finding in trace.findings if finding.code == "overview"]
    return message


def in_full(trace):
    return [each for each in trace.slices if each.lane == "Overview" and each.name.startswith("in full")]


@pytest.fixture
def small_room(monkeypatch):
    monkeypatch.setattr(overviews, "_ROOM", 200)
    monkeypatch.setattr(overviews, "_LARGEST_EXCERPT", 100)


def test_the_typical_and_the_slow_layer_are_as_in_the_whole_trace(tmp_path, drawn):
    folder = layered(tmp_path)
    whole, overview = drawn(folder), drawn(folder, overview=True)
    wanted = [each for each in whole.on_cores() if each.task_id // 6 in (0, 41)]
    assert overview.on_cores() == wanted
    assert [each.args for each in overview.on_cores()] == [each.args for each in wanted]
    assert overview.dependencies() == [(task, task + 1) for task in (*range(5), *range(246, 251))]


def test_an_overview_has_every_layer_and_its_stages(tmp_path, drawn):
    overview = drawn(layered(tmp_path), overview=True)
    assert len(overview.group("Layers")) == 60
    assert {each.args["layer"] for each in overview.group("Stages")} == set(range(60))


def test_the_overview_lane_covers_the_run_and_its_windows_can_be_used(tmp_path, drawn):
    folder = layered(tmp_path)
    lane = sorted(
        (each for each in drawn(folder, overview=True).slices if each.lane == "Overview"), key=lambda s: s.start
    )
    assert all(before.end == after.start for before, after in pairwise(lane))
    assert lane[-1].end == 3630 * US
    assert lane[-1].name.startswith("left out")
    _, since, _, until, _ = lane[-1].args["window"].split("'")
    tasks = {each.task_id for each in drawn(folder, from_time=since, to_time=until).on_cores()}
    assert tasks == set(range(42 * 6, 60 * 6))


def test_averaged_counters_keep_their_area_and_are_exact_in_an_excerpt(tmp_path, drawn, monkeypatch):
    monkeypatch.setattr(overviews, "_BINS", 20)
    folder = layered(tmp_path)
    overview = drawn(folder, overview=True)
    exact, averaged = (each.counters["Worker View", "busy_cores AIC"] for each in (drawn(folder), overview))

    def area(samples):
        return sum(value * (later - time) for (time, value), (later, _) in pairwise(samples))

    assert len(averaged) < len(exact) / 10
    assert area(averaged) == pytest.approx(area(exact), rel=1e-3)
    slow = in_full(overview)[-1]
    assert [at for at in averaged if slow.start < at[0] < slow.end] == [
        at for at in exact if slow.start < at[0] < slow.end
    ]


@pytest.mark.parametrize("count", [7, 330, 4000])
def test_bins_keep_step_with_the_layers(count):
    bounds = np.arange(count + 1) * 977
    edges = bin_edges(0, int(bounds[-1]), bounds, 1000)
    assert len(edges) <= 1002
    assert set(bounds) <= set(edges) or set(edges) <= set(bounds)


def test_the_message_names_what_is_shown_what_has_no_room_and_how_to_see_it(tmp_path, small_room):
    trace = swimlane.convert(layered(tmp_path, slow=range(10, 20)), tmp_path / "t.json", overview=True)
    assert "layer 0 (typical), 1 to 61 us; layer 10 (slow)" in told(trace)
    assert "no room for 7 more, such as layer 13 (slow)" in told(trace)
    assert "`from_time=` and `to_time=`" in told(trace)


def test_a_layer_that_is_too_large_is_cut_and_says_so(tmp_path, drawn, monkeypatch):
    monkeypatch.setattr(overviews, "_LARGEST_EXCERPT", 30)
    overview = drawn(layered(tmp_path, slow=()), overview=True)
    assert [each.name for each in in_full(overview)] == ["in full: the beginning of layer 0 (typical)"]
    assert [each.task_id for each in overview.on_cores()] == [0, 1, 2]


def test_without_layers_the_longest_idle_time_is_shown(tmp_path, drawn, small_room):
    starts = [task * 2 + (500 if task >= 700 else 0) for task in range(1000)]
    overview = drawn(make(tmp_path, [row(task, 0, at, at + 2) for task, at in enumerate(starts)]), overview=True)
    [idlest] = [each for each in in_full(overview) if each.name == "in full: the idlest stretch"]
    assert idlest.start <= 1400 * US
    assert idlest.end >= 1900 * US
    assert len(overview.on_cores()) < 50


def test_of_many_launches_a_typical_and_the_slow_one_are_shown(tmp_path, drawn):
    cores = [[0, 0, 1, 100 * epoch, 100 * epoch + (50 if epoch == 4 else 10), 0, epoch] for epoch in range(1, 10)]
    overview = drawn(make_raw(tmp_path, cores), overview=True)
    assert [each.end - each.start for each in overview.on_cores()] == [50 * US, 10 * US]
    assert [each.name for each in overview.group("Layers") if each.name.startswith("launch")] == [
        f"launch {number}" for number in range(9)
    ]


def test_a_window_limits_the_choice(tmp_path):
    trace = swimlane.convert(layered(tmp_path), tmp_path / "t.json", overview=True, from_time="1ms")
    assert "In full: layer 41 (slow)" in told(trace)


def test_a_small_run_without_layers_keeps_every_kernel(drawn):
    assert drawn(EXAMPLES / "level4", overview=True).on_cores() == drawn(EXAMPLES / "level4").on_cores()


@pytest.mark.parametrize(
    ("limit", "arguments", "is_overview"),
    [
        (10**6, [], False),
        (1000, [], True),
        (1000, ["--no-overview"], False),
        (1000, ["--to", "3ms"], False),
        (10**6, ["--overview"], True),
    ],
)
def test_open_chooses_an_overview_of_a_large_run_and_says_so(tmp_path, cli, monkeypatch, limit, arguments, is_overview):
    monkeypatch.setattr(deciding, "_COMFORTABLE_EVENTS", limit)
    result = cli("open", layered(tmp_path), "--no-browser", "--port", 0, "--timeout", 0, *arguments)
    assert ("This trace is an overview" in result.err) == is_overview
    assert ("(--no-overview draws it all" in result.err) == (is_overview and not arguments)


def test_convert_draws_everything_unless_asked(tmp_path, monkeypatch):
    monkeypatch.setattr(deciding, "_COMFORTABLE_EVENTS", 1000)
    assert swimlane.convert(layered(tmp_path), tmp_path / "t.json").slices_left_out == 0


def test_python_is_told_its_own_way_to_draw_everything(tmp_path, monkeypatch):
    monkeypatch.setattr(deciding, "_COMFORTABLE_EVENTS", 1000)
    trace = swimlane.convert(layered(tmp_path), tmp_path / "t.json", overview=None)
    assert any("`overview=False` draws it all" in finding.message for finding in trace.findings)
