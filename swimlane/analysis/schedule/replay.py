"""The recorded schedule as one graph, walked backwards for slack and forwards for the ledger.

Each row is a node. It follows the row before it on its core, and its task's producers. So that a task of N rows after
one of M rows takes N + M links and not N x M, a task with several rows has an entry and an exit:

    exit of a producer --> entry --> row --> exit --> entry of a consumer
                                 \\-> row -/

A task with one row is its own entry and exit, and a task without rows is a single node of no length.
An asynchronous transfer delays the links from its task. A `sync_start` task's entry follows the rows before it on
all its cores. A submission that followed the run is a link to the entry from the row that it followed.

A row starts a fixed hand-over delay after the last of the nodes that lead to it, or after its submission.
"""

from typing import Any

import numpy as np
from msgspec import Struct

from swimlane.analysis.schedule.dag import longest_paths_by_link, positions
from swimlane.analysis.schedule.holds import Hold, held_until, starts_together, submission_anchor, submission_time
from swimlane.analysis.schedule.recorded import Schedule, once_per_schedule
from swimlane.analysis.schedule.transfers import transfer_time
from swimlane.model.columns import MISSING, Ints, Mask, min_by, order_by

_ENTRY, _ROW, _EXIT = range(3)  # their order at one instant


class _Nodes(Struct, frozen=True, eq=False):
    """The rows, then the entries, then the exits."""

    entry: Ints  # of each task
    exit: Ints
    place: Ints  # each node's place in an order in which all links go forward


class _Links(Struct, frozen=True, eq=False):
    """All that lead to a node come before those that leave it."""

    source: Ints
    target: Ints
    lag: Ints  # a transfer, or the orchestrator's time from a row's end to a submission
    is_submission: Mask


class Replay(Struct, frozen=True, eq=False):
    schedule: Schedule
    node_count: int
    links: _Links
    delay: Ints  # of each row
    fixed_submission: Ints  # of each row's task, unless it followed the run

    def starts(self, *, with_delays: bool = True, with_submissions: bool = True, shortened: Ints | int = 0) -> Ints:
        """Each row's start: as recorded, without hand-over delays, with all submitted at once, or with shorter rows."""
        schedule, links = self.schedule, self.links
        rows = schedule.launch.rows
        delay = self.delay if with_delays else np.zeros_like(self.delay)
        length: Ints = rows.end - rows.start - shortened
        weight = self.of_nodes(delay + length)
        not_before = np.full(self.node_count, schedule.run_start)
        if with_submissions:
            not_before = np.maximum(not_before, self.of_nodes(self.fixed_submission))
        kept = np.flatnonzero(~links.is_submission | with_submissions)
        source = links.source[kept]
        free = longest_paths_by_link(source, links.target[kept], weight[source] + links.lag[kept], not_before)
        return free[: len(rows)] + delay

    def makespan(self, *, with_delays: bool = True, with_submissions: bool = True, shortened: Ints | int = 0) -> int:
        rows = self.schedule.launch.rows
        start = self.starts(with_delays=with_delays, with_submissions=with_submissions, shortened=shortened)
        end = start + rows.end - rows.start - shortened
        return int(end.max(initial=self.schedule.run_start)) - self.schedule.run_start

    def of_nodes(self, of_rows: Ints) -> Ints:
        """A column of the rows, with 0 for the entries and exits."""
        return np.concatenate([of_rows, np.zeros(self.node_count - len(of_rows), np.int64)])


@once_per_schedule
def replay_of(schedule: Schedule) -> Replay:
    rows = schedule.launch.rows
    nodes = _nodes(schedule)
    until = held_until(schedule)
    return Replay(
        schedule,
        len(nodes.place),
        _links(schedule, nodes),
        delay=rows.start - np.maximum(until.max(axis=0), schedule.launch.row_segments.spread(schedule.run_starts)),
        fixed_submission=np.where(submission_anchor(schedule)[rows.task] < 0, until[Hold.SUBMISSION], MISSING),
    )


@once_per_schedule
def task_slack(schedule: Schedule) -> Ints:
    """How much later each task could end without moving the end of the run: the least slack of its rows."""
    rows = schedule.launch.rows
    replay = replay_of(schedule)
    links = replay.links
    weight = replay.of_nodes(replay.delay + rows.end - rows.start)
    length = links.lag + weight[links.target]
    still_to_come = longest_paths_by_link(links.target[::-1], links.source[::-1], length[::-1], np.zeros_like(weight))
    run_end = schedule.launch.row_segments.spread(schedule.run_ends)
    return min_by(rows.task, run_end - rows.end - still_to_come[: len(rows)], len(schedule.start))


def _nodes(schedule: Schedule) -> _Nodes:
    rows = schedule.launch.rows
    framed = np.flatnonzero(schedule.row_count != 1)
    has_rows = schedule.launch.timed[framed]
    entry = schedule.first_row.copy()
    entry[framed] = len(rows) + np.arange(len(framed))
    exit_ = entry.copy()
    exit_[framed[has_rows]] += len(framed)

    # Time orders the nodes; the graph breaks the ties between kernels of no length.
    left = np.maximum(schedule.done[framed], schedule.run_starts[schedule.launch.task_segments.launch[framed]])
    entered = np.where(has_rows, schedule.start[framed], left)
    order = order_by(
        np.concatenate([rows.start, entered, left]),
        np.concatenate([rows.end, entered, left]),
        schedule.graph_place[np.concatenate([rows.task, framed, framed])],
        np.repeat([_ROW, _ENTRY, _EXIT], [len(rows), len(framed), len(framed)]),
    )
    return _Nodes(entry, exit_, positions(order))


def _links(schedule: Schedule, nodes: _Nodes) -> _Links:
    rows, edges, previous = schedule.launch.rows, schedule.dependencies, schedule.previous_row
    block = np.flatnonzero(schedule.row_count[rows.task] > 1)
    follower = np.flatnonzero((previous >= 0) & (rows.end[previous] <= rows.start))
    holder = np.where(starts_together(schedule)[rows.task[follower]], nodes.entry[rows.task[follower]], follower)
    anchor = submission_anchor(schedule)
    anchored = np.flatnonzero(anchor >= 0)

    def links(source: Ints, target: Ints, lag: Ints | int = 0, *, is_submission: bool = False) -> tuple[Any, ...]:
        return source, target, np.broadcast_to(lag, len(source)), np.full(len(source), is_submission)

    orchestrating = submission_time(schedule)[anchored] - rows.end[anchor[anchored]]
    kinds = [
        links(nodes.exit[edges.pred], nodes.entry[edges.succ], transfer_time(schedule)[edges.pred]),
        links(nodes.entry[rows.task[block]], block),
        links(block, nodes.exit[rows.task[block]]),
        links(previous[follower], holder),
        links(anchor[anchored], nodes.entry[anchored], orchestrating, is_submission=True),
    ]
    order = order_by(np.concatenate([nodes.place[source] for source, *_ in kinds]))
    return _Links(*(np.concatenate(column)[order] for column in zip(*kinds, strict=True)))
