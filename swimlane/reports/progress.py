"""A progress bar on a terminal or in a notebook, and nothing anywhere else."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeAlias

# Takes what is being done, how much of it is done, and how much there is, if that is known.
ShowProgress: TypeAlias = Callable[[str, int, int | None], None]


def silent(stage: str, done: int, total: int | None) -> None:
    """Show no progress."""


@contextmanager
def progress_bar(enabled: bool) -> Iterator[ShowProgress]:
    if enabled and in_notebook():
        with _notebook_bar() as show:
            yield show
    elif enabled and sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("", total=None)
            yield lambda stage, done, total: bar.update(
                task, description=stage, completed=done, total=total, refresh=not done
            )
    else:
        yield silent


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


@contextmanager
def _notebook_bar() -> Iterator[ShowProgress]:
    """Plain HTML that is updated in place, which needs no widget extension. As on a terminal, it goes at the end."""
    display = sys.modules["IPython.display"]
    handle = display.display(display.HTML(""), display_id=True)
    shown = None

    def show(stage: str, done: int, total: int | None) -> None:
        nonlocal shown
        state = (stage, 100 * done // (total or 1))
        if state != shown:
            shown = state
            amount = f'value="{done}" max="{total}"' if total else ""
            handle.update(
                display.HTML(f"<progress {amount}></progress> {stage}" + (f" {done:,}/{total:,}" if total else ""))
            )

    try:
        yield show
    finally:
        handle.update(display.HTML(""))
