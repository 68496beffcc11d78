"""Perfetto's TrackEvent protobuf. Descriptors and field numbers come from the `perfetto` package's schema."""

from collections.abc import Iterator
from itertools import compress
from typing import Any
from zlib import crc32

import numpy as np
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as schema

from swimlane.model.columns import Ints, expand_ranges, marked, order_by, run_starts
from swimlane.timeline.elements import Argument, CounterTrack, SliceSet, Text, Time, Timeline, entries
from swimlane.writers import proto_columns as pb
from swimlane.writers.chunks import Chunk, in_threads, spans

_EVENTS_PER_CHUNK = 65536
_SEQUENCE = 1
_ROOT_UUID = 1
_COLOUR_BITS = 21  # three bytes on the wire

_Packet, _Event, _Annotation = schema.TracePacket, schema.TrackEvent, schema.DebugAnnotation
_NEEDS_INTERNED = _Packet.SEQ_NEEDS_INCREMENTAL_STATE


def perfetto_protobuf(timeline: Timeline) -> Iterator[Chunk]:
    return _Writer(timeline).chunks()


def _packet(*columns: pb.Column) -> pb.Column:
    sequence = pb.varint(_Packet.TRUSTED_PACKET_SEQUENCE_ID_FIELD_NUMBER, _SEQUENCE)
    return pb.message(schema.Trace.PACKET_FIELD_NUMBER, sequence, *columns)


def _event(time: Ints, kind: int, track: Ints | int, *columns: pb.Column, interned: bool = False) -> pb.Column:
    head = pb.varint(_Event.TYPE_FIELD_NUMBER, kind) + pb.varint(_Event.TRACK_UUID_FIELD_NUMBER, track)
    return _packet(
        pb.varint(_Packet.SEQUENCE_FLAGS_FIELD_NUMBER, _NEEDS_INTERNED) if interned else [],
        pb.varint(_Packet.TIMESTAMP_FIELD_NUMBER, time),
        pb.message(_Packet.TRACK_EVENT_FIELD_NUMBER, head, *columns),
    )


class _Interned:
    """Ids for the texts that are in use. Small tables come first, so that common texts get short ids."""

    def __init__(self, field: int, columns: list[Text]) -> None:
        self._field = field
        uses: dict[int, list[Text]] = {}
        for column in sorted(columns, key=lambda column: len(column.table)):
            uses.setdefault(id(column.table), []).append(column)
        self._texts: list[str] = []
        self._ids: dict[int, Ints] = {}
        for key, (first, *others) in uses.items():
            used = marked(len(first.table), first.codes, *(column.codes for column in others))
            self._ids[key] = len(self._texts) + np.cumsum(used)
            self._texts += compress(first.table, used.tolist())

    def ids(self, text: Text, codes: Ints) -> Ints:
        return self._ids[id(text.table)][codes]

    def packets(self) -> Iterator[Chunk]:
        entry = schema.InternedString  # every kind of interned text has these two field numbers
        for span in spans(len(self._texts), _EVENTS_PER_CHUNK):
            ids = pb.varint(entry.IID_FIELD_NUMBER, np.arange(span.start, span.stop) + 1)
            column = pb.message(self._field, ids, pb.strings(entry.STR_FIELD_NUMBER, self._texts[span]))
            interned = pb.message(
                _Packet.INTERNED_DATA_FIELD_NUMBER, pb.encoded(pb.encode(span.stop - span.start, (slice(None), column)))
            )
            yield (
                pb.encode(
                    1, (slice(None), _packet(pb.varint(_Packet.SEQUENCE_FLAGS_FIELD_NUMBER, _NEEDS_INTERNED), interned))
                ),
                0,
            )


class _ArrowEnds:
    """The ids of the arrows at one end of each slice."""

    def __init__(self, field: int, ends: Ints, slices: int) -> None:
        self._field = field
        self._ids = order_by(ends) + 1
        self._count = np.bincount(ends, minlength=slices)
        self._first = np.cumsum(self._count) - self._count

    def column(self, at: Ints) -> pb.Column:
        count = self._count[at]
        return pb.repeated_fixed64(self._field, count, self._ids[expand_ranges(self._first[at], count)])


class _Writer:
    """Track uuids are the root's, then the lanes', the groups' and the counters', each in display order."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._first_lane = _ROOT_UUID + 1
        self._first_group = self._first_lane + len(timeline.lanes)
        self._first_counter = self._first_group + len(timeline.groups)
        slice_sets, arrows = timeline.slice_sets, timeline.arrows
        texts = [value for slice_set in slice_sets for value in slice_set.arguments.values() if isinstance(value, Text)]
        self._names = _Interned(
            schema.InternedData.EVENT_NAMES_FIELD_NUMBER, [slice_set.name for slice_set in slice_sets]
        )
        self._values = _Interned(schema.InternedData.DEBUG_ANNOTATION_STRING_VALUES_FIELD_NUMBER, texts)
        self._keys = {
            key: at + 1
            for at, key in enumerate(dict.fromkeys(key for slice_set in slice_sets for key in slice_set.arguments))
        }
        self._colours = {
            id(table): np.array([crc32(text.encode()) >> 32 - _COLOUR_BITS for text in table], np.int64)
            for table in (slice_set.colour.table for slice_set in slice_sets if slice_set.colour)
        }
        self._set_of = np.repeat(np.arange(len(slice_sets)), [len(slice_set) for slice_set in slice_sets])
        self._leaving = _ArrowEnds(_Event.FLOW_IDS_FIELD_NUMBER, arrows.source, len(timeline.start))
        self._arriving = _ArrowEnds(_Event.TERMINATING_FLOW_IDS_FIELD_NUMBER, arrows.target, len(timeline.start))

    def chunks(self) -> Iterator[Chunk]:
        timeline = self._timeline
        yield self._preamble(), 0
        yield from self._names.packets()
        yield from self._values.packets()
        # In start order, so that an END precedes the BEGIN that touches it, and an arrow's source its target.
        yield from in_threads(self._chunk, spans(len(timeline.order), _EVENTS_PER_CHUNK), threads=2, inline=1)
        yield b"", len(timeline.arrows.source)
        for uuid, counter in enumerate(timeline.counters, self._first_counter):
            for span in spans(len(counter.time), _EVENTS_PER_CHUNK):
                yield _samples(counter, uuid, span), span.stop - span.start

    def _chunk(self, span: slice) -> Chunk:
        slice_sets = self._timeline.slice_sets
        slices = self._timeline.order[span]
        slice_set = self._set_of[slices]
        by_set = order_by(slice_set)
        runs = np.split(by_set, np.flatnonzero(run_starts(slice_set[by_set])))[1:]
        placed = [(places, self._slices(slice_sets[slice_set[places[0]]], slices[places])) for places in runs]
        return pb.encode(len(slices), *placed), len(slices)

    def _preamble(self) -> bytes:
        timeline = self._timeline
        trace = schema.Trace()
        first = trace.packet.add(
            trusted_packet_sequence_id=_SEQUENCE, sequence_flags=_Packet.SEQ_INCREMENTAL_STATE_CLEARED
        )
        for key, iid in self._keys.items():
            first.interned_data.debug_annotation_names.add(iid=iid, name=key)

        def describe(**fields: Any) -> None:
            trace.packet.add(trusted_packet_sequence_id=_SEQUENCE, track_descriptor=schema.TrackDescriptor(**fields))

        # Perfetto obeys an explicit order only under a custom track, not under a process.
        explicit = schema.TrackDescriptor.EXPLICIT
        describe(uuid=_ROOT_UUID, name="swimlane", child_ordering=explicit)
        for at, group in enumerate(timeline.groups):
            if not group.is_one_row:
                describe(
                    uuid=self._first_group + at,
                    parent_uuid=_ROOT_UUID,
                    name=group.name,
                    sibling_order_rank=at,
                    child_ordering=explicit,
                )
        for at, counter in enumerate(timeline.counters):
            parent, name = self._first_group + counter.group, f"{counter.name} {counter.series}"
            describe(uuid=self._first_counter + at, parent_uuid=parent, name=name, sibling_order_rank=at, counter={})
        for at, lane in enumerate(timeline.lanes):
            group = timeline.groups[lane.group]
            if group.is_one_row:  # the row takes its group's place, since Perfetto expands only the root on opening
                parent, name, place = _ROOT_UUID, group.name, lane.group
            else:
                parent, name, place = self._first_group + lane.group, lane.name, len(timeline.counters) + at
            describe(uuid=self._first_lane + at, parent_uuid=parent, name=name, sibling_order_rank=place)
        return bytes(trace.SerializeToString())

    def _slices(self, slice_set: SliceSet, at: Ints) -> pb.Column:
        """A BEGIN with the name, the arguments and both ends' arrows, then an END."""
        timeline = self._timeline
        own = at - slice_set.first
        track = timeline.lane[at] + self._first_lane
        begin = _event(
            timeline.start[at],
            _Event.TYPE_SLICE_BEGIN,
            track,
            pb.varint(_Event.NAME_IID_FIELD_NUMBER, self._names.ids(slice_set.name, slice_set.name.codes[own])),
            self._colour(slice_set.colour, own) if slice_set.colour else [],
            *(self._annotation(key, argument, entries(argument)[own]) for key, argument in slice_set.arguments.items()),
            self._leaving.column(at),
            self._arriving.column(at),
            interned=True,
        )
        return begin + _event(timeline.end[at], _Event.TYPE_SLICE_END, track)

    def _colour(self, colour: Text, own: Ints) -> pb.Column:
        """Perfetto colours by this id in place of the name, from which it would drop the digits."""
        return pb.varint(_Event.CORRELATION_ID_FIELD_NUMBER, self._colours[id(colour.table)][colour.codes[own]])

    def _annotation(self, key: str, argument: Argument, values: Ints) -> pb.Column:
        present = values >= 0
        if isinstance(argument, Text):
            value = pb.varint(_Annotation.STRING_VALUE_IID_FIELD_NUMBER, self._values.ids(argument, values[present]))
        elif isinstance(argument, Time):
            value = pb.double(_Annotation.DOUBLE_VALUE_FIELD_NUMBER, values[present] / 1000)
        else:
            value = pb.varint(_Annotation.INT_VALUE_FIELD_NUMBER, values[present])
        name = pb.varint(_Annotation.NAME_IID_FIELD_NUMBER, self._keys[key])
        return pb.only_where(present, pb.message(_Event.DEBUG_ANNOTATIONS_FIELD_NUMBER, name, value))


def _samples(counter: CounterTrack, uuid: int, span: slice) -> memoryview:
    value = pb.varint(_Event.COUNTER_VALUE_FIELD_NUMBER, counter.value[span])
    return pb.encode(
        span.stop - span.start, (slice(None), _event(counter.time[span], _Event.TYPE_COUNTER, uuid, value))
    )
