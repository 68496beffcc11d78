"""Chrome trace JSON, written so that Perfetto binds every arrow to the right slices.

It is made from whole columns: orjson encodes a column in one call, and one join interleaves the columns.
"""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import msgspec
import numpy as np
import orjson
from numpy.typing import NDArray

from swimlane.model.columns import Ints, Mask
from swimlane.model.trace_notes import OPENING
from swimlane.timeline.elements import Argument, CounterTrack, SliceSet, Text, Time, Timeline, entries
from swimlane.writers.chunks import Chunk, spans

_EVENTS_PER_CHUNK = 4096  # bounds the memory that the pieces of text take
_FIRST_TID = 1000  # a tid must not equal its pid, and old viewers sort lanes by tid


# The same bytes for every record, or a piece for each.
Column: TypeAlias = bytes | list[bytes]
Pieces: TypeAlias = NDArray[np.object_]


def chrome_json(timeline: Timeline) -> Iterator[Chunk]:
    return _Writer(timeline).chunks()


class _Writer:
    """Every event but the first begins with its separator."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        first_tid = _FIRST_TID * (1 + max((group.pid for group in timeline.groups), default=0) // _FIRST_TID)
        self._ids = [(timeline.groups[lane.group].pid, first_tid + at) for at, lane in enumerate(timeline.lanes)]
        self._places = _pieces([b',"pid":%d,"tid":%d,"ts":' % ids for ids in self._ids])
        self._encoded: dict[int, Pieces] = {}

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
        columns: list[Column] = [b',\n{"ph":"X","name":', self._values(slice_set.name, slice_set.name.codes[span])]
        columns += [_gather(self._places, timeline.lane[at]), microseconds(start)]
        columns += [b',"dur":', microseconds(timeline.end[at] - start)]
        opened = np.zeros(len(start), np.int64)
        for key, argument in slice_set.arguments.items():
            values = entries(argument)[span]
            present = values >= 0
            # A record's first argument opens the object.
            keys = [b',"args":{%s:' % orjson.dumps(key), b",%s:" % orjson.dumps(key), b""]
            columns.append(_chosen(keys, np.where(present, opened, 2)))
            encoded = self._values(argument, values[present])
            columns.append(encoded if present.all() else _only_where(present, encoded))
            opened |= present
        return records(len(start), *columns, _chosen([b"}", b"}}"], opened))

    def _values(self, argument: Argument, values: Ints) -> list[bytes]:
        if not isinstance(argument, Text):
            return microseconds(values) if isinstance(argument, Time) else _numbers(values)
        if id(argument.table) not in self._encoded:
            self._encoded[id(argument.table)] = strings(argument.table)
        return _gather(self._encoded[id(argument.table)], values)

    def _arrows(self) -> Iterator[Chunk]:
        """Both ends sit at their slice's start, where no neighbour can catch them, and `s` comes before `f`."""
        timeline, arrows = self._timeline, self._timeline.arrows
        names = strings(arrows.name.table).tolist()
        leaves = [b',\n{"ph":"s","cat":"flow","name":%s,"id":' % name for name in names]
        arrives = [b'},\n{"ph":"f","bp":"e","cat":"flow","name":%s,"id":' % name for name in names]
        for span in spans(len(arrows.source), _EVENTS_PER_CHUNK):
            ids = _numbers(np.arange(span.start, span.stop) + 1)
            columns: list[Column] = []
            for heads, ends in ((leaves, arrows.source[span]), (arrives, arrows.target[span])):
                columns += [_chosen(heads, arrows.name.codes[span]), ids]
                columns += [_gather(self._places, timeline.lane[ends]), microseconds(timeline.start[ends])]
            yield records(len(ids), *columns, b"}"), len(ids)

    def _samples(self, counter: CounterTrack, span: slice) -> bytes:
        pid = self._timeline.groups[counter.group].pid
        return records(
            span.stop - span.start,
            b',\n{"ph":"C","name":%s,"pid":%d,"ts":' % (orjson.dumps(counter.name), pid),
            microseconds(counter.time[span]),
            b',"args":{%s:' % orjson.dumps(counter.series),
            _numbers(counter.value[span]),
            b"}}",
        )


def _chosen(choices: list[bytes], codes: Ints) -> Column:
    return choices[codes[0]] if (codes == codes[0]).all() else _gather(_pieces(choices), codes)


def _numbers(values: NDArray[Any]) -> list[bytes]:
    if not len(values):
        return []
    return orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].split(b",")


def microseconds(ns: Ints) -> list[bytes]:
    """Below 2^52 ns, the shortest text of the quotient is its exact three decimals."""
    return _numbers(ns / 1000)


def strings(texts: Sequence[str]) -> Pieces:
    """Quoted, as raw UTF-8. Indenting puts each on its own line, and no JSON string holds a raw line break."""
    return _pieces(orjson.dumps(texts, option=orjson.OPT_INDENT_2)[4:-2].split(b",\n  ") if texts else [])


def _pieces(items: Sequence[bytes]) -> Pieces:
    return np.fromiter(items, object, len(items))


def _gather(table: Pieces, codes: Ints) -> list[bytes]:
    gathered: list[bytes] = table.take(codes).tolist()
    return gathered


def _only_where(present: Mask, column: list[bytes]) -> list[bytes]:
    """Spread a column over the records that are present; the others get nothing."""
    spread = np.full(len(present), b"", object)
    spread[present] = _pieces(column)
    result: list[bytes] = spread.tolist()
    return result


def records(size: int, *columns: Column) -> bytes:
    """The columns side by side, record after record."""
    flat = [column if isinstance(column, bytes) else b"" for column in columns] * size
    for place, column in enumerate(columns):
        if not isinstance(column, bytes):
            flat[place :: len(columns)] = column
    return b"".join(flat)
