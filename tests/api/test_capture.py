import pandas as pd
import pytest

import swimlane
from tests.support.captures import EXAMPLES, make, phase, row

BIG = 2**63 + 2**33 + 1


@pytest.fixture
def capture(tmp_path):
    steps = [[phase("orch_submit", 0, 1, task_id=BIG), phase("orch_scope_end", 1, 2)]]
    return swimlane.load(
        make(
            tmp_path / "run",
            [row(BIG, 0, 0, 1), row(1, 10, 1, 2.5, kernel=1)],
            [(BIG, 1)],
            names=["-mm", "\u77e9,\r"],
            aicpu_orchestrator_phases=steps,
        )
    )


def test_frames_carry_names_and_exact_ids_and_missing_is_not_zero(capture):
    assert capture.rows[["task_id", "kernel", "core_type", "duration_us"]].to_dict("list") == {
        "task_id": [BIG, 1],
        "kernel": ["-mm", "\u77e9,\r"],
        "core_type": ["aic", "aiv"],
        "duration_us": [1, 1.5],
    }
    assert capture.rows["task_id"].dtype == "uint64"
    assert capture.edges["pred"].tolist() == [BIG]
    assert capture.phases["task_id"].tolist() == [BIG, pd.NA]
    assert capture.rows[["dispatch_us", "finish_us"]].isna().all(axis=None)


def test_changing_a_frame_changes_no_result(capture):
    before = swimlane.analyze(capture).to_dict()
    capture.rows.loc[:, ["task_id", "core_id"]] = 0
    capture.tasks.loc[:, ["task_id", "rows"]] = 0
    assert swimlane.analyze(capture).to_dict() == before


@pytest.mark.parametrize(
    ("format", "reader", "names"),
    [("csv", pd.read_csv, ["'-mm", "\u77e9,\\r"]), ("parquet", pd.read_parquet, ["-mm", "\u77e9,\r"])],
)
def test_tables_export_with_exact_ids(capture, tmp_path, format, reader, names):
    paths = capture.export(tmp_path / "out", format) + swimlane.analyze(capture).export(tmp_path / "out", format)
    tables = {path.stem: reader(path) for path in paths}
    assert tables["rows"]["task_id"].tolist() == tables["critical_path"]["task_id"].tolist() == [BIG, 1]
    assert tables["rows"]["kernel"].tolist() == names


def test_a_misspelt_option_is_not_ignored(tmp_path):
    with pytest.raises(TypeError, match="kernal"):
        swimlane.convert(EXAMPLES / "level1", tmp_path / "t.json", kernal="rope")


def test_a_misspelt_option_is_not_taken_for_one_of_load(capture):
    with pytest.raises(TypeError, match="unexpected keyword argument 'whatif'"):
        swimlane.analyze(capture, whatif={"-mm": 0.5})
