"""Bytes from disk, however they were saved: gzipped, with a byte-order mark, or as UTF-16."""

import gzip
import json
import zlib
from pathlib import Path
from typing import BinaryIO

from swimlane.model.errors import SwimlaneError

MAX_BYTES = 2 * 2**30
_BLOCK = 16 * 2**20
_GZIP_MAGIC = b"\x1f\x8b\x08"


def read_bytes(path: Path, first: int | None = None) -> bytes:
    """The file's content after decompression, or only its `first` bytes."""
    try:
        with path.open("rb") as file:
            if file.peek(len(_GZIP_MAGIC)).startswith(_GZIP_MAGIC):
                return _inflate(path, file, first)
            if first is not None:
                return file.read(first)
            size = path.stat().st_size
            _check_size(path, size)
            return file.read() if size else _read_stream(path, file)
    except FileNotFoundError:
        raise SwimlaneError(f"{path}: no such file. Check the path.") from None
    except IsADirectoryError:
        raise SwimlaneError(f"{path}: this is a folder. Name a file in it.") from None
    except OSError as error:
        raise SwimlaneError(f"{path}: cannot be read ({error.strerror}). Check the file's permissions.") from None


def read_utf8(path: Path) -> bytes:
    """The file's text as UTF-8 without a byte-order mark."""
    data = read_bytes(path)
    encoding = json.detect_encoding(data)
    try:
        return data if encoding == "utf-8" else data.decode(encoding).encode()
    except UnicodeError as error:
        raise SwimlaneError(
            f"{path}: truncated or broken text ({error}). Copy it again, or save it as UTF-8."
        ) from None


def read_head(path: Path, size: int = 2**16) -> str:
    """The beginning of a text file, to tell what it is; empty if it cannot be read."""
    try:
        head = read_bytes(path, first=size)
    except SwimlaneError:
        return ""
    return head.decode(json.detect_encoding(head), errors="replace")


def _inflate(path: Path, file: BinaryIO, first: int | None) -> bytes:
    try:
        with gzip.open(file) as inflated:
            return _read_stream(path, inflated) if first is None else inflated.read(first)
    except EOFError:
        raise SwimlaneError(f"{path}: the gzip data is truncated at byte {file.tell():,}. Copy it again.") from None
    except (gzip.BadGzipFile, zlib.error) as error:
        raise SwimlaneError(f"{path}: the gzip data is damaged ({error}). Copy it again.") from None


def _read_stream(path: Path, stream: BinaryIO | gzip.GzipFile) -> bytes:
    blocks, size = [], 0
    while block := stream.read(_BLOCK):
        blocks.append(block)
        size += len(block)
        _check_size(path, size)
    return b"".join(blocks)


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise SwimlaneError(
            f"{path}: larger than the limit of {MAX_BYTES / 2**30:g} GiB (after decompression). Capture a shorter run."
        )
