"""The two functions of the runtime's `swimlane_converter` that other programs import, for every generation."""

import warnings
from typing import Any

from swimlane.api.arguments import public
from swimlane.loaders.folders.companions import CompanionFile
from swimlane.loaders.kernel_config import read_kernel_config
from swimlane.pipeline.options import PathLike, as_path
from swimlane.pipeline.run import load_run
from swimlane.reports.runtime_form import runtime_form

__all__ = ["load_kernel_config", "read_perf_data"]

_CALLER = 3  # frames up from a warning, past `public`


@public()
def read_perf_data(filepath: PathLike) -> dict[str, Any]:
    """A records file as joined rows in microseconds, with kernel ids resolved. Bad input raises a `ValueError`."""
    run = load_run(filepath)
    if damaged := sum(len(schedule.launch.damaged_rows) for schedule in run.schedules):
        warnings.warn(
            f"{filepath}: {damaged} damaged rows are left out; `swimlane.load(...).findings` says why.",
            stacklevel=_CALLER,
        )
    return runtime_form(run.recordings)


@public()
def load_kernel_config(config_path: PathLike) -> dict[str, str]:
    """`{"<func_id>": name}` from a `kernel_config.py`, which is never executed. Bad input raises a `ValueError`."""
    names, unread = read_kernel_config(as_path(config_path), CompanionFile.KERNEL_CONFIG.value.limit)
    if unread:
        warnings.warn(f"{config_path}: line {unread[0]}: computed entries of KERNELS are left out.", stacklevel=_CALLER)
    return {str(func_id): name for func_id, name in names.items()}
