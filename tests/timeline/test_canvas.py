import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from swimlane.timeline.canvas import group_pid
from swimlane.timeline.packing import lane_in_track, time_order


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 15), st.integers(0, 8)), max_size=30))
def test_lanes_are_flat_and_as_few_as_possible(spans):
    track, start, length = np.array(spans, np.int64).reshape(-1, 3).T
    depth = lane_in_track(track, start, start + length, time_order(start, start + length))
    occupied = [
        (track[at], depth[at], time)
        for at in range(len(spans))
        for time in range(start[at], start[at] + max(1, length[at]))
    ]
    assert len(occupied) == len(set(occupied))
    for own in set(track):
        times = [time for each, _, time in occupied if each == own]
        assert depth[track == own].max() + 1 == max(map(times.count, times))


def test_further_views_and_ranks_never_share_a_pid():
    pids = {(view, rank): group_pid(view, rank, 3) for view in range(1, 26) for rank in range(3)}
    assert len(set(pids.values())) == len(pids)
    assert [pids[4, rank] for rank in range(3)] == [4, 14, 24]
    assert group_pid(11, 0, 1) == 11
