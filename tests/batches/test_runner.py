import pytest

import swimlane
from tests.support.captures import make, row


@pytest.fixture
def root(tmp_path):
    """Two runs of which only the trace is left, and one that also has its records."""
    for name, makespan in (("run1", 3), ("run2", 4), ("whole", 5)):
        folder = make(tmp_path / "runs" / name, [row(0, 0, 0, makespan)])
        swimlane.convert(folder)
        if name != "whole":
            (folder / "l2_perf_records.json").unlink()
    return tmp_path / "runs"


def converted(roots, output):
    runs = swimlane.batch(roots, output, jobs=1, progress=False)
    return list(zip(runs["makespan_us"], runs["generation"] == "trace", strict=True))


@pytest.mark.parametrize("pattern", ["", "*", "**/*.json"])
def test_a_trace_counts_where_no_records_are(root, tmp_path, pattern):
    assert converted(root / pattern, tmp_path / "out") == [(3, True), (4, True), (5, False)]


def test_a_glob_of_traces_gives_what_their_names_give(root, tmp_path):
    by_name = converted(sorted(root.glob("*/merged_swimlane.json")), tmp_path / "a")
    assert converted(root / "*/merged_swimlane.json", tmp_path / "b") == by_name == [(3, True), (4, True), (5, True)]


def test_the_traces_of_a_batch_count_only_if_asked_for(root, tmp_path):
    for output in (root / "out", root / "out", tmp_path / "other"):
        assert len(converted(root, output)) == 3
    assert sorted(converted(root / "out", tmp_path / "again")) == [(3, True), (4, True), (5, True)]


def test_a_batch_into_its_own_root_does_not_grow(root):
    assert converted(root / "run1", root / "run1") == converted(root / "run1", root / "run1") == [(3, True)]


def test_a_root_that_fails_is_listed_under_its_own_name(cli, tmp_path):
    found = make(tmp_path / "runs/found", [row(0, 0, 0, 10)])
    lines = cli("batch", found, tmp_path / "runs/absent", "-o", tmp_path / "out", "-j", 1).out.splitlines()
    assert any(line.split()[:1] == ["absent"] for line in lines)
