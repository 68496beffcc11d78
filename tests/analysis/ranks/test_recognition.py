"""Waits that are known by their behaviour, and the runs that only look as if they had one."""

import pytest

import swimlane
from tests.support.captures import SHARED
from tests.support.chips import Task, chip_capture
from tests.support.ranks import identify, lose, on_vector_cores, rank, ranks_of, verdict_of

MOE = SHARED / "runs/moe-two-chips"
EARLY = [("mm", 30), ("swap", 105), ("mm", 20), ("add", 10)]
LATE = [("mm", 90), ("swap", 5), ("mm", 20), ("add", 10)]  # starting 40 us later, it leaves swap with EARLY
FAR_OFF = 10**7  # a counter that has nothing to do with the other chip's


def pair(folder, first=EARLY, second=LATE, *, counter=40, **options):
    on_vector_cores(folder / "rank0/d0", first, **options)
    on_vector_cores(folder / "rank1/d0", second, counter=counter, **options)
    return folder


def collectives_of(folder):
    return {each["kernel"]: each["wait_us"] for each in ranks_of(folder)["collectives"]}


def test_a_kernel_that_ranks_enter_apart_and_leave_together_is_a_wait(tmp_path):
    result = swimlane.analyze(pair(tmp_path)).to_dict()
    ranks = result["ranks"]
    assert (ranks["late"], ranks["late_by_us"], ranks["start_skew_us"]) == ("rank1", 100, 40)
    assert ranks["counters_agree"]
    assert {each["what"]: each["excess_us"] for each in ranks["late_causes"]} == {"mm": 60, "a later start": 40}
    assert [each["kernel"] for each in result["leverage"]] == ["mm", "add"]


def test_two_meetings_bear_each_other_out_without_a_common_counter(tmp_path):
    first, second = [*EARLY, ("join", 55)], [*LATE[:-1], ("add", 60), ("join", 5)]
    assert collectives_of(pair(tmp_path, first, second, counter=FAR_OFF)) == {"swap": 100, "join": 50}


def test_a_named_collective_gives_the_axis_for_one_without_a_usual_name(tmp_path):
    first, second = [*EARLY, ("barrier", 5)], [*LATE, ("barrier", 5)]
    assert collectives_of(pair(tmp_path, first, second, counter=FAR_OFF)) == {"swap": 100, "barrier": 0}


NO_WAITS = {
    "unequal work, which ends apart": {"counter": 0},
    "one meeting, and nothing to check it against": {"counter": FAR_OFF},
    "as many blocks as real work has": {"blocks": 4},
    "the last kernel, as when work is dealt to end together": {"first": EARLY[:2], "second": LATE[:2]},
    "the first kernel": {"first": EARLY[1:], "second": LATE[1:], "counter": 100},
    "a stay that is only somewhat longer": {
        "first": [("mm", 30), ("swap", 200), ("add", 10)],
        "second": [("mm", 90), ("swap", 100), ("add", 10)],
    },
    "a difference of a few microseconds": {
        "first": [("mm", 30), ("swap", 8), ("add", 10)],
        "second": [("mm", 36), ("swap", 2), ("add", 10)],
        "counter": 0,
    },
    "two long kernels that end at unlike distances": {
        "first": [*EARLY, ("join", 90)],
        "second": [*LATE, ("join", 5)],
        "counter": FAR_OFF,
    },
    "more tasks on one rank": {"second": [*LATE, ("swap", 5)]},
}


@pytest.mark.parametrize("case", NO_WAITS)
def test_no_wait_is_seen_in(tmp_path, case):
    result = swimlane.analyze(pair(tmp_path, **NO_WAITS[case])).to_dict()
    assert result["ranks"]["collectives"] == []
    assert result["ranks"]["late"] is None
    assert "waits" not in result["verdict"][0]


@pytest.mark.parametrize(("unequal", "waits"), [(0, {"swap": 100}), (3, {})])
def test_a_rough_coincidence_is_no_evidence_among_many_unequal_kernels(tmp_path, unequal, waits):
    first, second = (
        [*steps, *((name, length) for name in "xyz"[:unequal])] for steps, length in ((EARLY, 5), (LATE, 50))
    )
    assert collectives_of(pair(tmp_path, first, second, counter=44)) == waits


@pytest.mark.parametrize(("short", "apart", "is_wait"), [(30, 6, False), (30, 0.5, True), (2, 6, True)])
def test_a_stay_that_unequal_work_could_explain_needs_ends_that_lie_closer(tmp_path, short, apart, is_wait):
    first, second = [("mm", 30), ("swap", short + 90), ("add", 10)], [("mm", 120), ("swap", short), ("add", 10)]
    assert bool(collectives_of(pair(tmp_path, first, second, counter=apart))) == is_wait


def test_no_wait_is_seen_on_a_matrix_core(tmp_path):
    rank(tmp_path / "rank0/d0", EARLY, starts=0)
    rank(tmp_path / "rank1/d0", LATE, starts=40)
    assert collectives_of(tmp_path) == {}


def test_no_wait_is_seen_where_rows_are_lost(tmp_path):
    steps = [("mm", 5)] * 3
    lose(pair(tmp_path, EARLY + steps, LATE + steps) / "rank0/d0", {4, 5})
    assert collectives_of(tmp_path) == {}


def test_waits_in_two_kernels_side_by_side_count_once(tmp_path):
    for name, arrives in (("rank0", 10), ("rank1", 110)):
        waits = [Task("meta", [(2, arrives, 115)], [0]), Task("poll", [(3, arrives + 3, 115)], [0])]
        tasks = [Task("mm", [(0, 0, arrives)]), *waits, Task("add", [(2, 115, 130)], [1, 2])]
        chip_capture(tmp_path / name / "d0", tasks)
    assert collectives_of(tmp_path) == {"meta": 100, "poll": 100}
    assert [line["collective_wait_us"] for line in ranks_of(tmp_path)["lines"]] == [100, 0]


def test_more_tasks_are_named_as_the_cause(tmp_path):
    first = [*[("mm", 30)] * 3, ("swap", 65), ("add", 10)]
    second = [*[("mm", 30)] * 5, ("swap", 5), ("add", 10)]
    assert "60.00 us to 2 extra tasks of mm (5 against 3)" in verdict_of(pair(tmp_path, first, second, counter=0))


def test_rows_stages_and_the_trace_share_one_axis(tmp_path, drawn):
    folder = pair(tmp_path / "run")
    rows = swimlane.load(folder).rows
    assert rows.groupby("rank", observed=True)["start_us"].min().to_dict() == {"rank0": 0, "rank1": 40}
    assert swimlane.load(folder, rank="rank1").rows["start_us"].min() == 40
    assert swimlane.analyze(folder).to_dict()["critical_path"]["steps"][0]["start_us"] == 40
    assert min(each.start for each in drawn(folder).on_cores("rank1 Worker View")) == 40_000


@pytest.mark.parametrize("part", ["rank0", "rank0/d0", "rank0/d0/chip_swimlane_records.json"])
def test_a_rank_that_is_given_alone_is_not_told_to_tune_its_wait(tmp_path, part):
    result = swimlane.analyze(pair(tmp_path) / part).to_dict()
    assert (result["limit"], result["advice"], result["leverage"]) == ("unknown", [], [])
    assert "105.00 us in swap" in result["verdict"][0]
    assert "the folder that holds all ranks" in result["verdict"][-1]


def test_a_broken_peer_does_not_stop_the_analysis_of_a_rank(tmp_path):
    (pair(tmp_path) / "rank1/d0/chip_swimlane_records.json").write_text("{")
    assert swimlane.analyze(tmp_path / "rank0").makespan_us == 165


def test_a_usual_name_gets_no_leverage_without_any_peer(tmp_path):
    rank(tmp_path, [("mm", 200), ("dispatch_wait", 15), ("add", 10)])
    assert [each["kernel"] for each in swimlane.analyze(tmp_path).to_dict()["leverage"]] == ["mm", "add"]


def test_an_estimate_says_that_it_leaves_the_other_ranks_out(tmp_path):
    estimate = swimlane.analyze(pair(tmp_path), rank="rank0", what_if={"mm": 0.5}).to_dict()["what_if"]
    assert any("Only this rank is modelled" in note for note in estimate["notes"])


@pytest.mark.parametrize(
    ("identity", "late"), [({}, "rank1"), ({"run_id": 2}, None), ({"owner_instance_id": "other"}, None)]
)
def test_ranks_with_a_slot_each_are_paired_by_run_and_owner(tmp_path, identity, late):
    identify(pair(tmp_path) / "rank0/d0", owner_instance_id="one")
    identify(tmp_path / "rank1/d0", **{"task_slot": 1, "owner_instance_id": "one"} | identity)
    assert ranks_of(tmp_path)["late"] == late


@pytest.mark.parametrize(("digest", "first_kernel"), [("abc", "mm"), ("xyz", "func_0_a")])
def test_only_equal_programs_share_their_names(tmp_path, digest, first_kernel):
    identify(pair(tmp_path) / "rank0/d0", callable_digest="abc")
    identify(tmp_path / "rank1/d0", callable_digest=digest)
    (tmp_path / "rank1/d0/name_map.json").unlink()
    assert swimlane.load(tmp_path, rank="rank1").rows.sort_values("start_us")["kernel"].iloc[0] == first_kernel


@pytest.mark.skipif(not MOE.is_dir(), reason="real captures are not distributed")
def test_the_real_run_on_two_chips():
    result = swimlane.analyze(MOE).to_dict()
    ranks = result["ranks"]
    waits = {"dispatch_meta", "dispatch_wait", "combine_wait"}
    assert (ranks["late"], ranks["slowest"], round(ranks["late_by_us"])) == ("rank0", "rank0", 212)
    assert {each["kernel"] for each in ranks["collectives"]} == waits
    assert [each["what"][:13] for each in ranks["late_causes"]] == ["a later start", "2 extra tasks"]
    assert not waits & {each["kernel"] for each in result["leverage"]}
