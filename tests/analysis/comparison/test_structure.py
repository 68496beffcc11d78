from dataclasses import replace

import pytest

import swimlane
from tests.support.captures import EXAMPLES, SHARED, edit, listed, make, phase, records_file, row
from tests.support.edits import Program, Task
from tests.support.random_programs import random_case
from tests.support.runtime import Machine


def layer():
    """`side` keeps two of the four cores busy while `mm` becomes ready."""
    side = Task("side", "aic", 2, 60)
    load = Task("load", "aiv", 2, 20)
    mm = Task("mm", "aic", 4, 30, after=[load])
    parts = [Task("part", "aiv", 1, 10, after=[mm]) for _ in range(4)]
    norm = Task("norm", "aiv", 2, 10, after=parts)
    store = Task("store", "aiv", 2, 10, after=[norm])
    return Program([side, load, mm, *parts, norm, store], Machine(clusters=4))


def compared(folder, base, new, **options):
    return swimlane.compare(base.run(1).capture(folder / "base"), new.run(2).capture(folder / "new"), **options)


def changes(comparison):
    return comparison.structure[["kernel", "what", "base", "new"]].values.tolist()


@pytest.mark.parametrize(
    ("arguments", "expected", "first_line"),
    [
        ("--blocks mm=8", [["mm", "blocks", 4, 8]], "mm: 4 blocks to 8"),
        ("--flag load", [["load", "flag", False, True]], "load: early-dispatch flag off to on"),
        ("--sync-start mm=on", [["mm", "sync_start", False, True]], "mm: sync_start off to on"),
        ("--add-edge mm:side", [["side", "edges", {"mm": 0}, {"mm": 1}]], "side: now waits directly for mm"),
        ("--group part", [["part", "tasks", 4, 1], ["part", "blocks", 1, 4]], "part: 4 tasks to 1, and 1 more change"),
        (
            "--fuse norm,store",
            [["norm", "removed", 1, None], ["store", "removed", 1, None], ["norm+store", "added", None, 1]],
            "norm: removed, 1 task, and 2 more changes",
        ),
    ],
)
def test_an_edit_is_said_first_and_predicted_as_simulate_does(tmp_path, arguments, expected, first_line):
    comparison = compared(tmp_path, layer(), layer().edited(arguments.split()))
    assert changes(comparison) == expected
    assert str(comparison).splitlines()[0] == first_line
    assert comparison.predicted["change"] == arguments.split()
    assert tuple(comparison.predicted["range_pct"]) == swimlane.simulate(tmp_path / "base", arguments).range_pct


def test_a_sync_start_on_idle_cores_shows_in_how_the_threads_sent_its_blocks(tmp_path):
    def capture(name, kind):
        rows, threads = [row(0, core, 2, 9, 1, 10) for core in (0, 1)], [[phase(kind, 0, 1.5)]] * 2
        tasks = [listed(0, 0) | {"block_num": 2}]
        return make(
            tmp_path / name, rows, [], tasks=tasks, level=3, aicpu_scheduler_phases=threads, core_to_thread=[0, 1]
        )

    off, on = capture("off", "dispatch"), capture("on", "drain")
    assert [change[1:] for change in changes(swimlane.compare(off, on))] == [["sync_start", False, True]]
    assert "No change of structure shows" in str(swimlane.compare(on, on))


def test_a_sync_start_that_no_stamp_shows_is_read_from_each_sides_own_source(tmp_path):
    def loaded(name, source):
        return swimlane.load(layer().run(len(name)).capture(tmp_path / name), source=tmp_path / source)

    for name, setting in {"off": False, "on": True}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "layer.py").write_text(
            "import pypto.language as pl\n@pl.jit\ndef layer():\n"
            f"    for i in pl.spmd(2, name_hint='load', sync_start={setting}):\n        pass\n"
        )
    assert changes(swimlane.compare(loaded("base", "off"), loaded("new", "on"))) == [
        ["load", "sync_start", False, True]
    ]
    assert changes(swimlane.compare(loaded("base", "on"), loaded("new", "on"))) == []


def _without(kernel):
    def remove(program):
        program.tasks = [task for task in program.tasks if task.kernel != kernel]

    return remove


@pytest.mark.parametrize(
    ("further_edit", "reason"),
    [
        (_without("side"), "inexpressible"),
        (_without("store"), "inexpressible"),  # deleted, not fused
        (lambda program: program.of("norm")[0].after.pop(), "inexpressible"),
        (lambda program: setattr(program.of("part")[0], "flag", True), "inexpressible"),
        (lambda program: setattr(program.of("side")[0], "shape", "aiv"), "inexpressible"),
        (lambda program: setattr(program, "machine", Machine(clusters=8)), "inexpressible"),
        (lambda program: program.scale("load", 0.5), "kernel_times"),
    ],
)
def test_a_part_of_the_change_is_never_predicted_as_the_whole(tmp_path, further_edit, reason):
    new = layer().edited(["--blocks", "mm=8"])
    further_edit(new)
    comparison = compared(tmp_path, layer(), new)
    assert ["mm", "blocks", 4, 8] in changes(comparison)
    assert (comparison.predicted, comparison.to_dict()["unpredicted"]) == (None, reason)
    assert "There is no prediction" in str(comparison)


@pytest.mark.parametrize("seed", range(4))
def test_repeats_with_renumbered_kernels_show_no_change_at_any_level(tmp_path, seed):
    case = random_case(seed)
    renumbered = case.program.edited([])
    for at, task in enumerate(renumbered.tasks):
        task.kernel += f"_{at % 3}"
    new = renumbered.run(seed + 100).capture(tmp_path / "new", 1 + seed % 4)
    comparison = swimlane.compare(case.program.run(seed).capture(tmp_path / "base"), new)
    assert changes(comparison) == []
    assert set(comparison.kernels["status"]) == {"both"}


def test_an_edge_through_a_dummy_is_an_edge(tmp_path):
    new = layer()
    barrier = Task("", "dummy", after=new.of("load"))
    new.of("mm")[0].after = [barrier]
    new.tasks.insert(2, barrier)
    assert changes(compared(tmp_path, layer(), new)) == []


def test_what_varies_among_repeats_is_no_change_of_the_program(tmp_path):
    for side, sizes in {"base": (4, 5), "new": (6, 7)}.items():
        for size in sizes:
            layer().edited(["--blocks", f"mm={size}"]).run(size).capture(tmp_path / side / f"run{size}")
    assert changes(swimlane.compare(tmp_path / "base", tmp_path / "new")) == []


def test_lost_rows_are_no_change_of_structure_and_give_no_path(tmp_path):
    base, new = (layer().run().capture(tmp_path / name) for name in ("base", "new"))
    edit(records_file(new), lambda records: records.update(aicore_tasks=records["aicore_tasks"][:-6]))
    result = swimlane.compare(base, new).to_dict()
    assert result["doubts"]
    assert (result["structure"], result["shifts"], result["new"]["critical_wait_us"]) == ([], [], None)


def test_different_programs_get_a_warning_and_no_list(tmp_path):
    comparison = swimlane.compare(layer().run().capture(tmp_path), EXAMPLES / "level4")
    assert [finding["code"] for finding in comparison.to_dict()["findings"]] == ["different_programs"]
    assert str(comparison).startswith("Comparison: one run a side")


def test_unequal_levels_get_a_warning():
    [finding] = swimlane.compare(EXAMPLES / "level1", EXAMPLES / "level4").to_dict()["findings"]
    assert "levels 1 and 4. Capturing more costs time" in finding["message"]


def test_a_report_opens_with_the_change_of_structure(tmp_path):
    compared(tmp_path, layer(), layer().edited(["--blocks", "mm=8"]))
    html = swimlane.report(tmp_path / "new", base=tmp_path / "base").read_text()
    assert html.index("mm: 4 blocks to 8") < html.index("Comparison: one run a side") < html.index("that range")


def test_a_task_is_followed_to_its_new_id(tmp_path):
    new = layer().edited(["--sync-start", "mm=on"])
    new.tasks.insert(0, replace(new.tasks[1], kernel="early", after=[]))
    comparison = compared(tmp_path, layer(), new, task=2)
    pair = comparison.to_dict()["task"]
    assert [(pair[side]["kernel"], pair[side]["task_id"]) for side in ("base", "new")] == [("mm", "2"), ("mm", "3")]
    waits = comparison.task_waits.set_index("cause")
    for side in ("base", "new"):
        alone = swimlane.analyze(tmp_path / side, task="mm").to_dict()["task"]["waits_us"]
        assert waits[f"{side}_us"].to_dict() == {cause: alone.get(cause, 0) for cause in waits.index}
    assert waits["change_us"].sum() > 30
    assert "Only the new side has a kernel of this name" in str(
        swimlane.compare(tmp_path / "base", tmp_path / "new", task="early")
    )
    with pytest.raises(swimlane.SwimlaneError, match="There is no task 'nothing'"):
        swimlane.compare(tmp_path / "base", tmp_path / "new", task="nothing")


@pytest.mark.skipif(not (SHARED / "runs").is_dir(), reason="needs the hardware runs")
def test_the_hardware_pair():
    comparison = swimlane.compare(SHARED / "runs/qwen3-attn24", SHARED / "runs/qwen3-attn120")
    assert str(comparison).startswith("attn_swpipe: 24 blocks to 120\n")
    assert comparison.predicted["change"] == ["--blocks", "attn_swpipe=120"]
    assert comparison.kernels["kernel"][0] == "attn_swpipe"
