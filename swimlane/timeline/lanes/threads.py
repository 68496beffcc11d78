"""The lanes of the scheduler's and the orchestrator's threads."""

import numpy as np

from swimlane.model import phase_kinds
from swimlane.model.columns import Ints, factorize
from swimlane.model.launch import Launch
from swimlane.model.segments import Segments
from swimlane.model.tables import AIV, CORE_TYPES, Intervals, Phases
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Number, Text
from swimlane.timeline.options import View
from swimlane.timeline.texts import TaskTexts


def draw_phases(canvas: Canvas, texts: TaskTexts) -> Ints:
    """Every scheduler phase, known or not, and the threads' set-up and exit. Returns each phase's slice."""
    phases, lifecycle = texts.launch.phases, texts.launch.lifecycle
    on_cores = bool(texts.launch.setting.scheduler_cores)
    title = "AICore Scheduler" if on_cores else View.PHASES.title
    track = canvas.numbered_tracks(View.PHASES, "Lifecycle_", lifecycle.thread, section=1, title=title)
    launch = Segments(len(part.lifecycle) for part in texts.launch.parts).launch
    canvas.slices(track, lifecycle.start, lifecycle.end, launch=launch, name=_kind(lifecycle), arguments={})

    return canvas.slices(
        _phase_tracks(canvas, texts.launch, title),
        phases.start,
        phases.end,
        launch=texts.launch.phase_segments.launch,
        name=texts.titled(_kind(phases), phases.task) if on_cores else _kind_and_count(phases),
        arguments={
            "loop_iter": Number(phases.loop_iter),
            "pop_hit": Number(phases.pop_hit),
            "pop_miss": Number(phases.pop_miss),
            "task": texts.label(phases.task),
        },
    )


def draw_steps(canvas: Canvas, texts: TaskTexts) -> Ints:
    """Every orchestrator step, and the host's uploads. Returns each step's slice."""
    steps, uploads = texts.launch.steps, texts.launch.uploads
    on_host = texts.launch.setting.host_orchestrated
    title = "Host Orchestrator" if on_host else "AICPU Orchestrator"
    canvas.slices(
        canvas.named_track(View.ORCHESTRATOR, "H2D", len(uploads), section=1, title=title),
        uploads.start,
        uploads.end,
        launch=Segments(len(part.uploads) for part in texts.launch.parts).launch,
        name=_kind(uploads),
        arguments={"bytes": Number(uploads.size_bytes)},
    )
    step = Text(steps.kind, [name.removeprefix(phase_kinds.STEP_PREFIX) for name in steps.kind_names])
    return canvas.slices(
        canvas.numbered_tracks(View.ORCHESTRATOR, "Host_" if on_host else "Orch_", steps.thread, title=title),
        steps.start,
        steps.end,
        launch=texts.launch.step_segments.launch,
        name=texts.titled(step, steps.task),
        arguments={"taskId": texts.task_id(steps.task), "submit_idx": Number(steps.submit_idx)},
    )


def _phase_tracks(canvas: Canvas, launch: Launch, title: str) -> Ints:
    """`Sched_<thread>`, or `Sched_AIV_<core>` for a scheduler that runs on a core."""
    thread, setting = launch.phases.thread, launch.setting
    track = canvas.numbered_tracks(View.PHASES, "Sched_", thread, title=title)
    for number, core in setting.scheduler_cores.items():
        core_type = setting.core_types[core] if core < len(setting.core_types) else AIV
        prefix = f"Sched_{CORE_TYPES[core_type].upper()}_"
        track[thread == number] = canvas.numbered_tracks(View.PHASES, prefix, np.array([core]), title=title)
    return track


def _kind_and_count(phases: Phases) -> Text:
    processed = np.maximum(phases.tasks_processed, 0)
    sample, codes = factorize(phases.kind, processed)
    pairs = zip(phases.kind[sample].tolist(), processed[sample].tolist(), strict=True)
    return Text(codes, [f"{phases.kind_names[kind]}({tasks})" for kind, tasks in pairs])


def _kind(table: Intervals) -> Text:
    return Text(table.kind, list(table.kind_names))
