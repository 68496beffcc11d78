"""Perfetto traces and performance analysis for captures of the Ascend NPU task runtime (simpler / PyPTO).

The names in `__all__` and in `swimlane.compat` are public. Every other module is private and may change.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

from swimlane.model.version import __version__ as __version__

__all__ = [
    "Analysis",
    "Capture",
    "Comparison",
    "Finding",
    "Simulation",
    "SwimlaneError",
    "Trace",
    "analyze",
    "batch",
    "batch_kernels",
    "compare",
    "convert",
    "load",
    "query",
    "report",
    "simulate",
]

if _TYPE_CHECKING:
    from swimlane.api.analysis import Analysis, analyze
    from swimlane.api.batching import batch, batch_kernels
    from swimlane.api.capture import Capture, load
    from swimlane.api.comparison import Comparison, compare
    from swimlane.api.reporting import report
    from swimlane.api.simulation import Simulation, simulate
    from swimlane.api.traces import convert, query
    from swimlane.model.errors import SwimlaneError
    from swimlane.model.findings import Finding
    from swimlane.pipeline.tracing import Trace
else:
    # Imported on first use: the command line passes through here, and pays for nothing that it does not run.
    _HOMES = {
        "api.analysis": ("Analysis", "analyze"),
        "api.batching": ("batch", "batch_kernels"),
        "api.capture": ("Capture", "load"),
        "api.comparison": ("Comparison", "compare"),
        "api.reporting": ("report",),
        "api.simulation": ("Simulation", "simulate"),
        "api.traces": ("convert", "query"),
        "model.errors": ("SwimlaneError",),
        "model.findings": ("Finding",),
        "pipeline.tracing": ("Trace",),
    }

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(_import_module(f"swimlane.{home}"), name)
        if name == "compat":
            return _import_module("swimlane.compat")
        raise AttributeError(f"module 'swimlane' has no attribute '{name}'")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
