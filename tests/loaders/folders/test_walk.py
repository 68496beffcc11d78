import gzip
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

import swimlane
from tests.support.captures import findings, make, records_file, row, save, troubles
from tests.support.host_logs import identify

NOBODY = 65534


def run(folder, lasts=10):
    return make(folder, [row(0, 0, 0, lasts)], [], names=["matmul"], tasks=[{"task_id": "0"}])


def batch(root, output):
    return swimlane.batch(root, output_dir=output, executor=ThreadPoolExecutor(1), progress=False)


def failed_paths(table):
    return [Path(path).name for path in table[table["error"].notna()]["path"]]


@pytest.fixture
def ranks(tmp_path):
    for rank in (0, 1, 2):
        run(tmp_path / f"new/rank{rank}/d0", 10 + rank)
    return tmp_path / "new"


def lose_records(rank):
    records_file(rank / "d0").unlink()


def move_away(rank):
    rank.rename(rank.parents[1] / "elsewhere")


def leave_empty(rank):
    move_away(rank)
    rank.mkdir()


def leave_dangling_link(rank):
    move_away(rank)
    rank.symlink_to("gone")


def leave_link_loop(rank):
    move_away(rank)
    rank.symlink_to(rank.name)


def leave_dangling_records(rank):
    lose_records(rank)
    (rank / "d0/l2_perf_records.json").symlink_to("gone")


every_loss = pytest.mark.parametrize(
    ("lose", "code"),
    [
        (lose_records, "missing_records"),
        (leave_empty, "missing_records"),
        (leave_dangling_link, "unreadable_path"),
        (leave_link_loop, "unreadable_path"),
        (leave_dangling_records, "unreadable_path"),
    ],
)


@every_loss
def test_a_lost_rank_is_one_warning(ranks, lose, code):
    lose(ranks / "rank2")
    assert troubles(ranks) == {code: ("warning", 1)}


@every_loss
def test_a_lost_rank_is_a_failed_line_of_a_batch(ranks, tmp_path, lose, code):
    lose(ranks / "rank2")
    table = batch(ranks, tmp_path / "out")
    assert table["error"].notna().tolist() == [False, False, True]
    assert table["finding_codes"].iloc[-1] == code


@pytest.mark.parametrize("command", ["convert", "analyze", "validate", "info", "report", "graph", "batch"])
def test_every_command_names_what_was_passed_over(cli, tmp_path, command):
    run(tmp_path / "run/rank0/d0")
    (tmp_path / "run/rank1").mkdir()
    result = cli(command, tmp_path / "run")
    assert str(tmp_path / "run/rank1") in result.out + result.err


def test_a_lost_rank_fails_a_strict_validation(cli, ranks):
    assert cli("validate", ranks, "--strict").code == 0
    lose_records(ranks / "rank2")
    assert cli("validate", ranks, "--strict").code == 1


@contextmanager
def as_ordinary_user():
    """Permissions do not bind root."""
    user = os.geteuid()
    os.seteuid(user or NOBODY)
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.mark.parametrize(("locked", "mode"), [("rank1", 0), ("rank1/d0", 0o444), ("old.json", 0)])
def test_what_may_not_be_read_is_reported(tmp_path, locked, mode):
    batch(run(tmp_path / "first"), tmp_path / "out")  # imports all that the ordinary user will need
    with tempfile.TemporaryDirectory() as name:  # other users cannot reach tmp_path
        folder = Path(name)
        folder.chmod(0o777)
        for rank in (0, 1):
            run(folder / f"run/rank{rank}/d0")
        save(folder / "run/old.json", {})
        (folder / "run" / locked).chmod(mode)
        with as_ordinary_user():
            found = troubles(folder / "run")
            table = batch(folder / "run", folder / "out")
    assert found == {"unreadable_path": ("warning", 1)}
    assert "Permission denied" in table["error"].iloc[-1]


def test_the_identities_tell_of_a_rank_that_left_no_folder(ranks, tmp_path):
    for rank in (0, 1, 2):
        identify(ranks / f"rank{rank}/d0", group_size=3)
    assert not troubles(ranks)
    move_away(ranks / "rank2")
    assert troubles(ranks) == {"missing_records": ("warning", 1)}
    assert "2 of 3 ranks" in batch(ranks, tmp_path / "out")["error"].iloc[-1]
    assert not troubles(ranks / "rank0")


@pytest.mark.parametrize("root", ["runs", "runs/run*"])
def test_a_repeat_without_records_is_a_failed_line(tmp_path, root):
    for number in (1, 2, 3):
        run(tmp_path / f"runs/run{number}")
    records_file(tmp_path / "runs/run2").unlink()
    assert failed_paths(batch(tmp_path / root, tmp_path / "out")) == ["run2"]


@pytest.mark.parametrize("content", [b"", bytes(100), gzip.compress(b"{}")[:12]], ids=["empty", "zeros", "cut gzip"])
def test_an_empty_or_damaged_file_among_renamed_records_is_a_failed_line(tmp_path, content):
    records_file(run(tmp_path / "runs")).rename(tmp_path / "runs/first.json")
    (tmp_path / "runs/second.json").write_bytes(content)
    assert failed_paths(batch(tmp_path / "runs", tmp_path / "out")) == ["second.json"]


def test_a_graph_pass_and_other_peoples_files_fail_nothing(tmp_path):
    outputs = run(tmp_path / "outputs/case_20261101_101010").parent
    save(outputs / "case_20261101_101530/deps.json", {"edges": []})
    save(outputs / "settings.json", {"repeats": 3})
    (outputs / "plots").mkdir()
    (outputs / "notes.txt").symlink_to("gone")
    assert findings(outputs)["graph_without_records"] == ("info", 1)
    assert not troubles(outputs)
    assert failed_paths(batch(outputs, tmp_path / "out")) == []


def test_records_beside_repeats_are_read_with_a_warning_about_the_rest(tmp_path):
    for folder in ("", "run1", "run2", "run3"):
        run(tmp_path / "runs" / folder, 10 + len(folder))
    assert swimlane.load(tmp_path / "runs").rows["end_us"].tolist() == [10]
    assert troubles(tmp_path / "runs") == {"other_captures": ("warning", 3)}
    assert not troubles(records_file(tmp_path / "runs"))
    assert len(batch(tmp_path / "runs", tmp_path / "out")) == 4


@pytest.mark.parametrize(("link", "target"), [("latest", "run1"), ("run1/up", ".."), ("out", "..")])
def test_a_link_to_what_is_there_already_adds_nothing(tmp_path, link, target):
    run(tmp_path / "runs/run1")
    run(tmp_path / "outside")
    (tmp_path / "runs" / link).symlink_to(target)
    assert swimlane.load(tmp_path / "runs").path == records_file(tmp_path / "runs/run1")
    assert findings(tmp_path / "runs")["repeated_path"] == ("info", 1)


def test_a_link_to_a_rank_elsewhere_is_followed(ranks, tmp_path):
    (ranks / "rank3").symlink_to(run(tmp_path / "disk/chip/d0").parent)
    assert swimlane.load(ranks).rows["rank"].tolist() == ["rank0", "rank1", "rank2", "rank3"]


def test_a_batch_prints_what_it_passed_over_without_failing(cli, tmp_path):
    run(tmp_path / "runs/timed")
    save(tmp_path / "runs/graph/deps.json", {"edges": []})
    result = cli("batch", tmp_path / "runs", "-j", 1)
    assert result.code == 0
    assert f"graph_without_records; {tmp_path / 'runs/graph'}" in result.err
