from tests.support.captures import make, phase, row


def test_info_counts_what_the_capture_holds(cli, tmp_path):
    rows = [row(0, 0, 1, 2, 0, 3), row(0, 10, 1, 2, 0, 3), row(1, 0, 5, 6, 4, 7)]
    steps = [phase(kind, 0, 0, task_id=task) for task in (0, 1) for kind in ("orch_lookup", "orch_fanin")]
    blocks = {
        "aicpu_scheduler_phases": [[], [phase("idle", 0, 9), phase("wire", 9, 9)]],
        "aicpu_orchestrator_phases": [steps],
        "core_to_thread": [1],
    }
    folder = make(tmp_path, rows, [(0, 1), (0, 1)], level=2, names=["k"], **blocks)
    expected = {
        "generation": "R2",
        "level": 2,
        "rows": 3,
        "tasks": 2,
        "edges": 1,
        "edge_source": "deps",
        "edges_by_source": {"explicit": 1},
        "tasks_by_kind": {"plain": 1, "mix": 1},
        "cores": {"aic": [0], "aiv": [10]},
        "time_range": {"first_start_us": 1, "last_end_us": 6, "first_dispatch_us": 0, "last_finish_us": 7},
        "scheduler_threads": [{"thread": 1, "records": 2, "by_kind": {"idle": 1, "wire": 1}}],
        "submissions": 2,
        "core_to_thread": [1],
        "kernel_names": {"0": "k"},
        "findings": [],
    }
    assert cli("info", folder, "--json").json.items() >= expected.items()
    dump = cli("info", folder).out.partition("\nFindings")[0]
    assert "1 idle, 1 wire" in dump
    assert cli("convert", folder, "-v").out.startswith(dump)
