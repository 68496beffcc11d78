"""Hypothesis strategies for small schedules, dense with ties, touching rows and rows of no length."""

from hypothesis import strategies as st

from tests.support.captures import row

_FEW_NS = st.sampled_from([0, 0, 0, 1, 1, 2, 7, 333, 1001])


@st.composite
def sound_schedules(draw):
    """(rows, edges) that obey their graph. Some tasks have several rows, some have none, and ids are shuffled."""
    ids = draw(st.permutations([0, 1, 2, 3, 2**32, 2**32 + 1, 2**33, 2**33 + 1, 2**33 + 2, 2**63 + 5]))[
        : draw(st.integers(1, 10))
    ]
    rows, edges, done, core_free = [], [], {}, {}
    for task in ids:
        producers = draw(st.lists(st.sampled_from(list(done)), max_size=2, unique=True)) if done else []
        edges += [(producer, task) for producer in producers]
        done[task] = ready = max((done[producer] for producer in producers), default=0)
        for core in draw(st.lists(st.sampled_from([0, 1, 10, 11]), min_size=not rows, max_size=3, unique=True)):
            dispatch = ready + draw(_FEW_NS)
            start = max(dispatch, core_free.get(core, 0)) + draw(_FEW_NS)
            core_free[core] = end = start + draw(_FEW_NS)
            done[task] = max(done[task], end)
            times = (ns / 1000 for ns in (start, end, dispatch, end + 1 + draw(_FEW_NS)))
            rows.append(row(task, core, *times, kernel=draw(st.integers(0, 2))))
    return rows, edges


@st.composite
def wild_schedules(draw):
    """(rows, edges) with overlapping kernels, order violations, cycles and self-edges."""
    task, instant = st.integers(0, 7), st.integers(0, 12)
    spans = draw(
        st.lists(
            st.tuples(task, st.sampled_from([0, 10]), instant, st.integers(0, 5)), min_size=1, max_size=12, unique=True
        )
    )
    rows = [
        row(task, core, start, start + length, max(0, start - draw(instant)), start + length + 1)
        for task, core, start, length in spans
    ]
    return rows, draw(st.lists(st.tuples(task, task), max_size=12))
