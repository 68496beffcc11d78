"""The stages of the run, or of a typical layer."""

from __future__ import annotations

from collections.abc import Iterator
from statistics import fmean
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.figures.stages import Stage, ThreadInStage
from swimlane.analysis.runs.capture_figures import CaptureFigures
from swimlane.analysis.schedule.critical_path import CAUSES
from swimlane.reports.frames.records import records_frame, spread_waits
from swimlane.reports.page import Column, Element, Heading, Medium, Place, Sentences, Table, micros, number, percent

if TYPE_CHECKING:
    import pandas as pd

_HEADER = (
    Column("Stage", "Its main kernels, by busy time."),
    Column("From", "When it begins. It lasts until the next stage's first kernel starts.", is_time=True),
    Column("Time", "How long it lasts.", is_time=True),
    Column("AIC", "The share of that time in which the matrix cores are busy."),
    Column("AIV", "The share of that time in which the vector cores are busy."),
    Column("Waits", "How long the critical path waits within it.", is_time=True),
)
_NOTABLE_PHASE = 0.25  # of the stage
_SLOWER_TO_NOTICE = 2


def section(figures: CaptureFigures, medium: Medium) -> Iterator[Element]:
    stages = figures.stages
    if len(stages) > 1 or (stages and medium.lists_everything):
        subject = "" if stages[0].layer is None else f" of layer {stages[0].layer}, a typical one"
        yield Heading(f"Stages{subject} (times in us)")
        yield Table(_HEADER, [_cells(stage) for stage in stages], places=[_place(stage) for stage in stages])
    elif not any(stage.threads for stage in stages):
        return
    else:
        yield Heading("Scheduler threads")
    waiting = [stage for stage in stages if stage.threads]
    if waiting and not medium.lists_everything:
        waiting = [max(waiting, key=lambda stage: stage.wait_us or 0)]
    if waiting:
        yield Sentences([_meanwhile(stage) for stage in waiting], places=[_place(stage) for stage in waiting])


def frame(figures: CaptureFigures) -> pd.DataFrame:
    stages = figures.stages
    unknown = dict.fromkeys(CAUSES, np.nan)
    records = [replace(stage, waits_us=stage.waits_us or unknown) for stage in stages]
    return (
        spread_waits(records_frame(Stage, records, launch=figures.launch))
        .drop(columns=["kernels", "utilization", "threads"])
        .assign(
            utilization_aic=np.array([stage.utilization.aic for stage in stages], float),
            utilization_aiv=np.array([stage.utilization.aiv for stage in stages], float),
        )
    )


def _place(stage: Stage) -> Place:
    return Place(stage.start_us, stage.end_us)


def _cells(stage: Stage) -> list[str]:
    return [
        stage.name,
        number(stage.start_us),
        number(stage.end_us - stage.start_us),
        percent(stage.utilization.aic),
        percent(stage.utilization.aiv),
        number(stage.wait_us),
    ]


def _meanwhile(stage: Stage) -> str:
    """What the thread with the most time in one kind of phase did, and which thread lagged."""
    where = f"In {stage.name}" if stage.kernels else "While no kernel runs"
    opening = f"{where}, the path waits {micros(stage.wait_us)}. Meanwhile"
    length_us = stage.end_us - stage.start_us
    phases = [(time, kind, each.thread) for each in stage.threads for kind, time in each.phases_us.items()]
    time, kind, thread = max(phases, default=(0, "", 0))
    if time >= _NOTABLE_PHASE * length_us:
        activity = f"thread {thread} spends {micros(time)} in '{kind}'"
    else:
        busiest = max(sum(each.phases_us.values()) for each in stage.threads) / length_us
        extent = f" for more than {max(busiest, 0.01):.0%} of the stage" if busiest else ""
        activity = f"no thread is in a recorded phase{extent}"
    return f"{opening} {activity}.{_lag(stage.threads)}"


def _lag(threads: list[ThreadInStage]) -> str:
    delays = sorted((each.notice_us, each.thread) for each in threads if each.notice_us is not None)
    if len(delays) < 2:
        return ""
    *others, (longest, thread) = delays
    usual = fmean(delay for delay, _ in others)
    if longest <= _SLOWER_TO_NOTICE * usual:
        return ""
    return f" Thread {thread} notices finished rows after {micros(longest)}, the others after {micros(usual)}."
