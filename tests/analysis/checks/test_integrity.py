import pytest

import swimlane
from tests.support.captures import (
    copy_example,
    edit,
    every_capture,
    listed,
    make,
    make_raw,
    phase,
    records_file,
    row,
    troubles,
)

A, B = row(0, 0, 1, 2, 0, 3), row(1, 0, 5, 6, 4, 7)


@every_capture
def test_a_sound_capture_raises_no_warning(capture):
    assert troubles(capture) == {}


@pytest.mark.parametrize(
    ("code", "severity", "rows", "options"),
    [
        ("duplicate_rows", "warning", [A, B, A], {}),
        ("unwritten_stamps", "warning", [A, B | {"start_time_us": 3.7e17}], {}),
        ("rows_without_scheduler_stamps", "warning", [A, B | {"dispatch_time_us": 1.8e16}], {}),
        ("rows_without_scheduler_stamps", "warning", [A, row(1, 0, 5, 6)], {}),
        ("rows_without_task", "warning", [A, B | {"task_id": -1}], {}),
        ("end_before_start", "error", [A, B | {"end_time_us": 4.5}], {}),
        ("dispatch_after_start", "error", [A, B | {"dispatch_time_us": 5.5}], {}),
        ("finish_before_end", "error", [A, B | {"finish_time_us": 4.5}], {}),
        ("overlapping_kernels", "error", [A, row(1, 0, 1.5, 6, 1, 7)], {}),
        ("missing_scheduler_stamps", "warning", [row(0, 0, 1, 2)], {"level": 2}),
        ("missing_scheduler_phases", "warning", [A], {"level": 3}),
        (
            "missing_orchestrator_phases",
            "warning",
            [A],
            {"level": 4, "aicpu_scheduler_phases": [[phase("idle", 0, 1)]]},
        ),
        (
            "phases_stop_early",
            "warning",
            [A, B],
            {"aicpu_scheduler_phases": [[phase("dispatch", 0, 1)]], "core_to_thread": [0]},
        ),
        ("phase_ends_before_start", "error", [A], {"aicpu_scheduler_phases": [[phase("idle", 2, 1)]]}),
        ("unwritten_phase_stamps", "warning", [A], {"aicpu_scheduler_phases": [[phase("idle", 3.7e17, 1)]]}),
        (
            "missing_submissions",
            "warning",
            [A, B],
            {"aicpu_orchestrator_phases": [[phase("orch_submit", 0, 0, task_id=0)]]},
        ),
        ("order_violations", "error", [A, B], {"edges": [(1, 0)]}),
        ("order_violations", "error", [A, B], {"edges": [(1, 9), (9, 0)]}),
        ("cores_of_two_types", "error", [A, B | {"core_type": "aiv"}], {}),
        ("lost_rows", "warning", [A], {"aicpu_scheduler_phases": [[phase("dispatch", 0, 9, tasks_processed=2)]]}),
        ("self_edges", "error", [A, B], {"edges": [(0, 1), (1, 1)]}),
        ("cycles", "error", [A, B], {"edges": [(0, 1), (1, 8), (8, 9), (9, 8)]}),
        ("missing_rows", "warning", [A], {"edges": [], "tasks": [listed(0, 0, block_num=2)]}),
        ("missing_rows", "warning", [A], {"edges": [], "tasks": [listed(0, 0, 1, 1)]}),
        ("extra_rows", "warning", [A, B | {"task_id": 0}], {"edges": [], "tasks": [listed(0, 0, block_num=1)]}),
        ("tasks_without_rows", "warning", [A], {"edges": [], "tasks": [listed(0, 0), listed(1, 0)]}),
        ("poor_graph_coverage", "warning", [A, B], {"edges": [], "tasks": [listed(0, 0)]}),
        ("kernel_mismatch", "warning", [A], {"edges": [], "tasks": [listed(0, 7)]}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_damage_is_one_finding_and_the_rest_still_converts(tmp_path, cli, code, severity, rows, options):
    folder = make(tmp_path, rows, **options)
    assert troubles(folder) == {code: (severity, 1)}
    converted = cli("convert", folder)
    assert converted.code == 0
    assert f"[{code}" in converted.err
    assert cli("validate", folder).code == int(severity == "error")
    assert cli("validate", folder, "--strict").code == 1


def test_a_graph_of_bare_pairs_from_another_run_is_noticed(tmp_path):
    assert troubles(make(tmp_path, [A, B], [(50, 51), (51, 52)])) == {"foreign_tasks": ("warning", 3)}


def test_core_rows_whose_scheduler_rows_were_lost_are_kept_and_counted(tmp_path, cli):
    folder = copy_example("tuned", tmp_path / "run")
    whole = cli("convert", folder).out
    edit(
        records_file(folder),
        lambda records: records["scheduler_tasks"].update(records=records["scheduler_tasks"]["records"][100:]),
    )
    assert troubles(folder) == {"rows_without_scheduler_stamps": ("warning", 100)}
    damaged = cli("convert", folder)
    assert damaged.out.split("TOTAL")[1].split()[:2] == whole.split("TOTAL")[1].split()[:2]
    assert len(damaged.err.splitlines()) == 1


def test_a_lost_buffer_is_a_few_findings_not_one_for_each_row(tmp_path):
    tokens = range(1, 2000)
    cores = [[0, token, token, 10 * token + 1, 10 * token + 2] for token in tokens if not 500 < token <= 1500]
    folder = make_raw(
        tmp_path, cores, level=2, aicpu_tasks=[[0, token, 10 * token, 10 * token + 3] for token in tokens]
    )
    assert troubles(folder) == {"unmatched_scheduler_rows": ("warning", 1000), "lost_buffers": ("warning", 1)}
    assert len(swimlane.load(folder).rows) == 999
    assert len(swimlane.load(folder).damaged_rows) == 1000


def test_a_repeated_token_keeps_the_rows_that_differ(tmp_path):
    folder = make_raw(tmp_path, [[0, 0, 1, 1, 2], [0, 0, 1, 1, 2], [0, 1, 1, 3, 4]])
    assert troubles(folder) == {"duplicate_rows": ("warning", 2)}
    assert swimlane.load(folder).rows["task"].tolist() == ["t0", "t1"]


@pytest.mark.parametrize(
    ("code", "metadata"),
    [
        ("host_records_lost", {"host_capture": {"status": "dropped", "dropped_records": 3}}),
        ("records_dropped", {"collection": {"dropped_records": 3}}),
    ],
)
def test_losses_that_the_runtime_reports_are_passed_on(tmp_path, code, metadata):
    assert troubles(make_raw(tmp_path, [[0, 0, 1, 1, 2]], metadata=metadata)) == {code: ("warning", 3)}


def test_a_lost_first_buffer_and_an_impossible_receive_are_noticed(tmp_path):
    assert troubles(make_raw(tmp_path, [[0, 0, 1, 1, 2], [1, 1, 1001, 1, 2]])) == {"lost_buffers": ("warning", 1)}
    folder = make_raw(tmp_path, [[0, 0, 1, 9001, 9002, 5000]], level=2, aicpu_tasks=[[0, 1, 9000, 9003]])
    assert troubles(folder) == {"receive_before_dispatch": ("error", 1)}
