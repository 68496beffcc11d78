import pytest

import swimlane
from tests.support.captures import save
from tests.support.chips import Task, chip_capture
from tests.support.ranks import identify, in_step, late_pair, lose, rank, ranks_of, verdict_of


@pytest.mark.parametrize(
    ("clock", "aligned_by"),
    [({}, "collective"), ({"starts": (0, 40)}, "clock"), ({"starts": (0, 900), "width_us": 400}, "collective")],
)
def test_the_late_rank_is_the_one_that_does_not_wait(tmp_path, clock, aligned_by):
    ranks = ranks_of(late_pair(tmp_path, **clock))
    assert ranks["late"] == "rank1"
    assert ranks["slowest"] == "rank1"
    assert ranks["late_by_us"] == 110
    assert ranks["start_skew_us"] == 40
    assert ranks["aligned_by"] == aligned_by
    assert {each["what"]: each["excess_us"] for each in ranks["late_causes"]} == {"mm": 70, "a later start": 40}
    assert ranks["collectives"] == [{"kernel": "all_reduce", "cost_us": 8, "wait_us": 110}]


def test_the_verdict_is_on_the_late_rank_and_its_kernel(tmp_path):
    result = swimlane.analyze(late_pair(tmp_path)).to_dict()
    assert result["rank"] == "rank1"
    assert result["verdict"][0].startswith("rank1 is late")
    assert [each["kernel"] for each in result["leverage"]] == ["mm", "add"]


@pytest.mark.parametrize("choice", [("--rank", "rank0"), ("--rank", "0"), ("--launch", "0")])
def test_a_rank_that_waits_gets_no_advice_but_to_look_at_the_late_one(cli, tmp_path, choice):
    result = cli("analyze", late_pair(tmp_path / "run"), *choice, "--json").json
    assert result["rank"] == "rank0"
    assert result["makespan_us"] == 158
    assert result["leverage"] == []
    assert result["advice"] == []
    assert result["limit"] == "unknown"
    assert "--rank rank1" in result["verdict"][-1]


def test_a_collective_that_nobody_waits_in_is_worth_tuning(tmp_path):
    for name in ("rank0", "rank1"):
        rank(tmp_path / name / "d0", [("mm", 10), ("all_gather", 90)])
    result = swimlane.analyze(tmp_path).to_dict()
    assert result["ranks"]["late"] is None
    assert result["leverage"][0]["kernel"] == "all_gather"


def test_a_collective_can_have_any_name(cli, tmp_path):
    folder = late_pair(tmp_path / "run", "exchange")
    unnamed = ranks_of(folder)
    assert unnamed["late"] is None
    assert unnamed["start_skew_us"] is None
    assert cli("analyze", folder, "--collective", "exch*", "--json").json["ranks"]["late"] == "rank1"


@pytest.mark.parametrize(
    ("option", "remedy"), [("--collective", "It has, for example: add"), ("--rank", "Choose from: rank0, rank1")]
)
def test_an_unknown_name_is_refused(cli, tmp_path, option, remedy):
    result = cli("analyze", late_pair(tmp_path / "run"), option, "zzz")
    assert result.code == 1
    assert remedy in result.err


@pytest.mark.parametrize(("width_us", "late", "skew"), [(1, "rank1", 300), (200, None, None)])
def test_without_a_collective_only_a_narrow_enough_clock_tells(tmp_path, width_us, late, skew):
    rank(tmp_path / "rank0/d0", [("mm", 110)], starts=0, width_us=width_us)
    rank(tmp_path / "rank1/d0", [("mm", 100)], starts=300, width_us=width_us)
    ranks = ranks_of(tmp_path)
    assert ranks["slowest"] == "rank0"
    assert ranks["late"] == late
    assert ranks["start_skew_us"] == skew


def test_lateness_adds_up_over_collectives_and_ignores_what_follows_the_last(tmp_path):
    usual = [("mm", 10), ("barrier", 25), ("mm", 10), ("barrier", 25), ("add", 10)]
    rank(tmp_path / "rank0/d0", usual)
    rank(tmp_path / "rank1/d0", [("mm", 30), ("barrier", 5), ("mm", 30), ("barrier", 5), ("add", 90)])
    rank(tmp_path / "rank2/d0", usual)
    ranks = ranks_of(tmp_path)
    assert ranks["late_by_us"] == 40
    assert ranks["late_causes"] == [{"what": "mm", "kernel": "mm", "excess_us": 40}]


def test_collective_tasks_side_by_side_are_one_wait(tmp_path):
    for name, arrives in (("rank0", 10), ("rank1", 60)):
        halves = [Task("all_reduce", [(core, arrives, 65)], [0]) for core in (2, 3)]
        chip_capture(tmp_path / name / "d0", [Task("mm", [(0, 0, arrives)]), *halves])
    assert ranks_of(tmp_path)["late_by_us"] == 50


def test_ranks_without_a_clock_leave_their_collective_together_in_the_trace(tmp_path, drawn):
    trace = drawn(late_pair(tmp_path / "run"))
    starts = {name: min(each.start for each in trace.on_cores(f"{name} Worker View")) for name in ("rank0", "rank1")}
    assert starts == {"rank0": 0, "rank1": 40_000}


def test_ranks_are_compared_in_the_launch_that_they_share(tmp_path):
    for folder, length, slot, size in (("rank0/d0", 500, 1, 1), ("rank0/d1", 100, 2, 2), ("rank1/d0", 150, 2, 2)):
        rank(tmp_path / folder, [("mm", length)])
        chip = int(folder[4])
        identity = {"run_id": 1, "task_slot": slot, "group_size": size, "group_index": chip, "chip_rank": chip}
        save(tmp_path / folder / "dispatch_identity.json", identity)
    ranks = ranks_of(tmp_path)
    assert ranks["slowest"] == "rank1"
    assert ranks["slower_than_others_pct"] == 50
    assert swimlane.analyze(tmp_path, rank="rank0").makespan_us == 100


def test_launches_that_cannot_be_paired_make_no_rank_late(tmp_path):
    rank(late_pair(tmp_path) / "rank0/d1", [("mm", 5)])
    assert ranks_of(tmp_path)["late"] is None


def test_a_comparison_gives_each_sides_skew_and_late_rank(tmp_path):
    for name in ("rank0", "rank1"):
        rank(tmp_path / "base" / name / "d0", [("mm", 30), ("all_reduce", 8), ("add", 10)])
    result = swimlane.compare(tmp_path / "base", late_pair(tmp_path / "new")).to_dict()
    assert result["base"]["start_skew_us"] == 0
    assert result["new"]["start_skew_us"] == 40
    assert result["new"]["late_rank"] == "rank1"


def test_a_comparison_of_one_rank_finds_what_made_it_late(cli, tmp_path):
    for name in ("rank0", "rank1"):
        rank(tmp_path / "base" / name / "d0", [("mm", 30), ("all_reduce", 8), ("add", 10)])
    sides = (tmp_path / "base", late_pair(tmp_path / "new"))
    assert "--rank rank1" in " ".join(cli("compare", *sides).out.split())
    shifts = cli("compare", *sides, "--rank", "rank1", "--json").json["shifts"]
    assert [(shift["what"], shift["change_us"]) for shift in shifts] == [("mm", 70)]


def test_a_rank_that_waits_for_all_others_is_not_told_to_tune(tmp_path):
    result = swimlane.analyze(in_step(tmp_path, [[20], [100], [100.5], [100]]), rank="rank0").to_dict()
    assert result["ranks"]["late"] is None
    assert result["limit"] == "unknown"
    assert result["leverage"] == []
    assert "rank='rank2'" in result["verdict"][-1]


def test_the_verdict_tells_of_a_long_wait_though_no_rank_is_late(tmp_path):
    assert "rank0 is early: it waits 80.50 us" in verdict_of(in_step(tmp_path, [[20], [100], [100.5], [100]]))


def test_a_rank_close_behind_the_late_one_is_named(tmp_path):
    assert "Almost as late: rank3." in verdict_of(in_step(tmp_path, [[20], [20], [101], [100]]))


@pytest.mark.parametrize("lengths", [[[90, 20], [20, 92]], [[90, 20, 20], [20, 91, 20], [20, 20, 92]]])
def test_of_ranks_that_take_turns_none_is_the_late_one(tmp_path, lengths):
    result = swimlane.analyze(in_step(tmp_path, lengths), rank="rank0").to_dict()
    assert result["ranks"]["late"] is None
    assert result["limit"] == "unknown"
    assert "take turns" in result["verdict"][1]
    assert result["verdict"][2].startswith("The others also wait 70.00 us for rank0")


@pytest.mark.parametrize(("cost", "limit"), [(95, "unknown"), (150, "shape")])
def test_a_short_wait_does_not_make_the_shape_the_limit(tmp_path, cost, limit):
    for name, arrives in (("rank0", 100), ("rank1", 115)):
        tasks = [Task("mm", [(0, 0, arrives)]), Task("all_reduce", [(1, arrives, 115 + cost)], [0])]
        chip_capture(tmp_path / name / "d0", tasks, clusters=1)
    result = swimlane.analyze(tmp_path, rank="rank0").to_dict()
    assert result["limit"] == limit
    assert "rank0 waits 15.00 us" in " ".join(result["verdict"])


def test_a_rank_that_lost_its_last_tasks_does_not_make_another_the_slowest(tmp_path):
    lose(in_step(tmp_path, [[20] * 3, [90] * 3]) / "rank0/d0", {4, 5})
    result = swimlane.analyze(tmp_path)
    ranks = result.to_dict()["ranks"]
    assert ranks["incomplete"] == ["rank0"]
    assert ranks["slower_than_others_pct"] is None
    assert ranks["doubts"] == [
        "The waiting in all_reduce cannot be measured: rank0 has 2 of its tasks and rank1 has 3."
    ]
    assert "cannot tell which rank is slowest" in str(result)


def test_collectives_are_not_paired_across_lost_ones(tmp_path):
    in_step(tmp_path, [[20, 20, 20], [90, 20, 20]])
    lose(tmp_path / "rank0/d0", {0, 1})
    lose(tmp_path / "rank1/d0", {4, 5})
    ranks = ranks_of(tmp_path)
    assert ranks["collectives"] == []
    assert ranks["start_skew_us"] is None


@pytest.mark.parametrize("extra", ["task", "launch"])
def test_a_long_collective_without_a_counterpart_leaves_the_limit_open(tmp_path, extra):
    late_pair(tmp_path)
    if extra == "task":
        rank(tmp_path / "rank1/d0", [("mm", 100), ("all_reduce", 8), ("all_reduce", 8)])
    else:
        rank(tmp_path / "rank1/d1", [("mm", 5)])
    result = swimlane.analyze(tmp_path, rank="rank0").to_dict()
    assert result["limit"] == "unknown"
    assert "cannot tell how much of that is waiting" in result["verdict"][-1]


@pytest.mark.parametrize("starts", [None, 0])
@pytest.mark.parametrize("local", ["all_gather_pack", "pre_barrier"])
def test_a_kernel_that_the_ranks_leave_apart_is_no_collective_whatever_its_name(tmp_path, local, starts):
    rank(tmp_path / "rank0/d0", [("mm", 80), (local, 4), ("all_reduce", 6)], starts=starts)
    rank(tmp_path / "rank1/d0", [("mm", 10), (local, 24), ("all_reduce", 56)], starts=starts)
    ranks = ranks_of(tmp_path)
    assert ranks["collectives"] == [{"kernel": "all_reduce", "cost_us": 6, "wait_us": 50}]
    assert ranks["start_skew_us"] == 0


def test_a_good_clock_overrules_the_name_of_the_only_collective(tmp_path):
    ranks = ranks_of(late_pair(tmp_path, starts=(0, 400)))
    assert ranks["doubts"] == ["all_reduce is not counted as a collective: the ranks leave it 360.00 us apart."]


@pytest.mark.parametrize(
    ("name", "window", "words"),
    [
        ("rank1", (0, 55), "rank0 waits 30.00 us for it"),
        ("rank1", (0, 30), "rank0 waits 10.00 us for it"),
        ("rank0", (55, 150), "rank0 waits 70.00 us of 95.00 us"),
    ],
)
def test_a_window_counts_only_the_waiting_within_it(tmp_path, name, window, words):
    since, until = window
    folder = in_step(tmp_path, [[20, 20, 20], [50, 90, 50]])
    assert words in verdict_of(folder, rank=name, from_time=since, to_time=until)


def test_a_window_without_waiting_has_a_limit_though_its_rank_waits_elsewhere(tmp_path):
    folder = in_step(tmp_path, [[100, 20], [100, 200]])
    assert swimlane.analyze(folder, rank="rank0", from_time=0, to_time=105).to_dict()["limit"] == "work"


def test_a_skew_by_the_clock_comes_with_the_width_of_the_placement(tmp_path):
    rank(tmp_path / "rank0/d0", [("mm", 100)], starts=0, width_us=10)
    rank(tmp_path / "rank1/d0", [("mm", 100)], starts=300, width_us=20)
    result = swimlane.analyze(tmp_path)
    assert result.to_dict()["ranks"]["placement_width_us"] == 40
    assert "to within 40.00 us" in " ".join(str(result).split())


def test_ranks_without_a_skew_start_together(tmp_path):
    assert "The ranks start together" in str(swimlane.analyze(in_step(tmp_path, [[20], [50]])))


@pytest.mark.parametrize(
    ("lengths", "words", "is_said"),
    [
        ([[1000], [1007]], "rank1 is late", False),
        ([[1000], [1015]], "rank1 is late", True),
        ([[1000], [1007]], "include that wait", False),
        ([[1000], [1070]], "include that wait", True),
        ([[1000], [1070]], "Nothing on rank0 can shorten", False),
        ([[1000], [1150]], "Nothing on rank0 can shorten", True),
        ([[60, 20], [20, 80]], "take turns", True),
        ([[60, 20], [20, 120]], "take turns", False),
        ([[20], [20], [120], [113]], "Almost as late", True),
        ([[20], [20], [120], [105]], "Almost as late", False),
        ([[90 if turn == own else 20 for turn in range(3)] for own in range(3)], "and for", False),
        ([[90 if turn == own else 20 for turn in range(4)] for own in range(4)], "and for 1 more", True),
    ],
)
def test_how_long_a_wait_must_be_to_count(tmp_path, lengths, words, is_said):
    assert (words in verdict_of(in_step(tmp_path, lengths), rank="rank0")) == is_said


@pytest.mark.parametrize(("wait", "is_tuned"), [(7, True), (15, False)])
def test_a_collective_is_tuned_only_if_little_of_it_is_waiting(tmp_path, wait, is_tuned):
    leverage = swimlane.analyze(in_step(tmp_path, [[50], [50 + wait]], cost=100)).to_dict()["leverage"]
    assert ("all_reduce" in [each["kernel"] for each in leverage]) == is_tuned


@pytest.mark.parametrize(("width_us", "aligned_by"), [(2, "clock"), (4, "collective")])
def test_only_a_clock_that_is_finer_than_a_collective_is_preferred(tmp_path, width_us, aligned_by):
    assert ranks_of(late_pair(tmp_path, starts=(0, 40), width_us=width_us))["aligned_by"] == aligned_by


@pytest.mark.parametrize(("apart", "counts"), [(7, True), (15, False)])
def test_ranks_may_leave_a_collective_a_little_apart(tmp_path, apart, counts):
    rank(tmp_path / "rank0/d0", [("mm", 30), ("all_reduce", 8)], starts=0)
    rank(tmp_path / "rank1/d0", [("mm", 30), ("all_reduce", 8)], starts=apart)
    assert bool(ranks_of(tmp_path)["collectives"]) == counts


@pytest.mark.parametrize(
    ("excess", "named"),
    [({"a": 93, "b": 7}, ["a"]), ({"a": 85, "b": 15}, ["a", "b"]), ({"a": 40, "b": 25, "c": 20, "d": 15}, list("abc"))],
)
def test_only_the_few_large_causes_of_lateness_are_named(tmp_path, excess, named):
    rank(tmp_path / "rank0/d0", [*((kernel, 10) for kernel in excess), ("all_reduce", 105)])
    rank(tmp_path / "rank1/d0", [*((kernel, 10 + more) for kernel, more in excess.items()), ("all_reduce", 5)])
    assert [each["what"] for each in ranks_of(tmp_path)["late_causes"]] == named


@pytest.mark.parametrize(("ranks", "code"), [(4, 0), (3, 1)])
def test_a_node_that_lost_a_rank_is_noticed_though_each_counts_its_own(cli, tmp_path, ranks, code):
    for node, chip in [(0, 0), (0, 1), (1, 0), (1, 1)][:ranks]:
        folder = tmp_path / f"run/node{node}/rank{chip}/d0"
        rank(folder, [("mm", 30)])
        identify(folder, group_size=2, group_index=chip, chip_rank=chip)
    result = cli("validate", "--strict", tmp_path / "run")
    assert result.code == code
    assert ("1 of 2 ranks on node1" in " ".join(result.out.split())) == bool(code)


def test_unequal_waits_of_the_others_are_called_a_median(tmp_path):
    assert "the others wait a median of 70.00 us" in verdict_of(in_step(tmp_path, [[20], [40], [100]]))


def test_a_rank_is_not_the_fastest_by_losing_rows(tmp_path):
    for name, last_us in (("rank0", 10), ("rank1", 200)):
        rank(tmp_path / name / "d0", [("mm", 100), ("add", 50), ("norm", last_us)])
    lose(tmp_path / "rank1/d0", [2])
    with pytest.raises(swimlane.SwimlaneError, match="rank1 looks fastest, but it lost rows"):
        swimlane.analyze(tmp_path, rank="fastest")


@pytest.mark.parametrize(
    ("kernel", "is_collective"), [("TpAllReduce", True), ("PostAllReduce", False), ("smallReduce", False)]
)
def test_a_collective_may_be_named_in_camel_case(tmp_path, kernel, is_collective):
    assert bool(ranks_of(late_pair(tmp_path, kernel))["collectives"]) == is_collective


def test_a_kernel_is_not_called_the_busiest_when_a_collective_is(tmp_path):
    verdict = verdict_of(in_step(tmp_path, [[20], [28]], cost=70), rank="rank0")
    assert "mm is the busiest kernel apart from the collectives" in verdict


def test_every_heading_says_which_launches_of_which_rank_it_is_about(cli, tmp_path):
    for name, lengths in (("rank0", (30, 60, 50)), ("rank1", (100, 10, 10)), ("rank2", (10, 10, 10))):
        for turn, length in enumerate(lengths):
            rank(tmp_path / name / f"d{turn}", [("mm", length)])
    assert "Verdict for rank0, launch 1, its longest" in cli("analyze", tmp_path, "--rank", "rank0").out
    assert "Task mm(t0), rank0, launch 1:" in cli("analyze", tmp_path, "--rank", "rank0", "--task", "t0").out
    assert "The slowest in 3 shared launches is rank0" in cli("analyze", tmp_path, "--launch", 0).out
