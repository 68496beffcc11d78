"""Try the candidates of every kind of change in the model, and keep those that gain over their whole range."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec import Struct

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.row_groups import families_of
from swimlane.analysis.schedule.staging import misses_flags
from swimlane.analysis.simulation.changes.change import Candidate
from swimlane.analysis.simulation.changes.kinds import candidates
from swimlane.analysis.simulation.model import model_of, obstacle, submissions_of
from swimlane.analysis.simulation.prediction import LEAST_CHANGE, Prediction, may_gain, prediction_if_gain
from swimlane.analysis.simulation.sample import Sample, sample_of
from swimlane.analysis.simulation.trial import Trial, fit_of
from swimlane.analysis.simulation.unknowns import LIKELIEST, Submissions
from swimlane.model.errors import SwimlaneError

_MOST_SCREENED = 8  # candidates; each costs a run of the model
_MOST_ROWS_TRIED = 30_000  # in the sample of a run without quiet places; advice on these takes about ten seconds
_MOST_PIECES = 3  # savings do not add up, so a tuner tries a few and captures again; each costs up to ten more runs
_MOST_REPEATS = 4  # besides the launch itself; of five, a majority is no accident
_ODD_ROW = 2  # times the next longest row of its family

_Repeat = TypeVar("_Repeat")


class Proposal(NamedTuple):
    candidate: Candidate
    seen_in: int | None  # the length of the stretch that its evidence is about, unless that is the whole run


class Advice(Struct, frozen=True, eq=False):
    """A candidate that gains in the model."""

    candidate: Candidate
    prediction: Prediction
    seen_in: int | None  # as in `Proposal`
    odd_row: int | None  # the length of the one row on which the gain rests, unless repeats have borne it out

    @property
    def kind(self) -> str:
        return self.candidate.change.advice_kind

    @property
    def kernels(self) -> list[str]:
        return self.candidate.families


class AdviceBasis(Struct, frozen=True, kw_only=True):
    """How far the model behind `advice` is from the recorded run. Past 10%, there is no advice."""

    model_error_pct: float  # at the end of the run
    model_drift_pct: float  # on average along the way
    is_trusted: bool
    submissions: Submissions | None  # what they are taken to do; null if none is recorded
    whole_run: bool  # or else one stretch of each kind that a long run has
    misses_flags: bool  # the capture has no early-dispatch flags, and they may matter
    repeats: int  # the other launches of the program in which advice was tried too


class Guidance(Struct, frozen=True, kw_only=True):
    advice: list[Advice] = []
    basis: AdviceBasis | None = None
    is_too_long: bool = False  # and so nothing was tried


def guidance_for(run: Schedule, others: Iterable[Schedule], left_out: Collection[str]) -> Guidance:
    """`others` are the chip's other launches and runs. No advice is about the families that are `left_out`."""
    if obstacle(run) or trust_of(run).is_in_doubt:
        return Guidance()
    sample, repeats = sample_of(run), _repeats(run, others)
    if not _is_small_enough(sample):
        return Guidance(is_too_long=True)
    fit = fit_of(sample)
    basis = AdviceBasis(
        model_error_pct=fit.error_pct,
        model_drift_pct=fit.drift_pct,
        is_trusted=fit.is_trusted,
        submissions=submissions_of(run),
        whole_run=sample.is_whole,
        misses_flags=misses_flags(run),
        repeats=len(repeats),
    )
    if not fit.is_trusted:
        return Guidance(basis=basis)
    advice = islice(_gaining(_screened(run, _proposals(sample, left_out)), repeats), _MOST_PIECES)
    sure_first = sorted(advice, key=lambda each: (each.odd_row is not None, each.prediction.change))
    return Guidance(advice=sure_first, basis=basis)


def _proposals(sample: Sample, left_out: Collection[str]) -> list[Proposal]:
    """What any stretch suggests, by what it promises for the whole run."""
    hand_overs_are_usual = not trust_of(sample.run).pmu_on
    proposals: dict[tuple[str, ...], Proposal] = {}
    promise: dict[tuple[str, ...], float] = defaultdict(float)
    for stretch in sample.stretches:
        for each in candidates(model_of(stretch.schedule), left_out):
            if hand_overs_are_usual or each.against != "scheduling":
                arguments = tuple(each.change.arguments)
                proposals.setdefault(arguments, Proposal(each, None if sample.is_whole else stretch.schedule.makespan))
                promise[arguments] += stretch.share * each.promise / max(stretch.schedule.makespan, 1)
    best = sorted(promise, key=lambda arguments: -promise[arguments])[:_MOST_SCREENED]
    return [proposals[arguments] for arguments in best if promise[arguments] >= LEAST_CHANGE]


def _screened(run: Schedule, proposals: list[Proposal]) -> list[tuple[Proposal, Trial]]:
    """Those that gain in one run of the model; the largest gain first."""
    screened = []
    for proposal in proposals:
        with suppress(SwimlaneError):  # such as a fusion that would close a cycle
            trial = Trial(run, [proposal.candidate.change])
            if may_gain(trial, races=1):
                screened.append((proposal, trial))
    return sorted(screened, key=lambda each: each[1].change(LIKELIEST))


def _gaining(screened: list[tuple[Proposal, Trial]], repeats: Sequence[Schedule]) -> Iterator[Advice]:
    """Of two changes of one kind to one kernel, only the better is advice."""
    taken: set[tuple[str, str]] = set()
    for (candidate, seen_in), trial in screened:
        targets = {(candidate.change.option, family) for family in candidate.families}
        if targets & taken:
            continue
        prediction = _gain_in_whole_run(trial)
        if prediction and _holds_in_most(candidate, repeats):
            taken |= targets
            yield Advice(candidate, prediction, seen_in, None if repeats else _odd_row(candidate, prediction))


def _gain_in_whole_run(trial: Trial) -> Prediction | None:
    """Only what gains in the sample is held against the run, which takes long if the run is long."""
    with suppress(SwimlaneError):
        if prediction_if_gain(trial) and _is_small_enough((checked := trial.checked()).sample):
            return prediction_if_gain(checked)
    return None


def _is_small_enough(sample: Sample) -> bool:
    return sum(len(stretch.schedule.launch.rows) for stretch in sample.stretches) <= _MOST_ROWS_TRIED


def _repeats(run: Schedule, others: Iterable[Schedule]) -> list[Schedule]:
    """Launches of the same program, spread over the capture."""
    same = [each for each in others if each.launch.make_up == run.launch.make_up]
    return [each for each in spread_over(same) if not obstacle(each)]


def spread_over(repeats: list[_Repeat]) -> list[_Repeat]:
    """As many as advice is tried in."""
    return repeats[:: max(len(repeats) // _MOST_REPEATS, 1)][-_MOST_REPEATS:]


def _holds_in_most(candidate: Candidate, repeats: Sequence[Schedule]) -> bool:
    """It is known to hold in the launch that it was made for."""
    holds, fails, majority = 1, 0, (len(repeats) + 1) // 2 + 1
    for repeat in repeats:
        if max(holds, fails) >= majority:
            break
        try:
            gains = Trial(repeat, [candidate.change]).change(LIKELIEST) < -LEAST_CHANGE
        except SwimlaneError:
            gains = False
        holds, fails = holds + gains, fails + (not gains)
    return holds >= majority


def _odd_row(candidate: Candidate, prediction: Prediction) -> int | None:
    """A change that shares out a row's work gains only while that work is there, and one row is no proof of that."""
    run = prediction.run
    rows, families = run.launch.rows, families_of(run)
    is_touched = np.array([name in candidate.families for name in families.names])[families.of_row]
    next_longest, longest = [0, 0, *np.sort((rows.end - rows.start)[is_touched])[-2:].tolist()][-2:]
    if longest <= _ODD_ROW * next_longest:
        return None
    changed = prediction.changed.program.rows
    left = int(changed.duration[np.isin(changed.func_id, rows.func_id[is_touched])].max(initial=next_longest))
    return longest if 2 * (longest - left) > prediction.saving else None
