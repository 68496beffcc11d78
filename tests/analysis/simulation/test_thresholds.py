"""What happens on each side of the thresholds of predictions and advice."""

import pytest

import swimlane
from swimlane import SwimlaneError
from tests.support.chips import Task, chip_capture


def in_a_line(folder, kernels, *, time=10, gap=2):
    """One task after another, on the only AIC core."""
    tasks = [
        Task(kernel, [(0, at * (time + gap), at * (time + gap) + time)], [at - 1] if at else [])
        for at, kernel in enumerate(kernels)
    ]
    return chip_capture(folder, tasks, clusters=1)


def different(size):
    return [f"k{at}x" for at in range(size)]


def advice_of(folder, kind):
    return [each for each in swimlane.analyze(folder).advice if each["kind"] == kind]


@pytest.mark.parametrize(("time", "is_advised"), [(15, False), (25, True)])
def test_advice_saves_a_hundredth_of_the_run(tmp_path, time, is_advised):
    tasks = [Task("small", [(0, 0, time)]), Task("large", [(0, time, 1000)], [0])]
    targets = [each["target"] for each in advice_of(chip_capture(tmp_path, tasks, clusters=1), "tune")]
    assert ("small" in targets) == is_advised


@pytest.mark.parametrize(("idle", "is_trusted"), [(8, True), (13, False)])
def test_the_model_is_trusted_within_a_tenth(tmp_path, idle, is_trusted):
    """Nothing explains why `late` waits, so the model runs it at once."""
    tasks = [Task("step", [(0, 5 * at, 5 * at + 5)], [at - 1] if at else []) for at in range(20)]
    tasks.append(Task("late", [(1, 99 + idle, 100 + idle)]))
    assert swimlane.analyze(chip_capture(tmp_path, tasks)).to_dict()["advice_basis"]["is_trusted"] == is_trusted


@pytest.mark.parametrize(("tasks", "is_questioned"), [(2, False), (3, True)])
def test_three_tasks_are_a_chain(tmp_path, tasks, is_questioned):
    assert bool(advice_of(in_a_line(tmp_path, ["write"] * tasks), "edge")) == is_questioned


@pytest.mark.parametrize(
    ("hand_overs", "gap", "are_known"), [(2, 5, False), (3, 5, True), (3, 90, True), (3, 110, False)]
)
def test_fusing_needs_three_plausible_hand_overs(tmp_path, hand_overs, gap, are_known):
    assert bool(advice_of(in_a_line(tmp_path, different(hand_overs + 1), gap=gap), "fuse")) == are_known


@pytest.mark.parametrize(("consumers", "staged"), [(4, 4), (7, 5)])
def test_at_most_five_families_are_staged_at_once(tmp_path, consumers, staged):
    (advice,) = advice_of(in_a_line(tmp_path, different(consumers + 1), gap=10), "early")
    assert len(advice["kernels"]) == staged


@pytest.mark.parametrize(("producers", "are_all_named"), [(7, True), (8, False)])
def test_a_sentence_names_eight_producers(tmp_path, producers, are_all_named):
    """`use` follows itself, and so is one more."""
    tasks = [Task(kernel, [(core, 0, 10)]) for core, kernel in enumerate(different(producers))]
    tasks += [Task("use", [(0, 20 * at, 20 * at + 10)], [*range(producers + at - 1)]) for at in (1, 2, 3)]
    (advice,) = advice_of(chip_capture(tmp_path, tasks, clusters=producers), "early")
    assert (" more" not in advice["assumption"]) == are_all_named


def test_four_families_are_halved_three_advised_and_three_of_five_pieces_shown(tmp_path):
    analysis = swimlane.analyze(in_a_line(tmp_path, different(6)))
    assert len(analysis.to_dict()["tuning"]) == 4
    assert [each["kind"] for each in analysis.advice].count("tune") == 3
    assert "Advice, 3 of 5," in str(analysis)


@pytest.mark.parametrize(("time", "words"), [(18, "about -9.00 us"), (22, "about -11 us")])
def test_only_a_small_saving_has_decimals(tmp_path, time, words):
    assert words in " ".join(str(swimlane.analyze(in_a_line(tmp_path, ["mm"], time=time))).split())


@pytest.mark.parametrize(("rows", "is_whole"), [(1900, True), (2100, False)])
def test_a_run_of_over_2000_rows_is_advised_from_a_stretch(tmp_path, rows, is_whole):
    assert swimlane.analyze(in_a_line(tmp_path, ["mm"] * rows)).to_dict()["advice_basis"]["whole_run"] == is_whole


@pytest.mark.parametrize(
    ("keyword", "name", "most"), [("scale", "mm", 1000), ("blocks", "mm", 100_000), ("cores", "aic", 1024)]
)
def test_the_largest_value_is_taken_and_the_next_refused(tmp_path, keyword, name, most):
    folder = in_a_line(tmp_path, ["mm"])
    assert swimlane.simulate(folder, **{keyword: {name: most}}).makespan_us >= 10
    with pytest.raises(SwimlaneError, match=f"{most + 1}.* is not"):
        swimlane.simulate(folder, **{keyword: {name: most + 1}})
