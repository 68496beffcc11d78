"""Why an edge exists."""

from msgspec import Struct


class EdgeReason(Struct, frozen=True, gc=False):
    """The consumer's view of the tensor, unless the edge is explicit. Geometry is in elements."""

    source: str
    dtype: str | None = None
    shape: tuple[int, ...] | None = None
    buffer_numel: int | None = None
    start_offset: int | None = None
    strides: tuple[int, ...] | None = None
