"""The packets of a Perfetto trace: its tree of tracks, and many at a time its events, texts and compressed runs."""

from collections.abc import Iterator
from itertools import compress, pairwise

import numpy as np

from swimlane.model.columns import Ints, marked, run_starts
from swimlane.timeline.elements import Text, Timeline
from swimlane.writers import perfetto_schema as schema
from swimlane.writers import proto_columns as pb

_SEQUENCE = 1

_Packet, _Event, _Track = schema.TracePacket, schema.TrackEvent, schema.TrackDescriptor
_Entry = schema.InternedString  # every kind of interned text has these two field numbers
_IN_SEQUENCE = pb.varint(_Packet.TRUSTED_PACKET_SEQUENCE_ID_FIELD_NUMBER, _SEQUENCE)
_USES_INTERNED = pb.varint(_Packet.SEQUENCE_FLAGS_FIELD_NUMBER, _Packet.SEQ_NEEDS_INCREMENTAL_STATE)
_LARGEST_COMPRESSED_PACKET = 500_000  # the schema asks for less than 512 KB
_BYTES_PER_RUN = 400_000  # stays under that even if it does not compress

_ROOT_UUID = 1
_ORDERS_ITS_CHILDREN = pb.varint(_Track.CHILD_ORDERING_FIELD_NUMBER, _Track.EXPLICIT)
_IS_A_COUNTER = pb.message(_Track.COUNTER_FIELD_NUMBER)


def opening(argument_keys: dict[str, int]) -> bytes:
    """The first packet, which begins the sequence and gives each argument's key its id."""
    keys = [
        pb.message(
            schema.InternedData.DEBUG_ANNOTATION_NAMES_FIELD_NUMBER,
            pb.varint(_Entry.IID_FIELD_NUMBER, iid),
            pb.constant_bytes(_Entry.STR_FIELD_NUMBER, key.encode()),
        )
        for key, iid in argument_keys.items()
    ]
    flags = pb.varint(_Packet.SEQUENCE_FLAGS_FIELD_NUMBER, _Packet.SEQ_INCREMENTAL_STATE_CLEARED)
    return pb.encode_one(_packet(_IN_SEQUENCE, flags, pb.message(_Packet.INTERNED_DATA_FIELD_NUMBER, *keys)))


def _descriptor(*columns: pb.Column) -> bytes:
    return pb.encode_one(_packet(_IN_SEQUENCE, pb.message(_Packet.TRACK_DESCRIPTOR_FIELD_NUMBER, *columns)))


def event(time: Ints, kind: int, track: Ints | int, *columns: pb.Column, uses_interned: bool = False) -> pb.Column:
    head = pb.varint(_Event.TYPE_FIELD_NUMBER, kind) + pb.varint(_Event.TRACK_UUID_FIELD_NUMBER, track)
    return _packet(
        _IN_SEQUENCE,
        _USES_INTERNED if uses_interned else [],
        pb.varint(_Packet.TIMESTAMP_FIELD_NUMBER, time),
        pb.message(_Packet.TRACK_EVENT_FIELD_NUMBER, head, *columns),
    )


class InternedTexts:
    """Ids for the texts that are in use. Small tables come first, so that common texts get short ids."""

    def __init__(self, field: int, columns: list[Text]) -> None:
        self._field = field
        users_of_table: dict[int, list[Text]] = {}
        for column in sorted(columns, key=lambda column: len(column.table)):
            users_of_table.setdefault(id(column.table), []).append(column)
        self._texts: list[str] = []
        self._ids_of_table: dict[int, Ints] = {}
        for key, users in users_of_table.items():
            table = users[0].table
            used = marked(len(table), *(column.codes for column in users))
            self._ids_of_table[key] = len(self._texts) + np.cumsum(used)
            self._texts += table if used.all() else compress(table, used.tolist())

    def __len__(self) -> int:
        return len(self._texts)

    def ids(self, text: Text, codes: Ints) -> Ints:
        return self._ids_of_table[id(text.table)][codes]

    def packet(self, span: slice) -> pb.Ragged:
        """One packet that defines these of the texts."""
        texts = self._texts[span]
        ids = pb.varint(_Entry.IID_FIELD_NUMBER, np.arange(span.start, span.stop) + 1)
        entries = pb.encode(len(texts), pb.message(self._field, ids, pb.strings(_Entry.STR_FIELD_NUMBER, texts)))
        interned = pb.constant_bytes(_Packet.INTERNED_DATA_FIELD_NUMBER, entries.data.tobytes())
        return pb.encode(1, _packet(_IN_SEQUENCE, _USES_INTERNED, interned))


def compressed(packets: pb.Ragged) -> bytes:
    """The same packets inside `compressed_packets`, which every reader of Perfetto's inflates as it goes."""
    from isal import isal_zlib  # as small as zlib's fastest level, in a fifth of the time

    pieces: list[bytes | memoryview] = []
    for run in _runs(packets):
        deflated = isal_zlib.compress(run, level=1)
        if len(deflated) <= _LARGEST_COMPRESSED_PACKET:
            pieces.append(pb.encode_one(_packet(pb.constant_bytes(_Packet.COMPRESSED_PACKETS_FIELD_NUMBER, deflated))))
        else:
            pieces.append(run)
    return b"".join(pieces)


def _runs(packets: pb.Ragged) -> Iterator[memoryview]:
    """Cut between packets, about every `_BYTES_PER_RUN`."""
    offsets = np.cumsum(packets.sizes) - packets.sizes
    cuts = [*offsets[run_starts(offsets // _BYTES_PER_RUN)].tolist(), len(packets.data)]
    return (packets.data.data[low:high] for low, high in pairwise(cuts))


def _packet(*columns: pb.Column) -> pb.Column:
    return pb.message(schema.Trace.PACKET_FIELD_NUMBER, *columns)


class Tracks:
    """Uuids are the root's, then the counters', the lanes' and the groups', each in display order."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self.first_counter = _ROOT_UUID + 1
        self.first_lane = self.first_counter + len(timeline.counters)
        self._first_group = self.first_lane + len(timeline.lanes)

    def descriptors(self) -> bytes:
        """Parents come first. Perfetto obeys an explicit order only under a custom track, not under a process."""
        root = _descriptor(_identity(_ROOT_UUID, "swimlane"), _ORDERS_ITS_CHILDREN)
        return b"".join([root, *self._groups(), *self._counters(), *self._lanes()])

    def _groups(self) -> Iterator[bytes]:
        for place, group in enumerate(self._timeline.groups):
            if not group.is_one_row:
                identity = _identity(self._first_group + place, group.name)
                yield _descriptor(identity, _under(_ROOT_UUID, place), _ORDERS_ITS_CHILDREN)

    def _counters(self) -> Iterator[bytes]:
        for uuid, counter in enumerate(self._timeline.counters, self.first_counter):
            identity = _identity(uuid, f"{counter.name} {counter.series}")
            place = uuid if counter.on_top else self._first_group + uuid  # past the place of every lane
            yield _descriptor(identity, _under(self._first_group + counter.group, place), _IS_A_COUNTER)

    def _lanes(self) -> Iterator[bytes]:
        for uuid, lane in enumerate(self._timeline.lanes, self.first_lane):
            group = self._timeline.groups[lane.group]
            if group.is_one_row:  # the row takes its group's place, since Perfetto expands only the root on opening
                yield _descriptor(_identity(uuid, group.name), _under(_ROOT_UUID, lane.group))
            else:
                yield _descriptor(_identity(uuid, lane.name), _under(self._first_group + lane.group, place=uuid))


def _identity(uuid: int, name: str) -> pb.Column:
    named = pb.constant_bytes(_Track.NAME_FIELD_NUMBER, name.encode())
    return pb.varint(_Track.UUID_FIELD_NUMBER, uuid) + named


def _under(parent: int, place: int) -> pb.Column:
    placed = pb.varint(_Track.SIBLING_ORDER_RANK_FIELD_NUMBER, place)
    return pb.varint(_Track.PARENT_UUID_FIELD_NUMBER, parent) + placed
