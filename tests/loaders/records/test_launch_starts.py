import pytest

import swimlane
from tests.support.captures import findings, listed, make_raw, troubles

GRAPH = {"edges": [(0, 1)], "tasks": [listed(0, aic=0), listed(1, aiv0=1)]}
REPLAYED = {"collection": {"verdict": "published", "recorded_window": True}}


def window(folder, starts, metadata, *, epoch=(), vector_cores=(1, 1, 1), **blocks):
    """Launches of 103 us: t0 on core 0, then t1 on a vector core."""
    cores, scheduled = [], []
    for at, vector_core in zip(starts, vector_cores, strict=False):
        for task, (core, start) in enumerate([(0, at + 5), (vector_core, at + 58)]):
            cores.append([core, task, 1, start, start + 50, 0, *epoch])
            scheduled.append([core, 1, start - 1, start + 51, *epoch])
    return make_raw(
        folder, cores, level=2, metadata=metadata, scheduler_tasks={"records": scheduled}, **GRAPH, **blocks
    )


def makespans(folder):
    count = len(swimlane.load(folder).info()["launches"])
    return [swimlane.analyze(folder, launch=number).makespan_us for number in range(count)]


def test_marks_tell_launches_apart(tmp_path):
    window(tmp_path, [100, 5000, 9000], {"run_boundaries": [[4, 100], [5, 5000], [6, 9000]]})
    assert makespans(tmp_path) == [103] * 3
    assert [line["run_epoch"] for line in swimlane.load(tmp_path).info()["launches"]] == [4, 5, 6]
    assert troubles(tmp_path) == {}


def test_a_record_belongs_to_the_last_mark_not_after_it(tmp_path):
    phases = [[{"kind": "release", "start_cycles": at, "end_cycles": at + 1} for at in (50, 4999, 5000)]]
    window(tmp_path, [100, 5000], {"run_boundaries": [[0, 100], [1, 5000]]}, aicpu_scheduler_phases=phases)
    assert swimlane.load(tmp_path).phases["launch"].tolist() == [0, 0, 1]


def test_a_marked_launch_without_records_is_mentioned(tmp_path):
    window(tmp_path, [100, 9000], {"run_boundaries": [[0, 100], [1, 5000], [2, 9000]]})
    assert makespans(tmp_path) == [103] * 2
    assert findings(tmp_path)["empty_launch"] == ("info", 1)


def test_lost_marks_are_a_warning_and_tokens_still_tell_the_launches(tmp_path):
    window(tmp_path, [100, 5000, 9000], {"run_boundaries": [[0, 100], [1, 5000]], "dropped_run_boundaries": 1})
    assert troubles(tmp_path) == {"launch_marks_lost": ("warning", 1)}
    assert makespans(tmp_path) == [103] * 3


def test_marks_that_do_not_rise_are_refused(tmp_path):
    window(tmp_path, [100], {"run_boundaries": [[0, 500], [1, 100]]})
    with pytest.raises(swimlane.SwimlaneError, match=r"run_boundaries\[1\]"):
        swimlane.load(tmp_path)


@pytest.mark.parametrize("vector_cores", [(1, 1, 1), (1, 2, 1)])
def test_replays_are_split_where_tokens_begin_again(tmp_path, vector_cores):
    window(tmp_path, [100, 5000, 9000], REPLAYED, epoch=[7], vector_cores=vector_cores)
    assert makespans(tmp_path) == [103] * 3
    assert [line["run_epoch"] for line in swimlane.load(tmp_path).info()["launches"]] == [7] * 3
    assert troubles(tmp_path) == {}


def test_a_replay_begins_with_its_orchestrator_and_ends_with_its_last_phase(tmp_path):
    def spans(offset, **extra):
        return [[{"start_cycles": at + offset, "end_cycles": at + offset + 2, **extra} for at in (100, 5000)]]

    window(
        tmp_path,
        [100, 5000],
        REPLAYED,
        aicpu_orchestrator_phases=spans(-40),
        aicpu_scheduler_phases=spans(130, kind="release"),
    )
    phases = swimlane.load(tmp_path).phases.sort_values("start_us")
    assert phases["launch"].tolist() == sorted(phases["launch"])
    assert phases["launch"].mean() == 0.5


def test_an_exact_copy_of_a_row_begins_no_replay(tmp_path):
    make_raw(tmp_path, [[0, 0, 1, 10, 20], [0, 0, 1, 10, 20], [0, 1, 2, 30, 40]], metadata=REPLAYED)
    assert makespans(tmp_path) == [30]


def test_replays_under_a_scheduler_on_a_core_are_split_where_a_task_repeats(tmp_path):
    cores = [[0, task, task, at + offset, at + offset + 5] for at in (10, 500) for task, offset in ((9, 0), (2, 10))]
    make_raw(tmp_path, cores, metadata=REPLAYED, scheduler_tasks={"producer": "aicore", "records": []})
    assert makespans(tmp_path) == [15, 15]
