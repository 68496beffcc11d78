"""A rank that is given alone still waits for the others. The folders beside its own show in which kernels."""

from collections.abc import Sequence

from swimlane.analysis.ranks.group import find_collectives
from swimlane.loaders.capture import load_recordings
from swimlane.loaders.folders.discovery import run_around
from swimlane.loaders.folders.places import absolute
from swimlane.model.columns import distinct
from swimlane.model.errors import SwimlaneError
from swimlane.model.launch import Recording
from swimlane.pipeline.options import AS_FOUND


def collectives_among_peers(recordings: Sequence[Recording]) -> frozenset[str]:
    """By the names that they have in `recordings`, which may lack those that the whole run shares."""
    own = {absolute(each.files.records): each for each in recordings}
    try:
        files = run_around(list(own))
        whole = load_recordings(files, AS_FOUND)[0] if files else []
    except (SwimlaneError, OSError):  # the user did not ask for those files, so their faults are no error
        return frozenset()
    collectives = find_collectives(whole, ())[0].all
    return frozenset(
        launch.kernels.names[code]
        for each in whole
        if (alone := own.get(absolute(each.files.records)))
        for launch, twin in zip(alone.launches, each.launches, strict=False)
        if len(launch.rows) == len(twin.rows)
        for code in distinct(launch.kernels.of_row[twin.kernels.rows_named(collectives)])
    )
