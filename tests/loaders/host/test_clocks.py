import pytest

import swimlane
from tests.support.captures import findings
from tests.support.host_files import anchors, host_file

STAMPS = ["dispatch_us", "receive_us", "start_us", "end_us", "finish_us"]


def stamps(folder, **options):
    return swimlane.load(folder, **options).rows[STAMPS].values.tolist()


def test_anchors_align_the_host_with_drift_and_a_stated_uncertainty(tmp_path, drawn):
    folder = host_file(tmp_path, clock_anchors=anchors(2000))
    assert stamps(folder) == [[490.5, 590.6, 590.6, 790.8, 890.9]]
    assert swimlane.load(folder).info()["host_clock_uncertainty_us"] == 1.1
    trace = drawn(folder)
    assert [(each.lane, each.name, each.start) for each in trace.group("Host Orchestrator")] == [
        ("H2D", "sm_h2d", 20_000),
        ("Host_0", "submit(t0)", 0),
    ]
    assert len(trace.between("Host Orchestrator", "Scheduler View")) == 1


def test_a_bounded_alignment_is_used_as_given(tmp_path):
    bounded = {
        "status": "bounded",
        "device_anchor_cycles": 1700,
        "host_anchor_ns": 2_010_000,
        "host_anchor_min_ns": 2_007_000,
        "host_anchor_max_ns": 2_011_000,
    }
    folder = host_file(tmp_path, clock_alignment=bounded)
    assert stamps(folder) == [[800, 900, 900, 1100, 1200]]
    assert swimlane.load(folder).info()["host_clock_uncertainty_us"] == 4


@pytest.mark.parametrize(
    "metadata",
    [{}, {"clock_anchors": anchors(1850)}, {"clock_alignment": {"status": "unavailable", "reason": "no log"}}],
)
def test_clocks_that_cannot_be_aligned_are_kept_apart(tmp_path, drawn, metadata):
    folder = host_file(tmp_path, **metadata)
    assert "clocks_apart" in findings(folder)
    assert swimlane.load(folder).tasks["submitted_us"].isna().all()
    assert drawn(folder).arrows == []
