import gzip
import json
import random
from base64 import b64decode

import numpy as np
import pytest
from msgspec.structs import replace

from swimlane.pipeline.run import load_run
from swimlane.reports.html.timeline.packing import packed_timeline
from swimlane.reports.html.timeline.panels import longest_launch, panels_of
from tests.support.captures import every_capture, make, row


def panels(capture):
    run = load_run(capture)
    return panels_of(run.placed, longest_launch(run.placed), run.arguments_for)


def launches_in(packed):
    return [
        launch for panel in json.loads(gzip.decompress(b64decode(packed)))["panels"] for launch in panel["launches"]
    ]


@every_capture
def test_a_short_run_keeps_every_row(capture):
    shown = panels(capture)
    expected = [launch.schedule.launch.rows.end.tolist() for panel in shown for launch in panel.launches]
    rows = [launch["detail"]["rows"] for launch in launches_in(packed_timeline(shown, 10**6))]
    assert [(np.cumsum(each["startStep"]) + each["duration"]).tolist() for each in rows] == expected


def test_a_tight_size_keeps_the_wanted_rows_and_summarises_the_rest(tmp_path):
    source = random.Random(1)
    rows = [row(task, 0, 10 * task, 10 * task + source.uniform(1, 9)) for task in range(6000)]
    edges = [(source.randrange(task), task) for task in range(1, 6000)]
    [panel] = panels(make(tmp_path, rows, edges))
    packed = packed_timeline([replace(panel, wanted=[(50_000_000, 51_000_000)])], max_bytes=40_000)
    [launch] = launches_in(packed)
    starts = set(np.cumsum(launch["detail"]["rows"]["startStep"]).tolist())
    assert len(packed) <= 40_000
    assert starts >= set(range(50_000_000, 51_000_001, 10_000))
    assert np.mean(launch["summary"]["lanes"][-1]["busyPercent"]) == pytest.approx(50, abs=1.5)
