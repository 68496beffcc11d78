"""How a process ends when it is told to."""

import signal
import sys
from functools import partial
from traceback import walk_stack
from types import FrameType


def unwind_on_signals(*names: str, raising: type[BaseException] = SystemExit) -> None:
    """Exit through every `finally`, so that no partial file and no child stays. What `nohup` ignores stays ignored."""
    # If we run as part of an import, that one ends only when we do.
    handler = partial(_exit, raising=raising, enclosing=_import_frames(sys._getframe()))
    for name in names:
        number = getattr(signal, name, None)  # Windows has no SIGHUP
        if number and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)


def _exit(number: int, frame: FrameType | None, raising: type[BaseException], enclosing: list[FrameType]) -> None:
    # A closing terminal sends SIGHUP twice, and the second must not cut the cleaning short.
    if isinstance(sys.exc_info()[1], SystemExit):
        return
    ending = raising(128 + number)
    # An extension that meets an exception while it initialises may crash, swallow it, or raise another.
    if under_way := [each for each in _import_frames(frame) if each not in enclosing]:
        _raise_on_return(under_way[-1], ending)
    else:
        raise ending


def _import_frames(innermost: FrameType | None) -> list[FrameType]:
    """The frames of Python's import machinery on this stack, the outermost last."""
    stack = walk_stack(innermost) if innermost else ()
    return [frame for frame, _ in stack if frame.f_code.co_filename.startswith("<frozen importlib.")]


def _raise_on_return(awaited: FrameType, ending: BaseException) -> None:
    """A profile hook raises at that very point. With a timer, the command might finish first."""

    def watch(frame: FrameType, event: str, _argument: object) -> None:
        if frame is awaited and event == "return":
            raise ending

    sys.setprofile(watch)
