"""The names and arguments that the slices of one launch share between views."""

from functools import cached_property

import numpy as np

from swimlane.analysis.checks.trust import trust_of
from swimlane.analysis.schedule.holds import release_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import task_slack
from swimlane.model.columns import Ints, factorize, missing, order_by, pick, place_in_run, run_starts
from swimlane.model.launch import Kernels
from swimlane.timeline.elements import Argument, Text, Time

MAX_LISTED_NEIGHBOURS = 12  # each row repeats the list, so a barrier would make the trace quadratic


def constant(text: str, size: int) -> Text:
    return Text(np.zeros(size, np.int64), [text])


class TaskTexts:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.launch = schedule.launch

    def titled(self, prefix: Text, task: Ints) -> Text:
        """`<prefix>(<task label>)`, or the prefix alone where there is no task."""
        sample, codes = factorize(task, prefix.codes)
        prefixes, labels = prefix.table, self.launch.labels
        pairs = zip(prefix.codes[sample].tolist(), task[sample].tolist(), strict=True)
        return Text(codes, [f"{prefixes[code]}({labels[at]})" if at >= 0 else prefixes[code] for code, at in pairs])

    def label(self, task: Ints) -> Text:
        return Text(task, self.launch.labels)

    def task_id(self, task: Ints) -> Text:
        """As text, since Perfetto's JSON reader garbles integers of 64 bits."""
        return Text(task, self._ids)

    def relations(self, task: Ints) -> dict[str, Argument]:
        producers, consumers = self._neighbours
        return {
            "producers": Text(pick(producers.codes, task), producers.table),
            "consumers": Text(pick(consumers.codes, task), consumers.table),
        }

    def criticality(self, task: Ints) -> dict[str, Argument]:
        return {"waited_for": self.label(release_of(self.schedule).producer[task]), "slack_us": Time(self._slack[task])}

    @cached_property
    def row_names(self) -> Text:
        return self.titled(kernel_text(self.launch.kernels), self.launch.rows.task)

    @cached_property
    def _ids(self) -> list[str]:
        return list(map(str, self.launch.tasks.id.tolist()))

    @cached_property
    def _slack(self) -> Ints:
        return task_slack(self.schedule) if trust_of(self.schedule).tells_path else missing(len(self.launch.tasks))

    @cached_property
    def _neighbours(self) -> tuple[Text, Text]:
        edges = self.launch.edges
        by_consumer = order_by(edges.succ)
        return self._lists(edges.succ[by_consumer], edges.pred[by_consumer]), self._lists(edges.pred, edges.succ)

    def _lists(self, owner: Ints, member: Ints) -> Text:
        """For each task, the labels of its first members. One join and one split serve all tasks."""
        starts = run_starts(owner)
        total = np.bincount(owner)[owner]
        place = place_in_run(starts)
        shown = place < MAX_LISTED_NEIGHBOURS
        total, place = total[shown], place[shown]
        pieces = np.empty((len(place), 2), object)
        pieces[:, 0] = np.array(self.launch.labels, object)[member[shown]]
        pieces[:, 1] = np.array([", ", "\n"], object)[(place == total - 1).astype(np.int64)]
        cut = np.flatnonzero((place == MAX_LISTED_NEIGHBOURS - 1) & (total > MAX_LISTED_NEIGHBOURS))
        pieces[cut, 1] = [f" and {more} more\n" for more in (total[cut] - MAX_LISTED_NEIGHBOURS).tolist()]
        table: dict[str, int] = {}  # siblings often have the same list
        codes = missing(len(self.launch.tasks))
        codes[owner[starts]] = [
            table.setdefault(text, len(table)) for text in "".join(pieces.ravel().tolist()).splitlines()
        ]
        return Text(codes, list(table))


def kernel_text(kernels: Kernels) -> Text:
    return Text(kernels.of_row, kernels.names)
