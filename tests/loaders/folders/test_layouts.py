import pytest

import swimlane
from swimlane.loaders.folders.discovery import find_capture, find_runs
from tests.support.captures import findings, listed, make, make_raw, pairs, row, save, troubles
from tests.support.host_logs import identify, launch

RECORDS = "chip_swimlane_records.json"


def write(root, files):
    for at, name in enumerate(files):
        path = root / name if name.endswith(".json") else root / name / RECORDS
        (launch(root / "new", lasts=10 + at) / RECORDS).rename(save(path, {}))
    return root


@pytest.mark.parametrize(
    "labels",
    [
        {".": "window_0", "window_1": "window_1", "window_10": "window_10"},
        {".": "main", "swimlane-0/records_e2.json": "e2"},
        {"swimlane-0/records_e1.json": "swimlane-0", "swimlane-1/records_e1.json": "swimlane-1"},
        {"network1/node0/rank0/d0": "network1 rank0", "network2/node0/rank0/d0": "network2 rank0"},
        {"rank0/d0": "rank0", "rank1/d0": "rank1", "rank_local/d0": "rank_local"},
        {"rank0": "rank0", "rank1": "rank1"},
        {"rank0/d0": "rank0 main", "rank0/d0/swimlane-0/records_e2.json": "rank0 e2"},
    ],
    ids=" ".join,
)
def test_every_file_of_a_layout_is_read(tmp_path, labels):
    capture = swimlane.load(write(tmp_path, labels))
    assert list(capture.info()["ranks"]) == list(labels.values())
    assert capture.rows["end_us"].tolist() == [10 + at for at in range(len(labels))]
    assert not troubles(tmp_path)


def test_repeats_keep_their_ranks_and_their_losses(tmp_path):
    write(tmp_path, ["run1/rank0/d0", "run1/rank1/d0", "run2/rank0/d0"])
    (tmp_path / "run2/rank1").mkdir()
    (tmp_path / "run3").mkdir()
    runs, between = find_runs(tmp_path)
    assert [(run.path.name, len(run.sources), len(run.passed_over)) for run in runs] == [("run1", 2, 0), ("run2", 1, 1)]
    assert [finding.examples for finding in between] == [(str(tmp_path / "run3"),)]


def test_the_newest_capture_has_all_its_ranks(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, [f"build_output/program/dfx_outputs/rank{rank}/d0" for rank in (0, 1)]))
    assert swimlane.load().rows["rank"].tolist() == ["rank0", "rank1"]


def shared(folder):
    return [source.shared_launch for source in find_capture(folder).sources]


def test_identities_match_launches_whatever_their_folders_are_called(tmp_path):
    identify(launch(tmp_path / "rank0/d0"), task_slot=2, group_size=1)
    identify(launch(tmp_path / "rank0/d1"))
    identify(launch(tmp_path / "rank1/d0"))
    assert shared(tmp_path) == [None, "run 1 slot 5", "run 1 slot 5"]


def test_a_slot_that_is_used_again_is_another_launch(tmp_path):
    for folder in ("rank0/d0", "rank0/d1", "rank1/d3", "rank1/d4"):
        identify(launch(tmp_path / folder))
    assert shared(tmp_path) == ["run 1 slot 5", "run 1 slot 5 turn 2"] * 2


def test_without_identities_folders_match_only_if_all_ranks_have_the_same(tmp_path):
    write(tmp_path, ["rank0/d0", "rank1/d0", "rank_local/d5"])
    assert shared(tmp_path) == ["d0", "d0", None]
    write(tmp_path, ["rank0/d1"])
    assert shared(tmp_path) == [None] * 4


@pytest.mark.parametrize("text", ["{", "[]", '{"run_id": "first"}', '{"run_id": 1, "group_size": 2}'])
def test_a_broken_identity_is_a_warning_and_no_missing_rank(tmp_path, text):
    identify(launch(tmp_path / "rank0/d0"))
    (launch(tmp_path / "rank1/d0") / "dispatch_identity.json").write_text(text)
    assert troubles(tmp_path) == {"unreadable_companion": ("warning", 1)}


@pytest.fixture
def two_passes(tmp_path):
    """Writes the graph pass; the timing pass ran task 0 on an AIC core and task 1 on an AIV core."""
    make_raw(tmp_path / "dfx_outputs/rank0/d1", [[0, 0, 1, 100, 110, 0], [1, 1, 1, 110, 120, 0]])
    (tmp_path / "next_levels/layer").mkdir(parents=True)
    kernels = [{"func_id": 0, "name": "matmul"}, {"func_id": 1, "name": "softmax"}]
    (tmp_path / "next_levels/layer/kernel_config.py").write_text(f"KERNELS = {kernels}")

    def with_graph(*tasks):
        save(tmp_path / "dfx_outputs/rank0/d0/dispatch_program.json", {"program": "layer"})
        save(tmp_path / "dfx_outputs/rank0/d0/deps.json", {"tasks": tasks, "edges": [{"pred": "0", "succ": "1"}]})
        return tmp_path

    return with_graph


def test_a_graph_pass_lends_its_graph_and_its_names(two_passes):
    folder = two_passes(listed(0, aic=0), listed(1, aiv0=1))
    assert pairs(folder) == [(0, 1)]
    assert swimlane.load(folder).rows["kernel"].tolist() == ["matmul", "softmax"]
    assert findings(folder) == {"graph_from_sibling": ("info", 1)}


def test_the_name_maps_of_a_graph_pass_are_checked_like_any_that_lie_nearby(two_passes):
    folder = two_passes(listed(0, aic=0), listed(1, aiv0=1))
    for name in ("one", "other"):
        save(folder / f"dfx_outputs/rank0/d0/name_map_{name}.json", {"callable_id_to_name": {"0": name}})
    assert swimlane.load(folder).rows["kernel"].tolist() == ["matmul", "softmax"]
    assert "ambiguous_names" in findings(folder)


@pytest.mark.parametrize(
    "tasks",
    [
        [listed(0, aic=0)],
        [listed(0, aic=0), listed(1, aic=1)],
        [listed(0, aic=0), *(listed(task, aiv0=1) for task in range(1, 9))],
    ],
    ids=["lacks a task", "other core type", "larger program"],
)
def test_a_graph_that_does_not_fit_is_not_borrowed(two_passes, tasks):
    folder = two_passes(*tasks)
    assert pairs(folder) == []
    assert troubles(folder) == {"missing_records": ("warning", 1)}


def test_the_graph_of_another_timed_launch_is_not_borrowed(tmp_path):
    make(tmp_path / "rank0/d0", [row(0, 0, 0, 1), row(1, 0, 1, 2)], [(0, 1)], tasks=[listed(0, 0), listed(1, 0)])
    assert pairs(make(tmp_path / "rank0/d1", [row(0, 0, 0, 1), row(1, 0, 1, 2)])) == []


def test_the_graph_of_a_folder_of_windows_is_the_first_ones_and_says_so(tmp_path, cli):
    for folder in ("run", "run/window_1"):
        make(tmp_path / folder, [row(0, 0, 0, 1), row(1, 0, 1, 2)], [(0, 1)])
    result = cli("graph", tmp_path / "run")
    assert result.code == 0
    assert "window_1" in result.err
