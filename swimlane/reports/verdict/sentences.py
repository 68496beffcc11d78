"""The answer in sentences, each made from figures that the report also prints."""

from collections.abc import Iterator

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.figures.ledger import Ledger
from swimlane.analysis.figures.shape import Flaw, ShapeCause
from swimlane.analysis.schedule.chip import fills_clusters
from swimlane.analysis.schedule.critical_path import CAUSES
from swimlane.model.names import UNKNOWN_KERNEL
from swimlane.model.values import Count, Number, Share, Text, Time, Words, time_with_share
from swimlane.reports.verdict.advice import first_step
from swimlane.reports.verdict.doubts import doubt_sentence
from swimlane.reports.verdict.ranks import among_ranks

# The verdict is a few sentences, so it leaves to the tables whatever is smaller than these.
_NOTABLE_IMBALANCE = 1.5  # the longer AIV half over the shorter: one core then idles for a third of the block
_NOTABLE_PART = 0.2  # of the makespan, for a part of the ledger that is not the limit, or for a single gap
_NOTABLE_WAITS = 0.05  # of the makespan; every run has some waits, from its hand-overs alone

_SHAPES = {
    Flaw.NO_SINGLE_KERNEL: "too few blocks are ready at a time, or they do not divide evenly among the cores",
    Flaw.TRANSFER: "the consumers of {kernel} wait {time} for its asynchronous transfer",
    Flaw.GUESSED_TRANSFER: (
        "the consumers of {kernel} wait at least {time} for an asynchronous transfer of one of their producers"
    ),
    Flaw.SERIAL_TASKS: "{tasks} of {kernel} wait for each other in a chain",
    Flaw.FEW_BLOCKS: "{kernel} runs {blocks} on {cores} for {time}",
    Flaw.PARTIAL_WAVE: "{kernel} runs {blocks} on {cores}, so its {wave} wave is only {filled} full",
    Flaw.UNEVEN_BLOCKS: "the longest block of {kernel} takes {imbalance} times the mean",
    Flaw.OTHER_CORES_WAIT: "the {busiest_type} cores have to wait while {kernel} runs on {cores}",
}


def verdict(analysis: Analysis) -> list[Text]:
    """Doubts come first, since all else rests on the rows and the graph."""
    if not analysis.makespan_us:
        return [Text("No kernel took any time, so there is nothing to explain.")]
    alone = _Wording(analysis, analysis.makespan_us).sentences()
    causes = analysis.ranks.late_causes if analysis.ranks else []
    sentences = among_ranks(alone, analysis.waiting, causes, analysis.hiding_wait, analysis.ledger is not None)
    return [*map(doubt_sentence, analysis.trust.doubts), *sentences]


class _Wording:
    def __init__(self, analysis: Analysis, makespan_us: float) -> None:
        self._analysis = analysis
        self._trust = analysis.trust
        self._makespan_us = makespan_us
        self._subject = "the window" if analysis.window else "the run"
        if analysis.window and analysis.window.layer is not None:
            self._subject = f"layer {analysis.window.layer}"
        self._takes = Text("{} takes {}", self._subject.capitalize(), Time(makespan_us))

    def sentences(self) -> Iterator[Text]:
        analysis, takes, busy = self._analysis, self._takes, self._busy_cores()
        if analysis.ledger:
            yield from self._limit(analysis.ledger)
            yield from self._unseen_cores()
            yield self._bracket(analysis.ledger)
            yield from self._waits()
        elif analysis.limit == "work":
            yield self._limited_by_work()
            yield from self._unseen_cores()
        elif self._trust.doubts:
            yield Text("{}, and this capture cannot tell what limits it. By its records, {}.", takes, busy)
        elif self._trust.has_graph:
            yield Text("{}, and {}. It holds too few whole tasks to tell what limits it.", takes, busy)
            yield from self._waits()
        else:
            yield Text("There is no dependency graph, so this capture cannot tell what limits the run. {}.", takes)
            yield Text("Only a graph can tell why {}.", busy)
        yield from self._kernel()

    def _limit(self, ledger: Ledger) -> Iterator[Text]:
        """The largest part of the ledger, then the others that are large."""
        limited = self._takes + " and is limited by"
        match self._analysis.limit:
            case "work":
                yield self._limited_by_work()
            case "shape":
                shape = _shape(self._analysis.shape_cause)
                yield Text("{} the shape of its program: {}, and {}.", limited, shape, self._busy_cores())
            case "submission":
                yield Text("{} the submission of its tasks: {}.", limited, self._submission(ledger))
            case _:
                yield Text("{} scheduling: {}.", limited, self._scheduling(ledger))
        for part, time in ledger.largest_first()[1:]:
            if time < _NOTABLE_PART * self._makespan_us:
                break
            if part == "shape":
                yield Text("Its shape costs {}; above all, {}.", self._share(time), _shape(self._analysis.shape_cause))
            elif part == "submission":
                yield Text("Submission matters too: {}.", self._submission(ledger))

    def _limited_by_work(self) -> Text:
        return Text(
            "{takes} and is limited by the amount of work: {busy}, so the work alone takes {work}.",
            takes=self._takes,
            busy=self._busy_cores(),
            work=Time(self._analysis.bounds.work_us),
        )

    def _unseen_cores(self) -> Iterator[Text]:
        """A run that fills whole clusters has most likely used the chip; any other has surely left cores unused."""
        may_hide_cores = not self._trust.lists_idle_cores and not fills_clusters(self._analysis.whole.launch)
        if self._analysis.limit == "work" and may_hide_cores:
            yield Text(
                "The file does not list idle cores. If many were launched, the limit is the program's shape instead."
            )

    def _busy_cores(self) -> Text:
        bounds = self._analysis.bounds
        size = sum(core.core_type == bounds.work_core_type for core in self._analysis.cores)
        name = str(bounds.work_core_type).upper()
        cores = f"the {name} core" if size == 1 else f"the {size} {name} cores"
        if not self._trust.lists_idle_cores:
            cores += " that ran anything"
        share = Share((bounds.work_us or 0) / self._makespan_us)
        return Text("{} {} {} busy", cores, "is" if size == 1 else "are", share)

    def _submission(self, ledger: Ledger) -> Text:
        shorter = self._share(ledger.submission_us)
        gain = Text("{} would be {} shorter if the orchestrator were always ahead", self._subject, shorter)
        if self._analysis.orchestrator_stalls:
            return gain + "; it seems to stall until earlier tasks end, as with a full ring"
        return gain

    def _scheduling(self, ledger: Ledger) -> Text:
        lost = Text("{} are lost to delays between kernels and to their placement", self._share(ledger.scheduling_us))
        idle = (self._analysis.idle_us or 0) / self._makespan_us
        if idle < _NOTABLE_WAITS:
            return lost
        return Text("{}, and for {} of {} no core works at all", lost, Share(idle, decimals=0), self._subject)

    def _bracket(self, ledger: Ledger) -> Text:
        least = self._makespan_us - (self._analysis.bounds.ideal_us or 0)
        most = self._analysis.bounds.max_saving_us or 0
        saver = "A perfect scheduler and orchestrator" if ledger.submission_us else "A perfect scheduler"
        if str(Time(least)) == str(Time(most)):
            return Text("{} would save {}.", saver, self._share(most))
        return Text("{} would save at least {}, and at most {}.", saver, self._share(least), self._share(most))

    def _waits(self) -> Iterator[Text]:
        path, ledger = self._analysis.critical_path, self._analysis.ledger
        if not path.waits_us or not path.wait_us or path.wait_us < _NOTABLE_WAITS * self._makespan_us:
            return
        waits = Text("The critical path waits for {}", self._share(path.wait_us))
        cause, cause_us = max(path.waits_us.items(), key=lambda each: each[1])
        longest = max(path.steps, key=lambda step: step.wait_us)
        if ledger and cause == "not_submitted" and 2 * ledger.submission_us < cause_us:
            yield Text(
                "{waits}. Of that, {time} are for submissions, but other chains run so close behind that submitting "
                "earlier would gain only {gain}.",
                waits=waits,
                time=Time(cause_us),
                gain=Time(ledger.submission_us),
            )
        elif cause != "unattributed":
            yield Text("{}; the largest cause is '{}', with {}.", waits, CAUSES[cause], Time(cause_us))
        else:
            yield Text("{}, in gaps of up to {} (before {}).", waits, Time(longest.wait_us), longest.kernel)
        if not self._trust.has_dispatch_stamps:
            yield Text("A capture at level 2 would explain them, and level 4 would tell if tasks were submitted late.")
        unexplained = sum(longest.waits_us.get(each, 0) for each in ("not_dispatched", "unattributed"))
        is_one_gap = unexplained >= _NOTABLE_PART * self._makespan_us and 2 * unexplained > path.wait_us
        if is_one_gap and not self._trust.has_phases:
            yield Text(
                "Most of that is one gap, before {}. If it is an asynchronous transfer or a late submission, "
                "no scheduler can save it; level 4 would tell.",
                longest.kernel,
            )

    def _kernel(self) -> Iterator[Text]:
        """A kernel whose time is waiting for other ranks is nothing to tune."""
        analysis = self._analysis
        named = [
            each
            for each in analysis.kernels
            if each.kernel != UNKNOWN_KERNEL and each.family not in analysis.waiting.families
        ]
        if not named:
            return
        busiest = named[0]
        family = analysis.tuning[0].family if analysis.tuning else busiest.family
        for each in named:
            if each.family == family and (each.mix_imbalance or 0) >= _NOTABLE_IMBALANCE:
                factor = Number(each.mix_imbalance)
                yield Text("The AIV halves of {} differ by a factor of up to {}.", each.kernel, factor)
        if analysis.advice_basis:
            yield first_step(analysis.advice, analysis.advice_basis, analysis.limit)
        elif busiest.busy_share:
            yield Text(
                "{} is the busiest kernel, with {} of all kernel time.", busiest.kernel, Share(busiest.busy_share)
            )

    def _share(self, time_us: float) -> Words:
        return time_with_share(time_us, self._makespan_us)


def _shape(cause: ShapeCause) -> Text:
    return Text(
        _SHAPES[cause.flaw],
        kernel=cause.kernel,
        time=Time(cause.time_us),
        tasks=Count(cause.tasks, "task"),
        blocks=Count(cause.blocks, "block"),
        cores=Count(cause.cores, f"{cause.core_type.upper()} core"),
        wave="second" if cause.blocks < 2 * cause.cores else "last",
        filled=f"{cause.blocks % cause.cores}/{cause.cores}" if cause.cores else "",
        imbalance=Number(cause.imbalance, decimals=1),
        busiest_type=cause.busiest_type.upper(),
    )
