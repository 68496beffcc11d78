from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import swimlane
from swimlane.loaders.graph import writer_index
from swimlane.loaders.graph.submit_trace import read_submit_trace
from tests.support.captures import SHARED, make, needs_real_captures, pairs, read, row
from tests.support.submissions import EXTERNAL, INOUT, INPUT, NO_DEP, OUTPUT, OUTPUT_EXISTING, record, tensor

# Its OUTPUT byte at an odd index shows that the file's types are intact.
INTACT = record(1000, tensor(OUTPUT), tensor(OUTPUT))


def replayed(folder, *records):
    (folder / "submit_trace.bin").write_bytes(b"".join(records))
    graph = read_submit_trace(folder / "submit_trace.bin")
    return set(zip(graph.pred.tolist(), graph.succ.tolist(), strict=True))


def by_the_rules(tasks):
    """The replay as a plain search through all writers."""
    edges, writers = set(), []
    for task, arguments in enumerate(tasks):
        for argument in (each for each in arguments if each["kind"] != OUTPUT):
            edges |= {(argument["owner"], task)} - {(EXTERNAL, task)}
            for writer, written in (
                list(writers) if argument["kind"] in (INPUT, INOUT) and not argument["manual"] else []
            ):
                dims = list(
                    zip(argument["offsets"], argument["shape"], written["offsets"], written["shape"], strict=True)
                )
                newer = argument["version"] > written["version"]
                meets = not any(argument["offsets"] + written["offsets"]) or all(
                    a + n > w and w + m > a for a, n, w, m in dims
                )
                if argument["address"] == written["address"] and (newer or meets):
                    edges.add((writer, task))
                    if (
                        argument["kind"] == INOUT
                        and not newer
                        and all(a <= w and w + m <= a + n for a, n, w, m in dims)
                    ):
                        writers.remove((writer, written))
        writers += [
            (task, each) for each in arguments if each["kind"] in (INOUT, OUTPUT_EXISTING) and not each["manual"]
        ]
    return edges


_tensors = st.builds(
    tensor,
    st.sampled_from([INPUT, OUTPUT, INOUT, INOUT, OUTPUT_EXISTING, NO_DEP]),
    st.tuples(st.integers(0, 12), st.integers(0, 3)),
    st.tuples(st.integers(0, 12), st.integers(1, 4)),
    address=st.sampled_from([64, 64, 128]),
    owner=st.sampled_from([EXTERNAL, EXTERNAL, 500]),
    version=st.sampled_from([0, 0, 0, 1]),
    manual=st.sampled_from([False] * 5 + [True]),
)


@settings(max_examples=120)
@given(tasks=st.lists(st.lists(_tensors, max_size=5), min_size=1, max_size=10))
def test_an_intact_replay_is_exact_and_a_damaged_one_invents_nothing(tasks, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    intact, damaged = (
        [record(task, *arguments, damaged=is_damaged) for task, arguments in enumerate(tasks)]
        for is_damaged in (False, True)
    )
    assert replayed(folder, *intact, INTACT) == by_the_rules(tasks)
    assert replayed(folder, *damaged) <= by_the_rules(tasks)


def test_a_manual_scope_has_only_explicit_edges_and_writes_nothing(tmp_path):
    records = [
        record(1, tensor(INOUT)),
        record(2, tensor(INOUT, owner=0), explicit=[7], manual=True),
        record(3, tensor(INPUT)),
    ]
    assert replayed(tmp_path, *records) == {(7, 2), (1, 3)}


def test_a_damaged_replay_is_filled_from_fanout_and_says_so(tmp_path):
    replayed(tmp_path, record(0, tensor(OUTPUT), tensor(INOUT), damaged=True), record(1, tensor(INPUT), damaged=True))
    capture = swimlane.load(make(tmp_path, [row(0, 0, 0, 1, fanout=[1]), row(1, 0, 1, 2)]))
    assert pairs(tmp_path) == [(0, 1)]
    assert capture.info()["edge_source"] == "submit_trace"
    assert not capture.info()["edges_complete"]
    assert "overlap edges may be missing" in capture.findings[0].message


def test_the_work_grows_with_the_hits_not_with_the_writers(tmp_path, monkeypatch):
    compared = []
    monkeypatch.setattr(
        writer_index, "overlap", lambda *views, real=writer_index.overlap: compared.append(1) or real(*views)
    )
    tiles = [(10 * x + 1, 10 * y) for x, y in product(range(40), repeat=2)]
    records = [
        record(task, tensor(kind, at, (10, 10)))
        for task, (kind, at) in enumerate(product((OUTPUT_EXISTING, INPUT), tiles))
    ]
    assert replayed(tmp_path, *records) == {(task, task + len(tiles)) for task in range(len(tiles))}
    assert len(compared) < 30 * len(tiles)


@needs_real_captures
@pytest.mark.parametrize("capture", sorted(SHARED.glob("captures/r1-submit-*")), ids=lambda path: path.name)
def test_real_logs_give_the_true_edges(capture):
    assert pairs(capture) == sorted(set(map(tuple, read(capture / "true-edges.json")["edges"])))
