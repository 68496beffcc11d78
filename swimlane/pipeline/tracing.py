"""Launches and drawing options to a trace."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from swimlane.analysis.checks.trust import missing_for_overhead, trust_of
from swimlane.analysis.placed import Placed
from swimlane.analysis.stretches.scope import Scope
from swimlane.loaders.folders.recognition import CONVERTED_PREFIX, is_json_trace
from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, idle_option, make_finding
from swimlane.model.launch import Launch
from swimlane.model.names import require_kernels
from swimlane.model.paths import PROTOBUF_SUFFIXES, is_protobuf_name
from swimlane.model.values import Option, Subcommand
from swimlane.pipeline.destination import DefaultName, origin_of, output_path, settle_path
from swimlane.pipeline.options import Drawing, PathLike, comma_separated
from swimlane.pipeline.run import Run, layer_parts
from swimlane.pipeline.trace_notes import notes_about
from swimlane.reports.progress import ShowProgress, silent
from swimlane.timeline.builder import build_timeline
from swimlane.timeline.elements import Timeline
from swimlane.timeline.options import DrawOptions, names_core
from swimlane.writers.output import refuse_inputs, write_file


class Trace(Struct, frozen=True, kw_only=True):
    """A trace that was written. It can be used wherever a path can."""

    path: Path
    size_bytes: int  # before compression
    slices: int
    arrows: int
    slices_left_out: int  # by the selection
    arrows_left_out: int
    backward_arrows: int  # which Perfetto cannot draw
    findings: list[Finding] = []  # of the capture, and of drawing it

    def __fspath__(self) -> str:
        return str(self.path)


def convert_run(run: Run, output: PathLike | None, drawing: Drawing, progress: ShowProgress = silent) -> Trace:
    wanted = trace_path(output, run.folder, run.recordings[0].files.records)
    trace = write_trace(run.placed, wanted, drawing, run.inputs, progress)
    return replace(trace, findings=run.findings + trace.findings)


def trace_path(output: PathLike | None, folder: Path, source: Path | None = None) -> Path | DefaultName:
    """Beside a finished trace, the usual name may be that trace's, or another run's."""
    name = "merged_swimlane.json"
    if source and is_json_trace(source):
        name = f"{CONVERTED_PREFIX}{Path(source.name.removesuffix('.gz')).stem}.json"
    return output_path(output, folder, name, (".json", *PROTOBUF_SUFFIXES))


def write_trace(
    parts: Sequence[Placed],
    wanted: Path | DefaultName,
    drawing: Drawing,
    inputs: Sequence[Path],
    progress: ShowProgress = silent,
) -> Trace:
    origin = origin_of([part.launch for part in parts], drawing.selection)
    path, renamed = settle_path(wanted, origin)
    refuse_inputs(path, inputs)
    progress("Drawing", 0, None)
    timeline, findings = timeline_of(parts, drawing)
    if not is_protobuf_name(path.name):
        is_overview = any(finding.code == FindingKind.OVERVIEW.code for finding in findings)
        shows_all_rows = not (is_overview or drawing.kernels or drawing.cores or drawing.window.is_window)
        timeline = replace(timeline, other_data=notes_about(parts, origin, shows_all_rows=shows_all_rows))
    return Trace(
        path=path,
        size_bytes=write_file(path, encode(timeline, is_protobuf_name(path.name), progress), inputs=inputs),
        slices=len(timeline.start),
        arrows=len(timeline.arrows.source),
        slices_left_out=timeline.left_out.slices,
        arrows_left_out=timeline.left_out.arrows,
        backward_arrows=timeline.left_out.backward_arrows,
        findings=findings + renamed,
    )


def _missing_for_arrows(parts: Sequence[Placed], arrows: str) -> list[Finding]:
    if arrows not in ("gating", "critical") or any(trust_of(part.schedule).tells_path for part in parts):
        return []
    if any(part.launch.has_graph for part in parts):
        message = f"{Option('arrows', arrows)} draws no dependency: rows are lost, so no task's last producer is known."
        return make_finding(FindingKind.IDLE_OPTION, message)
    return idle_option(Option("arrows", arrows), "the capture has no dependency graph")


def timeline_of(parts: Sequence[Placed], drawing: Drawing) -> tuple[Timeline, list[Finding]]:
    """The timeline, and what its reader should know of how it was drawn."""
    launches = [part.launch for part in parts]
    chosen = _resolve_selection(drawing, launches)
    scope = drawing.window
    parts = layer_parts(parts, scope)
    if scope.layer is not None:
        from_ns, to_ns = _layer_in_trace(parts, scope)
        chosen = replace(chosen, from_ns=from_ns, to_ns=to_ns)
    findings = missing_for_overhead([part.schedule for part in parts]) if chosen.overhead else []
    findings += _missing_for_arrows(parts, chosen.arrows)
    if drawing.overview or drawing.overview is None:
        from swimlane.pipeline.overview import plan_overview

        chosen, told = plan_overview(parts, chosen, drawing.overview)
        findings += told
    timeline = build_timeline(parts, chosen)
    if len(timeline.start):
        return timeline, findings
    if not chosen.has_window:
        raise SwimlaneError("Nothing is left to draw. The capture has nothing for these views.")
    end_us = max(part.end for part in parts) / 1000
    raise SwimlaneError(f"Nothing is left to draw. Widen the window; the last kernel ends at {end_us:g} us.")


def encode(timeline: Timeline, as_protobuf: bool, progress: ShowProgress = silent) -> Iterator[bytes | memoryview]:
    if as_protobuf:
        from swimlane.writers.perfetto import perfetto_protobuf as writer
    else:
        from swimlane.writers.chrome import chrome_json as writer
    total = timeline.event_count
    done = 0
    for data, events in writer(timeline):
        progress("Writing", done, total)
        done += events
        yield data


def _resolve_selection(drawing: Drawing, launches: Sequence[Launch]) -> DrawOptions:
    """The options with their patterns held against the launches: one that selects nothing is a slip."""
    chosen = DrawOptions(
        arrows=drawing.arrows,
        overhead=drawing.overhead,
        from_ns=drawing.window.from_ns,
        to_ns=drawing.window.to_ns,
        kernels=_match_kernels(drawing.kernels, launches),
        cores=drawing.cores,
        views=frozenset(drawing.views),
    )
    for pattern in chosen.cores:
        if not any(_has_core(launch, pattern) for launch in launches):
            raise SwimlaneError(
                f"No core '{pattern}' ran anything. Give aic, aiv, AIC_3, 3 or 0-7; "
                f"{Subcommand('info')} lists the cores."
            )
    if chosen.selects_rows and not any(chosen.selected(launch, launch.rows).any() for launch in launches):
        raise SwimlaneError("None of the chosen kernels ran on the chosen cores. Widen the selection.")
    return chosen


def _match_kernels(wanted: Sequence[str], launches: Sequence[Launch]) -> frozenset[str]:
    names = list(dict.fromkeys(name for launch in launches for name in launch.kernels.names))
    kernels: set[str] = set()
    for given in wanted:
        patterns = [given] if given in names else comma_separated(given)  # a name may hold a comma
        for pattern in patterns:
            kernels.update(require_kernels(pattern, names))
    return frozenset(kernels)


def _has_core(launch: Launch, pattern: str) -> bool:
    cores = zip(launch.cores.type.tolist(), launch.cores.id.tolist(), strict=True)
    return any(names_core(pattern, core_type, core_id) for core_type, core_id in cores)


def _layer_in_trace(parts: Sequence[Placed], scope: Scope) -> tuple[int, int]:
    """When the scope's layer begins on the first rank and ends on the last, on the trace's clock."""
    holding = [(part, stretch) for part in parts if (stretch := scope.stretch_in(part.schedule))]
    if not holding:
        raise scope.missed([part.schedule for part in parts])
    last_to_begin = max(part.start for part, _ in holding)
    if any(part.end <= last_to_begin for part, _ in holding):
        raise SwimlaneError(f"Several launches have a layer {scope.layer}. Choose one with {Option('launch')}.")
    return (
        min(since + part.offset_ns for part, (since, _) in holding),
        max(until + part.offset_ns for part, (_, until) in holding),
    )
