"""Whether this process serves the command or a program in Python, which decides how messages name an option.

It is a fact of the process, like `sys.argv`, so it also holds in the threads that read files ahead.
"""

from collections.abc import Iterator
from contextlib import contextmanager

_is_command = False


def is_command() -> bool:
    return _is_command


@contextmanager
def serving(*, command: bool) -> Iterator[None]:
    global _is_command
    before, _is_command = _is_command, command
    try:
        yield
    finally:
        _is_command = before
