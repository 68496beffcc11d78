"""A kernel as `--json` gives it: its figures, and the sentence that its counters come to."""

from msgspec.structs import asdict

from swimlane.analysis.figures.counters import KernelCounters
from swimlane.analysis.figures.kernels import KernelCost
from swimlane.model.values import Text, joined
from swimlane.reports.verdict.counters import counters_notes, counters_sentence


class CountersJson(KernelCounters, frozen=True, kw_only=True):
    """Pipes overlap, so their shares may add up to more than 1. Rates are those of one core while it runs a row."""

    sentence: str


class KernelJson(KernelCost, frozen=True, kw_only=True):
    """Percentiles are over rows. An imbalance is that of the kernel's worst task; 1 is even."""

    counters: CountersJson | None


def kernel_json(kernel: KernelCost) -> KernelJson:
    fields = asdict(kernel)
    if counters := kernel.counters:
        sentences = [Text("{}: {}.", kernel.kernel, counters_sentence(counters)), *counters_notes([counters])]
        fields["counters"] = CountersJson(**asdict(counters), sentence=str(joined(sentences, " ")))
    return KernelJson(**fields)
