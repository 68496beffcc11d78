import pytest

import swimlane
from tests.support.captures import findings, make, save
from tests.support.kernel_names import CONFIG, ROWS, kernels, name_map


def test_func_names_win_over_the_config_and_both_over_the_sibling(tmp_path):
    (make(tmp_path, ROWS, names=["x", "y"]) / "config.py").write_text(CONFIG)
    bare = save(tmp_path / "names.json", {"1": "mine"})
    assert kernels(tmp_path, kernel_config=tmp_path / "config.py", func_names=bare) == ["matmul", "mine"]


def test_contradictory_maps_and_maps_of_programs_name_nothing(tmp_path):
    name_map(make(tmp_path, ROWS) / "name_map_programs.json", "program", level=3)
    assert kernels(tmp_path)[0] == "func_0_a"
    assert "program_names" in findings(tmp_path)
    for case in ("A", "B"):
        name_map(tmp_path / f"name_map_{case}.json", case)
    assert kernels(tmp_path)[0] == "func_0_a"
    assert findings(tmp_path)["ambiguous_names"] == ("warning", 2)


def test_a_key_that_is_no_kernel_id_is_not_blamed_on_a_name(tmp_path):
    names = save(tmp_path / "names.json", {"callable_id_to_name": {"0": "norm", "note": "mine"}})
    with pytest.raises(swimlane.SwimlaneError, match="at callable_id_to_name: expected `int`, got `str` as a key"):
        kernels(make(tmp_path / "run", ROWS), func_names=names)
