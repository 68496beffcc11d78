"""How a process ends when it is told to."""

import signal
import sys


def unwind_on_signals(*names: str) -> None:
    """Exit through every `finally`, so that no partial file and no child stays. What `nohup` ignores stays ignored."""
    for name in names:
        number = getattr(signal, name, None)  # Windows has no SIGHUP
        if number and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _exit)


def _exit(number: int, _frame: object) -> None:
    # A closing terminal sends SIGHUP twice, and the second must not cut the cleaning short.
    if not isinstance(sys.exc_info()[1], SystemExit):
        sys.exit(128 + number)
