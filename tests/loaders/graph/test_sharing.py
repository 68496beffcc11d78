import swimlane
from tests.support.captures import findings, listed, make_raw, troubles


def window(folder, launches, edges, tasks):
    """Each launch runs its tasks one after another on core 0."""
    rows = [
        [0, task, turn + 1, 1000 * epoch + 10 * turn + 1, 1000 * epoch + 10 * turn + 9, 0, epoch]
        for epoch, own in enumerate(launches)
        for turn, task in enumerate(own)
    ]
    return make_raw(folder, rows, edges, tasks=tasks, names=["mm"])


def chain(size):
    return [(task, task + 1) for task in range(size - 1)], [listed(task, aic=0) for task in range(size)]


def edge_counts(folder):
    return [line["edges"] for line in swimlane.load(folder).info()["launches"]]


def test_launches_that_run_different_parts_hold_the_graph_only_once_between_them(tmp_path):
    window(tmp_path, [range(at, at + 4) for at in range(0, 120, 4)], *chain(120))
    assert len(swimlane.load(tmp_path).tasks) == 120
    assert edge_counts(tmp_path) == [3] * 30
    assert findings(tmp_path) == {"graph_split": ("info", 1)}


def test_a_part_keeps_the_rowless_tasks_that_order_it(tmp_path):
    edges, tasks = chain(8)
    tasks[1:3] = [listed(1), listed(2)]
    window(tmp_path, [[0, 3], [4, 5], [6, 7]], edges, tasks)
    assert edge_counts(tmp_path) == [3, 1, 1]
    assert troubles(tmp_path) == {}


def test_tasks_that_no_launch_ran_are_reported_once(tmp_path):
    window(tmp_path, [[0, 1]] * 20, *chain(100))
    assert troubles(tmp_path) == {"tasks_without_rows": ("warning", 98)}
    assert edge_counts(tmp_path) == [1] * 20
    assert not swimlane.load(tmp_path).info()["edges_complete"]


def test_a_task_that_one_launch_of_a_program_lost_is_missed(tmp_path):
    window(tmp_path, [range(10), range(2), range(10)], *chain(10))
    assert troubles(tmp_path) == {"tasks_without_rows": ("warning", 8)}


def test_a_graph_that_lists_every_launch_counts_once(tmp_path):
    edges, tasks = chain(3)
    window(tmp_path, [range(3)] * 4, edges * 4, tasks * 4)
    assert edge_counts(tmp_path) == [2] * 4
    assert findings(tmp_path) == {}


def test_listings_that_disagree_are_a_warning(tmp_path):
    window(tmp_path, [[0], [0]], [], [listed(0, aic=0), listed(0, aic=1)])
    assert troubles(tmp_path) == {"kernel_mismatch": ("warning", 1)}
