"""The tasks that a trace names by their labels."""

import numpy as np

from swimlane.loaders.traces.rows import split_name
from swimlane.loaders.traces.slices import Slices
from swimlane.model.columns import Ids, factorize
from swimlane.model.ids import NO_TASK, layout_of_labels, parse_label


def task_ids(slices: Slices) -> Ids:
    """The runtime's converter spells the argument in two ways."""
    ids = slices.ids("task_id")
    return np.where(ids != NO_TASK, ids, slices.ids("marked_task_id"))


class Labels:
    """A label stands for the id on its slice. That of a task which is not drawn is parsed."""

    def __init__(self, cores: Slices) -> None:
        ids, name, names = task_ids(cores), cores["name"], cores.texts("name")
        sample, _ = factorize(name)
        sample = sample[ids[sample] != NO_TASK]
        labels = (split_name(names[code])[1] for code in name[sample].tolist())
        self._ids = dict(zip(labels, ids[sample].tolist(), strict=True))
        self.layout = layout_of_labels(label for label in self._ids if parse_label(label) is not None)

    def id_of(self, label: str) -> int:
        if label not in self._ids:
            parsed = parse_label(label)
            self._ids[label] = int(NO_TASK) if parsed is None else parsed
        return int(self._ids[label])

    def ids_in(self, slices: Slices, argument: str) -> Ids:
        """For each slice, the task that this argument names."""
        ids = np.array([*map(self.id_of, slices.texts(argument)), NO_TASK], np.uint64)
        return ids[slices[argument]]
