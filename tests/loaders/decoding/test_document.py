import pandas as pd

import swimlane
from tests.support.captures import copy_example, edit, records_file


def test_unknown_keys_are_reported_and_change_nothing_else(tmp_path):
    folder = copy_example("tuned", tmp_path / "run")
    before = swimlane.load(folder).phases

    def add(records):
        records["power"] = [1]
        records["metadata"]["board"] = "x"
        records["scheduler_records"]["streams"][0]["records"][0]["stalls"] = 3

    edit(records_file(folder), add)
    capture = swimlane.load(folder)
    assert [(each.code, each.examples) for each in capture.findings] == [
        ("unknown_keys", ("power", "scheduler_records.streams.records.stalls"))
    ]
    assert capture.info()["metadata"]["board"] == "x"
    pd.testing.assert_frame_equal(capture.phases, before)
