"""Why a run or a log cannot be compared."""

from swimlane.analysis.checks.trust import Doubt
from swimlane.analysis.comparison.benchmarks import FlawedLog
from swimlane.analysis.comparison.completeness import CutOff, FewerLaunches, FewerRanks, Shortfall
from swimlane.model.findings import Finding
from swimlane.model.names import UNKNOWN_KERNEL
from swimlane.model.values import Text, Words
from swimlane.reports.verdict.doubts import doubt_sentence


def shortfall_sentence(shortfall: Shortfall) -> Words:
    path = shortfall.path
    match shortfall.reason:
        case Finding(message=message, examples=examples):
            sentence = f"{message} ({', '.join(examples)})" if examples else message
            return f"{path}: {sentence}" if path else sentence
        case Doubt() as doubt:
            return Text("{}: {}", path, doubt_sentence(doubt))
        case FewerRanks(has, due, absent):
            return f"{path} has {has} of the {due} ranks: it lacks {', '.join(absent)}."
        case FewerLaunches(rank, has, due):
            return f"{path} has {has} of the {due} launches{on_rank(rank)}."
        case CutOff(rank, unit, where, kernel):
            of_kernel = "" if kernel == UNKNOWN_KERNEL else f" of {kernel}"
            place = {"anywhere": "", "start_or_end": " at its start or end", "last_task": " of its last task"}[where]
            return (
                f"{path} lacks {unit}{of_kernel}{place}{on_rank(rank)}; "
                "only its deps.json could tell whether they were lost or removed."
            )


def flaw_sentence(log: FlawedLog) -> str:
    place = f"{log.path}, line {log.line}" if log.line else log.path
    match log.flaw:
        case "failed":
            return f"{place}: the results failed validation. A wrong run is no gain, however fast."
        case "no_timing":
            return f"{place}: there is no usable timing. Run on a device with PYPTO_BENCH=1, and keep the whole log."
        case "unfinished":
            return f"{place}: no PASS follows the timing, so the results may be wrong. Keep the log to its end."
        case "fewer_programs":
            return f"{place} times fewer programs than another log. Run the same programs in each process."
        case "fewer_ranks":
            return f"{place} lists fewer ranks than another log. Run each process on as many chips."


def on_rank(rank: str | None) -> str:
    return f" on {rank}" if rank else ""
