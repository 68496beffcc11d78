"""What `--fail-above` says."""

from swimlane.analysis.comparison.benchmarks import BenchmarkChange
from swimlane.analysis.comparison.change import Change
from swimlane.analysis.comparison.significance import Judgement
from swimlane.model.values import PercentChange, Text
from swimlane.reports.comparison.doubts import flaw_sentence, shortfall_sentence
from swimlane.reports.comparison.judgement import too_scattered


def gate_failure(change: Change | BenchmarkChange, limit_pct: float) -> Text | None:
    if isinstance(change, BenchmarkChange) and change.flawed:
        return Text("The gate needs right results and a timing in every log. {}", flaw_sentence(change.flawed[0]))
    if isinstance(change, Change) and not change.new_is_complete:
        return Text("The gate cannot pass on less data than its base. {}", shortfall_sentence(change.shortfalls[0]))
    if not change.exceeds(limit_pct):
        return None
    moved = PercentChange(change.makespan_change_pct)
    measure = "makespan" if isinstance(change, Change) else "effective time"
    failure = Text("The {} changed by {}, which is above the limit of {:g}%.", measure, moved, limit_pct)
    if change.verdict == "unknown" and not change.interval_pct:
        failure += " These runs give no interval, so the change alone decides."
    return failure


def gate_warning(change: Judgement) -> Text | None:
    """For a gate that passed."""
    if change.verdict == "unknown" and change.interval_pct:
        return Text("The gate passes only because no slowdown is proven. {}", too_scattered(change))
    return None
