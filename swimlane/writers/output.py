"""Files that appear whole or not at all."""

import errno
import gzip
import os
import stat
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO
from zlib import crc32

from swimlane.model.errors import SwimlaneError
from swimlane.model.values import Option
from swimlane.writers.chunks import in_threads

_PRIVATE = 0o600
_GZIP_LEVEL = 3  # higher levels take several times as long, for a little less size
_CHUNKS_OF_A_SMALL_FILE = 24


def write_file(path: Path, chunks: Iterable[bytes | memoryview], *, inputs: Sequence[Path] = ()) -> int:
    """Write the chunks, gzipped if the name ends in `.gz`, and return their size before compression.

    The file is no more open than any of the `inputs` that it was made from.
    """
    refuse_inputs(path, inputs)
    try:
        with _replacing(path, inputs) as file:
            if path.suffix.lower() != ".gz":
                return _write_behind(file.write, chunks)
            # No name and no time in the header: the same input gives the same bytes.
            with gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0) as packed:
                return _write_behind(packed.write, chunks)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _unwritable(path, error) from None


def prepare_folder(folder: Path) -> Path:
    """Make the folder, and fail now if nothing can be written in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    except OSError as error:
        raise _unwritable(folder, error) from None
    return folder


def remove_partials(folder: Path, names: Iterable[str]) -> None:
    """Clean up after processes that were killed while they wrote these files."""
    prefixes = set(map(_partial_prefix, names))
    for partial in folder.glob(".swimlane-*.partial"):
        if partial.name.rpartition("-")[0] in prefixes:
            partial.unlink(missing_ok=True)


def refuse_inputs(path: Path, inputs: Iterable[Path]) -> None:
    for source in inputs:
        with suppress(OSError):
            if path.samefile(source):
                raise SwimlaneError(
                    f"{path}: this is an input, and is never overwritten. Choose another name with {Option('output')}."
                )


def _unwritable(path: Path, error: OSError) -> SwimlaneError:
    reason = "a part of the path is a file" if isinstance(error, FileExistsError) else error.strerror
    return SwimlaneError(f"{path}: cannot be written ({reason}). Choose another place with {Option('output')}.")


def _partial_prefix(name: str) -> str:
    return f".swimlane-{crc32(os.fsencode(name)):08x}"


def _write_behind(write: Callable[[bytes | memoryview], int], chunks: Iterable[bytes | memoryview]) -> int:
    """Past a small file's worth, compress and write each chunk on a second core while the next ones are made."""
    return sum(in_threads(write, chunks, threads=1, inline=_CHUNKS_OF_A_SMALL_FILE))


@contextmanager
def _replacing(path: Path, inputs: Sequence[Path]) -> Iterator[BinaryIO]:
    if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
        with path.open("wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{_partial_prefix(target.name)}-{os.urandom(6).hex()}.partial")
    # Whoever opens a file may go on reading it, so it is private enough from the start, whichever group it gets.
    mode = _PRIVATE if target.exists() else 0o666 & _allowed_mode(inputs, _group_of_new_file(target.parent))
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            _inherit_access(target, partial, inputs)
            yield file
        partial.replace(target)
    finally:
        with suppress(OSError):
            partial.unlink()


def _inherit_access(old: Path, new: Path, inputs: Sequence[Path]) -> None:
    """A private file stays private. Some file systems have no modes, and only root may give a file away."""
    with suppress(OSError):
        status = old.stat()
        if hasattr(os, "chown"):
            with suppress(OSError):
                os.chown(new, -1, status.st_gid)
                os.chown(new, status.st_uid, -1)
        new.chmod(stat.S_IMODE(status.st_mode) & _allowed_mode(inputs, new.stat().st_gid))


def _group_of_new_file(folder: Path) -> int | None:
    """None where it depends on the system whether the folder or the process gives the group."""
    status = folder.stat()
    is_certain = status.st_mode & stat.S_ISGID or not hasattr(os, "getegid") or os.getegid() == status.st_gid
    return status.st_gid if is_certain else None


def _allowed_mode(inputs: Sequence[Path], group: int | None) -> int:
    """The most that a file of this group may grant: no more than the inputs' own modes do."""
    allowed = 0o777
    for source in inputs:
        try:
            status = source.stat()
        except OSError:  # gone since it was read, and it may have been private
            return _PRIVATE
        granted = status.st_mode
        if status.st_gid != group:  # its members and the others may be either, to the input
            to_all = granted & (granted >> 3) & stat.S_IRWXO
            granted = to_all << 3 | to_all
        allowed &= granted | stat.S_IRWXU
    return allowed
