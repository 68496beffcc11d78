import gzip
import shutil

import pytest

import swimlane
from tests.support.captures import SHARED, findings, make_raw, needs_real_captures, troubles
from tests.support.host_files import host_file
from tests.support.host_logs import WALL, call, identify, launch, span, write_log

SECOND = 10**6


def width_us(capture):
    return swimlane.load(capture).info()["host_clock_uncertainty_us"]


def finding(capture, code):
    return next(each for each in swimlane.load(capture).findings if each.code == code)


def two_ranks(folder, skew, **timing):
    for rank in (0, 1):
        identify(launch(folder / f"rank{rank}/d0"), host_pid=40 + rank)
        write_log(folder, call(SECOND + rank * skew, pid=40 + rank, **timing), name=f"host.{40 + rank}.log")
    return folder


@pytest.mark.parametrize(("sched", "width"), [((10, 100), 20), ((5, 104), 24), (None, 30)])
def test_the_width_is_the_hosts_slack_plus_the_room_around_the_records(tmp_path, sched, width):
    write_log(launch(tmp_path), call(SECOND, sched=sched))
    assert width_us(tmp_path) == width
    assert finding(tmp_path, "placed_on_host").examples[0].startswith(f"to within {width} us (20 us for")


def test_the_launch_marker_narrows_the_placement(tmp_path):
    write_log(launch(tmp_path), call(SECOND), span("chip.run.runner_run.aicpu_launch", SECOND + 15, 1))
    assert width_us(tmp_path) == 5


@pytest.mark.parametrize(
    ("warm_up", "measured", "identity"),
    [
        ({"run_id": 7}, {"run_id": 1}, {}),
        ({"dispatch_id": 1}, {"dispatch_id": 2}, {"endpoint_dispatch_id": 2}),
        ({"slot_id": 0}, {"slot_id": 1}, {"pipeline_slot": 1}),
        ({"generation": 1}, {"generation": 2}, {"pipeline_generation": 2}),
        ({"pid": 39}, {}, {"host_pid": 40}),
        ({"run_epoch": 1}, {"run_epoch": 2}, None),
        ({"sched": (10, 90)}, {}, None),
    ],
)
def test_a_launch_is_told_from_the_warm_up(tmp_path, warm_up, measured, identity):
    write_log(launch(tmp_path, epoch=2), call(SECOND, wait=900, **warm_up), call(2 * SECOND, inv=2, **measured))
    if identity is not None:
        identify(tmp_path, group_size=1, **identity)
    assert width_us(tmp_path) == 20


@pytest.mark.parametrize(
    ("calls", "reason"),
    [
        ([call(SECOND), call(2 * SECOND, inv=2)], "several launches fit"),
        ([call(SECOND, run_epoch=9)], "another run's"),
        ([call(SECOND, sched=(10, 50))], "another run's"),
        ([call(SECOND, wait=100)], "another run's"),
        ([], "no [STRACE] line"),
    ],
)
def test_a_log_that_cannot_tell_places_nothing_and_says_why(tmp_path, calls, reason):
    write_log(launch(tmp_path), *calls)
    assert width_us(tmp_path) is None
    assert reason in finding(tmp_path, "not_placed_on_host").message


def test_the_launches_of_one_file_narrow_each_other(tmp_path):
    make_raw(tmp_path, [[0, 0, 1, 5000, 5100, 0, 1], [0, 0, 1, 15000, 15100, 0, 2]])
    write_log(tmp_path, call(SECOND, run_epoch=1), call(SECOND + 10_015, inv=2, run_epoch=2))
    assert width_us(tmp_path) == 5 + 1  # and the drift of 10 ms
    write_log(tmp_path, call(SECOND, run_epoch=1), call(2 * SECOND, inv=2, run_epoch=2))
    assert "not spaced like" in finding(tmp_path, "not_placed_on_host").message


def test_ranks_lie_apart_as_their_logs_say(tmp_path):
    two_ranks(tmp_path, 3000)
    assert swimlane.load(tmp_path).rows["start_us"].tolist() == [0, 3000]
    assert "at most 20 us" in finding(tmp_path, "ranks_aligned").message


def test_a_placement_far_wider_than_the_run_moves_no_rank(tmp_path):
    two_ranks(tmp_path, 1200, wait=118_110)
    assert swimlane.load(tmp_path).rows["start_us"].tolist() == [0, 0]
    assert "only to within 118.0 ms" in finding(tmp_path, "ranks_not_aligned").message
    assert "no measurement" in finding(tmp_path, "placed_on_host").message


def test_a_skew_above_both_widths_is_shown_however_wide_they_are(tmp_path):
    two_ranks(tmp_path, 300_000, wait=118_110)
    assert swimlane.load(tmp_path).rows["start_us"].tolist() == [0, 300_000]


def test_ranks_on_two_nodes_share_no_clock(tmp_path):
    for node in (0, 1):
        write_log(launch(tmp_path / f"node{node}/rank0/d0"), call(SECOND + 3000 * node))
    assert swimlane.load(tmp_path).rows["start_us"].tolist() == [0, 0]


def test_a_rank_does_not_take_the_only_log_for_its_own(tmp_path):
    launch(tmp_path / "rank0/d0")
    write_log(tmp_path, call(SECOND))
    assert width_us(tmp_path / "rank0") == 20
    launch(tmp_path / "rank1/d0")
    assert width_us(tmp_path / "rank0") is None


def test_the_host_orchestrator_and_the_device_get_one_clock(tmp_path):
    folder = host_file(tmp_path)  # the host's records begin at 1,010 us, and the device's last 400 us
    timing = {"wait": 450, "wall": 410, "sched": (10, 400)}
    write_log(folder, call(1300, **timing), call(SECOND, inv=2, **timing), name="host_clock_alignment.40.log")
    capture = swimlane.load(folder)
    assert capture.rows["dispatch_us"].tolist() == [300]
    assert capture.tasks["submitted_us"].tolist() == [10]
    assert "clocks_apart" not in findings(folder)


def test_a_wide_placement_keeps_the_host_orchestrator_apart(tmp_path):
    write_log(host_file(tmp_path), call(1300, wait=120_000, wall=410, sched=(10, 400)))
    assert swimlane.load(tmp_path).tasks["submitted_us"].isna().all()
    assert {"clocks_apart", "placed_on_host"} <= findings(tmp_path).keys()


def test_a_wide_alignment_in_the_file_is_no_measurement_either(tmp_path):
    anchor = {"device_anchor_cycles": 1500, "host_anchor_ns": 2 * 10**6, "host_anchor_max_ns": 120 * 10**6}
    host_file(tmp_path, clock_alignment={"status": "bounded", **anchor})
    assert "118.0 ms" in finding(tmp_path, "clocks_apart").examples[0]


@pytest.mark.parametrize(
    "save_as",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress(text.encode()),
        lambda text: b"\x80 noise\n" + text.encode(),
    ],
)
def test_a_log_reads_the_same_however_it_was_saved(tmp_path, save_as):
    (launch(tmp_path) / "host.40.log").write_bytes(save_as(call(SECOND)))
    assert width_us(tmp_path) == 20


@pytest.mark.parametrize("line", ["[STRACE] v=1 pid=40 inv=2 name=chip.run ts=", span(WALL, 0, 10**20)])
def test_a_broken_line_is_named_and_costs_only_itself(tmp_path, line):
    write_log(launch(tmp_path), call(SECOND), line)
    assert width_us(tmp_path) == 20
    assert finding(tmp_path, "unreadable_companion").examples == ("line 7",)


def test_a_log_that_cannot_be_read_is_a_warning(tmp_path):
    (launch(tmp_path) / "host.40.log").symlink_to("gone")
    assert troubles(tmp_path) == {"unreadable_companion": ("warning", 1)}


@needs_real_captures
def test_the_real_logs_place_a_run_only_to_118_ms(tmp_path):
    shutil.copytree(SHARED / "captures/host-logs/rank0/d0", tmp_path / "d0", copy_function=shutil.copyfile)
    launch(tmp_path / "d0", lasts=4891, epoch=2)
    assert width_us(tmp_path) == pytest.approx(117_977, abs=1)
    assert not troubles(tmp_path)
