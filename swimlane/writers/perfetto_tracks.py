"""The tree of tracks that a Perfetto trace begins with."""

from typing import Any

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as schema

from swimlane.timeline.elements import Timeline

_ROOT_UUID = 1
_EXPLICIT = schema.TrackDescriptor.EXPLICIT


class Tracks:
    """Uuids are the root's, then the counters', the lanes' and the groups', each in display order."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self.first_counter = _ROOT_UUID + 1
        self.first_lane = self.first_counter + len(timeline.counters)
        self._first_group = self.first_lane + len(timeline.lanes)

    def descriptors(self) -> list[Any]:
        """Parents come first. Perfetto obeys an explicit order only under a custom track, not under a process."""
        root = schema.TrackDescriptor(uuid=_ROOT_UUID, name="swimlane", child_ordering=_EXPLICIT)
        return [root, *self._groups(), *self._counters(), *self._lanes()]

    def _groups(self) -> list[Any]:
        return [
            _track(self._first_group + at, group.name, parent=_ROOT_UUID, place=at, child_ordering=_EXPLICIT)
            for at, group in enumerate(self._timeline.groups)
            if not group.is_one_row
        ]

    def _counters(self) -> list[Any]:
        tracks = []
        for uuid, counter in enumerate(self._timeline.counters, self.first_counter):
            name = f"{counter.name} {counter.series}"
            place = uuid if counter.on_top else self._first_group + uuid  # past the place of every lane
            tracks.append(_track(uuid, name, parent=self._first_group + counter.group, place=place, counter={}))
        return tracks

    def _lanes(self) -> list[Any]:
        tracks = []
        for uuid, lane in enumerate(self._timeline.lanes, self.first_lane):
            group = self._timeline.groups[lane.group]
            if group.is_one_row:  # the row takes its group's place, since Perfetto expands only the root on opening
                tracks.append(_track(uuid, group.name, parent=_ROOT_UUID, place=lane.group))
            else:
                tracks.append(_track(uuid, lane.name, parent=self._first_group + lane.group, place=uuid))
        return tracks


def _track(uuid: int, name: str, *, parent: int, place: int, **more: Any) -> Any:
    return schema.TrackDescriptor(uuid=uuid, name=name, parent_uuid=parent, sibling_order_rank=place, **more)
