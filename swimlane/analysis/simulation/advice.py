"""Try the candidates of every kind of change in the model, and keep those that gain most."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from msgspec import Struct

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.staging import misses_flags
from swimlane.analysis.simulation.alternatives import with_alternatives
from swimlane.analysis.simulation.changes.change import Candidate, Change
from swimlane.analysis.simulation.changes.evidence import Evidence, PathByFamily
from swimlane.analysis.simulation.changes.kinds import KINDS
from swimlane.analysis.simulation.excerpts import Excerpts
from swimlane.analysis.simulation.luck import survives_jitter
from swimlane.analysis.simulation.model import Submissions, obstacle, submissions_of
from swimlane.analysis.simulation.prediction import Advice
from swimlane.analysis.simulation.tuning import Halved, halved, halvings, is_matched_by_dividing
from swimlane.model.errors import SwimlaneError

LEAST_SAVING = 0.01  # of the makespan; two runs of one program differ by as much

_MOST_PIECES = 5  # savings do not add up, so a tuner tries a few and captures again
_ROWS_TO_SIMULATE = 40_000  # in all trials together, which matters only where single tasks have thousands of rows


class AdviceBasis(Struct, frozen=True, kw_only=True):
    """How far the model behind `advice` and `tuning` is from the recorded run. Past 10%, there is no advice."""

    model_error_pct: float  # at the end of the run
    model_drift_pct: float  # on average along the way
    is_trusted: bool
    submissions: Submissions | None  # what they are taken to do; null if none is recorded
    whole_run: bool  # or else a typical stretch of a long run, from which the savings are scaled up
    misses_flags: bool  # the capture has no early-dispatch flags, and they may matter


class Guidance(Struct, frozen=True, kw_only=True):
    advice: list[Advice] = []
    tuning: list[Halved] = []
    basis: AdviceBasis | None = None


def guidance_for(schedule: Schedule) -> Guidance:
    if obstacle(schedule, tolerate_small_loss=True) or trust_of(schedule).is_in_doubt:
        return Guidance()
    path = PathByFamily(schedule)
    if not (to_halve := list(halvings(path))):
        return Guidance()
    trials = _Trials(schedule)
    excerpts = trials.excerpts
    tuned = trials.try_out(to_halve)
    tuning = [halved(each) for each in _largest_first(tuned)]
    if obstacle(schedule):  # `simulate` would refuse to reproduce the advice
        return Guidance(tuning=tuning)
    evidence = Evidence(path, tuned[0].prediction.model.costs, excerpts.model_for)
    tried = trials.try_out([candidate for kind in KINDS for candidate in _most_promising(kind, evidence)])
    basis = _basis(excerpts, schedule)
    if not basis.is_trusted:
        return Guidance(tuning=tuning, basis=basis)
    advice = list(islice(_worth_telling([*tried, *tuned], schedule), _MOST_PIECES))
    return Guidance(advice=with_alternatives(advice, excerpts), tuning=tuning, basis=basis)


class _Trials:
    def __init__(self, schedule: Schedule) -> None:
        self.excerpts = Excerpts(schedule)
        self._rows_left = _ROWS_TO_SIMULATE

    def try_out(self, candidates: Iterable[Candidate]) -> list[Advice]:
        tried = []
        for candidate in candidates:
            if self._rows_left <= 0:
                break
            with suppress(SwimlaneError):  # such as a fusion that would close a cycle
                prediction = self.excerpts.predict([candidate.change], candidate.families)
                self._rows_left -= len(prediction.changed.program.rows)
                tried.append(Advice(candidate, prediction))
        return tried


def _most_promising(kind: type[Change], evidence: Evidence) -> list[Candidate]:
    least = LEAST_SAVING * evidence.path.schedule.makespan
    promising = [each for each in kind.candidates(evidence) if each.promise >= least]
    return sorted(promising, key=lambda each: -each.promise)[: kind.most_tried]


def _largest_first(tried: list[Advice]) -> list[Advice]:
    return sorted(tried, key=lambda each: -each.prediction.saving)


def _worth_telling(tried: list[Advice], schedule: Schedule) -> Iterator[Advice]:
    least = LEAST_SAVING * schedule.makespan
    of_kind: Counter[str] = Counter()
    for each in _largest_first(tried):
        candidate, prediction = each.candidate, each.prediction
        if min(prediction.saving, candidate.promise) < least or is_matched_by_dividing(each, tried):
            continue
        if of_kind[each.kind] != candidate.change.most_advised:
            of_kind[each.kind] += 1
            if survives_jitter(prediction.model, prediction.changes, prediction.change_in_model):
                yield each


def _basis(excerpts: Excerpts, schedule: Schedule) -> AdviceBasis:
    worst = max((model.fit for model in excerpts.models), key=lambda fit: fit.distance_pct)
    return AdviceBasis(
        model_error_pct=worst.error_pct,
        model_drift_pct=worst.drift_pct,
        is_trusted=worst.is_trusted,
        submissions=submissions_of(schedule),
        whole_run=excerpts.is_whole,
        misses_flags=misses_flags(schedule),
    )
