"""The tree of tracks that a Perfetto trace begins with."""

from collections.abc import Iterator

from swimlane.timeline.elements import Timeline
from swimlane.writers import proto_columns as pb
from swimlane.writers.perfetto_packets import descriptor
from swimlane.writers.perfetto_schema import TrackDescriptor

_ROOT_UUID = 1
_ORDERS_ITS_CHILDREN = pb.varint(TrackDescriptor.CHILD_ORDERING_FIELD_NUMBER, TrackDescriptor.EXPLICIT)
_IS_A_COUNTER = pb.message(TrackDescriptor.COUNTER_FIELD_NUMBER)


class Tracks:
    """Uuids are the root's, then the counters', the lanes' and the groups', each in display order."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self.first_counter = _ROOT_UUID + 1
        self.first_lane = self.first_counter + len(timeline.counters)
        self._first_group = self.first_lane + len(timeline.lanes)

    def descriptors(self) -> bytes:
        """Parents come first. Perfetto obeys an explicit order only under a custom track, not under a process."""
        root = descriptor(_identity(_ROOT_UUID, "swimlane"), _ORDERS_ITS_CHILDREN)
        return b"".join([root, *self._groups(), *self._counters(), *self._lanes()])

    def _groups(self) -> Iterator[bytes]:
        for place, group in enumerate(self._timeline.groups):
            if not group.is_one_row:
                identity = _identity(self._first_group + place, group.name)
                yield descriptor(identity, _under(_ROOT_UUID, place), _ORDERS_ITS_CHILDREN)

    def _counters(self) -> Iterator[bytes]:
        for uuid, counter in enumerate(self._timeline.counters, self.first_counter):
            identity = _identity(uuid, f"{counter.name} {counter.series}")
            place = uuid if counter.on_top else self._first_group + uuid  # past the place of every lane
            yield descriptor(identity, _under(self._first_group + counter.group, place), _IS_A_COUNTER)

    def _lanes(self) -> Iterator[bytes]:
        for uuid, lane in enumerate(self._timeline.lanes, self.first_lane):
            group = self._timeline.groups[lane.group]
            if group.is_one_row:  # the row takes its group's place, since Perfetto expands only the root on opening
                yield descriptor(_identity(uuid, group.name), _under(_ROOT_UUID, lane.group))
            else:
                yield descriptor(_identity(uuid, lane.name), _under(self._first_group + lane.group, place=uuid))


def _identity(uuid: int, name: str) -> pb.Column:
    named = pb.constant_bytes(TrackDescriptor.NAME_FIELD_NUMBER, name.encode())
    return pb.varint(TrackDescriptor.UUID_FIELD_NUMBER, uuid) + named


def _under(parent: int, place: int) -> pb.Column:
    placed = pb.varint(TrackDescriptor.SIBLING_ORDER_RANK_FIELD_NUMBER, place)
    return pb.varint(TrackDescriptor.PARENT_UUID_FIELD_NUMBER, parent) + placed
