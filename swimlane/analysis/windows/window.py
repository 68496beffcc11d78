"""A launch between two instants."""

from functools import cached_property

import numpy as np
from msgspec.structs import asdict, replace

from swimlane.analysis.checks.doubts import doubts_about
from swimlane.analysis.checks.trust import has_known_past, trust_of
from swimlane.analysis.schedule.critical_path import ObservedPath, observed_path
from swimlane.analysis.schedule.holds import starts_together
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.transfers import transfer_time
from swimlane.analysis.stretches.intervals import clip_intervals, clip_path, reaches_into
from swimlane.analysis.stretches.outline import outline_of
from swimlane.model.columns import MISSING, Ints, lookup, marked, sum_by
from swimlane.model.launch import Cores, Launch
from swimlane.model.tables import Rows, Steps

_NEGLIGIBLE_SHARE = 0.05  # of the window's busy time


class _PartOfLaunch(Launch, frozen=True, eq=False, dict=True, kw_only=True):
    """A core that works only outside the window is idle within it, not absent."""

    all_cores: Cores

    @cached_property
    def launched(self) -> Cores:
        return self.all_cores


class Window:
    """Tasks keep their indices. What only the whole run can tell, such as whether records are lost, is taken over."""

    def __init__(self, whole: Schedule, since: int, until: int) -> None:
        self.whole = whole
        self.since = since
        self.until = until
        rows = whole.launch.rows
        self.row: Ints = np.flatnonzero(reaches_into(rows.start, rows.end, since, until))

    @cached_property
    def schedule(self) -> Schedule:
        """The rows, clipped to the window. Its makespan is the window's length."""
        schedule = self._schedule_of(self._clipped_launch)
        schedule.run_start = self.since
        schedule.run_end = self.until
        schedule.makespan = self.until - self.since
        if self.path:
            schedule.derived[observed_path] = self._path_among_own_rows(self.path)
        return schedule

    @cached_property
    def as_a_run(self) -> Schedule:
        """The same as a run of its own, which lasts from its first row's start to its last row's end."""
        return self._schedule_of(self._clipped_launch)

    @cached_property
    def uncut(self) -> Schedule:
        """The rows that reach into the window, at their full length."""
        return self._schedule_of(self._launch_with(self.whole.launch.rows.take(self.row)))

    @cached_property
    def path(self) -> ObservedPath | None:
        """The part of the whole run's path, with that run's rows and kernels."""
        if not self.whole.launch.has_graph:
            return None
        return clip_path(observed_path(self.whole), self.since, self.until)

    @cached_property
    def cuts_tasks(self) -> bool:
        """Whether tasks that also run outside it matter within it. Their pieces would pass for small tasks."""
        rows, whole = self._clipped_launch.rows, self.whole
        is_cut = (whole.start < self.since) | (whole.end > self.until)
        busy = sum_by(rows.task, rows.end - rows.start, len(is_cut))
        on_path = 0 if self.path is None else self.path.compute[is_cut[self.path.task]].sum()
        return bool(
            busy[is_cut].sum() > _NEGLIGIBLE_SHARE * busy.sum()
            or on_path > _NEGLIGIBLE_SHARE * (self.until - self.since)
        )

    @cached_property
    def _clipped_launch(self) -> Launch:
        """A hand-over that the window cuts loses its stamp, so that it does not count as a short one."""
        rows = self.whole.launch.rows.take(self.row)
        clipped = replace(
            rows,
            start=np.maximum(rows.start, self.since),
            end=np.minimum(rows.end, self.until),
            dispatch=np.where(rows.dispatch >= self.since, rows.dispatch, MISSING),
            receive=np.where(rows.receive >= self.since, rows.receive, MISSING),
            finish=np.where(rows.end <= self.until, rows.finish, MISSING),
        )
        return self._launch_with(clipped)

    def _launch_with(self, rows: Rows) -> Launch:
        whole = self.whole.launch
        is_outside = whole.timed & ~marked(len(whole.tasks), rows.task)
        part = replace(
            whole,
            rows=rows,
            edges=whole.edges.take(~is_outside[whole.edges.pred] & ~is_outside[whole.edges.succ]),
            phases=clip_intervals(whole.phases, self.since, self.until),
            steps=clip_intervals(whole.steps, self.since, self.until) if whole.setting.one_clock else Steps.of(0),
            setting=replace(whole.setting, orchestrator_summary=None),
        )
        return _PartOfLaunch(**asdict(part), all_cores=replace(whole.launched, of_row=whole.launched.of_row[self.row]))

    def _schedule_of(self, launch: Launch) -> Schedule:
        schedule = Schedule(launch)
        for fact in (doubts_about, trust_of, has_known_past, outline_of):
            schedule.derived[fact] = fact(self.whole)
        schedule.derived[starts_together] = starts_together(self.whole) & (schedule.row_count > 1)
        has_consumer = marked(len(launch.tasks), launch.edges.pred)
        schedule.derived[transfer_time] = np.where(has_consumer, transfer_time(self.whole), 0)
        return schedule

    def _path_among_own_rows(self, path: ObservedPath) -> ObservedPath:
        """For pictures: without the wait for a row beyond the window."""
        row = lookup(self.row, path.row)
        inside = ObservedPath(**{name: column[row >= 0] for name, column in asdict(path).items()})
        return replace(inside, row=row[row >= 0], kernel=self._clipped_launch.kernels.of_row[row[row >= 0]])
