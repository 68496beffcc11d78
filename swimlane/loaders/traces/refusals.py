"""Say what a trace is that cannot be read as a capture."""

import re
from pathlib import Path

from swimlane.loaders.decoding.files import read_head
from swimlane.loaders.folders.recognition import CORE_VIEWS
from swimlane.model.errors import SwimlaneError

_READABLE = "Give a records file, or a JSON trace that the runtime's converter (from May 2026) or swimlane wrote"

# As stored traces spell them, whatever the writer calls them today.
_OUR_GROUPS = (*CORE_VIEWS, "Scheduler View", "Critical Path", "AICPU Scheduler", "AICPU Orchestrator", "Overview")
_PYTORCH = re.compile(r'"(schemaVersion|deviceProperties|cpu_op)"')


def unreadable_form(path: Path, group_names: list[str]) -> SwimlaneError:
    head = read_head(path)
    if "Machine View" in head:
        what = "a trace in the runtime's form of February 2026, with one Machine View"
    elif _PYTORCH.search(head):
        what = "a trace of the PyTorch profiler"
    elif any(name.endswith(_OUR_GROUPS) for name in group_names):
        what = "a finished trace that leaves out the kernels of the Worker View"
    else:
        what = "a Chrome trace with no view of the NPU's cores"
    if group_names:
        what += f" (its groups are {', '.join(f'`{name:.40}`' for name in group_names[:5])})"
    return SwimlaneError(f"{path}: this is {what}; open it in ui.perfetto.dev. {_READABLE}.")
