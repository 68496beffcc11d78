"""The answer in a few sentences: the limit, what is at stake, and the first thing to try. Each is said once."""

from collections.abc import Iterator, Mapping

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.figures.kernels import KernelCost
from swimlane.analysis.figures.ledger import Ledger
from swimlane.analysis.figures.shape import Flaw, ShapeCause
from swimlane.analysis.schedule.chip import fills_clusters
from swimlane.analysis.schedule.critical_path import CAUSES, main_cause
from swimlane.analysis.simulation.advice import AdviceBasis
from swimlane.analysis.simulation.model import Fit
from swimlane.model.names import UNKNOWN_KERNEL
from swimlane.model.values import Count, Number, Share, Subcommand, Text, Time, Words, joined, listed, time_with_share
from swimlane.reports.verdict.advice import first_to_try
from swimlane.reports.verdict.doubts import doubt_sentence
from swimlane.reports.verdict.prediction import misfit_sentence
from swimlane.reports.verdict.ranks import among_ranks

# The verdict is a few sentences, so it leaves to the tables whatever is smaller than these.
_NOTABLE_IMBALANCE = 1.5  # the longer AIV half over the shorter: one core then idles for a third of the block
_NOTABLE_PART = 0.25  # of the makespan, for a part of the ledger that is not the limit
_NOTABLE_GAP = 0.2  # of the makespan
_NOTABLE_LEVERAGE = 0.3  # percent; below it, a kernel that took no time at all would hardly show beside the jitter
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
    doubts = list(map(doubt_sentence, analysis.trust.doubts))
    if not analysis.makespan_us:
        return [*doubts, Text("No recorded kernel took any time, so there is nothing to explain.")]
    alone = _Wording(analysis, analysis.makespan_us).sentences()
    causes = analysis.ranks.late_causes if analysis.ranks else []
    sentences = among_ranks(alone, analysis.waiting, causes, analysis.hiding_wait, analysis.ledger is not None)
    return [*doubts, *sentences]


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
            yield from self._guessed_read(analysis.ledger)
            yield from self._at_stake(analysis.ledger)
            yield from self._one_gap()
        elif analysis.limit == "work":
            yield self._limited_by_work()
            yield from self._unseen_cores()
        elif not self._trust.tells_idle_time:
            yield Text("{}, and this capture cannot tell what limits it, or how busy the cores were.", takes)
        elif self._trust.doubts:
            yield Text("{}, and this capture cannot tell what limits it. By its records, {}.", takes, busy)
        elif self._trust.pmu_on:
            yield Text("{} with counters on, which slow every hand-over, and {}.", takes, busy)
            graph = "" if self._trust.has_graph else ", and with its dependency graph,"
            yield Text("Capture it without counters{} to see what limits it.", graph)
        elif self._trust.has_graph:
            yield Text("{}, and {}. It holds too few whole tasks to tell what limits it.", takes, busy)
            yield from self._waits()
        else:
            yield Text("There is no dependency graph, so this capture cannot tell what limits the run. {}.", takes)
            yield Text("Only a graph can tell why {}.", busy)
        yield from self._kernel()

    def _limit(self, ledger: Ledger) -> Iterator[Text]:
        limited = self._takes + " and is limited by"
        match self._analysis.limit:
            case "work":
                yield self._limited_by_work()
            case "shape":
                shape = _shape(self._analysis.shape_cause)
                yield Text("{} the shape of its program: {}, and {}.", limited, shape, self._busy_cores())
            case "submission":
                yield Text("{} the submission of its tasks: {}.", limited, self._submission(ledger))
            case _ if self._may_be_submission:
                yield Text(
                    "{} scheduling or by late submissions, which only a capture at level 4 tells apart{}.",
                    limited,
                    self._all_idle(),
                )
            case _:
                yield Text("{} scheduling, the delays and placement of its kernels{}.", limited, self._all_idle())

    def _at_stake(self, ledger: Ledger) -> Iterator[Text]:
        """What the limit costs, and any other large part. Work is not a loss, and submission's cost has been said."""
        limit = self._analysis.limit
        is_told = {
            part: part == limit or time >= _NOTABLE_PART * self._makespan_us for part, time in ledger.largest_first()
        }
        if limit == "shape":
            yield Text("That shape costs {}.", self._share(ledger.shape_us))
        elif is_told["shape"]:
            shape = _shape(self._analysis.shape_cause)
            yield Text("Its shape costs {}; above all, {}.", self._share(ledger.shape_us), shape)
        if is_told["submission"] and limit != "submission":
            yield Text("Submission matters too: {}.", self._submission(ledger))
        if self._trust.pmu_on:
            yield Text("Counters were on, and slow every hand-over, so the waits are not the scheduler's.")
        elif is_told["scheduling"] or (limit == "work" and not is_told["shape"]):
            yield self._perfect_scheduler(ledger)

    def _limited_by_work(self) -> Text:
        return Text("{takes} and is limited by the amount of work: {busy}.", takes=self._takes, busy=self._busy_cores())

    def _unseen_cores(self) -> Iterator[Text]:
        """A run that fills whole clusters has most likely used the chip; any other has surely left cores unused."""
        may_hide_cores = not self._trust.lists_idle_cores and not fills_clusters(self._analysis.whole.launch)
        if self._analysis.limit == "work" and may_hide_cores:
            yield Text(
                "The file does not list idle cores. If many were launched, the limit is the program's shape instead."
            )

    def _guessed_read(self, ledger: Ledger) -> Iterator[Text]:
        """Said only if the limit may rest on it: the pause would move from another part to submission."""
        guessed = [each for each in self._analysis.critical_path.value_reads if each.is_guess]
        pause = sum(each.end_us - each.start_us for each in guessed)
        limit, limit_us = ledger.largest_first()[0]
        if guessed and limit != "submission" and ledger.submission_us + pause > limit_us - pause * (limit != "work"):
            yield Text(
                "That assumes that the orchestrator pauses for {} to read a value of {}. If it reads none, the limit "
                "may be submission.",
                Time(pause),
                listed(dict.fromkeys(each.kernel for each in guessed)),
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

    @property
    def _may_be_submission(self) -> bool:
        """Without the orchestrator's records, a late submission looks like a task that nobody dispatched."""
        ledger = self._analysis.ledger
        if self._trust.has_submissions or ledger is None:
            return False
        return 2 * _unexplained(self._analysis.critical_path.waits_us or {}) > ledger.scheduling_us

    def _all_idle(self) -> Words:
        idle = (self._analysis.idle_us or 0) / self._makespan_us
        if idle < _NOTABLE_WAITS:
            return ""
        return Text(": for {} of {} no core works at all", Share(idle, decimals=0), self._subject)

    def _perfect_scheduler(self, ledger: Ledger) -> Text:
        least = self._makespan_us - (self._analysis.bounds.ideal_us or 0)
        most = self._analysis.bounds.max_saving_us or 0
        with_orchestrator = ledger.submission_us or self._may_be_submission
        saver = "A perfect scheduler and orchestrator" if with_orchestrator else "A perfect scheduler"
        low, high = Share(least / self._makespan_us), Share(most / self._makespan_us)
        if str(low) == str(high):
            return Text("{} would save {}.", saver, self._share(most))
        return Text("{} would save {} to {} of that time.", saver, low, high)

    def _waits(self) -> Iterator[Text]:
        path = self._analysis.critical_path
        if not path.waits_us or not path.wait_us or path.wait_us < _NOTABLE_WAITS * self._makespan_us:
            return
        waits = Text("The critical path waits for {}", self._share(path.wait_us))
        cause, cause_us = main_cause(path.waits_us)
        if cause == "unattributed":
            yield waits + "."
        else:
            yield Text("{}; the largest cause is '{}', with {}.", waits, CAUSES[cause], Time(cause_us))

    def _one_gap(self) -> Iterator[Text]:
        path = self._analysis.critical_path
        if self._trust.has_phases or not path.wait_us:
            return
        longest = max(path.steps, key=lambda step: step.wait_us)
        gap = _unexplained(longest.waits_us)
        if gap >= _NOTABLE_GAP * self._makespan_us and 2 * gap > path.wait_us:
            yield Text(
                "Most of the waiting is one gap, before {}. If it is an asynchronous transfer, no scheduler can "
                "save it; level 3 would tell.",
                longest.kernel,
            )

    def _kernel(self) -> Iterator[Text]:
        analysis = self._analysis
        own = analysis.working_kernels
        if analysis.advice_basis:
            yield from self._first_step(analysis.advice_basis)
        elif own:
            yield from self._busiest(own[0])
        if analysis.is_too_long_for_advice:
            simulate = Subcommand("simulate")
            yield Text("The run is too long for advice, with no quiet place to cut it. {} tries one change.", simulate)
        family = next((each.kernel for each in analysis.leverage), own[0].family if own else None)
        for each in own:
            if each.family == family != UNKNOWN_KERNEL and (each.mix_imbalance or 0) >= _NOTABLE_IMBALANCE:
                factor = Number(each.mix_imbalance)
                yield Text("The AIV halves of {} differ by a factor of up to {}.", each.kernel, factor)

    def _first_step(self, basis: AdviceBasis) -> Iterator[Text]:
        """The best change to the structure, or else the kernel to tune."""
        analysis = self._analysis
        if analysis.advice:
            is_unsure = analysis.limit == "scheduling" and self._may_be_submission
            yield first_to_try(analysis.advice[0], "If it is scheduling, first try" if is_unsure else "First try")
            return
        words: list[Words] = []
        if not self._trust.pmu_on:  # with counters, most changes could not be tried
            misfit = misfit_sentence(Fit(basis.model_error_pct, basis.model_drift_pct)) + " So there is no advice."
            words.append("No change to the structure is worth trying." if basis.is_trusted else misfit)
        for best in analysis.leverage[:1]:
            is_worth_it = best.gain_pct >= _NOTABLE_LEVERAGE
            words.append(
                Text("Of the kernels, tune {} first.", best.kernel) if is_worth_it else "No one kernel matters much."
            )
        if words:
            yield joined(words, " ")

    def _busiest(self, kernel: KernelCost) -> Iterator[Text]:
        if not kernel.busy_share:
            return
        share, launch = Share(kernel.busy_share), self._analysis.schedule.launch
        if kernel.kernel != UNKNOWN_KERNEL:
            among = "" if kernel is self._analysis.kernels[0] else " apart from the collectives"
            yield Text("{} is the busiest kernel{}, with {} of all kernel time.", kernel.kernel, among, share)
        elif (launch.tasks.parent[launch.rows.task[launch.kernels.rows_named([UNKNOWN_KERNEL])]] >= 0).all():
            time = Time(kernel.busy_us)
            yield Text("{} of the kernel time ({}) is in nodes of sub-graphs, which have no names.", share, time)

    def _share(self, time_us: float) -> Words:
        return time_with_share(time_us, self._makespan_us)


def _unexplained(waits_us: Mapping[str, float | None]) -> float:
    return sum(waits_us.get(cause) or 0 for cause in ("not_dispatched", "unattributed"))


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
