"""How the writers cut their work into bounded chunks, and spread it over cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeAlias, TypeVar

# Encoded bytes, and how many slices, arrows or counter samples they hold.
Chunk: TypeAlias = tuple[bytes | memoryview, int]

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def spans(size: int, step: int) -> Iterator[slice]:
    return (slice(first, min(first + step, size)) for first in range(0, size, step))


def in_threads(
    function: Callable[[_Item], _Result], items: Iterable[_Item], *, threads: int, inline: int
) -> Iterator[_Result]:
    """`map`, a little ahead, for work that releases the GIL. The first `inline` items start no thread."""
    remaining = iter(items)
    yield from map(function, islice(remaining, inline))
    for first in remaining:
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(threads) as pool:
            pending = deque([pool.submit(function, first)])
            for item in remaining:
                pending.append(pool.submit(function, item))
                if len(pending) > threads + 1:
                    yield pending.popleft().result()
            yield from (future.result() for future in pending)
