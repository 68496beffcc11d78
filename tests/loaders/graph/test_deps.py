import pytest

from tests.support.captures import make, pairs, row, save, troubles

ROWS = [row(0, 0, 0, 1), row(1, 0, 1, 2, kernel=1)]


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
    assert pairs(tmp_path) == [(1, 0)]
    assert troubles(tmp_path) == {}
