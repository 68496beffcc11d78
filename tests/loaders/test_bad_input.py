import copy
import gzip
import json
import tracemalloc
from contextlib import suppress
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import swimlane
import swimlane.compat
from examples.synthetic.files import FORMS, write_capture
from examples.synthetic.scheduler import simulate
from swimlane.cli import run
from swimlane.loaders.decoding import files
from tests.support.captures import EXAMPLES, edit, make, make_raw, read, records_file, row, save
from tests.support.host_files import anchors, host_file
from tests.support.submissions import INOUT, INPUT, OUTPUT, record, tensor

RECORDS = records_file(EXAMPLES / "level2").read_bytes()


def encoded(content):
    return json.dumps(content).encode()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (b" \n", "empty"),
        (RECORDS[:500], "truncated: it stops at byte 500"),
        (RECORDS[:500] + bytes(64), "truncated"),
        (b'{"tasks": [{"start_time_us": 1.', "truncated"),
        (gzip.compress(RECORDS)[:300], "truncated at byte 300"),
        (b"core,start\n0,1\n", "not valid JSON at byte 0 (line 1)"),
        (b"PK\x03\x04....", "Unpack it"),
        (RECORDS.replace(b'"aic"', b'"\xbe\xd8"'), "not UTF-8"),
        (b"[1, 2]", "expected `object`"),
        (b'{"x":' + b"[" * 200_000 + b"]" * 200_000 + b"}", "nested deeper"),
        ((EXAMPLES / "level2" / "deps.json").read_bytes(), "dependency graph"),
        ((EXAMPLES / "level2" / "name_map.json").read_bytes(), "name map"),
        (encoded({"traceEvents": []}), "a Chrome trace"),
        (encoded({"l2_perf_level": 2, "tasks": []}), "no task or phase records"),
        (encoded({"chip_swimlane_level": 4, "core_streams": [[1]]}), "`core_streams`"),
        (encoded({"aicore_tasks": [], "metadata": {"clock_freq_hz": 1}, "core_streams": [[1]]}), "`core_streams`"),
        (encoded({"aicore_tasks": [[0, 1, 2, 3, 4]], "metadata": {}}), "clock_freq_hz"),
        (encoded({"aicore_tasks": [[0, 1, 2, 3, 4], [0]], "metadata": {"clock_freq_hz": 1}}), "aicore_tasks[1]"),
        (encoded({"tasks": [row(0, 0, 0, 1), row(1, 0, "soon", 2)]}), "tasks[1].start_time_us"),
        (encoded({"tasks": [row(0, 0, 0, 1) | {"core_type": "gpu"}]}), "tasks[0].core_type"),
        (encoded({"tasks": [row(1.5, 0, 0, 1)]}), "1.5 is not a 64-bit integer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_gets_one_line_that_names_it(cli, tmp_path, content, words):
    path = tmp_path / "given.json"
    if content is not None:
        path.write_bytes(content)
    result = cli("convert", path)
    [line] = result.err.splitlines()
    assert result.code == 1
    assert result.out == ""
    assert line.startswith(f"error: {path}: ")
    assert words in line
    assert not (tmp_path / "merged_swimlane.json").exists()


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_also_holds_after_decompression(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(files, "CAPTURE_LIMIT", files.SizeLimit(len(RECORDS) - 1, "Shorten it"))
    (tmp_path / "r.json").write_bytes(pack(RECORDS))
    with pytest.raises(swimlane.SwimlaneError, match="larger than the limit"):
        swimlane.load(tmp_path / "r.json")


def test_a_huge_core_id_allocates_nothing(tmp_path):
    stream = {"scheduler_id": 4 * 10**9, "records": [{"kind": "dispatch", "start_cycles": 1, "end_cycles": 2}]}
    raw = make_raw(
        tmp_path / "raw",
        [[4 * 10**9, 0, 1, 1, 2]],
        metadata={"num_cores": 4 * 10**9},
        scheduler_records={"streams": [stream]},
    )
    folders = [make(tmp_path / "joined", [row(0, 4 * 10**9, 0, 1)]), raw]
    convert, analyze = swimlane.convert, swimlane.analyze
    tracemalloc.start()
    try:
        for folder in folders:
            assert b"AIV_4000000000" in convert(folder).path.read_bytes()
            assert analyze(folder).makespan_us == 1
        assert tracemalloc.get_traced_memory()[1] < 50 * 2**20
    finally:
        tracemalloc.stop()


def use_in_every_way(folder):
    """Anything but a result or a `SwimlaneError` escapes, and fails the test."""
    for command in (
        ["convert", "-v", "--overhead"],
        ["convert", "-o", f"{folder}/t.pftrace"],
        ["analyze", "-v"],
        ["graph", "--tensors"],
    ):
        assert run([*command, str(folder)]) in (0, 1)
    with suppress(swimlane.SwimlaneError):
        assert "tasks" in swimlane.compat.read_perf_data(folder)


def places(value, path=()):
    """Every place in a document, but only the first few of each list."""
    yield path
    items = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value[: 7 if path and isinstance(path[-1], int) else 2])
        if isinstance(value, list)
        else ()
    )
    for key, item in items:
        yield from places(item, (*path, key))


@cache
def valid_files(form, scratch):
    folder = scratch / f"valid-{form}"
    if form == "host":
        host_file(folder, clock_anchors=anchors(2000), host_capture={"status": "complete"}, collection={"dropped": 0})
    else:
        write_capture(simulate(1, clusters=2), folder, form=form if form in FORMS else "r2")
    if form == "r1":
        edit(
            records_file(folder), lambda records: (records.pop("l2_perf_level"), records["tasks"][0].update(fanout=[1]))
        )
    return {path.name: read(path) for path in folder.iterdir()}


_DELETE = object()
_ODD = st.sampled_from(
    [
        _DELETE,
        None,
        True,
        -1,
        0,
        1,
        3,
        2**32,
        2**53,
        2**63 - 1,
        2**64 - 1,
        2**70,
        0.5,
        3.7e17,
        1e300,
        "",
        "x",
        "nan",
        [],
        [[]],
        {},
    ]
)


@pytest.mark.parametrize("form", ["r1", *FORMS, "host"])
@settings(max_examples=50)
@given(data=st.data())
def test_a_mutated_capture_ends_in_a_result_or_an_error(form, data, tmp_path_factory):
    contents = copy.deepcopy(valid_files(form, tmp_path_factory.getbasetemp()))
    for _ in range(data.draw(st.integers(1, 3))):
        *parents, key = data.draw(st.sampled_from([path for path in places(contents) if len(path) > 1]))
        owner = contents
        for parent in parents:
            owner = owner[parent]
        if (value := data.draw(_ODD)) is _DELETE:
            del owner[key]
        else:
            owner[key] = copy.deepcopy(value)
    folder = tmp_path_factory.mktemp("mutated")
    for name, content in contents.items():
        save(folder / name, content)
    use_in_every_way(folder)


@settings(max_examples=60)
@given(
    changes=st.lists(st.tuples(st.integers(0, 2), st.integers(0, 450), st.integers(0, 255)), max_size=6),
    cut=st.sampled_from([0, 0, 0, 100]),
)
def test_a_mutated_submission_log_ends_in_a_result_or_an_error(changes, cut, tmp_path_factory):
    log = bytearray(
        b"".join(
            record(task, tensor(kind, (task,), owner=0), tensor(OUTPUT), explicit=[0])
            for task, kind in enumerate((INOUT, INOUT, INPUT))
        )
    )
    for index, offset, byte in changes:
        log[2240 * index + offset] = byte
    folder = make(tmp_path_factory.mktemp("log"), [row(task, 0, task, task + 1) for task in range(3)])
    (folder / "submit_trace.bin").write_bytes(log[: len(log) - cut])
    use_in_every_way(folder)


@pytest.mark.parametrize("command", ["analyze", "compare", "info", "validate"])
def test_a_result_given_as_a_capture_is_named_for_what_it_is(cli, tmp_path, command):
    captures = [EXAMPLES / "level2"] * (2 if command == "compare" else 1)
    (tmp_path / "result.json").write_text(cli(command, *captures, "--json").out, encoding="utf-8")
    assert f"the result of `swimlane {command}`, as JSON" in cli("analyze", tmp_path / "result.json").err
