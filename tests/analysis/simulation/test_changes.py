"""What each change does to the program, read from the predicted run, and what is refused."""

import pytest
from pytest import approx

import swimlane
from swimlane import SwimlaneError
from tests.support.chips import Task, chip_capture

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


def test_blocks_share_the_work_evenly(line):
    assert durations(swimlane.simulate(line, blocks={"b": 4}), "b") == [2.5] * 4


def test_a_task_that_has_that_many_blocks_keeps_them(line):
    assert durations(swimlane.simulate(line, blocks={"b": 2}), "b") == [4, 6]


def test_each_core_of_a_mix_block_keeps_its_own_work(capture):
    mix = capture(Task("mix", [(AIC, 0, 40), (AIV, 0, 20), (OTHER_AIV, 0, 10)]))
    rows = swimlane.simulate(mix, blocks={"mix": 2}).predicted.rows
    assert dict(zip(rows["core_id"], rows["duration_us"], strict=True)) == {0: 20, 1: 20, 2: 10, 3: 5, 4: 10, 5: 5}


def test_a_fused_task_has_the_work_of_both_in_the_larger_number_of_blocks(line):
    simulation = swimlane.simulate(line, fuse=[("a", "b")])
    assert durations(simulation, "a+b") == [14, 16]
    assert spans(simulation) == {"t0": (0, 10), "t1": (10, 26), "t3": (26, 30)}


def test_a_fused_task_answers_to_both_names(line):
    assert durations(swimlane.simulate(line, fuse="a,b", blocks={"b": 1}), "a+b") == [30]


def test_a_chain_of_one_kernel_fuses_into_one_task(capture):
    steps = capture(Task("k", [(AIC, 0, 1)]), *(Task("k", [(AIC, at, at + 1)], [at - 1]) for at in range(1, 6)))
    assert durations(swimlane.simulate(steps, fuse="k,k"), "k+k") == [6]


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
    assert swimlane.simulate(odd, ["--drop-edge", "ns::f<1,2>:ns::g<3,4>"]).makespan_us == 10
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
        ("--fuse load,a", "two core types, AIV and AIC"),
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


def test_a_task_cannot_join_several(capture):
    join = capture(Task("a", [(AIC, 0, 1)]), Task("a", [(OTHER_AIC, 0, 1)]), Task("b", [(AIC, 1, 2)], [0, 1]))
    with pytest.raises(SwimlaneError, match="follows several tasks of a"):
        swimlane.simulate(join, fuse="a,b")


def test_a_mix_block_needs_its_cluster(capture):
    mix = capture(Task("mix", [(AIC, 0, 4), (AIV, 0, 2), (OTHER_AIV, 0, 1)]))
    with pytest.raises(SwimlaneError, match=r"takes AIC \+ 2 AIV of one cluster"):
        swimlane.simulate(mix, cores={"aiv": 1})


def test_too_many_rows_are_refused(capture):
    many = capture(*(Task("k", [(AIC, at, at + 1)]) for at in range(30)))
    with pytest.raises(SwimlaneError, match="3,000,000 rows"):
        swimlane.simulate(many, blocks={"k": 100_000})


def test_two_values_for_one_kernel_are_refused(line):
    with pytest.raises(SwimlaneError, match=r"--scale has two values for 'a', 0\.5 and 0\.2"):
        swimlane.simulate(line, ["--scale", "a=.5", "--scale", "a=.2"])


@pytest.mark.parametrize("argument", ["scale", "blocks", "cores"])
def test_text_in_place_of_a_dictionary_is_refused(line, argument):
    with pytest.raises(SwimlaneError, match=f"{argument}='a=2' is not a dictionary"):
        swimlane.simulate(line, **{argument: "a=2"})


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
