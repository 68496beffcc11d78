"""Give a recording the counters of the `pmu.csv` that the user named, or of the one beside its records."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from swimlane.loaders.counters.joining import join_counters
from swimlane.loaders.counters.table import read_pmu
from swimlane.loaders.folders.companions import CompanionFile, CompanionReader
from swimlane.loaders.names import choose_names
from swimlane.model.findings import FindingKind, make_finding
from swimlane.model.launch import Recording
from swimlane.model.values import Option


def with_counters(recording: Recording, companions: CompanionReader, nearby: Sequence[Path]) -> Recording:
    """A file among those `nearby` shows that the run counted, even a broken one, unless it proves to be another's."""
    named = companions.named(CompanionFile.COUNTERS)
    file = next(companions.read(CompanionFile.COUNTERS, read_pmu, [named] if named else nearby), None)
    pmu_on = bool(nearby)
    if file:
        lies_beside = file.counters.path.resolve() in map(Path.resolve, nearby)
        if not lies_beside:
            file = replace(file, kernel_names=choose_names(CompanionReader(file.counters.path)).by_id)
        recording, is_same_run = join_counters(recording, file, lies_beside=lies_beside)
        pmu_on = is_same_run or (pmu_on and not lies_beside)
    recording = companions.accounted_for(recording)
    return _as_counted_run(recording) if pmu_on or recording.setting.pmu_on else recording


def _as_counted_run(recording: Recording) -> Recording:
    message = (
        "This run counted hardware events, which delays every hand-over and turns early dispatch off. Kernel times "
        "hold; gaps and the total do not. For those, capture a run without counters, "
        f"and give it these with {Option('pmu')}."
    )
    setting = replace(recording.setting, pmu_on=True)
    return replace(
        recording,
        setting=setting,
        launches=[replace(launch, setting=setting) for launch in recording.launches],
        findings=recording.findings + make_finding(FindingKind.PMU_ON, message),
    )
