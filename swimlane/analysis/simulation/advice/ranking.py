"""Try the candidates in the model, and keep those that gain most."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.checks.doubts import doubts_about
from swimlane.analysis.schedule.chip import chip_of
from swimlane.analysis.schedule.holds import submission_time
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.staging import misses_flags
from swimlane.analysis.simulation.advice.block_counts import block_candidates
from swimlane.analysis.simulation.advice.candidates import (
    Candidate,
    Kind,
    PathByFamily,
    edge_candidates,
    fusion_candidates,
    tuning_candidates,
)
from swimlane.analysis.simulation.advice.early_dispatch import early_candidates
from swimlane.analysis.simulation.advice.excerpts import Excerpts, SampleModel
from swimlane.analysis.simulation.advice.guidance import (
    LEAST_SAVING,
    Advice,
    AdviceBasis,
    Guidance,
    Halved,
    OtherSaving,
)
from swimlane.analysis.simulation.model import NOTABLE_DIFFERENCE, THE_OTHER, Model, obstacle, submissions_of
from swimlane.analysis.simulation.prediction import changed_makespan_us
from swimlane.analysis.simulation.runtime.engine import Outcome
from swimlane.analysis.simulation.runtime.program import shapes_and_blocks
from swimlane.analysis.units import us
from swimlane.model.errors import SwimlaneError

_MOST_PIECES = 5
# Halving always gains something, and must not crowd out the rest. Two sets of kernels to stage would overlap.
_MOST_OF_A_KIND: dict[Kind, int] = {"tune": 3, "early": 1}
_TRIALS: dict[Kind, int] = {"tune": 4, "blocks": 3, "fuse": 2, "early": 2, "edge": 2}
_ROWS_TO_SIMULATE = 40_000  # in all trials together, which matters only where single tasks have thousands of rows
_NEARLY_AS_MUCH = 0.75
_JITTER = 0.02
_BEYOND_LUCK = 0.04  # twice the most that the luck of placement has moved a real run


class _Tried(Struct, frozen=True, eq=False):
    candidate: Candidate
    excerpt: SampleModel
    change: float  # in the excerpt
    outcome: Outcome
    saving: int  # in the whole run


def guidance_for(schedule: Schedule) -> Guidance:
    if obstacle(schedule, tolerate_small_loss=True) or doubts_about(schedule).are_serious:
        return Guidance()
    path = PathByFamily(schedule)
    halvings = list(islice(tuning_candidates(path), _TRIALS["tune"]))
    if not halvings:
        return Guidance()
    trials = _Trials(schedule)
    halved = trials.try_out(halvings)
    tuning = [_halved(each, schedule) for each in _largest_first(halved)]
    if obstacle(schedule):  # `simulate` would refuse to reproduce the advice
        return Guidance(tuning=tuning)
    structural = _structural_candidates(path, halved[0].excerpt.model, trials.excerpts)
    tried = _largest_first([*trials.try_out(structural), *halved])
    basis = _basis(trials.excerpts, schedule)
    if not basis.is_trusted:
        return Guidance(tuning=tuning, basis=basis)
    pieces = list(islice(filter(trials.survives_jitter, _worth_telling(tried, schedule)), _MOST_PIECES))
    advice = [
        _advice(each, schedule, other) for each, other in zip(pieces, _other_savings(pieces, schedule), strict=True)
    ]
    return Guidance(advice=advice, tuning=tuning, basis=basis)


class _Trials:
    def __init__(self, schedule: Schedule) -> None:
        self.excerpts = Excerpts(schedule)
        self._makespan = schedule.makespan
        self._rows_left = _ROWS_TO_SIMULATE
        self._jittered: dict[Model, Model] = {}

    def try_out(self, candidates: Iterable[Candidate]) -> list[_Tried]:
        tried = []
        for candidate in candidates:
            if self._rows_left <= 0:
                break
            excerpt = self.excerpts.typical_of(candidate.families)
            try:
                trial = excerpt.model.try_out(candidate.changes)
            except SwimlaneError:  # such as a fusion that would close a cycle
                continue
            self._rows_left -= len(trial.program.rows)
            saving = excerpt.saving_in_run(trial.change)
            tried.append(_Tried(candidate, excerpt, trial.change, trial.outcome, min(saving, self._makespan)))
        return tried

    def survives_jitter(self, tried: _Tried) -> bool:
        """A gain that is only the luck of placement is gone when the rows take a little more or less time."""
        if -tried.change >= _BEYOND_LUCK:
            return True
        model = tried.excerpt.model
        if model not in self._jittered:
            self._jittered[model] = _with_jitter(model)
        return self._jittered[model].try_out(tried.candidate.changes).change <= tried.change / 2


def _with_jitter(model: Model) -> Model:
    rows = model.program.rows
    scattered = np.sin(np.arange(len(rows)) ** 2)  # the same on every machine, unlike a generator's stream
    duration = np.rint(rows.duration * (1 + _JITTER * scattered)).astype(np.int64)
    return Model(model.schedule, model.costs, replace(model.program, rows=replace(rows, duration=duration)))


def _structural_candidates(path: PathByFamily, model: Model, excerpts: Excerpts) -> list[Candidate]:
    """The most promising of each kind."""
    schedule = path.schedule
    chip = chip_of(schedule.launch)
    shape, blocks = shapes_and_blocks(schedule, chip)
    kinds = [
        block_candidates(path, chip, model.costs, shape, blocks),
        edge_candidates(path),
    ]
    if model.costs.know_hand_overs:
        kinds += [early_candidates(path, excerpts), fusion_candidates(path, shape)]
    chosen = []
    for candidates in kinds:
        promising = [each for each in candidates if each.promise >= LEAST_SAVING * schedule.makespan]
        promising.sort(key=lambda each: -each.promise)
        chosen += [each for place, each in enumerate(promising) if place < _TRIALS[each.kind]]
    return chosen


def _largest_first(tried: list[_Tried]) -> list[_Tried]:
    return sorted(tried, key=lambda each: -each.saving)


def _worth_telling(tried: list[_Tried], schedule: Schedule) -> Iterator[_Tried]:
    """Halving a kernel asks far more than dividing it anew, so it is left out where that gains nearly as much."""
    least = LEAST_SAVING * schedule.makespan
    by_division = {each.candidate.target: each.saving for each in tried if each.candidate.kind == "blocks"}
    told: Counter[Kind] = Counter()
    for each in tried:
        if min(each.saving, each.candidate.promise) < least:
            continue
        kind = each.candidate.kind
        if kind == "tune" and by_division.get(each.candidate.target, 0) >= _NEARLY_AS_MUCH * each.saving:
            continue
        if told[kind] != _MOST_OF_A_KIND.get(kind):
            told[kind] += 1
            yield each


def _basis(excerpts: Excerpts, schedule: Schedule) -> AdviceBasis:
    worst = max((model.fit for model in excerpts.models), key=lambda fit: fit.distance_pct)
    return AdviceBasis(
        model_error_pct=worst.error_pct,
        model_drift_pct=worst.drift_pct,
        is_trusted=worst.doubt is None,
        submissions=submissions_of(schedule),
        whole_run=excerpts.is_whole,
        misses_flags=misses_flags(schedule),
    )


def _advice(tried: _Tried, schedule: Schedule, alternative: OtherSaving | None) -> Advice:
    candidate = tried.candidate
    return Advice(
        kind=candidate.kind,
        against=candidate.against,
        target=candidate.target,
        saving_us=us(tried.saving),
        saving_pct=100 * tried.saving / schedule.makespan,
        alternative=alternative,
        change=candidate.changes.arguments,
        kernels=list(dict.fromkeys(candidate.families)),
        producers=candidate.producers,
        evidence=candidate.evidence,
        assumption=candidate.assumption,
    )


def _other_savings(pieces: list[_Tried], schedule: Schedule) -> list[OtherSaving | None]:
    """The largest saving runs into the submissions first. If they do not matter to it, the rest are not tried again."""
    first = _other_saving(pieces[0], schedule) if pieces else None
    if first is None:
        return [None] * len(pieces)
    return [first, *(_other_saving(each, schedule) for each in pieces[1:])]


def _other_saving(tried: _Tried, schedule: Schedule) -> OtherSaving | None:
    assumed, model = submissions_of(schedule), tried.excerpt.model
    if assumed is None or (model.schedule is schedule and _differs_only_after_submissions(tried)):
        return None
    # A stretch cannot show what fixed submissions do to the whole run, but it cannot end before the last of them.
    at_most = assumed == "follow" and model.schedule is not schedule
    if at_most:
        saving = min(tried.saving, schedule.run_end - int(submission_time(schedule).max()))
    else:
        saving = tried.excerpt.saving_in_run(model.otherwise.try_out(tried.candidate.changes).change)
    if abs(saving - tried.saving) <= NOTABLE_DIFFERENCE * schedule.makespan:
        return None
    return OtherSaving(
        submissions=THE_OTHER[assumed],
        saving_us=us(saving),
        saving_pct=100 * saving / schedule.makespan,
        at_most=at_most,
    )


def _differs_only_after_submissions(tried: _Tried) -> bool:
    """Then submissions that follow the run keep their times too."""
    before, after = tried.excerpt.model.unchanged, tried.outcome
    last_submission = before.submitted.max()
    ends_before, ends_after = (np.sort(each.end[each.end <= last_submission]) for each in (before, after))
    return np.array_equal(ends_before, ends_after)


def _halved(tried: _Tried, schedule: Schedule) -> Halved:
    change = tried.change if tried.excerpt.model.schedule is schedule else -tried.saving / schedule.makespan
    return Halved(tried.candidate.target, changed_makespan_us(schedule, change), 100 * change)
