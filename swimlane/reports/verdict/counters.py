"""What bounds a kernel, as far as the group of events that was counted can tell."""

from swimlane.analysis.figures.counters import KernelCounters
from swimlane.model.values import Code, Number, Share, Text, joined

# Tuners aim for one pipe that is busy nearly all the time. Below this, shortening the busiest leaves most of the rest.
_BOUND_SHARE = 0.7

_PIPE_JOBS = {
    "cube": "matrix arithmetic",
    "vec": "vector arithmetic",
    "scalar": "scalar instructions",
    "mte1": "moves from L1 to L0",
    "mte2": "loads from device memory",
    "mte3": "stores from UB",
    "fix": "stores of matrix results",
}
_SHARES = {
    "l2_read_hit_rate": "{} of its reads hit the L2 cache",
    "l2_write_hit_rate": "{} of its writes hit the L2 cache",
    "bank_stall_share": "stalls on UB banks come to {} of its cycles",
    "unit_stall_share": "stalls on vector units come to {} of its cycles",
}
_RATES = {
    "main_read_max_gb_per_s": "at most {} GB/s of reads",
    "main_write_max_gb_per_s": "at most {} GB/s of writes",
}


def counters_sentence(counters: KernelCounters) -> Text:
    """To follow the kernel's name and a colon."""
    if counters.busiest_pipe:
        return _bound(counters.busiest_pipe, counters.ratios[f"{counters.busiest_pipe}_share"])
    return _traffic(counters) or joined(_shares(counters), ", and ") or Text("these counters do not show its bound")


def counters_notes(kernels: list[KernelCounters]) -> list[Text]:
    """What holds for all of these kernels, which are of one file."""
    notes = []
    if not any(each.busiest_pipe for each in kernels):
        notes.append(Text("Group 2 would tell which pipe bounds a kernel: count it with {}.", Code("enable_pmu=2")))
    if any(name in each.ratios for each in kernels for name in _RATES):
        notes.append(Text("Bytes are inferred from requests, at up to 512 each."))
    if any(each.unconfirmed for each in kernels):
        notes.append(Text("No file from real hardware has confirmed these ratios yet."))
    return notes


def _bound(pipe: str, share: float) -> Text:
    busy = Text("{} ({}), busy in {} of its cycles", pipe, _PIPE_JOBS[pipe], Share(share, 0))
    if share >= _BOUND_SHARE:
        return Text("bound by {}", busy)
    return Text("no pipe bounds it, which suggests barriers or poor pipelining; the busiest is {}", busy)


def _traffic(counters: KernelCounters) -> Text:
    rates = [Text(words, Number(counters.ratios[name], 1)) for name, words in _RATES.items() if name in counters.ratios]
    if not rates:
        return Text()
    asks = Text("a core asks device memory for {}", joined(rates, " and "))
    if counters.cores_at_once is None:
        return asks
    return Text("{}, with {} cores at once", asks, Number(counters.cores_at_once, 1))


def _shares(counters: KernelCounters) -> list[Text]:
    return [Text(words, Share(counters.ratios[name], 0)) for name, words in _SHARES.items() if name in counters.ratios]
