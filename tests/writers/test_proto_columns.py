"""The column encoder against protobuf's own, with Perfetto's schema."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as schema

from swimlane.writers import proto_columns as pb

Packet, Event = schema.TracePacket, schema.TrackEvent
_varints = st.integers(0, 56).flatmap(lambda bits: st.sampled_from([2**bits - 1, 2**bits // 2, 2**bits // 3]))
_events = st.tuples(
    _varints,
    st.none() | st.text(max_size=200),
    st.floats(allow_nan=False),
    st.lists(st.integers(0, 2**63 - 1), max_size=20),
)


@given(st.lists(_events, min_size=1, max_size=20))
def test_columns_decode_to_the_same_messages(events):
    times, names, values, flows = zip(*events, strict=True)
    named = np.array([name is not None for name in names])
    event = pb.message(
        Packet.TRACK_EVENT_FIELD_NUMBER,
        pb.only_where(named, pb.strings(Event.NAME_FIELD_NUMBER, [name for name in names if name is not None])),
        pb.double(Event.DOUBLE_COUNTER_VALUE_FIELD_NUMBER, np.array(values)),
        pb.repeated_fixed64(
            Event.FLOW_IDS_FIELD_NUMBER,
            np.array([len(ids) for ids in flows]),
            np.array([each for ids in flows for each in ids], np.int64),
        ),
    )
    column = pb.message(
        schema.Trace.PACKET_FIELD_NUMBER, pb.varint(Packet.TIMESTAMP_FIELD_NUMBER, np.array(times)), event
    )
    expected = schema.Trace(
        packet=[
            Packet(timestamp=time, track_event=Event(name=name, double_counter_value=value, flow_ids=ids))
            for time, name, value, ids in events
        ]
    )
    assert schema.Trace.FromString(pb.encode(len(events), column).data.tobytes()) == expected


@given(st.lists(st.tuples(st.booleans(), _varints), min_size=2, max_size=30))
def test_short_messages_of_two_columns_interleave(packets):
    timed, values = map(np.array, zip(*packets, strict=True))
    placed = [
        (np.flatnonzero(mask), pb.message(schema.Trace.PACKET_FIELD_NUMBER, pb.varint(field, values[mask] % limit)))
        for mask, field, limit in (
            (timed, Packet.TIMESTAMP_FIELD_NUMBER, 2**56),
            (~timed, Packet.SEQUENCE_FLAGS_FIELD_NUMBER, 2**32),
        )
        if mask.any()
    ]
    expected = [
        Packet(timestamp=value) if is_timed else Packet(sequence_flags=value % 2**32) for is_timed, value in packets
    ]
    assert list(schema.Trace.FromString(pb.interleave(len(packets), placed).data.tobytes()).packet) == expected


@pytest.mark.parametrize("value", [-1, 2**56])
def test_a_value_out_of_range_is_refused_not_garbled(value):
    with pytest.raises(OverflowError):
        pb.varint(1, np.array([0, value]))
