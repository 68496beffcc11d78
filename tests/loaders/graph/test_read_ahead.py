import pytest

import swimlane
from swimlane.loaders.graph import choice
from tests.support.captures import EXAMPLES, copy_example


@pytest.fixture
def read_here(monkeypatch):
    """Every file counts as large. Returns the graphs that this process had to read itself."""
    paths, read = [], choice.read_graph_file
    monkeypatch.setattr(choice, "_WORTH_A_PROCESS_BYTES", 0)
    monkeypatch.setattr(choice, "_has_a_spare_core", lambda: True)
    monkeypatch.setattr(choice, "read_graph_file", lambda path, limit: paths.append(path) or read(path, limit))
    return paths


def test_a_graph_from_the_second_process_gives_the_same_trace(tmp_path, request):
    expected = swimlane.convert(EXAMPLES / "level4", tmp_path / "a.json").path.read_bytes()
    read_here = request.getfixturevalue("read_here")
    assert swimlane.convert(EXAMPLES / "level4", tmp_path / "b.json").path.read_bytes() == expected
    assert read_here == []


def test_the_second_process_runs_nothing_from_the_working_folder(tmp_path, monkeypatch, read_here):
    monkeypatch.setattr("sys.path", [entry for entry in choice.sys.path if entry not in ("", ".")])
    monkeypatch.chdir(copy_example("level1", tmp_path / "run"))
    (tmp_path / "run" / "numpy.py").write_text("open('ran', 'w')")
    swimlane.load(".")
    assert not (tmp_path / "run" / "ran").exists()
    assert read_here == []


def test_a_broken_graph_is_explained_as_ever(tmp_path, read_here):
    folder = copy_example("level1", tmp_path / "run")
    (folder / "deps.json").write_text('{"edges": [')
    with pytest.raises(swimlane.SwimlaneError, match=r"deps\.json: the file is truncated"):
        swimlane.load(folder, deps_json=folder / "deps.json")


def test_without_an_interpreter_to_start_the_graph_is_read_here(monkeypatch, read_here):
    monkeypatch.setattr("sys.executable", "/no/such/python")
    assert len(swimlane.load(EXAMPLES / "level1").edges)
    assert read_here == [EXAMPLES / "level1" / "deps.json"]
