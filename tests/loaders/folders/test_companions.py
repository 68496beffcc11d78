import pytest

import swimlane
from tests.support.captures import findings, make, save
from tests.support.kernel_names import CONFIG, ROWS, kernels, name_map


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


def test_names_belong_to_their_capture(tmp_path):
    first, second = make(tmp_path / "a", ROWS, names=["norm", "add"]), make(tmp_path / "b", ROWS)
    (tmp_path / "kernel_config.py").write_text(CONFIG)
    assert kernels(first) == ["norm", "add"]
    assert kernels(second) == ["func_0_a", "func_1_b"]


def test_in_the_flat_layout_a_name_map_goes_with_its_case(tmp_path):
    for case in ("A", "B"):
        name_map(tmp_path / f"name_map_{case}.json", case, case)
    records = {
        case: save(tmp_path / f"perf_swimlane_20260301_101010_{case}.json", {"tasks": ROWS}) for case in ("B", "C")
    }
    assert kernels(records["B"]) == ["B", "B"]
    assert kernels(records["C"]) == ["func_0_a", "func_1_b"]


def test_in_the_flat_layout_a_run_takes_a_map_that_is_no_other_runs(tmp_path):
    with_case, without = (
        save(tmp_path / f"perf_swimlane_20260301_101010{case}.json", {"tasks": ROWS}) for case in ("_A", "")
    )
    name_map(tmp_path / "name_map.json", "plain", "plain")
    assert kernels(with_case) == kernels(without) == ["plain", "plain"]
    name_map(tmp_path / "name_map_A.json", "A", "A")
    assert kernels(with_case) == ["A", "A"]
    assert kernels(without) == ["plain", "plain"]


def test_a_dangling_link_to_a_companion_is_reported(tmp_path):
    (make(tmp_path, ROWS) / "deps.json").symlink_to("moved.json")
    assert "unreadable_companion" in findings(tmp_path)


def test_a_run_without_a_case_does_not_take_another_runs_names(tmp_path):
    name_map(tmp_path / "name_map_Norm.json", "norm")
    plain = save(tmp_path / "perf_swimlane_20260301_101010.json", {"tasks": ROWS})
    assert kernels(plain)[0] == "norm"
    save(tmp_path / "perf_swimlane_20260301_111111_Norm.json", {"tasks": ROWS})
    assert kernels(plain)[0] == "func_0_a"


def test_a_broken_companion_costs_only_itself(tmp_path):
    folder = make(tmp_path / "dfx_outputs", ROWS, edges=[(0, 1)])
    (folder / "kernel_config.py").write_text("KERNELS = [")
    (tmp_path / "kernel_config.py").write_text(CONFIG)
    assert findings(folder)["unreadable_companion"] == ("warning", 1)
    assert kernels(folder) == ["matmul", "softmax"]
    assert len(swimlane.load(folder).edges) == 1


def test_a_companion_over_its_limit_is_passed_over_unread(tmp_path):
    with (make(tmp_path, ROWS) / "kernel_config.py").open("wb") as file:
        file.truncate(17 * 2**20)
    [finding] = [each for each in swimlane.load(tmp_path).findings if each.code == "unreadable_companion"]
    assert "limit of 16 MiB" in finding.message


@pytest.mark.parametrize("text", ['{"program": "pr', '{"program": 3}', '{"program": "../other"}', "[]", ""])
def test_a_damaged_dispatch_program_costs_only_the_names_that_it_leads_to(tmp_path, text):
    (make(tmp_path / "dfx_outputs/rank0/d0", ROWS) / "dispatch_program.json").write_text(text)
    (damage,) = [each for each in swimlane.load(tmp_path).findings if each.severity != "info"]
    assert (damage.code, damage.count) == ("unreadable_companion", 1)
    assert "dispatch_program.json" in damage.message
    assert kernels(tmp_path) == ["func_0_a", "func_1_b"]
