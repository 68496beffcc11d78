"""A kernel that is asked about, and ran only in a launch other than the one described."""

from collections.abc import Iterable, Sequence

from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import Launch
from swimlane.model.names import kernels_named


def refuse_kernels_of_other_launches(patterns: Iterable[str], described: Launch, launches: Sequence[Launch]) -> None:
    for pattern in patterns:
        homes = [launch.number for launch in launches if kernels_named(pattern, launch.kernels.names)]
        if homes and described.number not in homes:
            raise SwimlaneError(
                f"Kernel '{pattern}' ran in launch {homes[0]}, but not in launch {described.number}, "
                f"which is the one described. Add --launch {homes[0]}."
            )
