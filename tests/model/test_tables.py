import numpy as np

from swimlane.model.columns import MISSING
from swimlane.model.tables import Rows


def later(stamps):
    return np.where(stamps >= 0, stamps + 100, MISSING)


def test_every_stamp_of_a_row_moves_and_nothing_else():
    rows = Rows.of(1, **{name: np.array([7]) for name in Rows.__struct_fields__}).with_stamps(later)
    moved = {name for name in Rows.__struct_fields__ if getattr(rows, name)[0] == 107}
    assert moved == {"dispatch", "receive", "start", "end", "finish"}


def test_a_stamp_that_the_file_lacks_still_takes_no_memory():
    receive = Rows.of(3).with_stamps(later).receive
    assert receive.tolist() == [MISSING] * 3
    assert receive.strides == (0,)
