import gzip
import zlib

import numpy as np
import pytest
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as schema

import swimlane
from swimlane.writers import chrome, perfetto, perfetto_packets, perfetto_schema
from swimlane.writers.proto_columns import Ragged
from tests.support.captures import EXAMPLES, make, row
from tests.support.traces import read_trace


def test_the_same_input_gives_the_same_bytes_also_gzipped(tmp_path, suffix):
    first, second, plain = (
        swimlane.convert(EXAMPLES / "tuned", tmp_path / name).path.read_bytes()
        for name in (f"a.{suffix}.gz", f"b.{suffix}.gz", f"c.{suffix}")
    )
    assert first == second
    assert first[4:8] == bytes(4)  # no time stamp
    assert gzip.decompress(first) == plain


def test_the_size_of_a_chunk_changes_nothing(drawn, monkeypatch):
    whole = drawn(EXAMPLES / "tuned")
    for writer in (chrome, perfetto):
        monkeypatch.setattr(writer, "_EVENTS_PER_CHUNK", 37)
    chunked = drawn(EXAMPLES / "tuned")
    assert chunked == whole
    assert [each.args for each in chunked.slices] == [each.args for each in whole.slices]


def test_a_large_protobuf_is_compressed_inside_and_reads_the_same(tmp_path, monkeypatch):
    plain = swimlane.convert(EXAMPLES / "level4", tmp_path / "plain.pftrace")
    monkeypatch.setattr(perfetto, "_LARGE_TRACE_EVENTS", 100)
    monkeypatch.setattr(perfetto_packets, "_BYTES_PER_RUN", 20_000)
    large = swimlane.convert(EXAMPLES / "level4", tmp_path / "large.pftrace")
    assert large.size_bytes < plain.size_bytes / 2
    expected, loaded = read_trace(plain.path), read_trace(large.path)
    assert loaded == expected
    assert [each.args for each in loaded.slices] == [each.args for each in expected.slices]


def test_no_compressed_packet_passes_perfettos_limit():
    noise = np.random.default_rng(0).bytes
    given = [schema.TracePacket(synchronization_marker=noise(size)) for size in [90_000] * 20 + [700_000, 10]]
    encoded = [schema.Trace(packet=[packet]).SerializeToString() for packet in given]
    together = Ragged(np.frombuffer(b"".join(encoded), np.uint8), np.array(list(map(len, encoded))))
    inflated = []
    for packet in schema.Trace.FromString(perfetto_packets.compressed(together)).packet:
        if packet.compressed_packets:
            assert packet.ByteSize() < 512_000
            inflated += schema.Trace.FromString(zlib.decompress(packet.compressed_packets)).packet
        else:
            inflated.append(packet)
    assert inflated == given


@pytest.mark.parametrize("message", [name for name in vars(perfetto_schema) if not name.startswith("_")])
def test_our_field_numbers_are_perfettos(message):
    ours = {name: value for name, value in vars(getattr(perfetto_schema, message)).items() if name.isupper()}
    assert ours == {name: getattr(getattr(schema, message), name) for name in ours}


def test_all_waits_have_one_colour_that_no_kernel_has(tmp_path):
    slices = read_trace(swimlane.convert(EXAMPLES / "level4", tmp_path / "t.pftrace").path).group("Critical Path")
    waits = [each for each in slices if each.name.startswith("wait: ")]
    assert len({each.name for each in waits}) > 1
    [colour] = {each.colour for each in waits}
    assert colour not in {each.colour for each in slices if each not in waits}


@pytest.fixture
def packets(tmp_path):
    return schema.Trace.FromString(
        swimlane.convert(EXAMPLES / "level4", tmp_path / "t.pftrace").path.read_bytes()
    ).packet


def test_at_most_eight_rows_stand_above_the_first_core(tmp_path):
    trace = swimlane.convert(EXAMPLES / "level4", tmp_path / "t.pftrace", overhead=True)
    packets = schema.Trace.FromString(trace.path.read_bytes()).packet
    tracks = [packet.track_descriptor for packet in packets if packet.HasField("track_descriptor")]

    def rows_under(uuid):
        for track in sorted(tracks, key=lambda track: track.sibling_order_rank):
            if track.parent_uuid == uuid:
                yield track.name
                yield from rows_under(track.uuid)

    rows = list(dict.fromkeys(rows_under(0)))  # tracks of one name share a row
    above = rows[: rows.index("AIC_0")]
    assert len(above) <= 8
    assert above[-4:] == ["Critical Path", "Worker View", "busy_cores AIC", "busy_cores AIV"]


def test_protobuf_tracks_have_one_root_and_an_explicit_order(packets):
    tracks = [packet.track_descriptor for packet in packets if packet.HasField("track_descriptor")]

    def children(parent):
        assert parent.child_ordering == schema.TrackDescriptor.EXPLICIT
        return sorted(
            (track for track in tracks if track.parent_uuid == parent.uuid), key=lambda track: track.sibling_order_rank
        )

    [root] = [track for track in tracks if not track.parent_uuid]
    groups = children(root)
    assert [group.name for group in groups[-5:]] == [
        "Critical Path",
        "Worker View",
        "AICPU Orchestrator",
        "AICPU Scheduler",
        "Scheduler View",
    ]
    assert [lane.name for lane in children(groups[-4]) if lane.name.startswith("AIV")] == [
        f"AIV_{core}" for core in range(6, 18)
    ]


def test_protobuf_names_are_interned_on_one_sequence(packets):
    names = {entry.iid for packet in packets for entry in packet.interned_data.event_names}
    begins = [packet.track_event for packet in packets if packet.track_event.type == schema.TrackEvent.TYPE_SLICE_BEGIN]
    assert {event.name_iid for event in begins} == names
    assert not any(event.name for event in begins)
    assert {packet.trusted_packet_sequence_id for packet in packets} == {1}


def test_kernels_that_differ_only_in_digits_get_distinct_stable_colours(tmp_path):
    def colours(names):
        folder = make(
            tmp_path / names[0], [row(task, 0, task, task + 1, kernel=task % 2) for task in range(4)], names=names
        )
        return {
            (each.args["kernel"], each.colour)
            for each in read_trace(swimlane.convert(folder, folder / "t.pftrace").path).on_cores()
        }

    first = colours(["norm_1", "norm_2"])
    assert len(first) == 2
    assert len({colour for _, colour in first}) == 2
    assert colours(["norm_2", "norm_1"]) == first


def test_unnamed_kernels_differ_in_more_than_digits(tmp_path):
    rows = [row(task, 0, task, task + 1, kernel=kernel) for task, kernel in enumerate((1, 2, 26))]
    assert swimlane.load(make(tmp_path, rows)).rows["kernel"].tolist() == ["func_1_b", "func_2_c", "func_26_aa"]
