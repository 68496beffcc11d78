"""Why an edge exists, and what a task is given."""

from msgspec import Struct


class TensorView(Struct, frozen=True, gc=False):
    """The part of a buffer that a task sees, as far as the file says. Geometry is in elements."""

    dtype: str | None = None
    shape: tuple[int, ...] | None = None
    buffer_numel: int | None = None
    start_offset: int | None = None
    strides: tuple[int, ...] | None = None


class EdgeReason(Struct, frozen=True, gc=False):
    """`tensor` is the consumer's view; an explicit edge has none."""

    source: str
    tensor: TensorView = TensorView()


class TaskArgument(Struct, frozen=True, gc=False):
    """`role` is INPUT, INOUT and so on. An OUTPUT is not yet allocated when it is recorded, and so has no view."""

    index: int
    role: str
    tensor: TensorView
