"""What each change does to the program, read from the predicted run, and what is refused."""

from typing import get_args

import numpy as np
import pytest
from pytest import approx

import swimlane
from swimlane import SwimlaneError
from swimlane.analysis.simulation.changes.kinds import KINDS
from swimlane.analysis.simulation.changes.work import Work, divided
from swimlane.analysis.simulation.unknowns import Division, Unknowns
from swimlane.model.errors import UsageError
from tests.support.chips import Task, chip_capture
from tests.support.runtime import Job, Machine, Runtime

AIC, OTHER_AIC, AIV, OTHER_AIV = 0, 1, 2, 3


@pytest.fixture
def capture(tmp_path):
    """Tasks without gaps between them, so that the model has no costs."""
    return lambda *tasks, **options: swimlane.load(chip_capture(tmp_path, tasks, **options))


@pytest.fixture
def line(capture):
    """load -> a -> b -> store."""
    return capture(
        Task("load", [(AIV, 0, 10)]),
        Task("a", [(AIC, 10, 30)], [0]),
        Task("b", [(AIC, 30, 34), (OTHER_AIC, 30, 36)], [1]),
        Task("store", [(AIV, 36, 40)], [2]),
    )


def spans(simulation):
    tasks = simulation.predicted.tasks.dropna(subset="start_us")
    return {task.task: (task.start_us, task.end_us) for task in tasks.itertuples()}


def durations(simulation, kernel):
    rows = simulation.predicted.rows
    return sorted(rows[rows["kernel"] == kernel]["duration_us"])


def test_no_change_gives_the_recorded_run(line):
    simulation = swimlane.simulate(line)
    assert simulation.change_pct == 0
    assert spans(simulation) == {"t0": (0, 10), "t1": (10, 30), "t2": (30, 36), "t3": (36, 40)}


def test_of_two_factors_for_a_kernel_the_later_counts(line):
    assert swimlane.simulate(line, scale={"*": 0.5, "a": 1}).makespan_us == 30


def test_uneven_blocks_stay_uneven_and_each_added_block_has_a_cost(line):
    assert durations(swimlane.simulate(line, blocks={"b": 4}), "b") == [2.4, 2.4, 3.4, 3.4]


@pytest.mark.parametrize("division", get_args(Division))
@pytest.mark.parametrize("blocks", [1, 5, 23, 25, 120])
def test_every_division_keeps_the_work(division, blocks):
    time = np.zeros((24, 3), np.int64)
    time[:, 0] = np.repeat([90_000, 10_000, 50_000], 8)
    work = Work(task=np.zeros(24, np.int64), time=time, like=np.zeros_like(time))
    after = divided(work, np.array([blocks]), Unknowns(division=division, block_cost=2000)).time[:, 0]
    assert len(after) == blocks
    assert after.sum() == approx(1_200_000 + 2000 * (blocks - 24), abs=blocks)
    if blocks in (23, 25):
        assert after.max() > 3 * after.min()


def test_balance_evens_out_each_task_alone(capture):
    two = capture(Task("k", [(AIC, 0, 2), (OTHER_AIC, 0, 10)]), Task("k", [(AIC, 10, 11), (OTHER_AIC, 10, 13)], [0]))
    assert durations(swimlane.simulate(two, balance="k"), "k") == [2, 2, 6, 6]


def test_a_task_that_has_that_many_blocks_keeps_them(line):
    assert durations(swimlane.simulate(line, blocks={"b": 2}), "b") == [4, 6]


def test_each_core_of_a_mix_block_keeps_its_own_work(capture):
    mix = capture(Task("mix", [(AIC, 0, 40), (AIV, 0, 20), (OTHER_AIV, 0, 10)]))
    rows = swimlane.simulate(mix, blocks={"mix": 2}).predicted.rows
    assert dict(zip(rows["core_id"], rows["duration_us"], strict=True)) == {
        0: 20.5,
        1: 20.5,
        2: 10.5,
        3: 5.5,
        4: 10.5,
        5: 5.5,
    }


def test_a_fused_task_has_the_work_of_both_in_the_larger_number_of_blocks(line):
    simulation = swimlane.simulate(line, fuse=[("a", "b")])
    assert durations(simulation, "a+b") == [13.7, 15.5]
    assert spans(simulation) == {"t0": (0, 10), "t1": (10, 25.5), "t3": (25.5, 29.5)}


def test_a_fused_task_answers_to_both_names(line):
    assert durations(swimlane.simulate(line, fuse="a,b", blocks={"b": 1}), "a+b") == approx([28.2])


def test_a_chain_of_one_kernel_fuses_into_one_task(capture):
    steps = capture(Task("k", [(AIC, 0, 1)]), *(Task("k", [(AIC, at, at + 1)], [at - 1]) for at in range(1, 6)))
    assert durations(swimlane.simulate(steps, fuse="k,k"), "k+k") == [5]


@pytest.mark.parametrize("edge", ["a:b", "t1:t2", "a:t2"])
def test_a_dropped_edge_leaves_what_it_implied(line, edge):
    after = spans(swimlane.simulate(line, drop_edge=edge, cores={"aic": 3}))
    assert after["t2"] == (10, 16)
    assert after["t3"] == (30, 34)


def test_a_whole_chain_keeps_its_inputs_and_its_consumers(capture):
    writes = capture(
        Task("load", [(AIC, 0, 5)]),
        Task("write", [(AIV, 5, 25)], [0]),
        Task("write", [(AIV, 25, 30)], [1]),
        Task("write", [(AIV, 30, 35)], [2]),
        Task("read", [(AIC, 35, 36)], [3]),
    )
    after = spans(swimlane.simulate(writes, drop_edge="write:write"))
    assert after["t3"] == (5, 10)
    assert after["t4"] == (25, 26)


def test_names_may_hold_the_separators(capture):
    odd = capture(Task("ns::f<1,2>", [(AIC, 0, 10)]), Task("ns::g<3,4>", [(AIC, 10, 20)], [0]))
    assert swimlane.simulate(odd, ["--drop-edge", "ns::f<1,2>:ns::g<3,4>"]).makespan_us == approx(10, abs=0.2)
    assert len(swimlane.simulate(odd, ["--fuse", "ns::f<1,2>,ns::g<3,4>"]).predicted.rows) == 1


def test_a_staged_task_saves_the_dispatch_but_not_the_noticing(capture):
    pair = capture(Task("a", [(AIC, 1, 11, 0, 13)]), Task("b", [(AIV, 17, 27, 16, 29)], [0]))
    simulation = swimlane.simulate(pair, early="b")
    assert spans(simulation)["t1"][0] - spans(simulation)["t0"][1] == 2
    assert simulation.predicted.tasks["staged"].tolist() == ["none", "full"]


def test_fewer_cores_run_more_waves(line):
    assert swimlane.simulate(line, cores={"aic": 1}).makespan_us == 44


@pytest.fixture
def sync_start(capture):
    return capture(
        Task("short", [(AIC, 1, 11, 0, 11.5)]),
        Task("long", [(OTHER_AIC, 1, 201, 0, 201.5)]),
        Task("gather", [(AIC, 202, 252, 12, 253), (OTHER_AIC, 202.1, 252, 12, 253)], [0]),
    )


def test_a_sync_start_task_waits_for_all_its_cores(sync_start):
    assert swimlane.simulate(sync_start, scale={"long": 0.1}).change_pct == approx(-71, abs=2)


def test_sync_start_can_be_taken_off(sync_start):
    assert spans(swimlane.simulate(sync_start))["t2"][0] > 200
    assert spans(swimlane.simulate(sync_start, sync_start={"gather": False}))["t2"][0] < 20


def test_a_sync_start_task_must_fit_the_cores(sync_start):
    with pytest.raises(SwimlaneError, match="only 1 of 2 would have cores"):
        swimlane.simulate(sync_start, cores={"aic": 1})


def test_a_transfer_stays_and_cannot_be_fused_away(capture):
    tasks = [Task("send", [(AIV, 1, 11, 0, 12)]), Task("use", [(AIV, 501, 511, 500, 512)], [0])]
    transfer = capture(*tasks, phases=[("async_poll", 499, 499.5, 1)])
    faster = swimlane.simulate(transfer, scale={"send": 0})
    assert faster.makespan_us == approx(500, abs=0.5)
    assert swimlane.analyze(faster.predicted).to_dict()["critical_path"]["waits_us"]["async"] == approx(487.5)
    with pytest.raises(SwimlaneError, match="waits for a transfer"):
        swimlane.simulate(transfer, fuse="send,use")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--scale c=2", "no kernel 'c'"),
        ("--blocks c=2", "no kernel 'c'"),
        ("--early c", "no kernel 'c'"),
        ("--fuse a,c", "no kernel 'c'"),
        ("--drop-edge a:t9", "No task has that label either"),
        ("--add-edge store:a", "would close a cycle"),
        ("--add-edge a:a", "cannot wait for itself"),
        ("--group a", "nothing to group"),
        ("--group a=0", "from 1 to 100,000"),
        ("--group a=many", "not KERNEL or KERNEL=BLOCKS"),
        ("--ungroup a", "nothing to ungroup"),
        ("--balance a", "nothing to balance"),
        ("--sync-start b=yes", "not KERNEL=on or KERNEL=off"),
        ("--sync-start b=on --blocks b=3", "only 2 of 3 would have cores"),
        ("--sync-start b=on --ungroup b", "add `sync_start={'b': False}`"),
        ("--flag dummy", "never on a dummy"),
        ("--flag t1", "all of that kernel's tasks"),
        ("--fuse b,a", "Name the producer first"),
        ("--drop-edge load:b", "no edge to drop"),
        ("--scale a=-1", "not between 0 and 1000"),
        ("--scale a=nan", "not between 0 and 1000"),
        ("--scale a", "not KERNEL=FACTOR"),
        ("--blocks a=2.5", "not KERNEL=BLOCKS"),
        ("--blocks a=0", "from 1 to 100,000"),
        ("--cores gpu=2", "no core type 'gpu'"),
        ("--cores aic=5000", "from 1 to 1,024"),
        ("--fuse a", "not a producer and its consumer"),
        ("--split a", "no change '--split'"),
        ("--early", "not a list of options and values"),
    ],
)
def test_refusals(line, arguments, words):
    with pytest.raises(SwimlaneError, match=words):
        swimlane.simulate(line, arguments.split())


def test_a_fusion_must_not_close_a_cycle(capture):
    triangle = capture(Task("a", [(AIC, 0, 1)]), Task("x", [(AIV, 1, 2)], [0]), Task("b", [(AIC, 2, 3)], [0, 1]))
    with pytest.raises(SwimlaneError, match="would close a cycle"):
        swimlane.simulate(triangle, fuse="a,b")


def test_many_tasks_fuse_with_one_block_by_block(capture):
    tasks = [Task("a", [(AIC, 0, 10)]), Task("a", [(OTHER_AIC, 0, 20)])]
    join = capture(*tasks, Task("b", [(AIC, 20, 25), (OTHER_AIC, 20, 25)], [0, 1]))
    assert durations(swimlane.simulate(join, fuse="a,b"), "a+b") == [14, 24]
    assert durations(swimlane.simulate(join, fuse="a,b", blocks={"b": 1}), "a+b") == [37]


def test_one_task_fuses_with_many_in_a_block_for_each(capture):
    fan = capture(Task("a", [(AIC, 0, 11)]), Task("b", [(AIC, 11, 16)], [0]), Task("b", [(OTHER_AIC, 11, 16)], [0]))
    assert durations(swimlane.simulate(fan, fuse="a,b"), "a+b") == [10, 10]


def test_many_cannot_fuse_with_many_until_one_side_is_grouped(capture):
    first = [Task("a", [(core, 0, 10)]) for core in (AIC, OTHER_AIC)]
    cross = capture(*first, *(Task("b", [(core, 10, 15)], [0, 1]) for core in (AIC, OTHER_AIC)))
    with pytest.raises(SwimlaneError, match="add `group='a'`"):
        swimlane.simulate(cross, fuse="a,b")
    assert durations(swimlane.simulate(cross, fuse="a,b", group="a"), "a+b") == [14, 14]


def test_cube_and_vector_fuse_into_a_mix_task_whose_parts_may_overlap(capture):
    pair = capture(Task("mm", [(AIC, 0, 40)]), Task("act", [(AIV, 40, 61)], [0]))
    simulation = swimlane.simulate(pair, fuse="mm,act")
    assert simulation.predicted.tasks["kind"].tolist() == ["mix"]
    assert durations(simulation, "mm+act") == [40, 45, 45]
    low, high = simulation.range_pct
    assert low < 100 * (40 / 61 - 1) + 1
    assert high > 100 * (50 / 61 - 1) - 1


@pytest.fixture
def loops(capture):
    """Two layers. In each, a seed without inputs and two turns of k, each with a consumer of its own."""
    tasks = []
    for at, before in ((0, []), (40, [3, 4])):
        first = len(tasks)
        tasks += [
            Task("seed", [(4 + first // 5, 0, 1)]),
            Task("k", [(AIC, at + 1, at + 10)], [first, *before]),
            Task("k", [(OTHER_AIC, at + 1, at + 30)], [first, *before]),
            Task("use", [(AIV, at + 10, at + 40)], [first + 1]),
            Task("use", [(OTHER_AIV, at + 30, at + 31)], [first + 2]),
        ]
    return capture(*tasks)


def blocks_of(simulation, kernel):
    rows = simulation.predicted.rows
    return rows[rows["kernel"] == kernel].groupby("task", observed=True).size().tolist()


def test_a_group_is_one_loop_and_its_consumers_wait_for_all_of_it(loops):
    simulation = swimlane.simulate(loops, group="k")
    assert blocks_of(simulation, "k") == [2, 2]
    assert durations(simulation, "k") == [9, 9, 29, 29]
    assert spans(simulation)["t3"] == (30, 60)


def test_tasks_of_different_layers_are_no_group(loops):
    with pytest.raises(SwimlaneError, match="nothing to group"):
        swimlane.simulate(loops, group="seed")


def test_groups_of_a_size_leave_a_rest(capture):
    five = capture(*(Task("k", [(AIC, at, at + 1)]) for at in range(5)))
    assert blocks_of(swimlane.simulate(five, group={"k": 2}), "k") == [2, 2, 1]


def test_each_ungrouped_block_has_the_edges_of_its_task(line):
    simulation = swimlane.simulate(line, ungroup="b")
    after = spans(simulation)
    assert blocks_of(simulation, "b") == [1, 1]
    assert (after["t2"], after["t4"], after["t3"]) == ((30, 34), (30, 36), (36, 40))


def test_each_ungrouped_block_costs_a_submission(tmp_path):
    machine, load = Machine(submit=3000), Job("load", "aiv", 1, 5)
    blocks = Runtime([load, Job("tile", "aic", 48, 5, [load])], machine).capture(tmp_path / "blocks")
    tasks = Runtime([load, *(Job("tile", "aic", 1, 5, [load]) for _ in range(48))], machine).capture(tmp_path / "tasks")
    assert swimlane.simulate(blocks, ungroup="tile").makespan_us == approx(swimlane.analyze(tasks).makespan_us, rel=0.2)


def test_an_added_edge_stays_within_each_layer(capture):
    tasks = []
    for at, before in ((0, []), (20, [0, 1])):
        tasks += [Task("idle", [(AIV, at, at + 5)], before), Task("urgent", [(AIC, at, at + 20)], before)]
    after = spans(swimlane.simulate(capture(*tasks), add_edge=[("urgent", "idle")]))
    assert (after["t0"], after["t2"]) == ((20, 25), (45, 50))


def test_a_mix_block_needs_its_cluster(capture):
    mix = capture(Task("mix", [(AIC, 0, 4), (AIV, 0, 2), (OTHER_AIV, 0, 1)]))
    with pytest.raises(SwimlaneError, match=r"takes AIC \+ 2 AIV of one cluster"):
        swimlane.simulate(mix, cores={"aiv": 1})


def test_too_many_rows_are_refused(capture):
    many = capture(*(Task("k", [(AIC, at, at + 1)]) for at in range(30)))
    with pytest.raises(SwimlaneError, match="3,000,000 rows"):
        swimlane.simulate(many, blocks={"k": 100_000})


def test_two_values_for_one_kernel_are_refused(line):
    with pytest.raises(SwimlaneError, match=r"`scale=` has two values for 'a', 0\.5 and 0\.2"):
        swimlane.simulate(line, ["--scale", "a=.5", "--scale", "a=.2"])


@pytest.mark.parametrize(
    ("keyword", "value"),
    [
        *((kind.keyword(), value) for kind in KINDS for value in (3, [3], {3: 3}, {"a": "3"}, b"a", [None])),
        ("scale", "a=2"),
        ("blocks", {"a": True}),
        ("sync_start", {"b": 1}),
        ("fuse", [("a", "b", "store")]),
        ("change", 3),
        ("change", ["--flag", 3]),
        ("change", "--flag 'a"),
    ],
)
def test_a_wrong_type_in_python_is_named(keyword, value):
    with pytest.raises(UsageError, match=r"Give|is not"):
        swimlane.simulate("no capture is read", **{keyword: value})


@pytest.mark.parametrize(
    "arguments", ["--blocks wait=2", "--flag wait", "--early use", "--group wait", "--fuse load,wait"]
)
def test_a_waiter_stays_one_block_of_its_own_without_a_flag(capture, arguments):
    tasks = [
        Task("load", [(AIV, 1, 2, 0, 3)]),
        Task("wait", [(AIV, 5, 11, 4, 12)], [0]),
        Task("use", [(AIV, 501, 511, 500, 512)], [1]),
    ]
    run = capture(*tasks, phases=[("async_poll", 499, 499.5, 1)])
    with pytest.raises(SwimlaneError, match="defer_wait"):
        swimlane.simulate(run, arguments)
    assert swimlane.simulate(run, early="wait").predicted.tasks["staged"].tolist() == ["none", "full", "none"]


@pytest.fixture
def behind_a_task_without_rows(capture):
    return capture(
        Task("a", [(AIC, 1, 11, 0, 13)]),
        Task("b", [(AIV, 17, 27, 16, 29)], [0]),
        Task("", [], [0]),
        Task("c", [(OTHER_AIC, 33, 43, 32, 45)], [1, 2]),
    )


def test_early_says_which_producers_cannot_take_the_flag(behind_a_task_without_rows):
    simulation = swimlane.simulate(behind_a_task_without_rows, early="b,c")
    assert any(note.startswith("c cannot be staged in 1 task: it waits for") for note in simulation.notes)
    with pytest.raises(SwimlaneError, match=r"c cannot be staged: it waits for (dummy|untimed) tasks"):
        swimlane.simulate(behind_a_task_without_rows, early="c")


def test_a_flag_stages_the_consumers_and_says_which_it_does_not(behind_a_task_without_rows):
    assert swimlane.simulate(behind_a_task_without_rows, flag="a").predicted.tasks["staged"][1] == "full"
    assert "After b, c still cannot be staged" in " ".join(
        swimlane.simulate(behind_a_task_without_rows, flag="b").notes
    )


@pytest.mark.parametrize("early", ["b,c", "b, c", ["b", "c"]])
def test_early_takes_a_list(capture, early):
    tasks = [Task("a", [(AIC, 1, 11, 0, 13)]), Task("b", [(AIV, 17, 27, 16, 29)], [0])]
    run = capture(*tasks, Task("c", [(AIC, 33, 43, 32, 45)], [1]))
    assert swimlane.simulate(run, early=early).predicted.tasks["staged"].tolist() == ["none", "full", "full"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--early a", "wait for no other kernel"),
        ("--early staged", "already staged"),
        ("--blocks a=1", "have that many already"),
        ("--cores aic=2", "the run had that many"),
        ("--scale aside=0.5", "off the model's critical path"),
    ],
)
def test_a_change_without_effect_says_why(capture, arguments, words):
    run = capture(
        Task("a", [(AIC, 1, 11, 0, 12)]),
        Task("staged", [(AIV, 13, 23, 2, 24)], [0]),
        Task("aside", [(OTHER_AIC, 1, 3, 0, 4)]),
    )
    assert words in " ".join(swimlane.simulate(run, arguments.split()).notes)


def test_a_change_with_an_effect_needs_no_excuse(line):
    assert not any("nothing" in note or "ends when" in note for note in swimlane.simulate(line, scale={"a": 0}).notes)


def test_every_output_says_that_a_prediction_is_one(line, tmp_path):
    predicted = swimlane.simulate(line, scale={"a": 0.5}).predicted
    words = "This run is predicted, not recorded"
    assert words in str(swimlane.analyze(predicted)).splitlines()[1]
    assert ": predicted, level" in repr(predicted)
    assert words in str(swimlane.compare(line, predicted))
    assert words in swimlane.report(predicted, tmp_path / "report.html").read_text()
