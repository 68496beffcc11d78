"""The early-dispatch audit."""

import pytest

import swimlane
from tests.support.captures import edit
from tests.support.chips import Task, chip_capture
from tests.support.runtime import Job, Machine, Runtime, chain


@pytest.fixture
def folder(tmp_path):
    """t0 and t1 have the flag, and t2 does not."""
    tasks = [
        Task("a", [(0, 1, 10, 0, 11)]),
        Task("full", [(2, 12, 20, 2, 21), (3, 12, 20, 2, 21)], [0]),
        Task("partial", [(0, 22, 30, 13, 31), (1, 24, 30, 23, 31)], [1]),
        Task("late", [(2, 33, 40, 32, 41)], [0, 2]),
    ]

    def set_flags(graph):
        for task, flag in zip(graph["tasks"], [True, True, False, False], strict=True):
            task["early_dispatch"] = flag

    edit(chip_capture(tmp_path, tasks) / "deps.json", set_flags)
    return tmp_path


def test_the_tasks_table(folder):
    tasks = swimlane.load(folder).tasks
    assert tasks["early_dispatch"].tolist() == [True, True, False, False]
    assert tasks["staged"].tolist() == ["none", "full", "partial", "none"]
    assert tasks["staged_rows"].tolist() == [0, 2, 1, 0]
    assert tasks["unflagged_producers"].tolist() == ["", "", "", "t2"]


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ("t1", "Staged early full 2/2"),
        ("t2", "Staged early partial 1/2"),
        ("t3", "Producers without the flag 1: partial(t2)"),
    ],
)
def test_one_task(cli, folder, task, words):
    assert words in " ".join(cli("analyze", folder, "--task", task).out.split())


def test_an_alloc_task_needs_no_flag(folder):
    edit(folder / "deps.json", lambda graph: graph["edges"].append({"pred": "9", "succ": "1", "source": "creator"}))
    assert swimlane.analyze(folder, task="t1").to_dict()["task"]["staging"]["unflagged_producers"] == []


def test_what_the_capture_cannot_tell_is_null(tmp_path):
    level_one = chip_capture(tmp_path, [Task("a", [(0, 0, 1)]), Task("b", [(0, 2, 3)], [0])])
    staging = swimlane.analyze(level_one, task="t1").to_dict()["task"]["staging"]
    assert staging.pop("rows") == 1
    assert set(staging.values()) == {None}


def test_each_step_of_the_path_tells_whether_it_was_staged(tmp_path):
    jobs = chain(Job("norm", "aiv", 1, 20, flag=True), Job("proj", "aic", 2, 20), Job("act", "aiv", 1, 20))
    path = swimlane.analyze(Runtime(jobs, Machine(clusters=4)).capture(tmp_path)).critical_path.set_index("kernel")
    assert path.loc["proj", ["staged", "staged_rows", "rows", "unflagged_kernels"]].tolist() == ["full", 2, 2, []]
    assert path.loc["act", ["staged", "unflagged_kernels"]].tolist() == ["none", ["proj"]]


@pytest.mark.parametrize("level", [1, 4])
def test_setup_leaves_out_a_staged_wait(tmp_path, level):
    jobs = chain(Job("norm", "aiv", 1, 50, flag=True), Job("proj", "aic", 2, 20))
    kernels = swimlane.analyze(Runtime(jobs, Machine(clusters=4)).capture(tmp_path, level)).to_dict()["kernels"]
    setup = {each["kernel"]: each["setup_us"] for each in kernels}
    assert setup["norm"] < 1
    assert setup["proj"] is None if level == 1 else setup["proj"] < 1
