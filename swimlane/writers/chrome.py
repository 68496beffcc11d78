"""Chrome trace JSON, written so that Perfetto binds every arrow to the right slices."""

from collections.abc import Iterator

import msgspec
import numpy as np
import orjson

from swimlane.model.columns import Ints
from swimlane.model.trace_notes import OPENING
from swimlane.timeline.elements import Argument, CounterTrack, SliceSet, Text, Time, Timeline, entries
from swimlane.writers import json_columns as js
from swimlane.writers.chunks import Chunk, spans

_EVENTS_PER_CHUNK = 4096
_FIRST_TID = 1000  # a tid must not equal its pid, and old viewers sort lanes by tid


def chrome_json(timeline: Timeline) -> Iterator[Chunk]:
    return _Writer(timeline).chunks()


class _Writer:
    """Every event but the first begins with its separator."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        first_tid = _FIRST_TID * (1 + max((group.pid for group in timeline.groups), default=0) // _FIRST_TID)
        self._ids = [(timeline.groups[lane.group].pid, first_tid + at) for at, lane in enumerate(timeline.lanes)]
        self._places = js.pieces([b',"pid":%d,"tid":%d,"ts":' % ids for ids in self._ids])
        self._encoded: dict[int, js.Pieces] = {}

    def chunks(self) -> Iterator[Chunk]:
        timeline = self._timeline
        yield f"{OPENING}\n".encode() + b",\n".join(map(orjson.dumps, self._metadata())), 0
        for slice_set in timeline.slice_sets:
            for span in spans(len(slice_set), _EVENTS_PER_CHUNK):
                yield self._slices(slice_set, span), span.stop - span.start
        self._encoded.clear()
        yield from self._arrows()
        for counter in timeline.counters:
            for span in spans(len(counter.time), _EVENTS_PER_CHUNK):
                yield self._samples(counter, span), span.stop - span.start
        yield b'\n],"otherData":%s}\n' % msgspec.json.encode(timeline.other_data), 0

    def _metadata(self) -> Iterator[dict[str, object]]:
        for place, group in enumerate(self._timeline.groups):
            yield {"ph": "M", "name": "process_name", "pid": group.pid, "args": {"name": group.name}}
            yield {"ph": "M", "name": "process_sort_index", "pid": group.pid, "args": {"sort_index": place}}
        for lane, (pid, tid) in zip(self._timeline.lanes, self._ids, strict=True):
            yield {"ph": "M", "name": "thread_name", "pid": pid, "tid": tid, "args": {"name": lane.name}}
            yield {"ph": "M", "name": "thread_sort_index", "pid": pid, "tid": tid, "args": {"sort_index": tid}}

    def _slices(self, slice_set: SliceSet, span: slice) -> bytes:
        timeline = self._timeline
        at = slice(slice_set.first + span.start, slice_set.first + span.stop)
        start = timeline.start[at]
        columns: list[js.Column] = [b',\n{"ph":"X","name":', self._values(slice_set.name, slice_set.name.codes[span])]
        columns += [js.gather(self._places, timeline.lane[at]), js.microseconds(start)]
        columns += [b',"dur":', js.microseconds(timeline.end[at] - start)]
        opened = np.zeros(len(start), np.int64)
        for key, argument in slice_set.arguments.items():
            values = entries(argument)[span]
            present = values >= 0
            # A record's first argument opens the object.
            keys = [b',"args":{%s:' % orjson.dumps(key), b",%s:" % orjson.dumps(key), b""]
            columns.append(_chosen(keys, np.where(present, opened, 2)))
            encoded = self._values(argument, values[present])
            columns.append(encoded if present.all() else js.only_where(present, encoded))
            opened |= present
        return js.records(len(start), *columns, _chosen([b"}", b"}}"], opened))

    def _values(self, argument: Argument, values: Ints) -> list[bytes]:
        if not isinstance(argument, Text):
            return js.microseconds(values) if isinstance(argument, Time) else js.numbers(values)
        if id(argument.table) not in self._encoded:
            self._encoded[id(argument.table)] = js.strings(argument.table)
        return js.gather(self._encoded[id(argument.table)], values)

    def _arrows(self) -> Iterator[Chunk]:
        """Both ends sit at their slice's start, where no neighbour can catch them, and `s` comes before `f`."""
        timeline, arrows = self._timeline, self._timeline.arrows
        names = js.strings(arrows.name.table).tolist()
        leaves = [b',\n{"ph":"s","cat":"flow","name":%s,"id":' % name for name in names]
        arrives = [b'},\n{"ph":"f","bp":"e","cat":"flow","name":%s,"id":' % name for name in names]
        for span in spans(len(arrows.source), _EVENTS_PER_CHUNK):
            ids = js.numbers(np.arange(span.start, span.stop) + 1)
            columns: list[js.Column] = []
            for heads, ends in ((leaves, arrows.source[span]), (arrives, arrows.target[span])):
                columns += [_chosen(heads, arrows.name.codes[span]), ids]
                columns += [js.gather(self._places, timeline.lane[ends]), js.microseconds(timeline.start[ends])]
            yield js.records(len(ids), *columns, b"}"), len(ids)

    def _samples(self, counter: CounterTrack, span: slice) -> bytes:
        pid = self._timeline.groups[counter.group].pid
        return js.records(
            span.stop - span.start,
            b',\n{"ph":"C","name":%s,"pid":%d,"ts":' % (orjson.dumps(counter.name), pid),
            js.microseconds(counter.time[span]),
            b',"args":{%s:' % orjson.dumps(counter.series),
            js.numbers(counter.value[span]),
            b"}}",
        )


def _chosen(choices: list[bytes], codes: Ints) -> js.Column:
    return choices[codes[0]] if (codes == codes[0]).all() else js.gather(js.pieces(choices), codes)
