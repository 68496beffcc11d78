"""What a capture cannot tell."""

from swimlane.analysis.checks.doubts import reports_a_loss
from swimlane.analysis.figures.launch_figures import LaunchFigures
from swimlane.model.launch import Launch


def limitations(figures: LaunchFigures, launch: Launch) -> list[str]:
    """What is missing, and how to capture it."""
    scheduler, notes = figures.scheduler, []
    if not launch.has_graph:
        notes.append(
            "No dependency graph, so no critical path, ledger, causes of waits, slack or what-if. Run the program "
            "with dependency capture (dep_gen) on, and put deps.json beside the records or give it with --deps-json."
        )
    if scheduler.head is None:
        notes.append(
            "No dispatch and finish stamps, so waits are unattributed and there is no overhead. "
            "Capture at level 2 or higher; level 3 also shows the scheduler's phases and asynchronous transfers."
        )
    elif not scheduler.threads:
        notes.append(
            "No scheduler phases, so no loop budget, and a wait for an asynchronous transfer counts as scheduling. "
            "Capture at level 3 or higher."
        )
    if not len(launch.steps) and scheduler.head:
        notes.append(
            "No orchestrator records, so a task that was submitted late counts as ready, "
            "not dispatched. Capture at level 4."
        )
    elif not launch.setting.one_clock:
        notes.append(
            "The host's clock is not aligned with the device's, so submission times play no part in the waits."
        )
    if len(launch.rows) and not launch.tells_launched_cores:
        notes.append(
            "The file does not say how many cores were launched, so any that ran nothing are left out of the "
            "utilisation and the bounds. A records file says it from level 3, and from R4 at any level."
        )
    if reports_a_loss(launch) and figures.ledger:
        notes.append(
            "The file reports lost records, but they cannot be this launch's rows: every task of the graph has all of "
            "its own. Phases and later launches may be missing."
        )
    return notes
