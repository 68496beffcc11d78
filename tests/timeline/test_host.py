import pytest

from tests.support.host_logs import WALL, call, identify, launch, write_log


def spans(trace, group="Host"):
    return {each.name: (each.lane, each.start / 1000, each.end / 1000) for each in trace.group(group)}


@pytest.fixture
def placed(tmp_path):
    write_log(launch(tmp_path / "run"), call(10**6))
    return tmp_path / "run"


def test_by_default_the_hosts_spans_are_cut_to_the_run(placed, drawn):
    trace = drawn(placed)
    assert [each.start for each in trace.on_cores()] == [0]
    assert max(each.end for each in trace.slices) == 100_000
    assert spans(trace)["chip.run"] == ("Call_0", 0, 100)
    assert [each.args["uncut_us"] for each in trace.slices if each.name == "chip.run"] == [730]


def test_the_host_view_draws_the_whole_call_around_the_kernels(placed, drawn):
    trace = drawn(placed, views=["host", "worker"])
    assert [each.start for each in trace.on_cores()] == [510_000]
    assert spans(trace) == {
        "chip.run": ("Call_0", 0, 730),
        "chip.run.bind": ("Call_1", 0, 500),
        "chip.run.runner_run": ("Call_1", 500, 630),
        "device begins in here": ("Placement_0", 510, 530),
        WALL: ("Device_0", 500, 610),
        f"{WALL}.sched": ("Device_1", 510, 610),
    }


def test_a_placement_that_is_too_wide_is_drawn_only_when_asked_for(tmp_path, drawn):
    write_log(launch(tmp_path / "run"), call(10**6, wait=118_110))
    assert spans(drawn(tmp_path / "run")) == {}
    assert spans(drawn(tmp_path / "run", views="host"))["device begins in here"] == ("Placement_0", 510, 118_510)


def test_each_rank_has_its_own_call(tmp_path, drawn):
    for rank in (0, 1):
        write_log(identify(launch(tmp_path / f"run/rank{rank}/d0")), call(10**6 + 3000 * rank))
    assert spans(drawn(tmp_path / "run"), "rank1 Host")["chip.run.bind"] == ("Call_1", 2490, 2990)
