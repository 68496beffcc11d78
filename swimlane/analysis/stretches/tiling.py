"""What layers and stages have in common."""

from msgspec import Struct

from swimlane.model.columns import Ints


class Tiling(Struct, frozen=True, eq=False):
    """Stretches of time that follow each other without a gap: number `i` lasts from `bounds[i]` to `bounds[i + 1]`."""

    bounds: Ints

    @property
    def start(self) -> Ints:
        return self.bounds[:-1]

    @property
    def end(self) -> Ints:
        return self.bounds[1:]
