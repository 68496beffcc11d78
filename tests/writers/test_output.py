import errno
import os
import stat
from pathlib import Path

import pytest

import swimlane
from swimlane.writers.output import write_file
from tests.support.captures import copy_example


@pytest.mark.parametrize(
    ("raised", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), swimlane.SwimlaneError)],
)
@pytest.mark.parametrize("name", ["trace.json", "trace.json.gz"])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, raised, seen, name):
    def chunks():
        yield from [bytes(2**16)] * 50
        raise raised

    (tmp_path / name).write_bytes(b"old")
    with pytest.raises(seen):
        write_file(tmp_path / name, chunks())
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [(name, b"old")]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_suggests_another_output_and_a_device_is_not_replaced():
    with pytest.raises(swimlane.SwimlaneError, match=r"No space left.*output="):
        write_file(Path("/dev/full"), [bytes(100_000)])
    assert Path("/dev/full").is_char_device()


def test_a_read_only_folder_suggests_another_output(tmp_path, cli, monkeypatch):
    folder, real_open = copy_example("level1", tmp_path / "run"), os.open

    def read_only(path, flags, *rest, **options):  # permissions do not stop root
        if flags & os.O_CREAT:
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(path, flags, *rest, **options)

    monkeypatch.setattr(os, "open", read_only)
    result = cli("convert", folder)
    assert result.code == 1
    assert "merged_swimlane.json: cannot be written (Permission denied). Choose another place with -o." in result.err


@pytest.mark.parametrize("name", ["l2_perf_records.json", "deps.json", "name_map.json"])
@pytest.mark.parametrize("through_link", [False, True])
def test_an_input_is_never_overwritten(tmp_path, name, through_link):
    folder = copy_example("level1", tmp_path / "run")
    before = (folder / name).read_bytes()
    (tmp_path / "link.json").symlink_to(folder / name)
    with pytest.raises(swimlane.SwimlaneError, match="never overwritten"):
        swimlane.convert(folder, tmp_path / "link.json" if through_link else folder / name)
    assert (folder / name).read_bytes() == before


def test_a_private_file_is_private_while_it_is_replaced_and_afterwards(tmp_path):
    def modes():
        return {stat.S_IMODE(each.stat().st_mode) for each in tmp_path.iterdir()}

    def chunks():
        assert modes() == {0o600}
        yield b"new"

    (tmp_path / "trace.json").touch(0o600)
    write_file(tmp_path / "trace.json", chunks())
    assert modes() == {0o600}


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.usefixtures("usual_umask")
@pytest.mark.parametrize("name", ["l2_perf_records.json", "deps.json"])
def test_no_output_is_more_open_than_an_input(tmp_path, cli, name):
    folder, out = copy_example("level2", tmp_path / "run"), tmp_path / "out"
    for given, expected in [(0o444, 0o644), (0o640, 0o640), (0o600, 0o600)]:  # later rounds replace files
        (folder / name).chmod(given)
        new = out / str(given)
        for place in (out / "again", new):
            swimlane.convert(folder, place / "trace.pftrace.gz")
            swimlane.report(folder, place / "report.html")
            swimlane.load(folder).export(place / "tables")
            swimlane.analyze(folder).export(place / "figures")
            assert cli("graph", folder, "-o", place / "graph.dot").code == 0
            assert cli("batch", folder, "-o", place / "batch", "--jobs", "1").code == 0
            assert {stat.S_IMODE(each.stat().st_mode) for each in place.rglob("*") if each.is_file()} == {expected}


@pytest.mark.usefixtures("usual_umask")
def test_a_partial_file_is_as_private_as_the_input(tmp_path):
    def chunks():
        assert [stat.S_IMODE(each.stat().st_mode) for each in tmp_path.glob(".*.partial")] == [0o600]
        yield b"new"

    (tmp_path / "input").touch(0o600)
    assert write_file(tmp_path / "trace.json", chunks(), inputs=[tmp_path / "input"]) == 3
