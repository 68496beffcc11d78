import pytest

import swimlane
from tests.support.captures import findings, listed, make_raw, troubles

ROWS = [[0, 0, 1, 10, 20]]
WHOLE = {"verdict": "published", "processing_complete": True, "metadata_complete": True, "not_received_buffers": 0}


def collected(folder, **changes):
    return make_raw(folder, ROWS, [], tasks=[listed(0, aic=0)], metadata={"collection": WHOLE | changes})


def test_a_published_collection_is_sound(tmp_path):
    assert troubles(collected(tmp_path, run_epoch=3, session_id=9)) == {}


@pytest.mark.parametrize(
    "change",
    [
        {"verdict": "partial_safe"},
        {"verdict": "partial_cut_unknown"},
        {"verdict": "novel"},
        {"processing_complete": False},
        {"metadata_complete": False},
    ],
)
def test_any_other_verdict_is_a_warning_even_with_every_counter_at_zero(tmp_path, change):
    assert troubles(collected(tmp_path, **change)) == {"records_dropped": ("warning", 1)}


def test_loss_counters_are_reported_one_by_one_and_never_added(tmp_path):
    counters = {"cut_failed_queues": 2, "not_received_buffers": 3, "transport_retired": 5, "unpublished_loss": 7}
    losses = [each for each in swimlane.load(collected(tmp_path, **counters)).findings if each.severity == "warning"]
    assert [each.count for each in losses] == list(counters.values())
    for name, finding in zip(counters, losses, strict=True):
        assert name in finding.message


def test_a_null_counter_is_unknown_and_no_loss(tmp_path):
    stream = {"scheduler_id": 0, "runtime": "any", "records": [], "capture": {"dropped": None, "truncated": None}}
    collection = WHOLE | {"not_received_buffers": None}
    make_raw(tmp_path, ROWS, metadata={"collection": collection}, scheduler_records={"streams": [stream]})
    assert troubles(tmp_path) == {}
    assert "losses_uncounted" in findings(tmp_path)
    assert "unknown_keys" not in findings(tmp_path)


def test_cores_all_marked_aic_take_their_types_from_the_numbering(tmp_path):
    rows = [[core, 0, 1, 10, 20] for core in (1, 4, 5)]
    make_raw(tmp_path, rows, [], tasks=[listed(0, 0, 1, 2)], metadata={"core_types": ["aic"] * 6})
    assert troubles(tmp_path) == {"core_types_corrected": ("warning", 4)}
    assert swimlane.load(tmp_path).info()["cores"] == {"aic": [1], "aiv": [4, 5]}
