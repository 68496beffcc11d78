"""What changed in the program, and what the model made of that."""

from collections.abc import Iterator, Sequence

from swimlane.analysis.comparison.change import MeasuredChange
from swimlane.analysis.comparison.expectation import Unpredicted
from swimlane.analysis.comparison.structure import Figure, StructureChange
from swimlane.analysis.simulation.changes.kinds import as_options
from swimlane.analysis.simulation.prediction import Prediction
from swimlane.model.values import Command, Count, PercentChange, Text, Words
from swimlane.reports.page import Element, Heading, Place, Sentences
from swimlane.reports.verdict.prediction import notes_on, range_words

_UNPREDICTED: dict[Unpredicted, str] = {
    "no_graph": "the model needs the whole graph of both sides",
    "several_parts": "the model is of one launch on one chip",
    "unlike_repeats": "the repeats of a side differ in their structure",
    "kernel_times": "the time of another kernel changed too",
    "inexpressible": "no arguments of simulate were found that give the whole new program",
}


def structure_section(changes: Sequence[StructureChange], limit: int | None) -> Iterator[Element]:
    """The first change is the heading, since most edits make only one."""
    if not changes:
        return
    first, *others = changes
    yield Heading(change_words(first) + (f", and {Count(len(others), 'more change')}" if others else ""))
    shown = others[:limit]
    lines = list(map(change_words, shown))
    places: list[Place | None] = [Place(kernels=[change.kernel]) for change in shown]
    if hidden := len(others) - len(shown):
        lines.append(f"and {hidden:,} more")
        places.append(None)
    if lines:
        yield Sentences(lines, bulleted=True, places=places)


def change_words(change: StructureChange) -> str:
    return f"{change.kernel}: {_what_changed(change)}"


def _what_changed(change: StructureChange) -> str:
    match change.what, change.base, change.new:
        case ("added", _, int(tasks)) | ("removed", int(tasks), _):
            return f"{change.what}, {Count(tasks, 'task')}"
        case "tasks" | "blocks", int(base), int(new):
            return f"{Count(base, change.what.removesuffix('s'))} to {new:,}"
        case "edges", dict(base), dict(new):
            return "; ".join(
                f"edges from {name}, {base[name]:,} to {new[name]:,}"
                if base[name] and new[name]
                else f"{'now' if new[name] else 'no longer'} waits directly for {name}"
                for name in base
            )
        case "blocks", base, new:
            return f"{_blocks(base)} to {_blocks(new)}"
        case what, base, new:
            return f"{'early-dispatch flag' if what == 'flag' else what} {_setting(base)} to {_setting(new)}"


def _blocks(figure: Figure) -> str:
    if not isinstance(figure, dict):
        return f"{Count(figure or 0, 'block')} a task"
    sizes = [int(blocks) for blocks in figure]
    total = sum(size * tasks for size, tasks in zip(sizes, figure.values(), strict=True))
    return f"{total:,} blocks in all ({min(sizes):,} to {max(sizes):,} a task)"


def _setting(figure: Figure) -> str:
    if isinstance(figure, bool):
        return "on" if figure else "off"
    return f"on for {figure} of its tasks"


def prediction_sentences(change: MeasuredChange) -> Iterator[Words]:
    predicted = change.predicted
    has_graphs = None not in (change.base.critical_wait_us, change.new.critical_wait_us)
    if has_graphs and not change.structure and all(each.base_rows == each.new_rows for each in change.kernels):
        yield (
            "No change of structure shows, but some graphs lack the early-dispatch flags, and none records sync_start, "
            "which a task of one block ignores."
        )
    elif isinstance(predicted, str):
        yield f"There is no prediction to hold against this: {_UNPREDICTED[predicted]}."
    elif predicted:
        yield Text(
            "From the base alone, {} predicts {} ({}). The measured {} lies {} that range.",
            Command(["simulate", *predicted.arguments], f"simulate(base, {as_options(predicted.arguments)})"),
            PercentChange(predicted.change_pct),
            range_words(predicted),
            PercentChange(change.makespan_change_pct),
            "within" if holds(predicted, change) else "outside",
        )
        yield from notes_on(predicted)


def holds(predicted: Prediction, change: MeasuredChange) -> bool:
    low, high = predicted.range_pct
    return low <= (change.makespan_change_pct or 0) <= high
