import pytest

import swimlane
from tests.support.captures import EXAMPLES, make, make_raw, row
from tests.support.traces import read_trace


def repeats(folder, *makespans):
    for at, makespan in enumerate(makespans):
        make(folder / f"run{at}", [row(0, 0, 0, makespan)], names=["k"])
    return folder


def test_kernels_are_matched_by_name_and_may_come_or_go(tmp_path):
    base = make(tmp_path / "base", [row(0, 0, 0, 4), row(1, 0, 4, 5, kernel=1)], [(0, 1)], names=["mm", "gone|x"])
    new = make(
        tmp_path / "new",
        [row(7, 0, 0, 1, kernel=1), row(8, 0, 2, 3, kernel=1), row(9, 0, 3, 4)],
        [],
        names=["came", "mm"],
    )
    comparison = swimlane.compare(base, swimlane.load(new))
    assert comparison.verdict == "unknown"
    assert comparison.makespan_change_pct == -20
    assert comparison.interval_pct is None
    assert comparison.kernels[["kernel", "status", "busy_change_us"]].values.tolist() == [
        ["mm", "both", -2],
        ["came", "added", 1],
        ["gone|x", "removed", -1],
    ]
    assert comparison.kernels.loc[0, ["base_rows", "new_rows", "base_wall_us", "new_wall_us"]].tolist() == [1, 2, 4, 3]
    assert "| gone\\|x | removed |" in comparison.to_markdown()
    assert comparison.to_dict()["base"]["critical_wait_us"] == 0
    assert comparison.to_dict()["new"]["critical_wait_us"] == 1


@pytest.mark.parametrize(
    ("new", "verdict", "code"),
    [
        ((119, 120, 121), "slower", 1),
        ((103.9, 104, 104.1), "slower", 0),
        ((80, 110, 140), "unknown", 0),
        ((99.5, 100, 101), "no_change", 0),
        ((79, 80, 81), "faster", 0),
        ((110,), "unknown", 1),
    ],
)
def test_the_gate_respects_jitter(cli, tmp_path, new, verdict, code):
    result = cli(
        "compare",
        repeats(tmp_path / "base", 99, 100, 101),
        repeats(tmp_path / "new", *new),
        "--fail-above",
        5,
        "--json",
    )
    assert result.json["verdict"] == verdict
    assert result.code == code


@pytest.mark.parametrize("pairing", [[], ["--paired"]])
@pytest.mark.parametrize(
    ("base", "new"), [((100, 101, 99), (150, 152, 300)), ((100, 103), (140, 150)), ((100, 120), (200, 210))]
)
def test_scatter_among_slower_runs_does_not_hide_them(cli, tmp_path, base, new, pairing):
    sides = repeats(tmp_path / "base", *base), repeats(tmp_path / "new", *new)
    result = cli("compare", *sides, "--fail-above", 5, "--json", *pairing)
    assert (result.json["verdict"], result.code) == ("slower", 1)


def test_scattered_runs_are_called_so_with_the_remedy(cli, tmp_path):
    sides = repeats(tmp_path / "base", 99, 100, 101), repeats(tmp_path / "new", 80, 110, 140)
    result = cli("compare", *sides, "--fail-above", 5)
    for text in (result.out, result.err):
        assert "too scattered to tell whether the time changed. Add repeats" in " ".join(text.split())


def test_a_verdict_that_does_not_rest_on_the_interval_says_so(tmp_path):
    result = swimlane.compare(repeats(tmp_path / "base", 100, 120), repeats(tmp_path / "new", 200, 210))
    assert "which includes zero. But the mean and the median both changed" in " ".join(str(result).split())


@pytest.mark.parametrize(
    ("change", "words"), [(0, "+0.0% to +0.0%"), (-3, "-0.03% to -0.03%"), (-0.1, "-0.001% to -0.001%")]
)
def test_no_end_of_an_interval_is_minus_zero(tmp_path, change, words):
    for side, end in (("base", 10_000), ("new", 10_000 + change)):
        for core in (0, 1):
            make(tmp_path / side / f"run{core}", [row(0, core, 0, end)])
    result = swimlane.compare(tmp_path / "base", tmp_path / "new")
    assert f"interval is {words}" in " ".join(str(result).split())
    assert "-0.0" not in map(str, result.interval_pct)


def test_repeats_of_several_ranks_count_once_each_by_their_slowest(tmp_path):
    for repeat in (0, 1):
        for rank in (0, 1):
            make(tmp_path / f"run{repeat}/rank{rank}/d0", [row(0, 0, 0, 10 + repeat + 5 * rank)])
    assert swimlane.compare(tmp_path, tmp_path).to_dict()["base"]["makespans_us"] == [15, 16]


def test_both_runs_go_into_one_trace(cli, tmp_path, suffix):
    assert (
        "Comparison: one run a side"
        in cli("compare", EXAMPLES / "level4", EXAMPLES / "tuned", "-o", tmp_path / f"pair.{suffix}").out
    )
    trace = read_trace(tmp_path / f"pair.{suffix}")
    for side, example in (("base", "level4"), ("new", "tuned")):
        expected = sorted(swimlane.load(EXAMPLES / example).rows["start_us"])
        assert sorted(each.start / 1000 for each in trace.on_cores(f"{side} Worker View")) == expected


def test_runs_that_are_not_alike_are_flagged_and_launches_can_be_repeats(tmp_path):
    twice = make_raw(tmp_path / "twice", [[0, 0, 1, 10 * epoch, 11 * epoch, 0, epoch] for epoch in (1, 2)])
    assert "unequal_launches" in swimlane.compare(twice, EXAMPLES / "level1").to_markdown()
    launches = [swimlane.load(twice, launch=number) for number in (0, 1)]
    result = swimlane.compare(launches, [launches[0], EXAMPLES / "level1"]).to_dict()
    assert result["base"]["makespans_us"] == [1, 2]
    assert [each["code"] for each in result["findings"]] == ["unlike_repeats"]


def test_pairs_are_made_in_natural_order_of_their_names(cli, tmp_path):
    for number, makespan in enumerate((100, 112, 91, 105, 88, 109), start=7):
        make(tmp_path / f"base/run{number}", [row(0, 0, 0, makespan)])
        make(tmp_path / f"new/run{number + 10}", [row(0, 0, 0, 1.04 * makespan)])
    assert cli("compare", tmp_path / "base", tmp_path / "new", "--json").json["verdict"] == "unknown"
    assert cli("compare", tmp_path / "base", tmp_path / "new", "--json", "--paired").json["verdict"] == "slower"
    shuffled = sorted((tmp_path / "base").iterdir())
    assert swimlane.compare(shuffled, tmp_path / "new", paired=True).verdict == "slower"


def test_pairs_need_sides_of_equal_length(cli, tmp_path):
    result = cli("compare", repeats(tmp_path / "base", 1, 2, 3), repeats(tmp_path / "new", 1, 2), "--paired")
    assert result.code == 1
    assert "the base has 3 and the new side 2" in result.err
