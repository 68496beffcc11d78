"""What sound hardware runs show, and what a capture lacks for a view, is told without alarm."""

import pytest

import swimlane
from tests.support.captures import SHARED, findings, listed, make, needs_real_captures, row, save


def test_a_finish_just_before_its_end_is_info_with_its_size(tmp_path):
    [finding] = swimlane.load(
        make(tmp_path, [row(0, 0, 1, 5, 0.5, 4.7)], [], tasks=[listed(0, aic=0)], names=["mm"])
    ).findings
    assert finding.severity == "info"
    assert "0.3 us" in finding.message


def test_from_a_microsecond_on_it_is_an_error(tmp_path):
    assert findings(make(tmp_path, [row(0, 0, 1, 5, 0.5, 4)]))["finish_before_end"] == ("error", 1)


def test_sources_that_add_up_to_more_than_the_edges_say_why(cli, tmp_path):
    make(tmp_path, [row(0, 0, 0, 1), row(1, 0, 1, 2)], [(0, 1)])
    assert "several" not in cli("info", tmp_path).out
    save(tmp_path / "deps.json", {"edges": [{"pred": 0, "succ": 1, "source": why} for why in ("creator", "tensormap")]})
    assert "1 creator, 1 tensormap (some edges have several)" in cli("info", tmp_path).out


def test_overhead_at_level_one_says_how_to_get_the_counters(cli, tmp_path):
    make(tmp_path, [row(0, 0, 0, 1)], [], tasks=[listed(0, aic=0)], names=["mm"])
    assert "capture at level 2" in cli("convert", tmp_path, "--overhead").err
    assert cli("convert", tmp_path).err == ""


@needs_real_captures
@pytest.mark.parametrize("capture", sorted(SHARED.glob("captures/r6-*")), ids=lambda path: path.name)
def test_real_runs_in_todays_form_have_no_finding(capture):
    assert findings(capture) == {}
