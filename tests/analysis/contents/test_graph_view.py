import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from swimlane.analysis.contents.graph_view import GraphView, Node, ViewEdges, reduced

SIZE = 8
pairs = st.tuples(st.integers(0, SIZE - 1), st.integers(0, SIZE - 1))


def view_of(orders_by_pair):
    pred, succ = np.array(list(orders_by_pair), np.int64).reshape(-1, 2).T
    orders = np.array(list(orders_by_pair.values()), bool)
    edges = ViewEdges(
        pred=pred, succ=succ, edge=np.arange(len(pred)), merged=np.ones_like(pred), orders=orders, retains=~orders
    )
    return GraphView([Node(f"t{at}", "k", "") for at in range(SIZE)], np.arange(SIZE), edges)


def ordering(view):
    edges = view.edges.take(view.edges.orders)
    return set(zip(edges.pred.tolist(), edges.succ.tolist(), strict=True))


def closure(edges):
    for _ in range(SIZE):
        edges = edges | {(a, d) for a, b in edges for c, d in edges if b == c}
    return edges


@given(st.dictionaries(pairs, st.booleans(), max_size=25))
def test_what_is_hidden_is_implied_by_what_stays_even_with_cycles(graph):
    view = reduced(view_of(graph))
    paths = closure(ordering(view))
    assert paths == closure(ordering(view_of(graph)))
    assert {(edge.pred, edge.via) for edge in view.hidden} <= ordering(view)
    assert {(edge.via, edge.succ) for edge in view.hidden} <= paths


@given(st.dictionaries(pairs.filter(lambda pair: pair[0] > pair[1]), st.booleans(), max_size=20))
def test_without_cycles_every_implied_edge_is_hidden(graph):
    paths = closure(ordering(view_of(graph)))
    implied = {(a, d) for a, b in paths for c, d in paths if b == c} & set(graph)
    assert {(edge.pred, edge.succ) for edge in reduced(view_of(graph)).hidden} == implied
