"""Perfetto's TrackEvent protobuf."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from swimlane.model.columns import Ints, distinct, expand_ranges, order_by, run_starts
from swimlane.timeline.elements import Argument, CounterTrack, SliceSet, Text, Time, Timeline, entries
from swimlane.writers import perfetto_schema as schema
from swimlane.writers import proto_columns as pb
from swimlane.writers.chunks import Chunk, in_threads, spans
from swimlane.writers.perfetto_colours import colour_id
from swimlane.writers.perfetto_packets import InternedTexts, Tracks, compressed, event, opening

_EVENTS_PER_CHUNK = 32768  # half as many take a fifth longer; twice as many take more memory, and keep one thread idle
_TEXTS_PER_PACKET = 16384
_LARGE_TRACE_EVENTS = 500_000  # about 25 MB; a smaller trace stays plain packets, which any protobuf tool can read

_Event, _Annotation, _Interned = schema.TrackEvent, schema.DebugAnnotation, schema.InternedData


class _Job(NamedTuple):
    """The work for one chunk, which any thread can do."""

    encode: Callable[[], pb.Ragged]
    events: int


def perfetto_protobuf(timeline: Timeline) -> Iterator[Chunk]:
    is_large = timeline.event_count > _LARGE_TRACE_EVENTS

    def run(job: _Job) -> Chunk:
        packets = job.encode()
        return compressed(packets) if is_large else packets.data.data, job.events

    writer = _Writer(timeline)
    yield writer.preamble(), 0
    if len(timeline.start) > _EVENTS_PER_CHUNK:
        yield from in_threads(run, writer.jobs(), threads=2, inline=0)
    else:
        yield from map(run, writer.jobs())
    yield b"", len(timeline.arrows.source)


class _ArrowEnds:
    """The ids of the arrows at one end of each slice."""

    def __init__(self, field: int, ends: Ints, slices: int) -> None:
        self._field = field
        self._ids = order_by(ends)
        self._bounds = np.zeros(slices + 1, np.int64)
        np.cumsum(np.bincount(ends, minlength=slices), out=self._bounds[1:])

    def column(self, slices: Ints) -> pb.Column:
        first = self._bounds[slices]
        count = self._bounds[slices + 1] - first
        return pb.repeated_fixed64(self._field, count, self._ids[expand_ranges(first, count)] + 1)


class _Writer:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._tracks = Tracks(timeline)
        sets = timeline.slice_sets
        texts = [value for each in sets for value in each.arguments.values() if isinstance(value, Text)]
        keys = dict.fromkeys(key for each in sets for key in each.arguments)
        self._names = InternedTexts(_Interned.EVENT_NAMES_FIELD_NUMBER, [each.name for each in sets])
        self._values = InternedTexts(_Interned.DEBUG_ANNOTATION_STRING_VALUES_FIELD_NUMBER, texts)
        self._key_ids = {key: iid for iid, key in enumerate(keys, 1)}
        self._first_of_set = np.array([each.first for each in sets], np.int64)
        self._leaving = _ArrowEnds(_Event.FLOW_IDS_FIELD_NUMBER, timeline.arrows.source, len(timeline.start))
        self._arriving = _ArrowEnds(
            _Event.TERMINATING_FLOW_IDS_FIELD_NUMBER, timeline.arrows.target, len(timeline.start)
        )

    def preamble(self) -> bytes:
        return opening(self._key_ids) + self._tracks.descriptors()

    def jobs(self) -> Iterator[_Job]:
        timeline = self._timeline
        for interned in (self._names, self._values):
            for span in spans(len(interned), _TEXTS_PER_PACKET):
                yield _Job(partial(interned.packet, span), events=0)
        # In start order, so that an END precedes the BEGIN that touches it, and an arrow's source its target.
        for span in spans(len(timeline.order), _EVENTS_PER_CHUNK):
            yield _Job(partial(self._slices, timeline.order[span]), events=span.stop - span.start)
        for uuid, counter in enumerate(timeline.counters, self._tracks.first_counter):
            for span in spans(len(counter.time), _EVENTS_PER_CHUNK):
                yield _Job(partial(_samples, counter, uuid, span), events=span.stop - span.start)

    def _slices(self, slices: Ints) -> pb.Ragged:
        set_of = np.searchsorted(self._first_of_set, slices, "right") - 1
        by_set = order_by(set_of)
        placed = []
        for places in np.split(by_set, np.flatnonzero(run_starts(set_of[by_set])))[1:]:
            slice_set = self._timeline.slice_sets[set_of[places[0]]]
            placed.append((places, self._begin_and_end(slice_set, slices[places])))
        return pb.interleave(len(slices), placed)

    def _begin_and_end(self, slice_set: SliceSet, slices: Ints) -> pb.Column:
        """A BEGIN with the name, the arguments and both ends' arrows, then an END."""
        timeline = self._timeline
        own = slices - slice_set.first
        track = timeline.lane[slices] + self._tracks.first_lane
        begin = event(
            timeline.start[slices],
            _Event.TYPE_SLICE_BEGIN,
            track,
            pb.varint(_Event.NAME_IID_FIELD_NUMBER, self._names.ids(slice_set.name, slice_set.name.codes[own])),
            _colour(slice_set.colour.take(own)) if slice_set.colour else [],
            *(self._annotation(key, value, entries(value)[own]) for key, value in slice_set.arguments.items()),
            self._leaving.column(slices),
            self._arriving.column(slices),
            uses_interned=True,
        )
        return begin + event(timeline.end[slices], _Event.TYPE_SLICE_END, track)

    def _annotation(self, key: str, argument: Argument, values: Ints) -> pb.Column:
        present = values >= 0
        known = values[present]
        if isinstance(argument, Text):
            value = pb.varint(_Annotation.STRING_VALUE_IID_FIELD_NUMBER, self._values.ids(argument, known))
        elif isinstance(argument, Time):
            value = pb.double(_Annotation.DOUBLE_VALUE_FIELD_NUMBER, known / 1000)
        else:
            value = pb.varint(_Annotation.INT_VALUE_FIELD_NUMBER, known)
        name = pb.varint(_Annotation.NAME_IID_FIELD_NUMBER, self._key_ids[key])
        return pb.only_where(present, pb.message(_Event.DEBUG_ANNOTATIONS_FIELD_NUMBER, name, value))


def _colour(colour: Text) -> pb.Column:
    """Perfetto colours by this id in place of the name, from which it would drop the digits."""
    used = distinct(colour.codes)
    ids = np.array([colour_id(colour.table[code]) for code in used.tolist()], np.int64)
    return pb.varint(_Event.CORRELATION_ID_FIELD_NUMBER, ids[np.searchsorted(used, colour.codes)])


def _samples(counter: CounterTrack, uuid: int, span: slice) -> pb.Ragged:
    values = counter.value[span]
    if values.dtype == np.float64:
        value = pb.double(_Event.DOUBLE_COUNTER_VALUE_FIELD_NUMBER, values.view(np.float64))
    else:
        value = pb.varint(_Event.COUNTER_VALUE_FIELD_NUMBER, values.view(np.int64))
    return pb.encode(span.stop - span.start, event(counter.time[span], _Event.TYPE_COUNTER, uuid, value))
