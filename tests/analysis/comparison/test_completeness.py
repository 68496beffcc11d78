"""A regression gate never passes on less data than its base."""

import shutil

import pytest

import swimlane
from tests.support.captures import listed, make, make_raw, row, save


def chain(folder, length, *, recorded=10, planned=None):
    """Tasks of one kernel, one after another. `planned` is how many the graph lists, if there is one."""
    rows = [row(task, 0, task * length, (task + 1) * length) for task in range(recorded)]
    if planned is None:
        return make(folder, rows, names=["mm"])
    edges = [(task, task + 1) for task in range(planned - 1)]
    return make(folder, rows, edges, tasks=[listed(task, aic=0) for task in range(planned)], names=["mm"])


def repeats(folder, length, **options):
    for repeat in range(3):
        chain(folder / f"run{repeat}", length + repeat / 100, **options)
    return folder


@pytest.fixture
def gate(cli, tmp_path):
    return lambda: cli("compare", tmp_path / "base", tmp_path / "new", "--fail-above", 5, "--json")


def assert_refused(result, reason):
    assert result.json["verdict"] == "unknown"
    assert result.code == 1
    assert reason in result.err


@pytest.mark.parametrize(("planned", "reason"), [(10, "4 of 10 tasks have no record"), (None, "lacks rows of mm")])
def test_a_slower_run_that_lost_its_last_rows_is_not_faster(gate, tmp_path, planned, reason):
    repeats(tmp_path / "base", 10, planned=planned)
    repeats(tmp_path / "new", 12, recorded=6, planned=planned)
    assert_refused(gate(), reason)


def test_a_program_that_its_graph_shows_to_be_shorter_passes(gate, tmp_path):
    repeats(tmp_path / "base", 10, planned=10)
    repeats(tmp_path / "new", 12, recorded=6, planned=6)
    result = gate()
    assert result.json["verdict"] == "faster"
    assert result.code == 0


@pytest.mark.parametrize(("leaves_folder", "reason"), [(False, "it lacks rank2"), (True, "has no records file")])
def test_a_missing_rank(gate, tmp_path, leaves_folder, reason):
    for side in ("base", "new"):
        for rank in (0, 1):
            chain(tmp_path / side / f"rank{rank}/d0", 1)
    chain(tmp_path / "base/rank2/d0", 10)
    if leaves_folder:
        save(tmp_path / "new/rank2/d0/deps.json", {"tasks": [], "edges": []})
    assert_refused(gate(), reason)


def test_the_same_program_on_other_chips_passes(gate, tmp_path):
    for rank in (0, 1):
        chain(tmp_path / f"base/rank{rank}/d0", 10)
        chain(tmp_path / f"new/rank{rank + 2}/d0", 10)
    assert gate().code == 0


def test_a_missing_launch(gate, tmp_path):
    launches = [[0, 0, 1, 100 * epoch, 100 * epoch + 10, 0, epoch] for epoch in (1, 2, 3)]
    make_raw(tmp_path / "base", launches)
    make_raw(tmp_path / "new", launches[:2])
    assert_refused(gate(), "has 2 of the 3 launches")


def test_a_repeat_that_was_passed_over(gate, tmp_path):
    repeats(tmp_path / "base", 10)
    (repeats(tmp_path / "new", 9) / "run3").symlink_to(tmp_path / "nowhere")
    assert_refused(gate(), "run3")


def test_a_base_that_lost_rows_leaves_the_verdict_open_and_the_gate_to_the_figures(gate, tmp_path):
    repeats(tmp_path / "base", 10, recorded=9, planned=10)
    repeats(tmp_path / "new", 8, planned=10)
    result = gate()
    assert result.json["verdict"] == "unknown"
    assert result.code == 0


@pytest.mark.parametrize("again", ["path", "copy"])
def test_one_run_given_twice_is_one_run(tmp_path, again):
    def twice(run):
        return [run, run if again == "path" else shutil.copytree(run, f"{run}_copy")]

    result = swimlane.compare(twice(chain(tmp_path / "base", 10)), twice(chain(tmp_path / "new", 9))).to_dict()
    assert result["verdict"] == "unknown"
    assert result["base"]["makespans_us"] == [100]
    assert [finding["code"] for finding in result["findings"]] == ["repeated_run"]


def in_blocks(folder, blocks, names=("mm",)):
    """Without a graph: one task after another, each with so many rows, and the kernels in turn."""
    rows = [
        row(task, core, 10 * task, 10 * task + 9, kernel=task % len(names))
        for task, count in enumerate(blocks)
        for core in range(count)
    ]
    return make(folder, rows, names=list(names))


@pytest.mark.parametrize(
    ("blocks", "reason"), [([8, 8, 8], "lacks tasks of mm"), ([8, 8, 8, 8, 3], "lacks rows of its last task")]
)
def test_more_blocks_do_not_make_up_for_a_lost_end(gate, tmp_path, blocks, reason):
    in_blocks(tmp_path / "base", [4] * 5)
    in_blocks(tmp_path / "new", blocks)
    assert_refused(gate(), reason)


def test_more_blocks_alone_are_no_loss(gate, tmp_path):
    in_blocks(tmp_path / "base", [4] * 5)
    in_blocks(tmp_path / "new", [8] * 5)
    assert gate().json["doubts"] == []


def test_a_side_without_names_is_held_to_the_totals(gate, tmp_path):
    in_blocks(tmp_path / "base", [4] * 6, ["mm", "add"])
    (in_blocks(tmp_path / "new", [4] * 4, ["mm", "add"]) / "name_map.json").unlink()
    assert_refused(gate(), "lacks rows")


def test_a_new_last_kernel_takes_the_place_of_the_old(gate, tmp_path):
    in_blocks(tmp_path / "base", [4] * 3, ["norm", "mm", "add"])
    in_blocks(tmp_path / "new", [4] * 2, ["norm", "mm_add"])
    assert gate().json["doubts"] == []
