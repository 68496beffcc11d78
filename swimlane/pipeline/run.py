"""A loaded capture, as the code behind the API sees it."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from swimlane.analysis.checks.integrity import check
from swimlane.analysis.placed import OtherRuns, Placed, place_launches
from swimlane.analysis.ranks.collectives import NO_COLLECTIVES, Collectives
from swimlane.analysis.ranks.group import RankGroup, align_at_collectives, find_collectives, group_ranks, keep_rank
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.stretches.scope import Scope
from swimlane.loaders.capture import load_recordings
from swimlane.loaders.decoding.files import read_bytes
from swimlane.loaders.folders.companions import Companions, nearby_files
from swimlane.loaders.folders.discovery import RunFiles, find_capture, newest_capture
from swimlane.loaders.folders.places import PYPTO_FOLDERS
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding, merge_findings
from swimlane.model.launch import Recording
from swimlane.model.paths import valid_text
from swimlane.model.values import Option, Subcommand
from swimlane.pipeline.options import AS_FOUND, Inputs, PathLike, as_path

if TYPE_CHECKING:
    from swimlane.analysis.contents.inventory import Inventory


class Run:
    """A capture's recordings, their schedules and their findings. Users hold a `Capture`, which keeps this private."""

    def __init__(
        self,
        path: Path,
        recordings: list[Recording],
        findings: list[Finding],
        *,
        whole: Sequence[Recording] = (),
        collectives: Collectives = NO_COLLECTIVES,
        loaded_with: Inputs | None = None,
    ) -> None:
        """`whole` is the run of which `recordings` are the chosen rank or launch."""
        self._loaded_with = loaded_with  # None if no file holds this run
        self._whole = whole or recordings
        self._collectives = collectives
        self.path = path
        self.recordings = recordings
        self._findings = findings
        self.placed = place_launches(recordings)
        self.other_runs: OtherRuns | None = None

    @property
    def schedules(self) -> list[Schedule]:
        return [placed.schedule for placed in self.placed]

    def with_layers(self, scope: Scope) -> Run:
        """The same run, with the layers that the user marked."""
        if scope.layer_by is None:
            return self
        layered = copy(self)
        layered.placed = layer_parts(self.placed, scope)
        return layered

    def among(self, others: OtherRuns, findings: list[Finding]) -> Run:
        """The same run, as the median of its repeats."""
        typical = copy(self)
        message = f"This is the median of {others.count} runs with the same kernels and rows."
        chosen = make_finding(FindingKind.MEDIAN_RUN, message, examples=[others.chosen])
        typical.other_runs, typical.findings = others, merge_findings(self.findings + findings + chosen)
        return typical

    def of_rank(self, name: str) -> Run:
        recordings = keep_rank(name, self.recordings, self.path)
        return Run(
            self.path,
            recordings,
            self._findings,
            whole=self._whole,
            collectives=self._collectives,
            loaded_with=self._loaded_with,
        )

    def arguments_for(self, placed: Placed) -> list[str]:
        """With which a command loads this launch again, in any folder. Empty for a predicted run."""
        if self._loaded_with is None:
            return []
        arguments = [valid_text(self.path.absolute())]
        for name in Companions.__struct_fields__:
            if file := getattr(self._loaded_with, name):
                arguments += [Option(name).flag, valid_text(file.absolute())]
        for name in self._loaded_with.collectives:
            arguments += ["--collective", name]
        if sum(len(recording.launches) for recording in self._whole) > 1:
            arguments += ["--launch", str(placed.launch.number)]
        return arguments

    @cached_property
    def findings(self) -> list[Finding]:
        findings = list(self._findings)
        for recording in self.recordings:
            findings += [_name_place(finding, recording.label) for finding in recording.findings]
        for placed in self.placed:
            place = placed.label or (f"launch {placed.launch.number}" if len(self.placed) > 1 else "")
            findings += [_name_place(finding, place) for finding in check(placed.schedule)]
        return merge_findings(findings)

    @cached_property
    def inventory(self) -> Inventory:
        from swimlane.analysis.contents.inventory import inventory

        return inventory(self.placed, self.findings)

    @cached_property
    def digest(self) -> str:
        """Equal for the same launches of the same records, under any path."""
        from hashlib import sha256  # it loads OpenSSL, which `convert` can do without

        digest = sha256()
        for recording in self.recordings:
            with suppress(SwimlaneError):  # the file may be gone, or replaced, since it was loaded
                digest.update(read_bytes(recording.files.records))
            for launch in recording.launches:
                digest.update(repr(launch.number).encode() + launch.rows.start.tobytes() + launch.rows.end.tobytes())
        return digest.hexdigest()

    @cached_property
    def rank_group(self) -> RankGroup:
        """All ranks, also if one was chosen: whether it is late or waits shows only beside the others."""
        if self._whole is self.recordings:
            return group_ranks(self.placed, self._collectives)
        chosen = {placed.launch.number: placed for placed in self.placed}
        return group_ranks(
            [chosen.get(each.launch.number, each) for each in place_launches(self._whole)], self._collectives
        )

    @cached_property
    def analysed_group(self) -> RankGroup:
        """`rank_group`, which for a rank that was given alone also knows the collectives that its peers reveal."""
        from swimlane.pipeline.peers import collectives_among_peers

        seen = collectives_among_peers(self._whole)
        if not seen:
            return self.rank_group
        return replace(self.rank_group, collectives=replace(self._collectives, seen=seen))

    @property
    def inputs(self) -> list[Path]:
        """The files that were read, and those nearby that could have been."""
        return [path for each in self.recordings for path in (*each.files.all, *nearby_files(each.files.records))]

    @property
    def title(self) -> str:
        """The name of the run's folder, or of its program's."""
        folder = self.folder.resolve()
        return valid_text(folder.parent.name if folder.name in PYPTO_FOLDERS else folder.name)

    @property
    def folder(self) -> Path:
        """Where outputs go by default."""
        return self.recordings[0].files.records.parent if not self.recordings[0].label else self.path


def load_run(path: PathLike | None, inputs: Inputs = AS_FOUND) -> Run:
    source = newest_capture() if path is None else as_path(path)
    with _collector_paused():
        try:
            files = path if isinstance(path, RunFiles) else find_capture(source)
            recordings, findings = load_recordings(files, inputs)
        except OSError as error:
            raise SwimlaneError(
                f"{error.filename or source}: cannot be read ({error.strerror}). Check the path."
            ) from None
    collectives, about_option = find_collectives(recordings, inputs.collectives)
    whole, findings = align_at_collectives(recordings, findings + about_option, collectives)
    recordings = whole
    if inputs.rank is not None:
        recordings = keep_rank(inputs.rank, recordings, source)
    if inputs.launch is not None:
        recordings = _keep_launch(inputs.launch, recordings, source)
    return Run(source, recordings, findings, whole=whole, collectives=collectives, loaded_with=inputs)


def layer_parts(parts: Sequence[Placed], scope: Scope) -> list[Placed]:
    schedules = scope.with_layers([part.schedule for part in parts])
    return [replace(part, schedule=schedule) for part, schedule in zip(parts, schedules, strict=True)]


def _keep_launch(number: int, recordings: list[Recording], source: Path) -> list[Recording]:
    for recording in recordings:
        if launches := [launch for launch in recording.launches if launch.number == number]:
            return [replace(recording, launches=launches)]
    first = recordings[0].launches[0].number
    last = recordings[-1].launches[-1].number
    raise SwimlaneError(
        f"{source}: there is no launch {number}. Choose from {first} to {last}; {Subcommand('info')} lists them."
    )


def _name_place(finding: Finding, place: str) -> Finding:
    if not place:
        return finding
    return replace(finding, examples=tuple(f"{place}: {example}" for example in finding.examples) or (place,))


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Decoding makes millions of lists and no cycle; the collector would walk them again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
