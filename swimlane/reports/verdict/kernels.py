"""A kernel as `--json` gives it: its figures, and the sentence that its counters come to."""

from msgspec import Struct
from msgspec.structs import asdict

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.figures.counters import KernelCounters
from swimlane.analysis.figures.kernels import KernelCost
from swimlane.model.source import SourceLine
from swimlane.model.values import Text, joined
from swimlane.reports.verdict.counters import counters_notes, counters_sentence

_MOST_WITHOUT_LEVERAGE = 5


class CountersJson(KernelCounters, frozen=True, kw_only=True):
    """Pipes overlap, so their shares may add up to more than 1. Rates are those of one core while it runs a row."""

    sentence: str


class KernelJson(KernelCost, frozen=True, kw_only=True):
    """Percentiles are over rows. An imbalance is that of the kernel's worst task; 1 is even."""

    counters: CountersJson | None


class KernelToTune(Struct, frozen=True):
    kernel: str
    source: list[SourceLine]
    sentence: str | None  # what its counters say


def kernel_json(kernel: KernelCost) -> KernelJson:
    fields = asdict(kernel)
    if counters := kernel.counters:
        fields["counters"] = CountersJson(**asdict(counters), sentence=_sentence(kernel.kernel, counters))
    return KernelJson(**fields)


def kernels_to_tune(analysis: Analysis) -> list[KernelToTune]:
    return [
        KernelToTune(each.kernel, each.source, _sentence(each.kernel, each.counters) if each.counters else None)
        for each in worth_tuning(analysis)
    ]


def worth_tuning(analysis: Analysis) -> list[KernelCost]:
    """Of each family with leverage, the busiest kernel on each type of core, if it has a place or counters.

    Without leverage, the busiest kernels whose time is no waiting for other ranks.
    """
    busiest = {(kernel.family, kernel.core_type): kernel for kernel in reversed(analysis.kernels)}
    chosen = [kernel for each in analysis.leverage for (family, _), kernel in busiest.items() if family == each.kernel]
    return [
        each for each in chosen or analysis.working_kernels[:_MOST_WITHOUT_LEVERAGE] if each.counters or each.source
    ]


def _sentence(kernel: str, counters: KernelCounters) -> str:
    return str(joined([Text("{}: {}.", kernel, counters_sentence(counters)), *counters_notes([counters])], " "))
