"""A run on each side of each threshold of the figures, the checks and the verdict. AIC cores are 0 to 3."""

import pytest

import swimlane
from tests.support.captures import findings, listed, make, make_raw, row
from tests.support.chips import Task, chip_capture


def figures_of(folder, tasks, phases=None, **options):
    return swimlane.analyze(chip_capture(folder, tasks, clusters=4, phases=phases), **options).to_dict()


def says(words, folder, tasks):
    return words in " ".join(figures_of(folder, tasks)["verdict"])


def chain(count, length=10, gap=1):
    period = length + gap
    return [Task("mm", [(0, at * period, at * period + length)], [at - 1] if at else []) for at in range(count)]


def wave(kernel, start, end, after=()):
    return Task(kernel, [(core, start, end, start, end) for core in range(4)], list(after))


def graph_is_doubted(folder, unknown_of_100):
    rows = [row(task, 0, 10 * task, 10 * task + 9) for task in range(100)]
    make(folder, rows, [(0, 1)], tasks=[listed(task, 0) for task in range(100 - unknown_of_100)])
    return swimlane.analyze(folder).verdict[0].startswith("The graph covers only")


def loss_hides_the_limit(folder, tasks_in_run):
    tasks = chain(tasks_in_run)
    tasks[7].rows, tasks[7].blocks = [], 1
    return figures_of(folder, tasks)["limit"] == "unknown"


def lost_submissions_are_a_warning(folder, lost_of_400):
    tasks = chain(400)
    for task in tasks[lost_of_400:]:
        task.submitted = 0
    return findings(chip_capture(folder, tasks))["missing_submissions"][0] == "warning"


def early_receive_is_an_error(folder, lead_us):
    make_raw(folder, [[0, 0, 1, 9001, 9002, lead_us + 1]], level=2, aicpu_tasks=[[0, 1, 9000, 9003]])
    return "receive_before_dispatch" in findings(folder)


def cut_task_takes_the_ledger(folder, cut_us):
    tasks = [wave("a", 0, 100), wave("b", 100, 200, [0])]
    return figures_of(folder, tasks, to_time=100 + cut_us)["ledger"] is None


def threads_are_told(folder, tasks):
    return any(stage["threads"] for stage in figures_of(folder, tasks, [("dispatch", 0, 1, 1)])["stages"])


def wait_is_long_in_its_stage(folder, wait_us):
    return threads_are_told(folder, [wave("a", 0, 50), wave("a", 50 + wait_us, 100, [0])])


def wait_is_long_in_the_run(folder, wait_us):
    """A stage of 100 us on the vector cores, in a run of 1,100 us."""
    first, second = (
        [(core, *times, *times) for core in range(4, 12)] for times in ((1000, 1030), (1030 + wait_us, 1100))
    )
    return threads_are_told(folder, [wave("a", 0, 1000), Task("b", first, [0]), Task("b", second, [1])])


def some_gaps_are_left_out(folder, kernels):
    tasks = [Task(f"k{'x' * at}", [(0, 10 * at, 10 * at + 5)]) for at in range(kernels + 1)]
    return len(figures_of(folder, tasks)["idle_gaps"]) < kernels


def tasks_are_a_chain(folder, count):
    return says("wait for each other in a chain", folder, chain(count))


def blocks_are_uneven(folder, longest_us):
    """The other three blocks take 10 us."""
    blocks = [(0, 0, longest_us), *((core, 0, 10) for core in (1, 2, 3))]
    vector = [(core, longest_us, longest_us + 9) for core in range(4, 12)]
    return says("times the mean", folder, [Task("mm", blocks), Task("add", vector, [0])])


def kernel_is_blamed_for_the_shape(folder, length_us):
    """Five tasks share four cores, so the ideal schedule takes 200 us or more, beside a chain of `length_us`."""
    tasks = [Task("mm", [(at % 4, 100 * (at // 4), 100 * (at // 4) + 100)]) for at in range(5)]
    return says("scan runs 1 block", folder, [*tasks, Task("scan", [(4, 0, length_us)])])


def halves_are_told(folder, longer_us):
    rows = [row(0, 0, 0, 10), row(0, 10, 0, 10, kernel=1), row(0, 11, 0, longer_us, kernel=1)]
    return "AIV halves" in " ".join(swimlane.analyze(make(folder, rows, names=["fa_aic", "fa_aiv"])).verdict)


def second_part_is_told(folder, narrow_us):
    tasks = [wave("a", 0, 100), Task("b", [(0, 100, 100 + narrow_us, 100, 100 + narrow_us)], [0])]
    return says("Its shape costs", folder, tasks)


def waits_are_told(folder, wait_us):
    """In a window that cuts its tasks, which therefore has no ledger."""
    tasks = [Task("a", [(0, 0, 60, 0, 60)], []), Task("b", [(0, 60 + wait_us, 120, 60 + wait_us, 120)], [0])]
    return "The critical path waits" in " ".join(figures_of(folder, tasks, from_time=10, to_time=110)["verdict"])


@pytest.mark.parametrize(
    ("holds", "not_at", "at"),
    [
        (graph_is_doubted, 3, 8),
        (loss_hides_the_limit, 200, 60),
        (lost_submissions_are_a_warning, 2, 8),
        (early_receive_is_an_error, 500, 2000),
        (cut_task_takes_the_ledger, 3, 8),
        (wait_is_long_in_its_stage, 10, 20),
        (wait_is_long_in_the_run, 18, 35),
        (some_gaps_are_left_out, 4, 7),
        (tasks_are_a_chain, 3, 5),
        (blocks_are_uneven, 15, 25),
        (kernel_is_blamed_for_the_shape, 130, 180),
        (halves_are_told, 13, 18),
        (second_part_is_told, 25, 55),
        (waits_are_told, 3, 8),
    ],
)
def test_a_threshold_parts_two_runs(tmp_path_factory, holds, not_at, at):
    assert not holds(tmp_path_factory.mktemp("one"), not_at)
    assert holds(tmp_path_factory.mktemp("other"), at)
