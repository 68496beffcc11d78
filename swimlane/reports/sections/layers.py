"""The layers and those that take too long, then the stages of the run or of a typical layer."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from statistics import fmean, median
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.figures.layers import LayerFigures, LayerTime, Outlier
from swimlane.analysis.figures.stages import Stage, ThreadInStage
from swimlane.analysis.schedule.critical_path import CAUSES, main_cause
from swimlane.model.columns import grouped
from swimlane.model.values import TIMES_IN_US, Count, Share, Text, Time, Words
from swimlane.reports.page import Cell, Column, Element, Fact, Facts, Heading, Medium, Place, Sentences, Table, ranges
from swimlane.reports.record_frames import records_frame, spread_waits
from swimlane.reports.sections.section import Frames, Section

if TYPE_CHECKING:
    import pandas as pd

_TOP_OUTLIERS = 3
_MOST_KINDS = 4
_LONGEST_LIST = 40  # characters, for the numbers of a kind's layers
_NOTABLE_PHASE = 0.25  # of the waits; a shorter phase does not explain them
_BEYOND_THE_THREADS = ("awaits_value", "not_submitted", "async", "unattributed")  # causes that no phase explains
_SLOWER_TO_NOTICE = 2  # times the other threads' delay; threads with different cores always differ a little
_STAGE_HEADER = (
    Column("Stage", "The kernels that fill most of its time."),
    Column("From", "When it begins. It lasts until the next stage's first kernel starts."),
    Column("Time", "How long it lasts."),
    Column("AIC", "The share of that time in which the matrix cores are busy."),
    Column("AIV", "The share of that time in which the vector cores are busy."),
    Column("Waits", "How long the critical path waits within it."),
)


def _layers(figures: Analysis, medium: Medium) -> Iterator[Element]:
    layers = figures.layers
    if layers is None or (layers.count == 1 and not layers.outliers):
        return
    slow = Count(len(layers.outliers), "outlier") if layers.outliers else "no outlier"
    yield Heading(Text("Layers: {:,}, with a median of {} and {}", layers.count, Time(layers.median_us), slow))
    shown = layers.outliers if medium.lists_everything else layers.outliers[:_TOP_OUTLIERS]
    kinds = list(_kinds(layers))
    lines = [(f"Layer {outlier.layer}", _story(outlier)) for outlier in shown]
    places = [Place(each.start_us, each.end_us, kernels=[each.kernel] if each.kernel else []) for each in shown]
    yield Facts([*lines, *kinds], places=[*places, *(None for _ in kinds)])


def _story(outlier: Outlier) -> Text:
    excess = Text("{} too long: ", Time(outlier.excess_us))
    if outlier.cause == "kernel":
        return excess + Text("{} runs {} longer than usual", outlier.kernel, Time(outlier.cause_us))
    where = f"; the longest pause is before {outlier.kernel}" if outlier.kernel else ""
    return excess + Text("no core works for {} more than usual{}", Time(outlier.cause_us), where)


def _kinds(layers: LayerFigures) -> Iterator[Fact]:
    """Nothing if all are of one kind."""
    by_kind = grouped(layers.each, lambda line: line.kind)
    if len(by_kind) == 1:
        return
    for kind, lines in sorted(by_kind.items())[:_MOST_KINDS]:
        numbers = ranges([line.layer for line in lines])
        if len(numbers) > _LONGEST_LIST:
            numbers = f"{numbers[:_LONGEST_LIST].rpartition(', ')[0]}, ..."
        usual = median(line.end_us - line.start_us for line in lines)
        yield f"Kind {kind}", Text("{} ({}), with a median of {}", Count(len(lines), "layer"), numbers, Time(usual))


def _stages(figures: Analysis, medium: Medium) -> Iterator[Element]:
    stages = figures.stages
    if len(stages) > 1 or (stages and medium.lists_everything):
        subject = "" if stages[0].layer is None else f" of layer {stages[0].layer}, a typical one"
        yield Heading(Text("Stages{}{}", subject, TIMES_IN_US))
        yield Table(_STAGE_HEADER, [_cells(stage) for stage in stages], places=[_place(stage) for stage in stages])
    elif not any(stage.threads for stage in stages):
        return
    else:
        yield Heading("Scheduler threads")
    waiting = [stage for stage in stages if stage.threads]
    if waiting and not medium.lists_everything:
        waiting = [max(waiting, key=lambda stage: stage.wait_us or 0)]
    if waiting:
        yield Sentences([_meanwhile(stage) for stage in waiting], places=[_place(stage) for stage in waiting])


def _place(stage: Stage) -> Place:
    return Place(stage.start_us, stage.end_us)


def _cells(stage: Stage) -> list[Cell]:
    return [
        stage.name,
        Time(stage.start_us),
        Time(stage.end_us - stage.start_us),
        Share(stage.utilization.aic),
        Share(stage.utilization.aiv),
        Time(stage.wait_us),
    ]


def _meanwhile(stage: Stage) -> Text:
    where = f"In {stage.name}" if stage.kernels else "While no kernel runs"
    waits = Text("{}, the path waits {}", where, Time(stage.wait_us))
    cause, time = main_cause(stage.waits_us)
    if cause in _BEYOND_THE_THREADS:
        return waits + Text(", of which {} is '{}'.", Time(time), CAUSES[cause])
    return waits + Text(". Meanwhile {}.", _main_activity(stage.threads, stage.wait_us or 0)) + _lag(stage.threads)


def _main_activity(threads: list[ThreadInStage], wait_us: float) -> Words:
    """What the thread with the most time in one kind of phase did."""
    phases = [(time, kind, each.thread) for each in threads for kind, time in each.phases_us.items()]
    time, kind, thread = max(phases, default=(0, "", 0))
    if time >= _NOTABLE_PHASE * wait_us:
        return Text("thread {} spends {} in '{}'", thread, Time(time), kind)
    busiest = max(sum(each.phases_us.values()) for each in threads)
    return Text("no thread is in a recorded phase{}", Text(" for more than {}", Time(busiest)) if busiest else "")


def _lag(threads: list[ThreadInStage]) -> Words:
    delays = sorted((each.notice_us, each.thread) for each in threads if each.notice_us is not None)
    if len(delays) < 2:
        return ""
    *others, (longest, thread) = delays
    usual = fmean(delay for delay, _ in others)
    if longest <= _SLOWER_TO_NOTICE * usual:
        return ""
    return Text(" Thread {} notices finished rows after {}, the others after {}.", thread, Time(longest), Time(usual))


SECTIONS = (Section(_layers), Section(_stages))


class LayerFrames(Frames):
    @cached_property
    def layers(self) -> pd.DataFrame:
        """A line for each layer; an outlier has its excess and the kernel behind it."""
        each = self._figures.layers.each if self._figures.layers else []
        outliers = {outlier.layer: outlier for outlier in self._figures.layers.outliers} if self._figures.layers else {}
        slow = [outliers.get(line.layer) for line in each]
        return records_frame(LayerTime, each, launch=self._figures.launch).assign(
            duration_us=np.array([line.end_us - line.start_us for line in each], float),
            excess_us=np.array([outlier and outlier.excess_us for outlier in slow], float),
            kernel=np.array([outlier and outlier.kernel for outlier in slow], object),
        )

    @cached_property
    def stages(self) -> pd.DataFrame:
        """A line for each stage of the run, or of its typical layer."""
        stages = self._figures.stages
        unknown = dict.fromkeys(CAUSES)
        records = [replace(stage, waits_us=stage.waits_us or unknown) for stage in stages]
        return (
            spread_waits(records_frame(Stage, records, launch=self._figures.launch))
            .drop(columns=["kernels", "utilization", "threads"])
            .assign(
                utilization_aic=np.array([stage.utilization.aic for stage in stages], float),
                utilization_aiv=np.array([stage.utilization.aiv for stage in stages], float),
            )
        )
