"""Files that appear whole or not at all."""

import gzip
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from swimlane.model.errors import SwimlaneError

_GZIP_LEVEL = 3  # within 15% of the default level's size on traces, in a third of its time


def write_file(path: Path, chunks: Iterable[bytes | memoryview], *, inputs: Iterable[Path] = ()) -> int:
    """Write the chunks, gzipped if the name ends in `.gz`, and return their size before compression."""
    refuse_inputs(path, inputs)
    try:
        with _replacing(path) as file:
            if path.suffix.lower() != ".gz":
                return sum(map(file.write, chunks))
            # No name and no time in the header: the same input gives the same bytes.
            with gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0) as packed:
                return sum(map(packed.write, chunks))
    except BrokenPipeError:
        raise
    except OSError as error:
        raise SwimlaneError(f"{path}: cannot be written ({error.strerror}). Choose another place with -o.") from None


def refuse_inputs(path: Path, inputs: Iterable[Path]) -> None:
    for source in inputs:
        with suppress(OSError):
            if path.samefile(source):
                raise SwimlaneError(f"{path}: this is an input, and is never overwritten. Choose another name with -o.")


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        with path.open("wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".swimlane-{os.urandom(6).hex()}.partial")
    try:
        with partial.open("xb") as file:
            yield file
        partial.replace(target)
    finally:
        with suppress(OSError):
            partial.unlink()
