"""The lanes of the scheduler's and the orchestrator's threads."""

import numpy as np

from swimlane.model import phase_kinds
from swimlane.model.columns import Ints, factorize
from swimlane.model.tables import Intervals
from swimlane.timeline.canvas import Canvas
from swimlane.timeline.elements import Number, Text
from swimlane.timeline.options import View
from swimlane.timeline.texts import TaskTexts


def draw_phases(canvas: Canvas, texts: TaskTexts) -> Ints:
    """Every scheduler phase, known or not, and the threads' set-up and exit. Returns each phase's slice."""
    phases, lifecycle = texts.launch.phases, texts.launch.lifecycle
    track = canvas.numbered_tracks(View.PHASES, "Lifecycle_", lifecycle.thread, section=1)
    canvas.slices(track, lifecycle.start, lifecycle.end, name=_kind(lifecycle), arguments={})

    processed = np.maximum(phases.tasks_processed, 0)
    sample, codes = factorize(phases.kind, processed)
    pairs = zip(phases.kind[sample].tolist(), processed[sample].tolist(), strict=True)
    return canvas.slices(
        canvas.numbered_tracks(View.PHASES, "Sched_", phases.thread),
        phases.start,
        phases.end,
        name=Text(codes, [f"{phases.kind_names[kind]}({tasks})" for kind, tasks in pairs]),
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
        name=_kind(uploads),
        arguments={"bytes": Number(uploads.size_bytes)},
    )
    step = Text(steps.kind, [name.removeprefix(phase_kinds.STEP_PREFIX) for name in steps.kind_names])
    return canvas.slices(
        canvas.numbered_tracks(View.ORCHESTRATOR, "Host_" if on_host else "Orch_", steps.thread, title=title),
        steps.start,
        steps.end,
        name=texts.titled(step, steps.task),
        arguments={"taskId": texts.task_id(steps.task), "submit_idx": Number(steps.submit_idx)},
    )


def _kind(table: Intervals) -> Text:
    return Text(table.kind, list(table.kind_names))
