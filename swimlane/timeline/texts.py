"""The names and arguments that the slices of one stack share between views."""

from functools import cached_property
from itertools import islice

import numpy as np

from swimlane.analysis.checks.trust import trusted
from swimlane.analysis.schedule.holds import release_of
from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.schedule.replay import task_slack
from swimlane.model.columns import MISSING, Ints, Mask, factorize, missing, order_by, pick, place_in_run, run_starts
from swimlane.model.ids import task_labels
from swimlane.model.launch import Kernels
from swimlane.timeline.elements import Argument, Text, Time

MAX_LISTED_NEIGHBOURS = 12  # each row repeats the list, so a barrier would make the trace quadratic


def constant(text: str, size: int) -> Text:
    return Text(np.zeros(size, np.int64), [text])


class TaskTexts:
    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.launch = schedule.launch
        self.launch_of_task = self.launch.task_segments.launch
        # The launches of a program repeat its ids, so there is one text for each id, not for each task.
        sample, self._id_code = factorize(self.launch.tasks.id)
        self._distinct_ids = self.launch.tasks.id[sample]

    def titled(self, prefix: Text, task: Ints) -> Text:
        """`<prefix>(<task label>)`, or the prefix alone where there is no task."""
        id_code = self._codes(task)
        sample, codes = factorize(id_code, prefix.codes)
        prefixes, labels = prefix.table, self._labels
        pairs = zip(prefix.codes[sample].tolist(), id_code[sample].tolist(), strict=True)
        return Text(codes, [f"{prefixes[code]}({labels[at]})" if at >= 0 else prefixes[code] for code, at in pairs])

    def label(self, task: Ints) -> Text:
        return Text(self._codes(task), self._labels)

    def task_id(self, task: Ints) -> Text:
        """As text, since Perfetto's JSON reader garbles integers of 64 bits."""
        return Text(self._codes(task), self._ids)

    def relations(self, task: Ints) -> dict[str, Argument]:
        producers, consumers = self._neighbours
        return {
            "producers": Text(pick(producers.codes, task), producers.table),
            "consumers": Text(pick(consumers.codes, task), consumers.table),
        }

    def criticality(self, task: Ints) -> dict[str, Argument]:
        return {"waited_for": self.label(self.waited_for[task]), "slack_us": Time(self._slack[task])}

    def _codes(self, task: Ints) -> Ints:
        """The ids of one launch are distinct and sorted, so the tasks' own column serves, and takes no more memory."""
        return task if len(self.launch.parts) == 1 else pick(self._id_code, task)

    @cached_property
    def row_names(self) -> Text:
        return self.titled(kernel_text(self.launch.kernels), self.launch.rows.task)

    @cached_property
    def tells_path(self) -> Mask:
        """For each task, whether its launch does."""
        return self.launch.task_segments.where(trusted(self.schedule, lambda trust: trust.tells_path))

    @cached_property
    def waited_for(self) -> Ints:
        """Each task's last producer. Where rows are lost, it may be one that the capture does not show."""
        producer = release_of(self.schedule).producer
        return producer if self.tells_path.all() else np.where(self.tells_path, producer, MISSING)

    @cached_property
    def _labels(self) -> list[str]:
        return task_labels(self._distinct_ids, self.launch.setting.id_layout)

    @cached_property
    def _ids(self) -> list[str]:
        return list(map(str, self._distinct_ids.tolist()))

    @cached_property
    def _slack(self) -> Ints:
        if not self.tells_path.any():
            return missing(len(self.launch.tasks))
        return np.where(self.tells_path, task_slack(self.schedule), MISSING)

    @cached_property
    def _neighbours(self) -> tuple[Text, Text]:
        """Launches that share their `Edges` have the same tasks, so each takes the lists of the first of them."""
        edges, tasks = self.launch.edges, self.launch.task_segments
        first_with: dict[int, int] = {}
        first = [first_with.setdefault(id(part.edges), place) for place, part in enumerate(self.launch.parts)]
        task = np.arange(len(self.launch.tasks))
        twin = task + tasks.spread(tasks.bounds[first] - tasks.bounds[:-1])
        is_own = (twin == task)[edges.pred]
        pred, succ = edges.pred[is_own], edges.succ[is_own]
        by_consumer = order_by(succ)
        return self._lists(succ[by_consumer], pred[by_consumer]).take(twin), self._lists(pred, succ).take(twin)

    def _lists(self, owner: Ints, member: Ints) -> Text:
        """For each task, the labels of its first members. Siblings often have the same list, which is written once."""
        total = np.bincount(owner, minlength=len(self.launch.tasks))
        starts = run_starts(owner)
        owners, place = owner[starts], place_in_run(starts)
        shown = np.flatnonzero(place < MAX_LISTED_NEIGHBOURS)
        members = np.zeros((place[shown].max(initial=0) + 1, len(owners)), np.int64)
        members[place[shown], (np.cumsum(starts) - 1)[shown]] = self._id_code[member[shown]]
        sample, list_of_owner = factorize(total[owners], *members)
        codes = missing(len(total))
        codes[owners] = list_of_owner

        sizes = total[owners[sample]]
        is_member = np.arange(len(members)) < sizes[:, None]
        labels = iter(np.array(self._labels, object)[members.T[sample][is_member]].tolist())
        table = [", ".join(islice(labels, size)) for size in np.minimum(sizes, MAX_LISTED_NEIGHBOURS).tolist()]
        for cut in np.flatnonzero(sizes > MAX_LISTED_NEIGHBOURS).tolist():
            table[cut] += f" and {sizes[cut] - MAX_LISTED_NEIGHBOURS} more"
        return Text(codes, table)


def kernel_text(kernels: Kernels) -> Text:
    return Text(kernels.of_row, kernels.names)
