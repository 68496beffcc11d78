"""What the real trace processor reads from a trace, in one shape for both formats."""

from collections import defaultdict
from dataclasses import dataclass, field

from tests.support.processor import processor_on

LOSSES = """select name, value from stats where value > 0 and (severity != 'info'
    or name glob 'flow_*' or name glob 'track_*' or name glob '*skipped*' or name glob 'interned_*')"""
_ONE_ROW_LANES = {"Layers": "Layer", "Stages": "Stage", "Critical Path": "Path"}
_PLACES = """select track.id, coalesce(process.name, parent.name) as parent, coalesce(thread.name, track.name) as name,
        process.pid
    from track left join track parent on parent.id = track.parent_id
    left join thread_track on thread_track.id = track.id left join thread using (utid)
    left join process_counter_track counter on counter.id = track.id
    left join process on process.upid = coalesce(thread.upid, counter.upid)"""


@dataclass(frozen=True, order=True)
class Slice:
    group: str
    lane: str
    name: str
    start: int
    end: int
    args: dict = field(compare=False)
    colour: object = field(compare=False)

    @property
    def task_id(self):
        return int(self.args["taskId"])


@dataclass
class Loaded:
    slices: list
    arrows: list  # of (source, target)
    counters: dict  # (group, name) to [(time, value)]
    pids: dict

    def group(self, name):
        return [each for each in self.slices if each.group == name]

    def on_cores(self, group="Worker View"):
        return [each for each in self.group(group) if each.lane.startswith(("AIC_", "AIV_"))]

    def between(self, source_group, target_group=None):
        return [
            arrow
            for arrow in self.arrows
            if (arrow[0].group, arrow[1].group) == (source_group, target_group or source_group)
        ]

    def dependencies(self, group="Worker View"):
        return sorted((source.task_id, target.task_id) for source, target in self.between(group))


def read_trace(path):
    """Fails if Perfetto reports any loss."""
    with processor_on(path) as query:
        assert query(LOSSES) == []
        places = {track: _place(*place) for track, *place in query(_PLACES)}
        args = defaultdict(dict)
        for arg_set, key, value in query(
            "select arg_set_id, key, coalesce(string_value, int_value, real_value) from args"
        ):
            args[arg_set][key] = round(value, 6) if isinstance(value, float) else value  # its JSON parser is an ulp off
        slices = {}
        for slice_id, track, name, start, length, arg_set in query(
            "select id, track_id, name, ts, dur, arg_set_id from slice"
        ):
            own = {
                key.partition(".")[2]: value
                for key, value in args[arg_set].items()
                if key.startswith(("args.", "debug."))
            }
            slices[slice_id] = Slice(
                *places[track][:2], name, start, start + length, own, args[arg_set].get("correlation_id")
            )
        counters = defaultdict(list)
        for track, at, value in query("select track_id, ts, value from counter order by ts, id"):
            counters[tuple(places[track][:2])].append((at, value))
        arrows = [(slices[source], slices[target]) for source, target in query("select slice_out, slice_in from flow")]
    return Loaded(
        sorted(slices.values()),
        sorted(arrows),
        dict(counters),
        {group: pid for group, _, pid in places.values() if pid},
    )


def _place(group, lane, pid):
    """In protobuf, the lane of a one-row group stands in its group's place, under the root."""
    for title, own_lane in _ONE_ROW_LANES.items():
        if group == "swimlane" and lane.endswith(title):
            return lane, own_lane, pid
    return group, lane, pid
