"""Bytes from disk, however they were saved: gzipped, with a byte-order mark, or as UTF-16."""

import codecs
import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from msgspec import Struct

from swimlane.model.errors import SwimlaneError
from swimlane.model.values import Words

_BLOCK = 2**20
_GZIP_MAGIC = b"\x1f\x8b\x08"
# Captures and traces shrink to between a tenth and a fiftieth; only a file of one repeated byte nears a thousandth.
_MOST_EXPANSION = 250
_ANY_EXPANSION_BYTES = 64 * 2**20  # harmless, however small the packed file


class SizeLimit(Struct, frozen=True):
    """The most bytes that a kind of file may have after decompression, and what to do about a larger one."""

    size: int
    remedy: Words

    def check(self, path: Path, size: int) -> None:
        if size > self.size:
            limit = f"{self.size / 2**30:g} GiB" if self.size >= 2**30 else f"{self.size / 2**20:g} MiB"
            raise SwimlaneError(f"{path}: larger than the limit of {limit} (after decompression). {self.remedy}.")


CAPTURE_LIMIT = SizeLimit(2 * 2**30, "Capture a shorter run")


def read_bytes(path: Path, limit: SizeLimit | None = None) -> bytes:
    """The file's content after decompression. A file that is too large is refused before it takes the memory."""
    limit = limit or CAPTURE_LIMIT
    with _explained(path), path.open("rb") as file:
        size = path.stat().st_size
        limit.check(path, size)
        data = file.read() if size else b"".join(_limited(path, file, limit))  # a pipe has no size
        if not data.startswith(_GZIP_MAGIC):
            return data
        # The first pass keeps nothing: a small file that inflates past a limit must not take the memory first.
        for _ in _inflated(path, io.BytesIO(data), limit):
            pass
        return gzip.decompress(data)


def read_utf8(path: Path, limit: SizeLimit | None = None) -> bytes:
    """The file's text as UTF-8 without a byte-order mark."""
    data = read_bytes(path, limit)
    encoding = json.detect_encoding(data)
    with _explained(path):
        return data if encoding == "utf-8" else data.decode(encoding).encode()


def stream_utf8(path: Path, limit: SizeLimit) -> Iterator[bytes]:
    """As `read_utf8`, a block at a time."""
    with _explained(path), path.open("rb") as file:
        limit.check(path, path.stat().st_size)
        blocks = _inflated(path, file, limit) if file.peek().startswith(_GZIP_MAGIC) else _limited(path, file, limit)
        first = next(blocks, b"")
        encoding = json.detect_encoding(first)
        blocks = chain([first], blocks)
        yield from blocks if encoding == "utf-8" else map(str.encode, codecs.iterdecode(blocks, encoding))


def read_head(path: Path, size: int = 2**16) -> str:
    """The beginning of a text file, to tell what it is; empty if it cannot be read."""
    try:
        with _explained(path), path.open("rb") as file:
            head = gzip.GzipFile(fileobj=file).read(size) if file.peek().startswith(_GZIP_MAGIC) else file.read(size)
    except SwimlaneError:
        return ""
    return head.decode(json.detect_encoding(head), errors="replace")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise SwimlaneError(
            f"{path}: truncated or broken text ({error}). Copy it again, or save it as UTF-8."
        ) from None
    except EOFError:
        size = path.stat().st_size
        place = f" at byte {size:,}" if size else ""
        raise SwimlaneError(f"{path}: the gzip data is truncated{place}. Copy it again.") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise SwimlaneError(f"{path}: the gzip data is damaged ({error}). Copy it again.") from None
    except FileNotFoundError:
        raise SwimlaneError(f"{path}: no such file. Check the path.") from None
    except IsADirectoryError:
        raise SwimlaneError(f"{path}: this is a folder. Name a file in it.") from None
    except OSError as error:
        raise SwimlaneError(f"{path}: cannot be read ({error.strerror}). Check the file's permissions.") from None


def _inflated(path: Path, packed: BinaryIO, limit: SizeLimit) -> Iterator[bytes]:
    size = 0
    for block in _limited(path, gzip.GzipFile(fileobj=packed), limit):
        size += len(block)
        if size > _ANY_EXPANSION_BYTES and size > _MOST_EXPANSION * packed.tell():
            raise SwimlaneError(
                f"{path}: the gzip data expands more than the limit of {_MOST_EXPANSION} times, as no capture does. "
                "If it is one, unpack it first."
            )
        yield block


def _limited(path: Path, stream: BinaryIO | gzip.GzipFile, limit: SizeLimit) -> Iterator[bytes]:
    size = 0
    while block := stream.read(_BLOCK):
        size += len(block)
        limit.check(path, size)
        yield block
