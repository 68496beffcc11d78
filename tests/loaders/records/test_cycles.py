import subprocess

import pandas as pd
import pytest

import swimlane
from examples.synthetic.files import FORMS, write_capture
from examples.synthetic.scheduler import simulate
from tests.support.captures import HARDWARE, SHARED, listed, make_raw, needs_real_captures, troubles

STAMPS = ["dispatch_us", "receive_us", "start_us", "end_us", "finish_us"]


def stamps(folder, **options):
    return swimlane.load(folder, **options).rows[STAMPS].values.tolist()


def assert_one_answer(folders):
    first, *others = map(swimlane.load, folders)
    for other in others:
        for table, differing in (("rows", ["receive_us", "task"]), ("edges", ["pred_task", "succ_task"])):
            pd.testing.assert_frame_equal(*(getattr(each, table).drop(columns=differing) for each in (first, other)))
        expected, figures = swimlane.analyze(first).to_dict(), swimlane.analyze(other).to_dict()
        for kernel in expected["kernels"] + figures["kernels"]:
            del kernel["setup_us"]  # the microsecond form has no receive stamp
        for key in ("makespan_us", "bounds", "overhead", "kernels"):
            assert figures[key] == expected[key]


def test_one_run_gives_one_answer_in_every_form(tmp_path):
    assert_one_answer([write_capture(simulate(3), tmp_path / form, form=form) for form in FORMS])


@needs_real_captures
def test_the_hardware_run_gives_one_answer_in_every_form(tmp_path):
    for form in FORMS:
        subprocess.run([SHARED / "tools" / "tile-capture", HARDWARE, tmp_path / form, "--form", form], check=True)
    assert_one_answer([HARDWARE, *(tmp_path / form for form in FORMS)])
    assert [troubles(tmp_path / form) for form in FORMS] == [{}] * 3


@pytest.mark.parametrize("base", [9_000_000, 2**62 + 1])
def test_ticks_are_subtracted_as_integers(tmp_path, base):
    folder = make_raw(
        tmp_path,
        [[1, 7, 1, base + 150, base + 400, 10]],
        level=2,
        metadata={"clock_freq_hz": 50_000_000},
        aicpu_tasks=[[1, 1, base + 100, base + 450]],
    )
    assert stamps(folder) == [[0, 0.8, 1, 6, 7]]


def test_a_clock_that_does_not_divide_a_second_does_not_overflow(tmp_path):
    folder = make_raw(tmp_path, [[0, 0, 1, 1, 1 + 3 * 10**12]], metadata={"clock_freq_hz": 3 * 10**9})
    assert swimlane.load(folder).rows["duration_us"].tolist() == [10**9]


def test_rows_are_joined_on_core_and_token_never_on_task(tmp_path):
    cores = [[0, 5, 2, 30, 31], [0, 5, 1, 20, 21], [1, 5, 1, 40, 41]]
    rows = swimlane.load(
        make_raw(tmp_path, cores, level=2, aicpu_tasks=[[1, 1, 35, 45], [0, 1, 10, 25], [0, 2, 15, 32]])
    ).rows
    assert rows[["dispatch_us", "start_us", "finish_us"]].values.tolist() == [[0, 10, 15], [5, 20, 22], [25, 30, 35]]
    assert rows["receive_us"].isna().all()


@pytest.mark.parametrize("core_epochs", [True, False])
@pytest.mark.parametrize("scheduler_epochs", [True, False])
def test_launches_are_joined_and_counted_apart_whichever_table_names_them(tmp_path, core_epochs, scheduler_epochs):
    epochs = ((7, 100), (9, 200))
    folder = make_raw(
        tmp_path,
        [[0, 0, 1, at + 1, at + epoch, 0, *[epoch] * core_epochs] for epoch, at in epochs],
        level=3,
        scheduler_tasks={"records": [[0, 1, at, at + 10, *[epoch] * scheduler_epochs] for epoch, at in epochs]},
        aicpu_scheduler_phases=[
            [
                {"kind": "idle", "start_cycles": at + after, "end_cycles": at + after}
                for _, at in epochs
                for after in (0, 12)
            ]
        ],
    )
    capture, several = swimlane.load(folder), core_epochs or scheduler_epochs
    assert capture.rows[["launch", "dispatch_us", "end_us"]].values.tolist() == [[0, 0, 7], [several, 100, 109]]
    assert capture.phases["launch"].tolist() == [0, 0, several, several]
    if several:
        assert troubles(folder) == {}
        assert [(line["run_epoch"], line["tasks"]) for line in capture.info()["launches"]] == [(7, 1), (9, 1)]
        assert stamps(folder, launch=1) == [[100, 101, 101, 109, 110]]
        assert swimlane.analyze(folder).makespan_us == 8
        assert swimlane.analyze(folder, launch=0).makespan_us == 6
        with pytest.raises(swimlane.SwimlaneError, match="Choose from 0 to 1"):
            swimlane.load(folder, launch=7)


def test_streams_have_their_own_thread_number_metrics_and_loss_counters(tmp_path):
    records = [
        {"kind": kind, "start_cycles": at, "end_cycles": at + 1, "task_id": None}
        for kind, at in (("worksteal", 12), ("dispatch", 10))
    ]
    stream = {
        "scheduler_id": 2,
        "records": records,
        "metrics": [{"record_index": 1, "pop_hit": 4}],
        "capture": {"committed": 2, "dropped": 5},
    }
    folder = make_raw(tmp_path, [[0, 0, 1, 10, 11]], scheduler_records={"schema_version": 1, "streams": [stream]})
    assert swimlane.load(folder).phases[["thread", "phase", "pop_hit"]].fillna(-1).values.tolist() == [
        [2, "dispatch", 4],
        [2, "worksteal", -1],
    ]
    assert troubles(folder) == {"phases_dropped": ("warning", 5)}


@pytest.mark.parametrize(
    ("runtime", "ids", "labels"),
    [
        (None, [3, 2**33 + 7], ["t3", "r2t7"]),
        ("tensormap_and_ringbuffer", [3, 2**33 + 7], ["r0t3", "r2t7"]),
        ("host_build_graph", [3, 2**62 + (9 << 32) + 7, 2**63 + 1], ["t3", "g9t7", "p1"]),
    ],
)
def test_the_runtime_selects_the_id_layout(tmp_path, runtime, ids, labels):
    folder = make_raw(
        tmp_path, [[0, task, at, 10 + at, 11 + at] for at, task in enumerate(ids)], metadata={"runtime": runtime}
    )
    assert swimlane.load(folder).rows["task"].tolist() == labels
    assert troubles(folder) == {}


def test_ring_one_is_a_sub_graph_only_if_a_prepare_record_says_so(tmp_path):
    node, prepare = 2**32 + (3 << 10) + 1, {"kind": "graph_prepare", "start_cycles": 5, "end_cycles": 6, "task_id": 3}
    for threads, graph in (([[prepare]], ["t3"]), ([], [])):
        folder = make_raw(tmp_path, [[0, node, 1, 10, 11]], [], tasks=[listed(3)], aicpu_scheduler_phases=threads)
        assert swimlane.load(folder).tasks["graph"].dropna().tolist() == graph


def test_lifecycle_records_count_towards_time_zero(tmp_path, drawn):
    lifecycle = [
        {"aicpu_thread_id": 1, "handshake_start_cycles": 4, "handshake_complete_cycles": 6, "exit_wait_start_cycles": 0}
    ]
    trace = drawn(make_raw(tmp_path, [[0, 0, 1, 10, 11]], aicpu_lifecycle_records=lifecycle))
    assert [
        (each.lane, each.name, each.start, each.end) for each in trace.group("AICPU Scheduler") + trace.on_cores()
    ] == [
        ("Lifecycle_1", "handshake", 0, 2000),
        ("AIC_0", "unknown(t0)", 6000, 7000),
    ]


def with_tokens(folder, tokens_by_core):
    rows = [
        [core, 100 * core + token, token, 10 * token, 10 * token + 5]
        for core, tokens in enumerate(tokens_by_core)
        for token in tokens
    ]
    return make_raw(folder, rows)


@pytest.mark.parametrize("tokens", [[1, 2, 3, 7, 8, 9], [1, 9], [21, 22, 23, 27, 28]])
def test_a_stretch_that_every_core_lost_is_noticed(tmp_path, tokens):
    assert troubles(with_tokens(tmp_path, [tokens] * 3)) == {"lost_buffers": ("warning", 3)}


def test_tokens_that_count_across_the_cores_show_no_loss(tmp_path):
    assert troubles(with_tokens(tmp_path, [[1, 4, 7], [2, 5, 8], [3, 6, 9]])) == {}


def test_common_jumps_that_leave_no_time_for_the_skipped_rows_are_no_loss(tmp_path):
    tokens = [1, 2, 3, 1001, 1002, 1003]
    rows = [[core, turn, token, 10 * turn + 1, 10 * turn + 6] for core in range(3) for turn, token in enumerate(tokens)]
    assert "lost_buffers" not in troubles(make_raw(tmp_path, rows))
