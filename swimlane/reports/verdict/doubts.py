"""`Trust` in words: what puts the answer in doubt, what the capture cannot tell, and how to capture it better."""

from collections.abc import Iterator

from swimlane.analysis.analysis import Analysis
from swimlane.analysis.checks.trust import Doubt, Reason, Trust, trust_of
from swimlane.model.values import Option, Share, Text

_LOOKS_IDLE = "so cores that look idle may have been working."
_LOSS = _LOOKS_IDLE + " Capture a shorter run, or at a lower level."
_UNRELIABLE = "so the critical path and the bounds that rest on it are unreliable."
_WRONG_GRAPH = _UNRELIABLE + " Capture deps.json from the same program and inputs."
_COVERS = "The graph covers only {coverage} of the timed tasks, "
_DOUBTS = {
    Reason.PARTIAL_TRACE: "The trace shows only a part of its run, and may lack what fills its gaps. Give its records.",
    Reason.TASKS_WITHOUT_ROWS: "{count:,} of {out_of:,} tasks {have} no record, " + _LOSS,
    Reason.TASKS_LACK_ROWS: "Rows are missing from {count:,} of {out_of:,} tasks, " + _LOSS,
    Reason.ROWS_LOST: "Rows are lost or damaged ({count:,} of {out_of:,}), " + _LOSS,
    Reason.RECORDS_LOST: "Records were lost, " + _LOSS,
    Reason.KERNELS_OVERLAP: "Kernels overlap on one core ({count:,} of them), so the stamps cannot be right.",
    Reason.POOR_COVERAGE: _COVERS + _WRONG_GRAPH,
    Reason.SUB_GRAPHS: _COVERS + _UNRELIABLE + " The nodes of recorded sub-graphs never have edges.",
    Reason.GRAPH_INCOMPLETE: "The graph is incomplete, " + _WRONG_GRAPH,
    Reason.EDGES_DISOBEYED: "The run did not obey {count:,} of the graph's edges, " + _WRONG_GRAPH,
    Reason.GRAPH_MISFITS: "The graph does not fit the rows ({codes}), " + _WRONG_GRAPH,
}
WITHOUT_GRAPH = Text(
    "No dependency graph, so no critical path, ledger, causes of waits, slack or what-if. Run the program "
    "with dependency capture (dep_gen) on, and put deps.json beside the records or give it with {}.",
    Option("deps_json"),
)


def doubt_sentence(doubt: Doubt) -> Text:
    return Text(
        _DOUBTS[doubt.reason],
        count=doubt.count,
        out_of=doubt.out_of,
        have="has" if doubt.count == 1 else "have",
        coverage=Share(doubt.coverage),
        codes=", ".join(doubt.codes),
    )


def limitations(analysis: Analysis) -> list[Text]:
    trust = trust_of(analysis.whole)
    if not len(analysis.whole.launch.rows):
        return []
    notes = list(_missing_records(trust, analysis.whole.launch.setting.level))
    if not trust.lists_idle_cores:
        notes.append(
            Text(
                "The file does not say how many cores were launched, so any that ran nothing are left out of the "
                "utilisation and the bounds. A records file says it if it has scheduler phases, and from R4 always."
            )
        )
    if trust.reports_a_loss and trust.tells_causes and not trust.row_doubts:
        notes.append(
            Text(
                "The file reports lost records, but they cannot be this launch's rows: every task of the graph has "
                "all of its own. Phases and later launches may be missing."
            )
        )
    if analysis.window and len(analysis.inquiry.launches) > 1:
        launch = f"launch {analysis.launch}" + (f" of {analysis.rank}" if analysis.rank else "")
        notes.append(Text("A window is of one launch, here {}. Choose another with {}.", launch, Option("launch")))
    if analysis.window and trust.has_graph:
        notes.append(Text("Advice and estimates are for whole runs. Leave out the window to get them."))
    return notes


def _missing_records(trust: Trust, level: int) -> Iterator[Text]:
    has_none = f"The file has none, though it is of level {level}."
    if not trust.has_graph:
        yield WITHOUT_GRAPH
    if not trust.has_dispatch_stamps:
        yield Text(
            "No dispatch and finish stamps, so waits are unattributed and there is no overhead. "
            "Capture at level 2 or higher; level 3 also shows the scheduler's phases and asynchronous transfers."
        )
    elif not trust.has_phases:
        yield Text(
            "No scheduler phases, so no loop budget, and a wait for an asynchronous transfer counts as scheduling. {}",
            "Capture at level 3 or higher." if level < 3 else has_none,
        )
    if trust.has_dispatch_stamps and not trust.has_submissions:
        yield Text(
            "No orchestrator records, so a task that was submitted late counts as ready, not dispatched. {}",
            "Capture at level 4." if level < 4 else has_none,
        )
    elif not trust.has_one_clock:
        yield Text("The host's clock is not aligned with the device's, so submission times play no part in the waits.")
