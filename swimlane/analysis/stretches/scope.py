"""The part of a run that the user asks about."""

from collections.abc import Sequence

from msgspec import Struct

from swimlane.analysis.schedule.recorded import Schedule
from swimlane.analysis.stretches.outline import layered_by, outline_of
from swimlane.analysis.units import us
from swimlane.model.errors import SwimlaneError
from swimlane.model.values import Option


class Scope(Struct, frozen=True, kw_only=True):
    """Either times or a layer; with neither, the whole run."""

    from_ns: int | None = None
    to_ns: int | None = None
    layer: int | None = None
    layer_by: str | None = None

    @property
    def is_window(self) -> bool:
        return (self.from_ns, self.to_ns, self.layer) != (None, None, None)

    def with_layers(self, schedules: Sequence[Schedule]) -> list[Schedule]:
        """The schedules, with the layers of `layer_by`. It need not mark layers in every launch."""
        if self.layer_by is None:
            return list(schedules)
        layered, errors = [], []
        for schedule in schedules:
            try:
                layered.append(layered_by(schedule, self.layer_by))
            except SwimlaneError as error:
                layered.append(schedule)
                errors.append(error)
        if len(errors) == len(schedules):
            raise errors[0]
        return layered

    def stretch_in(self, schedule: Schedule) -> tuple[int, int] | None:
        """From when to when the window lasts in this launch, if it does."""
        if self.layer is not None:
            layers = outline_of(schedule).layers
            if layers is None or not 0 <= self.layer < len(layers):
                return None
            since, until = layers.stretch(self.layer)
        else:
            since = max(self.from_ns or 0, schedule.run_start)
            until = schedule.run_end if self.to_ns is None else min(self.to_ns, schedule.run_end)
        return (since, until) if since < until else None

    def missed(self, schedules: Sequence[Schedule]) -> SwimlaneError:
        """Why none of the launches holds the window."""
        if self.layer is None:
            spans = [(each.run_start, each.run_end) for each in schedules if each.makespan] or [(0, 0)]
            first, last = min(start for start, _ in spans), max(end for _, end in spans)
            return SwimlaneError(
                f"The window lies outside {'the run' if len(spans) == 1 else 'every launch'}. Kernels run from "
                f"{us(first):.2f} us to {us(last):.2f} us; choose {Option('from_time')} and {Option('to_time')} there."
            )
        most = max(len(outline_of(schedule).layers or ()) for schedule in schedules)
        if not most:
            return SwimlaneError(
                "No layers were found, since nothing repeats. "
                f"Name the kernel with which each layer begins with {Option('layer_by')}, "
                f"or give {Option('from_time')} and {Option('to_time')}."
            )
        if 0 <= self.layer < most:
            return SwimlaneError(
                f"Layer {self.layer} ran wholly beside the one before it. "
                f"Give {Option('from_time')} and {Option('to_time')}."
            )
        return SwimlaneError(f"There is no layer {self.layer}. Choose from 0 to {most - 1}.")


WHOLE_RUN = Scope()
