"""One set of changes, tried on the sample of a run under one guess at a time."""

from contextlib import suppress
from functools import reduce

from msgspec.structs import replace

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.simulation.changes.change import Change, Changes, apply_changes
from swimlane.analysis.simulation.guesses import model_under
from swimlane.analysis.simulation.model import Fit, Model, model_of
from swimlane.analysis.simulation.runtime.crowding import crowded
from swimlane.analysis.simulation.runtime.program import program_of
from swimlane.analysis.simulation.sample import Sample, sample_of
from swimlane.analysis.simulation.unknowns import Unknowns
from swimlane.model.columns import count
from swimlane.model.errors import SwimlaneError


class Trial:
    def __init__(self, run: Schedule, changes: Changes, *, on_whole_run: bool = False) -> None:
        self.changes = changes
        self.sample, self._in_stretch = (Sample.whole(run), [changes]) if on_whole_run else _where_to_try(run, changes)
        self._results: dict[Unknowns, float] = {}
        self._changed: dict[tuple[Model, bytes], Model] = {}

    def change(self, unknowns: Unknowns) -> float:
        """Of the run's makespan, as a share. The program before and after it meets the same guess."""
        if unknowns not in self._results:
            self._results[unknowns] = self._simulate(unknowns)
        return self._results[unknowns]

    def offset(self, guess: Unknowns) -> float:
        """What this guess adds to the change, against the likeliest one in the same race."""
        return self.change(guess) - self.change(Unknowns(seed=guess.seed))

    def checked(self) -> "Trial":
        """This trial, or one on the whole run if the changes join tasks of several stretches, as a grouping may.

        What each stretch allows, the run may refuse, which raises a `SwimlaneError`.
        """
        if self.sample.is_whole:
            return self
        # Neither question hangs on the run's own costs, which take long to measure.
        run, models = self.sample.run, [model_of(stretch.schedule) for stretch in self.sample.stretches]
        recorded = program_of(run, models[0].costs)
        changed = apply_changes(Model(run, models[0].costs, recorded), self.changes).program
        seen = [recorded, *(each.program for each in map(apply_changes, models, self._in_stretch))]
        if changed.tasks.blocks.max() <= max(program.tasks.blocks.max() for program in seen):
            return self
        return Trial(run, self.changes, on_whole_run=True)

    def _simulate(self, unknowns: Unknowns) -> float:
        change = tasks_left = 0.0
        for stretch, changes in zip(self.sample.stretches, self._in_stretch, strict=True):
            before = model_under(stretch.schedule, unknowns)
            after = self._after(before, changes, unknowns)
            change += stretch.share * (after.makespan - before.makespan) / max(before.makespan, 1)
            tasks_left += stretch.share * _tasks(after) / _tasks(before)
        return self.sample.within_submissions(change, min(tasks_left, 1), unknowns)

    def _after(self, before: Model, changes: Changes, unknowns: Unknowns) -> Model:
        """Guesses differ only in the rows' times, and those that give the same times share one run of the model."""
        after = apply_changes(before, changes, unknowns)
        after = self._changed.setdefault((before, after.program.rows.duration.tobytes()), after)
        if not unknowns.crowding:
            return after
        recorded = before.program, before.outcome
        return replace(after, program=crowded(after.program, after.outcome, recorded, unknowns.crowding))


def fit_of(sample: Sample) -> Fit:
    """How far the model of the unchanged program is from the recorded run."""
    fits = [(stretch.share, model_of(stretch.schedule).fit) for stretch in sample.stretches]
    return Fit(
        error_pct=sum(share * fit.error_pct for share, fit in fits),
        drift_pct=sum(share * fit.drift_pct for share, fit in fits),
    )


def _where_to_try(run: Schedule, changes: Changes) -> tuple[Sample, list[Changes]]:
    """The sample, and the changes in each of its stretches. What is not typical of any takes the whole run."""
    sample = sample_of(run)
    if not sample.is_whole and not any(change.needs_whole_run(sample) for change in changes):
        changes = [change.one_by_one(run.launch) for change in changes]
        in_stretch = [_possible_in(model_of(stretch.schedule), changes) for stretch in sample.stretches]
        if set().union(*map(_values, in_stretch)) == _values(changes):
            return sample, in_stretch
    return sample if sample.is_whole else Sample.whole(run), [changes]


def _possible_in(model: Model, changes: Changes) -> Changes:
    """Without the values that this stretch refuses, as it does a kernel that it lacks."""
    with suppress(SwimlaneError):
        apply_changes(model, changes)
        return changes
    possible: list[Change] = []
    for change in changes:
        values = []
        for value in map(change.from_text, change.texts):
            with suppress(SwimlaneError):
                apply_changes(model, [*possible, value])
                values.append(value)
        if values:
            possible.append(reduce(lambda earlier, later: earlier.joined(later), values))
    return possible


def _values(changes: Changes) -> set[tuple[str, str]]:
    return {(change.option, text) for change in changes for text in change.texts}


def _tasks(model: Model) -> int:
    return count(model.program.tasks.blocks > 0)
