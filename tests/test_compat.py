import pytest

from swimlane.compat import load_kernel_config, read_perf_data
from tests.support.captures import every_capture, make, records_file, row
from tests.support.host_files import anchors, host_file
from tests.support.oracle import Expected


@every_capture
def test_rows_of_every_generation_come_joined_sorted_and_resolved(capture):
    data, expected = read_perf_data(records_file(capture)), Expected(capture)
    assert [each["task_id"] for each in data["tasks"]] == sorted(each.task for each in expected.rows)
    assert sum(map(len, data.get("aicpu_scheduler_phases", []))) == len(expected.phases)
    if not expected.on_host:
        got = [
            (
                each["task_id"],
                each["func_id"],
                *(round(each[f"{name}_time_us"] * 1000) for name in ("start", "end", "dispatch", "finish")),
            )
            for each in data["tasks"]
        ]
        assert sorted(got) == sorted(
            (each.task, each.kernel, each.start, each.end, each.dispatch, each.finish) for each in expected.rows
        )


def test_a_host_file_has_its_submits_and_uploads(tmp_path):
    data = read_perf_data(host_file(tmp_path, clock_anchors=anchors(2000)))
    assert data["chip_swimlane_level"] == 2
    assert data["orchestrator_source"] == "host"
    assert data["tasks"][0]["propagation_us"] == 100.1
    assert data["aicpu_orchestrator_phases"] == [
        [{"phase": "orch_submit", "start_time_us": 0, "end_time_us": 10, "submit_idx": 0, "task_id": 0}]
    ]
    assert data["host_device_uploads"] == [{"phase": "sm_h2d", "start_time_us": 20, "end_time_us": 30, "detail": 64}]


def test_an_r2_file_keeps_its_level_key_and_fanout(tmp_path):
    data = read_perf_data(make(tmp_path, [row(0, 0, 0, 1, fanout=[1]), row(1, 0, 1, 2, fanout=[])]))
    assert data["l2_perf_level"] == 1
    assert [each["fanout"] for each in data["tasks"]] == [[1], []]


def test_kernel_config_and_value_errors(tmp_path):
    config = tmp_path / "kernel_config.py"
    config.write_text('raise SystemExit\nKERNELS = [{"func_id": 3, "name": "mm"}]')
    assert load_kernel_config(config) == {"3": "mm"}
    config.write_text("OTHER = []")
    for call, path in (
        (load_kernel_config, config),
        (load_kernel_config, tmp_path / "none.py"),
        (read_perf_data, make(tmp_path, [row(0, 0, 0, 1)], level=5)),
    ):
        with pytest.raises(ValueError, match=path.name):
            call(path)
