"""Two rows of two kernels, and the files that name them."""

import swimlane
from tests.support.captures import row, save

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
