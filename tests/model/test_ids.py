import numpy as np
import pytest

from swimlane.model.ids import IdLayout, layout_of_labels, parse_label, task_labels

IDS = {
    IdLayout.RINGS: [7, 2**33 + 7],
    IdLayout.EXPLICIT_RINGS: [7, 2**33 + 7],
    IdLayout.GRAPHS: [7, 2**62 + (9 << 32) + 7, 2**63 + 1, 2**63 + 2**62 + 5],
    IdLayout.CORE_COUNTERS: [7, (5 << 32) + 7],
}


@pytest.mark.parametrize("layout", IdLayout)
def test_labels_read_back_as_their_ids_and_their_layout(layout):
    labels = task_labels(np.array(IDS[layout], np.uint64), layout)
    assert list(map(parse_label, labels)) == IDS[layout]
    assert layout_of_labels(labels) is layout
