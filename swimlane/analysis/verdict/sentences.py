"""The answer in sentences, each made from figures that the report also prints."""

from collections.abc import Iterator

from swimlane.analysis.checks.doubts import doubts_about
from swimlane.analysis.figures.launch_figures import LaunchFigures
from swimlane.analysis.figures.ledger import Ledger
from swimlane.analysis.schedule.critical_path import CAUSES
from swimlane.analysis.schedule.holds import submission_anchor
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.simulation.advice.guidance import first_step
from swimlane.analysis.verdict.shape import shape_evidence
from swimlane.model.names import UNKNOWN_KERNEL

_NOTABLE_IMBALANCE = 1.5
_NOTABLE_PART = 0.2  # of the makespan
_NOTABLE_WAITS = 0.05


def verdict(figures: LaunchFigures, schedule: Schedule) -> list[str]:
    """Doubts come first, since all else rests on the rows and the graph."""
    if not figures.makespan_us:
        return ["No kernel took any time, so there is nothing to explain."]
    return list(_Wording(figures, schedule, figures.makespan_us).sentences())


class _Wording:
    def __init__(self, figures: LaunchFigures, schedule: Schedule, makespan_us: float) -> None:
        self._figures = figures
        self._schedule = schedule
        self._makespan_us = makespan_us
        self._subject = "the window" if figures.window else "the run"
        if figures.window and figures.window.layer is not None:
            self._subject = f"layer {figures.window.layer}"
        self._run = f"{self._subject.capitalize()} takes {makespan_us:.2f} us"

    def sentences(self) -> Iterator[str]:
        figures, doubts = self._figures, doubts_about(self._schedule)
        yield from doubts.about_rows
        yield from doubts.about_graph
        if figures.ledger:
            yield from self._limit(figures.ledger)
            yield from self._unseen_cores()
            yield self._bracket()
            yield from self._waits(figures.ledger)
        elif figures.limit == "work":
            yield self._limited_by_work()
            yield from self._unseen_cores()
        elif doubts.about_rows or doubts.about_graph:
            yield f"{self._run}, and this capture cannot tell what limits it. By its records, {self._busy_cores()}."
        elif figures.window and self._schedule.launch.has_graph:
            yield f"{self._run}, and {self._busy_cores()}. It holds too few whole tasks to tell what limits it."
            yield from self._waits(None)
        else:
            yield f"There is no dependency graph, so this capture cannot tell what limits the run. {self._run}."
            yield f"Only a graph can tell why {self._busy_cores()}."
        yield from self._kernel()

    def _limit(self, ledger: Ledger) -> Iterator[str]:
        """The largest part of the ledger, then the others that are large."""
        limited = f"{self._run} and is limited by"
        match self._figures.limit:
            case "work":
                yield self._limited_by_work()
            case "shape":
                yield f"{limited} the shape of its program: {self._shape()}, and {self._busy_cores()}."
            case "submission":
                yield f"{limited} the submission of its tasks: {self._submission(ledger)}."
            case _:
                yield f"{limited} scheduling: {self._scheduling(ledger)}."
        for part, time in ledger.largest_first()[1:]:
            if time < _NOTABLE_PART * self._makespan_us:
                break
            if part == "shape":
                yield f"Its shape costs {self._share(time)}; above all, {self._shape()}."
            elif part == "submission":
                yield f"Submission matters too: {self._submission(ledger)}."

    def _limited_by_work(self) -> str:
        needed = f"the work alone takes {self._figures.bounds.work_us:.2f} us"
        return f"{self._run} and is limited by the amount of work: {self._busy_cores()}, so {needed}."

    def _unseen_cores(self) -> Iterator[str]:
        """A run that fills whole clusters has most likely used the chip; any other has surely left cores unused."""
        launch = self._schedule.launch
        if self._figures.limit == "work" and not launch.tells_launched_cores and not launch.cluster_count:
            yield "The file does not list idle cores. If many were launched, the limit is the program's shape instead."

    def _busy_cores(self) -> str:
        bounds = self._figures.bounds
        size = sum(core.core_type == bounds.work_core_type for core in self._figures.cores)
        name = str(bounds.work_core_type).upper()
        cores = f"the {name} core" if size == 1 else f"the {size} {name} cores"
        if not self._schedule.launch.tells_launched_cores:
            cores += " that ran anything"
        return f"{cores} {'is' if size == 1 else 'are'} {(bounds.work_us or 0) / self._makespan_us:.1%} busy"

    def _shape(self) -> str:
        return shape_evidence(self._schedule, self._figures.bounds.ideal_us or 0)

    def _submission(self, ledger: Ledger) -> str:
        shorter = f"{self._share(ledger.submission_us)} shorter"
        gain = f"{self._subject} would be {shorter} if the orchestrator were always ahead"
        if (submission_anchor(self._schedule) >= 0).any():
            return f"{gain}; it seems to stall until earlier tasks end, as with a full ring"
        return gain

    def _scheduling(self, ledger: Ledger) -> str:
        evidence = f"{self._share(ledger.scheduling_us)} are lost to delays between kernels and to their placement"
        idle = (self._figures.idle_us or 0) / self._makespan_us
        if idle >= _NOTABLE_WAITS:
            evidence += f", and for {idle:.0%} of {self._subject} no core works at all"
        return evidence

    def _bracket(self) -> str:
        bounds, ledger = self._figures.bounds, self._figures.ledger
        least = self._makespan_us - (bounds.ideal_us or 0)
        most = bounds.max_saving_us or 0
        saver = "A perfect scheduler and orchestrator" if ledger and ledger.submission_us else "A perfect scheduler"
        if f"{least:.2f}" == f"{most:.2f}":
            return f"{saver} would save {self._share(most)}."
        return f"{saver} would save at least {self._share(least)}, and at most {self._share(most)}."

    def _waits(self, ledger: Ledger | None) -> Iterator[str]:
        path, launch = self._figures.critical_path, self._schedule.launch
        if not path.waits_us or not path.wait_us or path.wait_us < _NOTABLE_WAITS * self._makespan_us:
            return
        waits = f"The critical path waits for {self._share(path.wait_us)}"
        cause = max(path.waits_us, key=path.waits_us.__getitem__)
        longest = max(path.steps, key=lambda step: step.wait_us)
        if ledger and cause == "not_submitted" and 2 * ledger.submission_us < path.waits_us[cause]:
            yield (
                f"{waits}. Of that, {path.waits_us[cause]:.2f} us are for submissions, but other chains run so close "
                f"behind that submitting earlier would gain only {ledger.submission_us:.2f} us."
            )
        elif cause != "unattributed":
            yield f"{waits}; the largest cause is '{CAUSES[cause]}', with {path.waits_us[cause]:.2f} us."
        else:
            yield f"{waits}, in gaps of up to {longest.wait_us:.2f} us (before {longest.kernel})."
        if self._figures.scheduler.head is None:
            yield "A capture at level 2 would explain them, and level 4 would tell if tasks were submitted late."
        unexplained = sum(longest.waits_us.get(each, 0) for each in ("not_dispatched", "unattributed"))
        if (
            unexplained >= _NOTABLE_PART * self._makespan_us
            and 2 * unexplained > path.wait_us
            and not len(launch.phases)
        ):
            yield (
                f"Most of that is one gap, before {longest.kernel}. If it is an asynchronous transfer or a late "
                "submission, no scheduler can save it; level 4 would tell."
            )

    def _kernel(self) -> Iterator[str]:
        figures = self._figures
        named = [kernel for kernel in figures.kernels if kernel.kernel != UNKNOWN_KERNEL]
        if not named:
            return
        family = figures.tuning[0].family if figures.tuning else named[0].family
        for kernel in named:
            if kernel.family == family and (kernel.mix_imbalance or 0) >= _NOTABLE_IMBALANCE:
                yield f"The AIV halves of {kernel.kernel} differ by a factor of up to {kernel.mix_imbalance:.2f}."
        if figures.advice_basis:
            yield first_step(figures.advice, figures.advice_basis, figures.limit)
        elif named[0].busy_share:
            yield f"{named[0].kernel} is the busiest kernel, with {named[0].busy_share:.1%} of all kernel time."

    def _share(self, time_us: float) -> str:
        return f"{time_us:.2f} us ({time_us / self._makespan_us:.1%})"
