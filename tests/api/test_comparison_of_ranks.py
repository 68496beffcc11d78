import pytest

import swimlane
from tests.support.ranks import late_pair, rank


def run_of(folder, lengths, starts=None):
    for number, length in enumerate(lengths):
        rank(folder / f"rank{number}/d0", [("mm", length)], starts=starts[number] if starts else None)
    return folder


def words(result):
    return " ".join(str(result).split())


def test_each_side_counts_by_its_own_fastest_rank(cli, tmp_path):
    sides = run_of(tmp_path / "base", [100, 150]), run_of(tmp_path / "new", [160, 80])
    result = swimlane.compare(*sides, rank="fastest").to_dict()
    assert [(result[side]["typical_rank"], result[side]["makespan_us"]) for side in ("base", "new")] == [
        ("rank0", 100),
        ("rank1", 80),
    ]
    assert cli("compare", *sides, "--rank", "fastest", "--json").json == result


def test_one_rank_is_the_fastest_for_all_repeats(tmp_path):
    for number, lengths in enumerate([(100, 110), (120, 90), (101, 111)]):
        run_of(tmp_path / f"run{number}", lengths)
    assert swimlane.compare(tmp_path, tmp_path, rank="fastest").to_dict()["base"]["makespans_us"] == [100, 120, 101]


def test_the_gate_fails_if_the_fastest_rank_may_be_one_that_is_lost(cli, tmp_path):
    sides = run_of(tmp_path / "base", [100, 150, 150]), run_of(tmp_path / "new", [100, 150])
    assert cli("compare", *sides, "--rank", "fastest", "--fail-above", "5").code == 1


def test_a_skew_that_went_away_is_shown_and_nobody_is_said_to_wait(tmp_path):
    result = swimlane.compare(
        run_of(tmp_path / "base", [110, 100], [0, 300]), run_of(tmp_path / "new", [110, 100], [0, 0])
    )
    assert [result.to_dict()[side]["start_skew_us"] for side in ("base", "new")] == [300, 0]
    assert "start skew went from 300.00 us to 0.00 us" in words(result)
    assert "On the base side, rank1 is late." in words(result)
    assert "waits for" not in words(result)


@pytest.mark.parametrize(("width_us", "skew"), [(0.5, 0), (4, 0), (200, None)])
def test_ranks_start_together_only_on_a_clock_that_can_tell(tmp_path, width_us, skew):
    for name in ("rank0", "rank1"):
        rank(tmp_path / name / "d0", [("mm", 1000)], starts=0, width_us=width_us)
    assert swimlane.analyze(tmp_path).to_dict()["ranks"]["start_skew_us"] == skew


def test_a_report_takes_the_rank_that_its_comparison_advises(cli, tmp_path):
    base, new = late_pair(tmp_path / "base"), late_pair(tmp_path / "new")
    assert "On both sides, rank0 waits for rank1." in words(swimlane.compare(base, new))
    assert cli("report", new, "--base", base, "--rank", "rank1", "-o", tmp_path / "r.html").code == 0
    assert "A run counts by one rank: rank1." in (tmp_path / "r.html").read_text()
