"""The command line as a process: how it starts, how it reports a failure, and how it ends."""

import gc
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn, TextIO

from swimlane.model.caller import serving
from swimlane.model.errors import SwimlaneError, UsageError
from swimlane.model.signals import unwind_on_signals

# The settings of glibc's `mallopt`.
_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4
_M_ARENA_MAX = -8


def main() -> NoReturn:
    # Nothing here multiplies matrices, and starting OpenBLAS's threads slows the import of NumPy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(1_000_000)  # a command makes many objects and few cycles
    _reuse_freed_memory()
    unwind_on_signals("SIGINT", raising=KeyboardInterrupt)
    unwind_on_signals("SIGTERM", "SIGHUP")
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: PTH123, SIM115 - None if it was closed
    if sys.stdout is None:
        sys.exit(_fail("Standard output is closed. To discard it, send it to /dev/null.", 1))
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError):
            stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    code = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        _drop_unwritable(stream)
    gc.freeze()  # spares the collections at exit, which add a tenth or more to a small `convert`
    sys.exit(code)


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit code."""
    try:
        from swimlane.cli.app import build_app

        with serving(command=True):
            build_app(next(iter(arguments), None))(arguments, prog_name="swimlane")
    except SystemExit as end:
        return int(end.code or 0)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except MemoryError:
        return _fail("Out of memory. Use a larger machine, or capture a shorter run.", 1)
    except SwimlaneError as error:
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        return _fail(_explain(error), 1)
    return 0


def _explain(error: OSError) -> str:
    if error.filename:
        return f"{error.filename}: {error.strerror}. Check the path and its permissions."
    return f"{error.strerror or error}. Check the files and the output that this command uses."


def _drop_unwritable(stream: TextIO) -> None:
    """Python's own last flush would fail again, aloud, and change the exit code."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _fail(message: str, code: int) -> int:
    from swimlane.cli.console import tell

    try:
        Path.cwd()
    except FileNotFoundError:  # then every relative path fails, in words that blame the path
        message = f"The working folder no longer exists; change to one that does. {message}"
    tell(f"error: {message}")
    return code


def _reuse_freed_memory() -> None:
    """By default glibc returns each large array to the kernel, and pays for every page of the next one again.

    At 191,070 rows these settings lower the peak of `convert` from 468 to 429 MiB.
    """
    if sys.platform == "linux":
        with suppress(ImportError, AttributeError, OSError):  # another C library may lack the function
            from ctypes import CDLL

            configure = CDLL(None).mallopt
            configure(_M_MMAP_MAX, 0)
            configure(_M_TRIM_THRESHOLD, 2**31 - 1)
            configure(_M_ARENA_MAX, 1)
