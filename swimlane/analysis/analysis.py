"""The figures of a launch, or of a span of it. Each is worked out when it is first asked for.

To add one, write a `@figure`, and let it say what it means in a window. `--json` and its schema then have it.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.briefs import LaunchBrief, SimpleBounds, briefs_of
from swimlane.analysis.checks.integrity import graph_coverage
from swimlane.analysis.checks.trust import Trust, trust_of
from swimlane.analysis.figures.cores import (
    CoreUse,
    IdleGap,
    Utilization,
    core_uses,
    largest_idle_gaps,
    time_all_idle,
    utilization,
)
from swimlane.analysis.figures.kernels import (
    KernelCost,
    UnevenKernel,
    kernel_costs,
    kernel_costs_in,
    most_uneven_on_path,
)
from swimlane.analysis.figures.layers import LayerFigures, layer_figures
from swimlane.analysis.figures.ledger import Account, Bounds, Ledger, Limit, WindowAccount
from swimlane.analysis.figures.path import CriticalPath, StaticChain, path_figures, static_chain
from swimlane.analysis.figures.scheduler import Overhead, SchedulerFigures, overhead_shares, scheduler_figures
from swimlane.analysis.figures.shape import ShapeCause, shape_cause
from swimlane.analysis.figures.stages import Stage, stage_figures
from swimlane.analysis.figures.task_story import TaskStory, explain_task
from swimlane.analysis.figures.window import Span, Window
from swimlane.analysis.placed import OtherRuns, Placed
from swimlane.analysis.ranks.group import RankGroup
from swimlane.analysis.ranks.side_by_side import RankComparison
from swimlane.analysis.ranks.waiting import NO_WAITING, UnmeasuredWait, Wait, Waiting, waiting_of
from swimlane.analysis.schedule.critical_path import ObservedPath, observed_path
from swimlane.analysis.schedule.holds import ring_anchor
from swimlane.analysis.schedule.occupancy import Occupancy, occupancy
from swimlane.analysis.schedule.replay import task_slack
from swimlane.analysis.simulation.advice import Advice, AdviceBasis, Guidance, guidance_for
from swimlane.analysis.simulation.changes.change import Changes
from swimlane.analysis.simulation.leverage import Leverage, leverage_of
from swimlane.analysis.simulation.what_if import WhatIf, what_if
from swimlane.analysis.stretches.outline import outline_of
from swimlane.analysis.units import us
from swimlane.model.columns import count
from swimlane.model.findings import Finding

_Value = TypeVar("_Value")


class figure(cached_property[_Value]):
    """A cached property that is also a key of `analyze --json`."""


class Inquiry(Struct, frozen=True, kw_only=True):
    """The capture around the launch, and what the user asks besides."""

    launches: Sequence[Placed] = ()
    other_runs: OtherRuns | None = None
    group: RankGroup | None = None
    ranks: RankComparison | None = None
    findings: list[Finding] = []
    what_if: Changes = ()
    task: str | int | None = None


class WindowSpan(Struct, frozen=True):
    start_us: float
    end_us: float
    layer: int | None


class Analysis:
    """`schedule` holds the rows that the figures describe: in a window, clipped to it. `whole` holds the launch's."""

    def __init__(self, placed: Placed, span: Span | None = None, inquiry: Inquiry | None = None) -> None:
        self.placed = placed
        self.inquiry = inquiry or Inquiry(launches=[placed])
        self.whole = placed.schedule
        self._span = span
        self._window = Window(self.whole, span.since, span.until) if span else None
        self.schedule = self._window.schedule if self._window else self.whole
        self._account = WindowAccount(self._window) if self._window else Account(self.whole)

    @classmethod
    def figure_types(cls) -> dict[str, Any]:
        declared = {name: member for name, member in vars(cls).items() if isinstance(member, figure)}
        return {name: get_type_hints(member.func)["return"] for name, member in declared.items()}

    # What is described

    @figure
    def launch(self) -> int:
        return self.placed.launch.number

    @figure
    def rank(self) -> str | None:
        return self.placed.rank or None

    @figure
    def window(self) -> WindowSpan | None:
        return WindowSpan(us(self._span.since), us(self._span.until), self._span.layer) if self._span else None

    @figure
    def rows(self) -> int:
        return len(self.schedule.launch.rows)

    @figure
    def tasks(self) -> int:
        return count(self.schedule.launch.timed)

    # How far it can be trusted. A window is as sound as its launch.

    @cached_property
    def trust(self) -> Trust:
        return replace(trust_of(self.whole), waits_for_ranks=self.hiding_wait is not None)

    @figure
    def graph_coverage(self) -> float | None:
        return graph_coverage(self.whole.launch) if trust_of(self.whole).tells_idle_time else None

    @figure
    def findings(self) -> list[Finding]:
        return self.inquiry.findings

    @cached_property
    def waiting(self) -> Waiting:
        """For other ranks, within the span."""
        stretch = (self._span.since, self._span.until) if self._span else None
        return waiting_of(self.inquiry.group, self.placed, stretch) if self.inquiry.group else NO_WAITING

    @cached_property
    def hiding_wait(self) -> Wait | UnmeasuredWait | None:
        """The wait for other ranks that hides the limit, if one does."""
        if self.waiting is NO_WAITING:
            return None
        on_path = {each.kernel: each.critical_us or 0 for each in self.kernels}
        return self.waiting.why_hidden(self._account.shape_lead_us, on_path, self.makespan_us)

    # The time, and what limits it

    @figure
    def makespan_us(self) -> float | None:
        """A window's is its length."""
        return us(self.schedule.makespan) if len(self.whole.launch.rows) else None

    @figure
    def idle_us(self) -> float | None:
        """In which no core at all runs a kernel."""
        is_told = trust_of(self.whole).tells_idle_time and len(self.whole.launch.rows)
        return us(time_all_idle(self.schedule)) if is_told else None

    @figure
    def utilization(self) -> Utilization:
        return utilization(self.schedule)

    @figure
    def limit(self) -> Limit:
        return "unknown" if self.trust.waits_for_ranks else self._account.limit

    @figure
    def ledger(self) -> Ledger | None:
        return None if self.trust.waits_for_ranks else self._account.ledger

    @figure
    def bounds(self) -> Bounds:
        return self._account.bounds

    @cached_property
    def shape_cause(self) -> ShapeCause:
        """The evidence for the ledger's `shape_us`; there must be a ledger."""
        return shape_cause(self._account.program, self.bounds.ideal_us or 0)

    @cached_property
    def orchestrator_stalls(self) -> bool:
        """Whether it seems to wait for room in a ring: the evidence for the ledger's `submission_us`."""
        return bool((ring_anchor(self._account.program) >= 0).any())

    # Where the time goes

    @cached_property
    def _path(self) -> ObservedPath | None:
        """In a window, the part of the whole run's path that lies in it."""
        if self._window:
            return self._window.path
        return observed_path(self.whole) if trust_of(self.whole).tells_path and self.rows else None

    @figure
    def critical_path(self) -> CriticalPath:
        return path_figures(self.whole, self._path, self.schedule.makespan) if self._path else CriticalPath()

    @cached_property
    def uneven_on_path(self) -> UnevenKernel | None:
        return most_uneven_on_path(self.whole, self._path) if self._path else None

    @figure
    def static_path(self) -> StaticChain | None:
        return static_chain(self.whole) if self._path and not self._window else None

    @figure
    def stages(self) -> list[Stage]:
        return stage_figures(self.whole, self._window.stages if self._window else outline_of(self.whole).stages)

    @figure
    def layers(self) -> LayerFigures | None:
        """Of a window, those that lie wholly in it."""
        return layer_figures(self.whole, outline_of(self.whole).layers, self._window.layers if self._window else None)

    @figure
    def kernels(self) -> list[KernelCost]:
        """Slack is always that in the whole run."""
        slack = task_slack(self.whole) if self._path else None
        return kernel_costs_in(self._window, slack) if self._window else kernel_costs(self.whole, self._path, slack)

    @property
    def working_kernels(self) -> list[KernelCost]:
        """Without those whose time is waiting for other ranks, which is nothing to tune."""
        return [each for each in self.kernels if each.family not in self.waiting.families]

    @figure
    def cores(self) -> list[CoreUse]:
        return core_uses(self.schedule)

    @figure
    def idle_gaps(self) -> list[IdleGap]:
        return largest_idle_gaps(self.whole, self.schedule.run_start, self.schedule.run_end)

    @cached_property
    def _occupancy(self) -> Occupancy | None:
        """What is ready in a window depends on what ran before it."""
        state = occupancy(self.whole)
        if state and self._window:
            return replace(state, time=np.clip(state.time, self._window.since, self._window.until))
        return state

    @figure
    def overhead(self) -> Overhead:
        return overhead_shares(self.schedule, self._occupancy)

    @figure
    def scheduler(self) -> SchedulerFigures:
        figures = scheduler_figures(self.schedule, self._occupancy)
        if not self._window:
            return figures
        # Loops are counted from the run's start, and edges cross the window's ends.
        threads = [replace(thread, loops=None, mean_loop_us=None) for thread in figures.threads]
        return replace(figures, threads=threads, fan_in=None, fan_out=None)

    @figure
    def task(self) -> TaskStory | None:
        """In a window, a kernel's name means one of its tasks there."""
        if self.inquiry.task is None:
            return None
        return explain_task(self.whole, self.inquiry.task, self._window.row if self._window else None)

    # What to change. Only a whole run can be simulated.

    @cached_property
    def _can_be_changed(self) -> bool:
        """Whether the capture shows what a shorter kernel would do to the run."""
        return not self._window and bool(self.makespan_us) and self.trust.tells_causes and not self.hiding_wait

    @cached_property
    def _guidance(self) -> Guidance:
        if not self._can_be_changed or self.waiting.is_notable:  # then no change gains over its whole range
            return Guidance()
        launches = [*self.inquiry.launches, *(self.inquiry.other_runs.launches if self.inquiry.other_runs else ())]
        others = (each.schedule for each in launches if each.rank == self.placed.rank)
        return guidance_for(self.whole, (each for each in others if each is not self.whole), self.waiting.families)

    @figure
    def leverage(self) -> list[Leverage]:
        """Without the kernels whose time is waiting for other ranks, as is `advice`."""
        return leverage_of(self.whole, self.waiting.families) if self._can_be_changed else []

    @figure
    def advice(self) -> list[Advice]:
        return self._guidance.advice

    @figure
    def advice_basis(self) -> AdviceBasis | None:
        return self._guidance.basis

    @property
    def is_too_long_for_advice(self) -> bool:
        return self._guidance.is_too_long

    @figure
    def what_if(self) -> WhatIf | None:
        if not self.inquiry.what_if or self._window:
            return None
        return what_if(self.whole, self.inquiry.what_if, waits_for_peers=self.waiting.is_notable)

    # The rest of the capture

    @figure
    def launches(self) -> list[LaunchBrief]:
        """A window is of one launch."""
        return [self._brief_of_window()] if self._window else briefs_of(self.inquiry.launches)

    @figure
    def ranks(self) -> RankComparison | None:
        return None if self._window else self.inquiry.ranks

    def _brief_of_window(self) -> LaunchBrief:
        return LaunchBrief(
            launch=self.launch,
            rank=self.rank,
            run_epoch=self.placed.launch.epoch,
            rows=self.rows,
            makespan_us=self.makespan_us,
            utilization=self.utilization,
            bounds=SimpleBounds(self._account.work_us, self._account.dependency_us),
            critical_compute_us=us(self._path.compute.sum()) if self._path else None,
            critical_wait_us=us(np.diff(self._path.waits).sum()) if self._path else None,
        )
