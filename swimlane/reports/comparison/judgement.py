"""The verdict, its interval and the gate of `--fail-above` in words, for captures and logs alike."""

from collections.abc import Iterator, Sequence

from swimlane.analysis.comparison.benchmarks import BenchmarkChange
from swimlane.analysis.comparison.change import MeasuredChange
from swimlane.analysis.comparison.significance import BEYOND_JITTER, SAME_WITHIN_PCT, Judgement
from swimlane.model.values import ABSENT, Count, Option, PercentChange, Share, Text, Time, Words
from swimlane.reports.comparison.doubts import flaw_sentence, shortfall_sentence
from swimlane.reports.page import Heading

_MOST_DECIMALS = 6  # of a percentage; what is left beyond them is rounding


def verdict_heading(judged: Judgement, base_runs: int, new_runs: int, *, lacks_data: bool) -> Heading:
    if lacks_data or min(base_runs, new_runs) > 1:
        return Heading(f"Comparison: {judged.verdict.replace('_', ' ')}")
    if base_runs == new_runs:
        return Heading("Comparison: one run a side")
    return Heading(f"Comparison: one {'base' if base_runs == 1 else 'new'} run")


def _too_scattered(judged: Judgement) -> Text:
    drift = Text("; if the machine drifts, run the two programs in turn and give {}", Option("paired"))
    return Text(
        "The runs are too scattered to tell whether the time changed. Add repeats{}.", "" if judged.paired else drift
    )


def against_jitter(
    change: Judgement, base_runs: int, new_runs: int, medians: Sequence[float | None]
) -> Iterator[Words]:
    runs = f"{Count(base_runs, 'base run')} and {Count(new_runs, 'new run')}"
    if not change.interval_pct:
        yield f"With {runs}, a change cannot be told from jitter. Give a folder of repeats on each side."
        return
    low, high = change.interval_pct
    includes_zero = low <= 0 <= high
    yield Text(
        "Over {runs}, the {confidence} interval is {interval}, which {holds} zero.",
        runs=Count(base_runs, "pair") if change.paired else runs,
        confidence=Share(change.confidence, decimals=0),
        interval=interval_words(change.interval_pct),
        holds="includes" if includes_zero else "excludes",
    )
    if change.verdict == "no_change":
        yield f"So the change may be jitter, and is at most {SAME_WITHIN_PCT}%."
    elif change.verdict == "unknown":
        yield _too_scattered(change)
    elif includes_zero:
        yield (
            f"But the mean and the median both changed by a factor of over {BEYOND_JITTER}, "
            "which is too much to put down to jitter. Add repeats to tell by how much."
        )
    yield Text("The median went from {} to {}.", *map(Time, medians))


def interval_words(interval_pct: tuple[float, float] | None) -> Words:
    return Text("{} to {}", *map(_interval_end, interval_pct)) if interval_pct else ABSENT


def _interval_end(pct: float) -> PercentChange:
    """Which side of zero an end lies on decides the verdict, so one that is close gets more digits."""
    for decimals in range(1, _MOST_DECIMALS + 1):
        if round(pct, decimals):
            return PercentChange(pct, decimals)
    return PercentChange(0)


def gate_failure(change: MeasuredChange | BenchmarkChange, limit_pct: float) -> Text | None:
    if isinstance(change, BenchmarkChange) and change.flawed:
        return Text("The gate needs right results and a timing in every log. {}", flaw_sentence(change.flawed[0]))
    if isinstance(change, MeasuredChange) and not change.new_is_complete:
        return Text("The gate cannot pass on less data than its base. {}", shortfall_sentence(change.shortfalls[0]))
    if not change.exceeds(limit_pct):
        return None
    moved = PercentChange(change.makespan_change_pct)
    measure = "makespan" if isinstance(change, MeasuredChange) else "effective time"
    failure = Text("The {} changed by {}, which is above the limit of {:g}%.", measure, moved, limit_pct)
    if change.verdict == "unknown" and not change.interval_pct:
        failure += " These runs give no interval, so the change alone decides."
    return failure


def gate_warning(change: Judgement) -> Text | None:
    """For a gate that passed."""
    if change.verdict == "unknown" and change.interval_pct:
        return Text("The gate passes only because no slowdown is proven. {}", _too_scattered(change))
    return None
