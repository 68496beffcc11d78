import pytest

import swimlane
from tests.support.captures import findings, make, pairs, row, save

ROWS = [row(0, 0, 0, 1), row(1, 0, 1, 2, kernel=1)]
CONFIG = """
import simpler.task_interface
from pathlib import Path
Path(__file__).with_name("executed").touch()
SECOND = "softmax"
KERNELS: list = [
    {"func_id": 0, "name": "old", "source": str(Path(__file__) / "a.cpp")},
    {"name": "no id"},
] + [dict(func_id=1, name=SECOND)]
KERNELS.append({"func_id": 0, "name": "matmul"})
"""


def kernels(capture, **options):
    return swimlane.load(capture, **options).rows["kernel"].tolist()


def name_map(path, *names, level=2):
    return save(path, {"level": level, "callable_id_to_name": dict(enumerate(names))})


@pytest.mark.parametrize(
    "deps",
    [
        {"version": 1, "edges": [[0, 1], [0, 1]]},
        {"version": 2, "tasks": [{"task_id": "0"}], "edges": [{"pred": "0", "succ": "1", "consumer_offset": [0]}]},
        {"version": 1, "edges": [{"pred": "0", "succ": "1", "source": "novel"}, [0, 1]]},
        {"version": 77, "edges": [{"pred": 0, "succ": 1.0}]},
        {"edges": [{"pred": "0", "succ": "1", "source": source} for source in ("creator", "tensormap")]},
    ],
)
def test_deps_are_read_whatever_their_version_and_reduced_to_pairs(tmp_path, deps):
    save(make(tmp_path, ROWS) / "deps.json", deps)
    assert pairs(tmp_path) == [(0, 1)]


def test_a_named_graph_wins_over_the_sibling(tmp_path):
    assert pairs(make(tmp_path, ROWS, [(0, 1)]), deps_json=save(tmp_path / "other.json", {"edges": [[0, 7]]})) == [
        (0, 7)
    ]


def test_an_edge_that_only_retains_a_buffer_orders_nothing(tmp_path):
    save(make(tmp_path, ROWS) / "deps.json", {"edges": [{"pred": "1", "succ": "0", "flags": ["retain"]}]})
    assert (pairs(tmp_path), findings(tmp_path)) == ([(1, 0)], {})


@pytest.mark.parametrize(
    ("name", "option"),
    [
        ("deps.json", "deps_json"),
        ("name_map.json", "func_names"),
        ("kernel_config.py", "kernel_config"),
        ("submit_trace.bin", "deps_json"),
    ],
)
def test_a_broken_sibling_is_a_warning_and_a_broken_named_file_an_error(tmp_path, name, option):
    (make(tmp_path, ROWS) / name).write_text('{"edges": [')
    assert findings(tmp_path)["unreadable_companion"] == ("warning", 1)
    with pytest.raises(swimlane.SwimlaneError, match=name):
        swimlane.load(tmp_path, **{option: tmp_path / name})


@pytest.mark.parametrize(
    ("folder", "config"), [("dfx_outputs", "."), ("swimlane_data", "."), ("dfx_outputs/rank0/d0", "next_levels/prog")]
)
def test_a_kernel_config_is_found_where_pypto_puts_it_and_never_executed(tmp_path, folder, config):
    save(make(tmp_path / folder, ROWS) / "dispatch_program.json", {"program": "prog"})
    (tmp_path / config).mkdir(parents=True, exist_ok=True)
    (tmp_path / config / "kernel_config.py").write_text(CONFIG)
    assert kernels(tmp_path) == ["matmul", "softmax"]
    assert not list(tmp_path.rglob("executed"))


def test_computed_kernel_names_are_reported(tmp_path):
    config = make(tmp_path, ROWS) / "kernel_config.py"
    config.write_text('KERNELS = [{"func_id": 0, "name": "a"}, {"func_id": 1, "name": "b".upper()}]')
    assert (kernels(tmp_path), findings(tmp_path)["computed_names"]) == (["a", "func_1_b"], ("warning", 1))
    config.write_text("KERNELS = [make(n) for n in range(2)]")
    with pytest.raises(swimlane.SwimlaneError, match="line 1: KERNELS is computed"):
        swimlane.load(tmp_path, kernel_config=config)


def test_func_names_win_over_the_config_and_both_over_the_sibling(tmp_path):
    (make(tmp_path, ROWS, names=["x", "y"]) / "config.py").write_text(CONFIG)
    bare = save(tmp_path / "names.json", {"1": "mine"})
    assert kernels(tmp_path, kernel_config=tmp_path / "config.py", func_names=bare) == ["matmul", "mine"]


def test_names_belong_to_their_capture(tmp_path):
    first, second = make(tmp_path / "a", ROWS, names=["norm", "add"]), make(tmp_path / "b", ROWS)
    (tmp_path / "kernel_config.py").write_text(CONFIG)
    assert (kernels(first), kernels(second)) == (["norm", "add"], ["func_0_a", "func_1_b"])


def test_in_the_flat_layout_a_name_map_goes_with_its_case(tmp_path):
    for case in ("A", "B"):
        name_map(tmp_path / f"name_map_{case}.json", case, case)
    records = {
        case: save(tmp_path / f"perf_swimlane_20260301_101010_{case}.json", {"tasks": ROWS}) for case in ("B", "C")
    }
    assert (kernels(records["B"]), kernels(records["C"])) == (["B", "B"], ["func_0_a", "func_1_b"])


def test_in_the_flat_layout_a_run_takes_a_map_that_is_no_other_runs(tmp_path):
    with_case, without = (
        save(tmp_path / f"perf_swimlane_20260301_101010{case}.json", {"tasks": ROWS}) for case in ("_A", "")
    )
    name_map(tmp_path / "name_map.json", "plain", "plain")
    assert kernels(with_case) == kernels(without) == ["plain", "plain"]
    name_map(tmp_path / "name_map_A.json", "A", "A")
    assert (kernels(with_case), kernels(without)) == (["A", "A"], ["plain", "plain"])


def test_a_dangling_link_to_a_companion_is_reported(tmp_path):
    (make(tmp_path, ROWS) / "deps.json").symlink_to("moved.json")
    assert "unreadable_companion" in findings(tmp_path)


def test_contradictory_maps_and_maps_of_programs_name_nothing(tmp_path):
    name_map(make(tmp_path, ROWS) / "name_map_programs.json", "program", level=3)
    assert (kernels(tmp_path)[0], "program_names" in findings(tmp_path)) == ("func_0_a", True)
    for case in ("A", "B"):
        name_map(tmp_path / f"name_map_{case}.json", case)
    assert (kernels(tmp_path)[0], findings(tmp_path)["ambiguous_names"]) == ("func_0_a", ("warning", 2))


def test_tasks_without_rows_are_labelled_only_on_evidence(tmp_path):
    edges = [(5, 0), (0, 2), (2, 3), (3, 1)]
    tasks = [{"task_id": "0"}, {"task_id": "1"}, {"task_id": "2", "kernel_ids": [-1, -1, -1]}, {"task_id": "3"}]
    assert swimlane.load(make(tmp_path, ROWS, edges, tasks=tasks)).tasks["kind"].tolist() == [
        "plain",
        "plain",
        "dummy",
        "untimed",
        "alloc",
    ]
    assert swimlane.load(make(tmp_path, ROWS, edges)).tasks["kind"].tolist()[2:] == ["untimed"] * 3


def test_a_run_without_a_case_does_not_take_another_runs_names(tmp_path):
    name_map(tmp_path / "name_map_Norm.json", "norm")
    plain = save(tmp_path / "perf_swimlane_20260301_101010.json", {"tasks": ROWS})
    assert kernels(plain)[0] == "norm"
    save(tmp_path / "perf_swimlane_20260301_111111_Norm.json", {"tasks": ROWS})
    assert kernels(plain)[0] == "func_0_a"


def test_a_config_is_read_in_order_and_conditional_entries_are_not_guessed(tmp_path):
    lines = [
        'N = "a"',
        'KERNELS = [{"func_id": 0, "name": N}]',
        'N = "b"',
        'KERNELS = KERNELS + [{"func_id": 1, "name": N}]',
    ]
    lines.append('if DEBUG: KERNELS.append({"func_id": 1, "name": "debug"})')
    (make(tmp_path, ROWS) / "kernel_config.py").write_text("\n".join(lines))
    assert (kernels(tmp_path), findings(tmp_path)["computed_names"]) == (["a", "b"], ("warning", 1))
