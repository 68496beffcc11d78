"""Runs whose limit is known by construction. The chip has four clusters: AIC cores 0 to 3, AIV cores 4 to 11."""

import pytest
from pytest import approx

import swimlane
from tests.support.captures import SHARED, edit, make, make_raw, needs_real_captures, records_file, row
from tests.support.chips import Task, chip_capture


@pytest.fixture
def analyze(tmp_path):
    def run(tasks, *, task=None, **options):
        return swimlane.analyze(chip_capture(tmp_path, tasks, clusters=4, **options), task=task)

    return run


def waits(analysis):
    return {cause: time for cause, time in analysis.to_dict()["critical_path"]["waits_us"].items() if time}


def chain(kernel, count, length, gap, core=4):
    period = length + gap
    return [Task(kernel, [(core, at * period, at * period + length)], [at - 1] if at else []) for at in range(count)]


def test_cores_that_ran_nothing_count(analyze):
    analysis = analyze([Task("proj", [(0, 0, 100)])])
    assert analysis.utilization == {"aic": 0.25, "aiv": 0}
    assert len(analysis.cores) == 12
    assert analysis.ledger == {"work_us": 25, "shape_us": 75, "submission_us": 0, "scheduling_us": 0}
    assert analysis.limit == "shape"
    assert "proj runs 1 block on 4 AIC cores" in analysis.verdict[0]


def test_a_file_that_does_not_list_its_cores_says_so(tmp_path):
    analysis = swimlane.analyze(make(tmp_path, [row(0, 0, 0, 5), row(1, 0, 5, 9)], [(0, 1)]))
    assert "the AIC core that ran anything" in analysis.verdict[0]
    assert analysis.verdict[1].startswith("The file does not list idle cores")
    assert any("how many cores were launched" in note for note in analysis.to_dict()["limitations"])


def test_an_early_file_lists_its_cores_with_their_threads(tmp_path):
    folder = make(tmp_path, [row(0, 0, 0, 5), row(1, 0, 5, 9)], [(0, 1)], core_to_thread=[0] * 12)
    assert swimlane.analyze(folder).utilization == {"aic": 0.25, "aiv": 0}


def test_a_serial_chain_is_limited_by_its_shape(analyze):
    analysis = analyze(chain("scale", 8, length=6, gap=3))
    assert analysis.limit == "shape"
    assert "8 tasks of scale wait for each other" in analysis.verdict[0]


def test_many_full_waves_are_limited_by_work(analyze):
    analysis = analyze([Task("gemm", [(core, 51 * wave, 51 * wave + 50) for core in range(4) for wave in range(3)])])
    assert analysis.limit == "work"
    assert analysis.bounds["dependency_us"] == 150


def test_a_nearly_empty_last_wave_is_named(analyze):
    analysis = analyze([Task("gemm", [*((core, 0, 100) for core in range(4)), (0, 101, 201)])])
    assert analysis.bounds["lower_us"] == 200
    assert analysis.bounds["ideal_us"] == 200
    assert "second wave is only 1/4 full" in " ".join(analysis.verdict)


def test_a_block_queued_beside_idle_cores_is_the_schedulers_loss(analyze):
    analysis = analyze([Task("gemm", [(0, 0, 100), (1, 0, 100), (2, 0, 100), (0, 100, 200)])])
    assert analysis.ledger["scheduling_us"] == 100
    assert "would save 100.00 us" in " ".join(analysis.verdict)


def test_long_gaps_at_level_one_are_measured_and_not_explained(analyze):
    analysis = analyze(chain("scale", 5, length=1, gap=7))
    assert analysis.limit == "scheduling"
    assert "for 85% of the run no core works at all" in analysis.verdict[0]
    assert "scheduling or by late submissions" in analysis.verdict[0]
    assert analysis.verdict[-1].startswith("If it is scheduling, first")


def test_the_time_from_receive_to_start_needs_only_level_one(tmp_path):
    analysis = swimlane.analyze(make_raw(tmp_path, [[0, 0, 1, 100, 110, 3], [0, 1, 2, 120, 130, 5]]))
    assert analysis.kernels["setup_us"].tolist() == [4]
    assert analysis.to_dict()["scheduler"]["setup"]["max_us"] == 5


def test_a_late_submission_begins_the_path(analyze):
    """`first` only used the core before a task that had not been submitted."""
    analysis = analyze(
        [Task("first", [(0, 0, 10, 0, 11)], submitted=0), Task("late", [(0, 102, 112, 101, 113)], submitted=100)]
    )
    assert analysis.critical_path["kernel"].tolist() == ["late"]
    assert analysis.critical_path["after"].tolist() == ["submission"]
    assert waits(analysis) == {"not_submitted": 100, "not_dispatched": 1, "pick_up": 1}
    assert analysis.limit == "submission"
    assert analysis.ledger["submission_us"] == 90


def test_submissions_that_wait_for_the_run_move_with_it(analyze):
    """The orchestrator submits five tasks, and stalls until they have run."""
    tasks = []
    for layer in range(4):
        for step in range(5):
            start = 110 * layer + 20 * step + 1
            after = [len(tasks) - 1] if tasks else []
            record = (tasks[-1].submitted[1] if tasks else -0.1, 110 * layer + step / 10)
            tasks.append(Task("mm", [(0, start, start + 20, start, start + 20)], after, submitted=record))
    analysis = analyze(tasks)
    assert len(analysis.critical_path) == 20
    assert waits(analysis)["not_submitted"] == 27
    assert analysis.leverage[0]["gain_pct"] == approx(100 * 40 / 430, rel=0.03)


def test_a_sync_start_task_waits_for_the_last_of_its_cores(analyze):
    analysis = analyze(
        [
            Task("short", [(0, 0, 10, 0, 11)]),
            Task("long", [(1, 0, 200, 0, 201)]),
            Task("all_reduce", [(0, 201, 252, 12, 253), (1, 201, 251, 12, 253)], [0]),
        ]
    )
    assert analysis.critical_path["kernel"].tolist() == ["long", "all_reduce"]
    assert analysis.to_dict()["scheduler"]["head"]["max_us"] == 1


def test_a_staged_row_waits_to_be_noticed(analyze):
    analysis = analyze([Task("mm", [(0, 0, 100, 0, 120)]), Task("softmax", [(4, 120.5, 130, 5, 131)], [0])])
    assert waits(analysis) == {"not_noticed": 20, "pick_up": 0.5}
    assert analysis.to_dict()["scheduler"]["head"]["max_us"] == 0.5


TRANSFER = [Task("send", [(4, 0, 10, 0, 11)]), Task("use", [(5, 501, 511, 500.5, 512)], [0])]
POLLS = [("async_poll", 20, 30, 0), ("async_poll", 499, 500, 1), ("dispatch", 500, 501, 1)]


def test_an_asynchronous_transfer_is_no_saving(analyze):
    analysis = analyze(TRANSFER, phases=POLLS)
    assert waits(analysis) == {"not_noticed": 1, "async": 489, "not_dispatched": 0.5, "pick_up": 0.5}
    assert analysis.bounds["max_saving_us"] == 2
    assert "489.00 us for its asynchronous transfer" in analysis.verdict[0]
    assert analysis.verdict[-1].endswith("No one kernel matters much.")


def test_one_transfer_is_put_down_to_one_producer(analyze):
    bystanders = [Task("mm", [(0, 0, 495, 0, 496)]), Task("add", [(1, 501, 520, 500.5, 521)], [2])]
    assert "async" not in waits(analyze(TRANSFER + bystanders, phases=POLLS))


def test_a_transfer_is_found_behind_a_dummy_task(analyze):
    tasks = [TRANSFER[0], Task("dummy", [], [0]), Task("use", TRANSFER[1].rows, [1])]
    assert waits(analyze(tasks, phases=POLLS))["async"] == 489


def test_of_two_producers_the_one_before_the_polling_is_taken_and_not_as_certain(analyze):
    tasks = [TRANSFER[0], Task("mm", [(0, 0, 100, 0, 101)]), Task("use", TRANSFER[1].rows, [0, 1])]
    analysis = analyze(tasks, phases=POLLS)
    assert analysis.critical_path["kernel"].tolist() == ["send", "use"]
    assert analysis.task_waits["waited_for"].tolist()[-1] == "t0"
    assert "one of their producers" in analysis.verdict[0]


def test_a_task_that_starts_long_after_a_poll_did_not_wait_for_it(analyze):
    stalled = [Task("mm", [(0, 0, 5, 0, 6)]), Task("add", [(1, 1501, 1520, 1500, 1521)], [2])]
    assert "async" not in waits(analyze(TRANSFER + stalled, phases=POLLS))


def test_without_phases_one_long_gap_may_be_a_transfer(analyze):
    assert any("one gap, before use" in sentence for sentence in analyze(TRANSFER).verdict)


def test_a_hand_over_that_fills_a_short_window_is_not_taken_for_a_transfer(tmp_path):
    chip_capture(tmp_path, [Task("mm", [(0, 0, 100)]), Task("add", [(2, 110, 200)], [0])])
    assert not any("transfer" in each for each in swimlane.analyze(tmp_path, from_time=99, to_time=109).verdict)


def test_an_orchestrator_that_stalls_at_every_task_follows_the_run(analyze):
    """A ring of five: each retirement makes room for one more."""
    tasks = []
    for at in range(40):
        submitted = at if at < 5 else 20 * (at - 4) + 6
        after = [at - 1] if at else []
        tasks.append(
            Task("mm", [(0, 20 * at + 5, 20 * at + 25, 20 * at + 5, 20 * at + 25)], after, submitted=submitted)
        )
    assert analyze(tasks).leverage[0]["gain_pct"] == approx(10, abs=0.4)


def test_one_early_pause_is_the_orchestrators_own(analyze):
    tasks = [Task("a", [(at, 1, 100, 1, 100)], submitted=at / 10) for at in range(4)]
    tasks.append(Task("b", [(0, 106, 120, 105, 120)], submitted=105))
    assert analyze(tasks).critical_path["kernel"].tolist() == ["b"]


@pytest.mark.parametrize("lost", [150, 299])
def test_one_lost_task_that_may_have_been_long_leaves_the_limit_unknown(analyze, lost):
    tasks = chain("mm", 300, length=1, gap=1, core=0)
    for task in tasks[lost + 1 :]:
        task.rows = [(core, start + 1000, end + 1000) for core, start, end in task.rows]
    tasks[lost].rows, tasks[lost].blocks = [], 1
    assert analyze(tasks).limit == "unknown"


def test_lost_records_leave_the_limit_unknown(analyze):
    tasks = [
        Task("mm", [(0, 10 * at, 10 * at + 10, 10 * at, 10 * at + 10)], [at - 1] if at else []) for at in range(10)
    ]
    for task in tasks[1:9]:
        task.rows, task.blocks = [], 1
    analysis = analyze(tasks)
    assert analysis.limit == "unknown"
    assert analysis.verdict[0].startswith("8 of 10 tasks have no record")
    assert "save" not in " ".join(analysis.verdict)
    assert analysis.bounds["max_saving_us"] is None
    assert analysis.ledger is None
    assert analysis.critical_path.empty


def test_a_loss_too_small_to_matter_is_told_but_keeps_the_answer(analyze):
    tasks = chain("mm", 300, length=10, gap=1, core=0)
    tasks[7].rows, tasks[7].blocks = [], 1
    analysis = analyze(tasks)
    assert analysis.verdict[0].startswith("1 of 300 tasks has no record")
    assert analysis.limit == "shape"


def test_without_a_graph_no_wait_blames_the_scheduler(analyze):
    analysis = analyze([Task("a", [(0, 0, 10, 0, 11)]), Task("b", [(1, 51, 60, 50, 61)])], has_graph=False)
    assert analysis.limit == "unknown"
    assert analysis.verdict[0].startswith("There is no dependency graph")
    assert analysis.idle_gaps["unattributed_us"].tolist() == [41]


def test_no_graph_could_change_a_limit_of_work_above_half(analyze):
    assert analyze([Task("a", [(core, 0, 10) for core in range(3)])], has_graph=False).limit == "work"


def test_a_name_that_is_also_a_family_means_the_family(analyze):
    tasks = [Task("mm", [(0, 0, 1)]), Task("mm_1", [(0, 1, 81)], [0]), Task("add", [(0, 81, 100)], [1])]
    assert analyze(tasks).leverage[0] == {"kernel": "mm", "gain_pct": approx(8.1)}


def test_time_goes_to_the_kernel_of_the_row_itself(tmp_path):
    rows = [row(0, 10, 0, 30, kernel=1), row(0, 0, 1, 10), row(1, 0, 30, 31)]
    analysis = swimlane.analyze(make(tmp_path, rows, [(0, 1)], names=["fa_aic", "fa_aiv"]), task="t0")
    assert analysis.critical_path["kernel"].tolist() == ["fa_aiv", "fa_aic"]
    assert analysis.to_dict()["task"]["kernel"] == "fa_aiv"


@needs_real_captures
def test_no_kernel_is_on_a_real_path_for_longer_than_it_ran():
    analysis = swimlane.analyze(SHARED / "captures" / "r6-dsv4-csa-hardware")
    assert (analysis.kernels["critical_us"] <= analysis.kernels["wall_us"]).all()
    assert analysis.critical_path["compute_us"].min() > 0


@pytest.mark.parametrize(("level", "remedy"), [(2, "Capture at level 3"), (4, "though it is of level 4")])
def test_a_higher_level_is_the_remedy_only_for_a_lower_one(tmp_path, level, remedy):
    folder = make(tmp_path, [row(0, 0, 10, 20, 9, 21)])
    edit(records_file(folder), lambda content: content.update(l2_perf_level=level))
    [said] = [each for each in swimlane.analyze(folder).to_dict()["limitations"] if "No scheduler phases" in each]
    assert remedy in said


@pytest.mark.parametrize(("path_block_us", "is_said"), [(100, False), (10, True)])
def test_imbalance_is_on_the_path_only_if_a_task_of_the_path_has_it(analyze, path_block_us, is_said):
    on_path, aside = Task("mm", [(0, 0, 100), (1, 0, path_block_us)]), Task("mm", [(2, 0, 20), (3, 0, 1)])
    text = " ".join(str(analyze([on_path, aside, Task("add", [(4, 100, 110)], [0, 1])])).split())
    assert (
        ("Imbalance on the path" in text) == ("the longest block of mm takes 1.8 times the mean of" in text) == is_said
    )


def test_a_capture_that_lost_every_row_says_so_first(tmp_path):
    folder = chip_capture(tmp_path, [Task("mm", [(0, 1, 10, 0, 11)]), Task("add", [(4, 12, 20, 11, 21)], [0])])
    edit(records_file(folder), lambda content: content.update(aicore_tasks=[]))
    result = swimlane.analyze(folder).to_dict()
    assert "cores that look idle may have been working" in result["verdict"][0]
    assert result["limitations"] == []
