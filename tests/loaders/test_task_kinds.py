import swimlane
from tests.support.captures import make, row

ROWS = [row(0, 0, 0, 1), row(1, 0, 1, 2, kernel=1)]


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
