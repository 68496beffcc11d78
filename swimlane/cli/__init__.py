"""The command line: one thin module for each command."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from swimlane.model.errors import SwimlaneError, UsageError


def main() -> NoReturn:
    # Nothing here multiplies matrices, and starting OpenBLAS's threads slows the import of NumPy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(1_000_000)  # a command makes many objects and few cycles
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwind, so that no partial file stays
    for stream in (sys.stdout, sys.stderr):
        with suppress(AttributeError):
            stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    code = run(sys.argv[1:])
    gc.freeze()  # spares the interpreter a last walk through everything
    sys.exit(code)


def run(arguments: list[str]) -> int:
    """Run a command, and return its exit code."""
    try:
        from swimlane.cli.app import build_app

        build_app(next(iter(arguments), None))(arguments, prog_name="swimlane")
    except SystemExit as end:
        return int(end.code or 0)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except MemoryError:
        return _fail("Out of memory. Use a larger machine, or capture a shorter run.", 1)
    except SwimlaneError as error:
        return _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    return 0


def _fail(message: str, code: int) -> int:
    from swimlane.cli.console import tell

    tell(f"error: {message}")
    return code
