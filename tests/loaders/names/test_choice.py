import swimlane
from tests.support.captures import findings, make, row, save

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
