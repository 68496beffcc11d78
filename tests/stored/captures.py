"""The synthetic captures from which releases wrote the files in this folder. Never change them, or those files."""

from tests.support.captures import listed, make, make_raw, phase, row


def plain(folder):
    rows = [row(0, 0, 2, 5, 1, 6), row(1, 10, 8, 11.5, 7, 12, kernel=1), row(2, 0, 14, 20, 13, 21)]
    phases = [phase("dispatch", 0.5, 1, tasks_processed=1), phase("complete", 5.5, 6, tasks_processed=1)]
    return make(folder, rows, [(0, 1), (1, 2)], level=3, names=["matmul", "softmax"], aicpu_scheduler_phases=[phases])


def with_fanout(folder):
    """Without a deps.json, so that an exported graph is marked as incomplete."""
    rows = [
        row(0, 0, 2, 5, 1, 6, fanout=[1]),
        row(1, 10, 8, 11.5, 7, 12, fanout=[2]),
        row(2, 0, 14, 20, 13, 21, fanout=[]),
    ]
    return make(folder, rows, names=["matmul"])


def two_ranks(folder):
    """With what only the notes can tell: an idle core, an early-dispatch flag, and the ranks' offset."""
    for rank, end in enumerate((60, 30)):
        anchor = {"status": "bounded", "device_anchor_cycles": 10, "host_anchor_ns": 10**9 + rank * 30_000}
        make_raw(
            folder / f"rank{rank}/d0",
            [[0, 0, 1, 11, 20], [1, 1, 1, 24, end]],
            [(0, 1)],
            level=2,
            tasks=[listed(0, aic=0, block_num=1, early_dispatch=True), listed(1, aiv0=1, early_dispatch=False)],
            names=["matmul", "all_reduce"],
            metadata={"clock_alignment": anchor},
            aicpu_tasks=[[0, 1, 10, 21], [1, 1, 22, end + 1]],
        )
    return folder
