from bisect import bisect_left

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from swimlane.model.columns import (
    MISSING,
    argmax_by,
    argmin_by,
    factorize,
    max_before,
    order_by,
    run_starts,
    search_in_groups,
)

_any_width = st.integers(-3, 3) | st.integers(-(2**63), 2**63 - 1)


@given(
    st.lists(st.tuples(_any_width, st.integers(0, 2**64 - 1) | st.integers(0, 2), st.integers(0, 2)), max_size=25),
    st.sampled_from([1, 300]),
)
def test_packed_keys_sort_and_group_like_tuples(keys, times):
    keys = keys * times  # short columns are not packed
    columns = [np.array([key[at] for key in keys], dtype) for at, dtype in enumerate((np.int64, np.uint64, np.int64))]
    assert order_by(*columns).tolist() == sorted(range(len(keys)), key=keys.__getitem__)
    assert factorize(*columns)[1].tolist() == list(map(sorted(set(keys)).index, keys))


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9) | st.integers(0, 2**62)), max_size=25))
def test_the_running_maximum_restarts_with_each_group(entries):
    entries.sort(key=lambda entry: entry[0])
    group, values = np.array(entries, np.int64).reshape(-1, 2).T
    expected = [
        max((value for other, value in entries[:at] if other == own), default=MISSING)
        for at, (own, _) in enumerate(entries)
    ]
    assert max_before(run_starts(group), values).tolist() == expected


def test_extremes_skip_missing_values():
    group, values = np.array([0, 0, 0, 0, 1]), np.array([MISSING, 0, 5, 5, MISSING])
    assert argmin_by(group, values, 3).tolist() == [1, MISSING, MISSING]
    assert argmax_by(group, values, 3).tolist() == [3, MISSING, MISSING]


_entries = st.lists(st.tuples(st.integers(MISSING, 3), st.integers(MISSING, 9) | st.integers(0, 2**62)), max_size=15)


@given(_entries, _entries)
def test_a_search_in_groups_finds_the_place_among_tuples(entries, asked):
    entries.sort()
    columns = [column for pairs in (entries, asked) for column in np.array(pairs, np.int64).reshape(-1, 2).T]
    assert search_in_groups(*columns).tolist() == [bisect_left(entries, each) for each in asked]
