"""What the two trace writers share: how work is cut into bounded chunks."""

from collections.abc import Iterator
from typing import TypeAlias

# Encoded bytes, and how many slices, arrows or counter samples they hold.
Chunk: TypeAlias = tuple[bytes | memoryview, int]


def spans(size: int, step: int) -> Iterator[slice]:
    return (slice(first, min(first + step, size)) for first in range(0, size, step))
