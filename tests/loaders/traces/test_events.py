import gzip
import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import swimlane
from swimlane.cli import run
from swimlane.loaders.decoding import files
from swimlane.loaders.traces import events
from tests.support.captures import make, read, row, save
from tests.support.runtime_traces import runtime_events

ROWS = [row(task, 0, 10 * task + 2, 10 * task + 8, 10 * task + 1, 10 * task + 9) for task in range(5)]
NAME = 'a},{"ph":"X"},{'
EVENTS = runtime_events("august", ROWS, [(0, 1)], [NAME])
TEXT = json.dumps({"traceEvents": EVENTS}, indent=2)

SAVINGS = {
    "indented": TEXT.encode(),
    "utf-16": TEXT.encode("utf-16"),
    "gzip": gzip.compress(TEXT.encode("utf-8-sig")),
    "array": json.dumps(EVENTS, separators=(",", ":")).encode(),
    "reversed": json.dumps({"traceEvents": EVENTS[::-1]}).encode(),
    "nested lists": json.dumps({"traceEvents": [each | {"x": [{"a": 1}, {"b": 2}]} for each in EVENTS]}).encode(),
    "more keys": json.dumps({"first": {}, "traceEvents": EVENTS, "last": [{"a": 1}] * 99}).encode(),
}


@pytest.mark.parametrize("block", [64, 301, 2**20])
@pytest.mark.parametrize("saving", SAVINGS)
def test_a_trace_reads_the_same_however_it_is_saved_and_cut_into_blocks(tmp_path, monkeypatch, saving, block):
    monkeypatch.setattr(files, "_BLOCK", block)
    (tmp_path / "t.json").write_bytes(SAVINGS[saving])
    rows = swimlane.load(tmp_path / "t.json").rows
    assert rows[["kernel", "start_us", "finish_us"]].values.tolist() == [
        [NAME, at + 2, at + 9] for at in range(0, 50, 10)
    ]


def foreign(name, **event):
    return [{"ph": "M", "name": "process_name", "pid": 1, "args": {"name": name}}, {"ph": "X", "pid": 1, **event}]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (json.dumps({"traceEvents": foreign("Browser", ts=1, dur=1)}), "its groups are `Browser`"),
        (json.dumps(foreign("Browser", tid="main")), "a Chrome trace with no view of the NPU's cores"),
        (json.dumps({"schemaVersion": 1, "traceEvents": foreign("python")}), "PyTorch profiler"),
        (json.dumps({"traceEvents": foreign("Machine View")}), "February 2026"),
        (json.dumps({"traceEvents": foreign("Scheduler View")}), "leaves out the kernels"),
        (TEXT[:2000], "truncated: it stops at byte 2,000"),
        (TEXT.replace('"ts": 41,', '"ts": 41'), "not valid JSON at byte"),
        (TEXT.replace('"ts": 41,', '"ts": "soon",'), "traceEvents[23].ts"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_a_trace_that_cannot_be_read_is_named_for_what_it_is(cli, tmp_path, monkeypatch, content, words):
    monkeypatch.setattr(files, "_BLOCK", 500)
    (tmp_path / "t.json").write_text(content)
    result = cli("analyze", tmp_path / "t.json")
    assert result.code == 1
    assert words in result.err


def test_the_size_limit_is_stated(tmp_path, monkeypatch):
    monkeypatch.setattr(events, "TRACE_LIMIT", files.SizeLimit(1000, "Give its records"))
    (tmp_path / "t.json.gz").write_bytes(SAVINGS["gzip"])
    with pytest.raises(swimlane.SwimlaneError, match="larger than the limit"):
        swimlane.load(tmp_path / "t.json.gz")


def test_memory_does_not_follow_the_arrows(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK", 2**14)
    arrow = {"ph": "s", "name": "dependency", "pid": 4, "tid": 10000, "ts": 2, "id": 1, "bind_id": 0}
    peaks = []
    for arrows in (2000, 2000, 40_000):  # the first load also imports
        save(tmp_path / "t.json", {"traceEvents": EVENTS + [arrow] * arrows})
        tracemalloc.start()
        swimlane.load(tmp_path / "t.json")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


_ODD = st.sampled_from([None, True, -1, 0, 2**63, 2**70, 0.5, 1e300, "", "x", "t99999999999", "AIC_9", [], {}])


@settings(max_examples=60)
@given(data=st.data(), is_own=st.booleans())
def test_a_mutated_trace_ends_in_a_result_or_an_error(data, is_own, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mutated")
    trace = read(swimlane.convert(make(folder, ROWS, [(0, 1), (1, 7), (7, 2)])).path) if is_own else json.loads(TEXT)
    objects = [*trace["traceEvents"], *trace.get("otherData", {}).get("swimlane", {}).get("chips", {}).values()]
    objects += [each["args"] for each in objects if "args" in each]
    for _ in range(data.draw(st.integers(1, 3))):
        target = data.draw(st.sampled_from(objects))
        target[data.draw(st.sampled_from(sorted(target)))] = data.draw(_ODD)
    path = str(save(folder / "t.json", trace))
    assert run(["analyze", path]) in (0, 1)
    assert run(["convert", path, "-o", f"{folder}/again.json"]) in (0, 1)
