"""Print how long Perfetto takes to load a protobuf trace. It runs on its own, since it makes its process large."""

import sys
import time
import zlib
from pathlib import Path

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as schema

from tests.support.browser import browser_page, served, slices_in_ui
from tests.support.processor import processor_on
from tests.support.programs import perfetto_ui, trace_processor
from tests.support.traces import LOSSES

_MOST_SLICES_FOR_THE_UI = 1_000_000


def in_the_processor(trace):
    """Seconds, and the number of slices."""
    trace_processor()  # the first use downloads it
    began = time.perf_counter()
    with processor_on(trace) as query:
        [(slices,)] = query("select count(*) from slice")
        seconds = time.perf_counter() - began
        assert query(LOSSES) == []
    return seconds, slices


def in_the_ui(trace, slices):
    """Seconds from the address to the drawn tracks, in a browser that already runs."""
    site = trace.with_name("site")
    site.mkdir(exist_ok=True)
    for entry in (*perfetto_ui().iterdir(), trace):
        if not (site / entry.name).exists():
            (site / entry.name).symlink_to(entry)
    with served(site) as origin, browser_page() as page:
        began = time.perf_counter()
        page.goto(f"{origin}/#!/viewer?url={origin}/{trace.name}")
        assert slices_in_ui(page) == slices
        page.evaluate("waitForPerfettoIdle()")
        return time.perf_counter() - began


def inflated_size(trace):
    packets = schema.Trace.FromString(trace.read_bytes()).packet
    return sum(len(zlib.decompress(packet.compressed_packets)) for packet in packets if packet.compressed_packets)


def describe(trace):
    seconds, slices = in_the_processor(trace)
    remark = f"{slices:,} slices load in {seconds:.1f} s"
    if slices <= _MOST_SLICES_FOR_THE_UI:
        remark += f", in the UI in {in_the_ui(trace, slices):.1f} s"
    if inflated := inflated_size(trace):
        remark += f"; {inflated / 1e6:.0f} MB inflated"
    return remark


if __name__ == "__main__":
    print(describe(Path(sys.argv[1])))
