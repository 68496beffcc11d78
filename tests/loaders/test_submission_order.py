import pytest

from swimlane.pipeline.run import load_run
from tests.support.captures import listed, make_raw

A0, A1, A2, B0, B1 = (ring << 32 | local for ring, size in ((1, 3), (2, 2)) for local in range(size))


def submitted(folder, starts, edges=(), **blocks):
    rows = [[0, task, token, start, start + 1] for token, (task, start) in enumerate(starts.items())]
    make_raw(folder, rows, edges, tasks=[listed(task, aic=0) for task in (B1, A1, A2, B0, A0)], **blocks)
    tasks = load_run(folder).recordings[0].launches[0].tasks
    return tasks.id[tasks.listed_at.argsort()].tolist()


@pytest.mark.parametrize(
    ("starts", "edges", "expected"),
    [
        ({A0: 10, B0: 20, A1: 30, B1: 40, A2: 50}, [], [A0, B0, A1, B1, A2]),
        ({A1: 10, B0: 20, A0: 30, B1: 40, A2: 50}, [], [A0, A1, B0, B1, A2]),
        ({A2: 10, A0: 20, B0: 30, A1: 40, B1: 50}, [(A0, B0), (B0, A1)], [A0, B0, A1, A2, B1]),
        ({A0: 10, B0: 20, A1: 30, B1: 40, A2: 50}, [(B1, A0), (A2, B0)], [A0, A1, A2, B0, B1]),
    ],
    ids=["in turns", "a ring keeps its order", "producers first", "edges that contradict the ids"],
)
def test_rings_take_turns_as_stamps_and_edges_tell(tmp_path, starts, edges, expected):
    assert submitted(tmp_path, starts, edges) == expected


def test_the_orchestrators_records_tell_best(tmp_path):
    order = [B0, A0, A1, B1, A2]
    steps = [{"task_id": task, "start_cycles": 1 + at, "end_cycles": 2 + at} for at, task in enumerate(order)]
    assert submitted(tmp_path, {A0: 10, A1: 20, A2: 30, B0: 40, B1: 50}, aicpu_orchestrator_phases=[steps]) == order
