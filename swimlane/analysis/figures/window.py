"""A launch between two instants."""

from functools import cached_property

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, replace

from swimlane.analysis.checks.trust import has_known_past, trust_of
from swimlane.analysis.schedule.critical_path import ObservedPath, observed_path
from swimlane.analysis.schedule.holds import starts_together
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.transfers import transfer_time
from swimlane.analysis.stretches.intervals import clip_intervals, clip_path, reaches_into
from swimlane.analysis.stretches.outline import outline_of
from swimlane.analysis.stretches.stages import Stages
from swimlane.model.columns import MISSING, Ints, lookup, marked, pick, sum_by
from swimlane.model.launch import Cores, Launch
from swimlane.model.tables import Rows, Steps

# Of the window's busy time, and of its path. Nearly every window cuts some task that runs ahead or lingers.
_NEGLIGIBLE_SHARE = 0.05


class Span(Struct, frozen=True):
    since: int
    until: int
    layer: int | None = None  # if the span was chosen as one

    @property
    def length(self) -> int:
        return self.until - self.since


class _PartOfLaunch(Launch, frozen=True, eq=False, dict=True, kw_only=True):
    """A core that works only outside the window is idle within it, not absent."""

    all_cores: Cores

    @cached_property
    def launched(self) -> Cores:
        return self.all_cores


class _PartOfSchedule(Schedule):
    """It knows from the start what only the whole run can tell, such as whether records are lost."""

    def __init__(self, part: Launch, whole: Schedule) -> None:
        super().__init__(part)
        has_consumer = marked(len(part.tasks), part.edges.pred)
        self.reads = whole.reads
        self.awaited = np.where(pick(self.start, whole.awaited) >= 0, whole.awaited, MISSING)
        self.derived = {
            trust_of: trust_of(whole),
            has_known_past: has_known_past(whole),
            outline_of: outline_of(whole),
            starts_together: starts_together(whole) & (self.row_count > 1),
            transfer_time: np.where(has_consumer, transfer_time(whole), 0),
        }


class _ClippedSchedule(_PartOfSchedule):
    """It lasts as long as the window, and its path is that of the whole run."""

    def __init__(self, part: Launch, window: "Window") -> None:
        super().__init__(part, window.whole)
        self.run_start = window.since
        self.run_end = window.until
        self.makespan = window.until - window.since
        if path := window.path:
            row = lookup(window.row, path.row)
            is_own = row >= 0  # the last step may be only the wait for a row beyond the window
            own = ObservedPath(**{name: column[is_own] for name, column in asdict(path).items()})
            self.derived[observed_path] = replace(own, row=row[is_own], kernel=part.kernels.of_row[row[is_own]])


class Window:
    """The forms in which figures need a part of a launch. Tasks keep their indices in all of them."""

    def __init__(self, whole: Schedule, since: int, until: int) -> None:
        self.whole = whole
        self.since = since
        self.until = until
        rows = whole.launch.rows
        self.row: Ints = np.flatnonzero(reaches_into(rows.start, rows.end, since, until))

    @cached_property
    def schedule(self) -> Schedule:
        """The rows, clipped to the window. Its makespan is the window's length."""
        return _ClippedSchedule(self._clipped_launch, self)

    @cached_property
    def as_a_run(self) -> Schedule:
        """The same as a run of its own, which lasts from its first row's start to its last row's end."""
        return _PartOfSchedule(self._clipped_launch, self.whole)

    @cached_property
    def uncut(self) -> Schedule:
        """The rows that reach into the window, at their full length."""
        return _PartOfSchedule(self._launch_with(self.whole.launch.rows.take(self.row)), self.whole)

    @cached_property
    def path(self) -> ObservedPath | None:
        """The part of the whole run's path, with that run's rows and kernels."""
        if not trust_of(self.whole).tells_path:
            return None
        return clip_path(observed_path(self.whole), self.since, self.until)

    @cached_property
    def layers(self) -> Ints:
        """Those that lie wholly in it."""
        return outline_of(self.whole).layers_within(self.since, self.until)

    @cached_property
    def stages(self) -> Stages:
        """Its own, or those of its median layer if it holds several."""
        return outline_of(self.whole).stages_in_window(self.since, self.until)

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
