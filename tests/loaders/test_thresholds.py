"""What a user sees on each side of the loaders' thresholds."""

import gzip
import random

import pytest

import swimlane
from swimlane.loaders.decoding.files import read_bytes
from swimlane.loaders.host.logs import TimeRange
from tests.support.captures import findings, listed, make, make_raw, row
from tests.support.host_files import host_file

HOUR_US = 3600 * 10**6


def with_tokens(folder, *tokens_by_core):
    """The rows of a core follow each other without a pause, so only the tokens can speak of a loss."""
    rows = [
        [core, 1000 * core + turn, token, 10 * turn + 1, 10 * turn + 10]
        for core, tokens in enumerate(tokens_by_core)
        for turn, token in enumerate(tokens)
    ]
    return make_raw(folder, rows)


def one_jump_among(folder, rows):
    return "lost_buffers" in findings(with_tokens(folder, [*range(1, rows), 5000]))


def a_core_begins_at_token(folder, token):
    return "lost_buffers" in findings(with_tokens(folder, [1, 2], [token, token + 1]))


def a_row_hours_away_is_damaged(folder, hours):
    rows = [row(0, 0, 1, 2), row(1, 0, 3, 4), row(2, 0, hours * HOUR_US, hours * HOUR_US + 1)]
    return "unwritten_stamps" in findings(make(folder, rows))


def a_graph_of_so_many_tasks_is_split(folder, size):
    rows = [[0, 0, 1, 100 * epoch + 1, 100 * epoch + 9, 0, epoch] for epoch in range(2)]
    return "graph_split" in findings(make_raw(folder, rows, [], tasks=[listed(task, aic=0) for task in range(size)]))


def clocks_this_many_us_unsure_stay_apart(folder, width_us):
    anchor = {"device_anchor_cycles": 1700, "host_anchor_ns": 2_010_000}
    alignment = {"status": "bounded", **anchor, "host_anchor_max_ns": 2_010_000 + 1000 * width_us}
    return "clocks_apart" in findings(host_file(folder, clock_alignment=alignment))


def records_this_many_ns_longer_than_their_span_do_not_fit(_folder, excess_ns):
    return TimeRange.common([TimeRange(excess_ns, 0)]) is None


def is_refused_for_its_expansion(folder, mebibytes, times):
    noise = random.Random(0).randbytes(2**20 // times)
    (folder / "r.gz").write_bytes(gzip.compress(noise.ljust(2**20)) * mebibytes)
    try:
        read_bytes(folder / "r.gz")
    except swimlane.SwimlaneError as error:
        return "expands more than" in str(error)
    return False


def so_many_mebibytes_of_blanks_are_refused(folder, mebibytes):
    return is_refused_for_its_expansion(folder, mebibytes, times=2**20)


def gzip_that_expands_so_often_is_refused(folder, times):
    return is_refused_for_its_expansion(folder, 70, times)


@pytest.mark.parametrize(
    ("shows", "below", "above"),
    [
        (one_jump_among, 10, 40),
        (a_core_begins_at_token, 50, 200),
        (a_row_hours_away_is_damaged, 12, 48),
        (a_graph_of_so_many_tasks_is_split, 8, 32),
        (clocks_this_many_us_unsure_stay_apart, 700, 2000),
        (records_this_many_ns_longer_than_their_span_do_not_fit, 500, 2000),
        (so_many_mebibytes_of_blanks_are_refused, 32, 128),
        (gzip_that_expands_so_often_is_refused, 125, 1000),
    ],
)
def test_each_side_of_a_threshold(tmp_path_factory, shows, below, above):
    assert not shows(tmp_path_factory.mktemp("below"), below)
    assert shows(tmp_path_factory.mktemp("above"), above)
