"""Results go to standard output; progress, findings and errors to standard error."""

import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import typer

from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, idle_option
from swimlane.model.paths import is_protobuf_name, valid_text
from swimlane.model.values import Count
from swimlane.reports.findings import finding_line
from swimlane.reports.page import Page
from swimlane.reports.text import WIDTH, as_text, printable

if TYPE_CHECKING:
    from swimlane.pipeline.tracing import Trace

# Past these, the Perfetto UI is slow to open a trace.
_COMFORTABLE_JSON_BYTES = 200 * 10**6
_COMFORTABLE_SLICES = 300_000
_COLOURS = {"error:": "red", "warning:": "yellow"}
_CLOSED_PIPE = 141  # as if killed by SIGPIPE


def show(page: Page) -> None:
    if not _is_fancy(sys.stdout.isatty()):
        return show_text(as_text(page))
    width = min(WIDTH, shutil.get_terminal_size().columns)
    return show_text(as_text(page, width=width, emphasis=lambda text: typer.style(text, bold=True)))


def show_json(result: object) -> None:
    show_bytes(msgspec.json.format(msgspec.json.encode(result)) + b"\n")


def show_wrote(path: Path, content: str) -> None:
    show_text(_wrote_line(path, content))


def _wrote_line(path: Path, content: str) -> str:
    return f"Wrote {printable(valid_text(path))}: {content}."


def show_text(text: str) -> None:
    show_bytes(text.encode(sys.stdout.encoding or "utf-8", "backslashreplace") + b"\n")


def show_bytes(data: bytes) -> None:
    """For JSON and CSV, which are UTF-8 in any locale."""
    rest = memoryview(data)
    try:
        while rest:  # with PYTHONUNBUFFERED, a write may take only a part and say nothing
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.flush()
    except BrokenPipeError:
        raise typer.Exit(_CLOSED_PIPE) from None
    except OSError as error:
        raise SwimlaneError(f"Standard output cannot be written ({error.strerror}). Send it elsewhere.") from None


def tell(line: str) -> None:
    word, space, rest = printable(valid_text(line)).partition(" ")
    if word in _COLOURS and _is_fancy(sys.stderr.isatty()):
        word = typer.style(word, fg=_COLOURS[word], bold=True)
    with suppress(OSError):
        print(word + space + rest, file=sys.stderr, flush=True)


def tell_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        tell(finding_line(finding))


def tell_if_idle(option: str, reason: str, is_idle: bool) -> None:
    tell_findings(idle_option(option, reason, is_idle))


def tell_trace(trace: "Trace") -> None:
    """For a command whose result is something else."""
    for line in trace_lines(trace):
        tell(line)
    advise_on_size(trace)


def trace_lines(trace: "Trace") -> list[str]:
    lines = [_wrote_line(trace.path, f"{Count(trace.slices, 'slice')}, {Count(trace.arrows, 'arrow')}")]
    if trace.slices_left_out:
        left_out = f"{Count(trace.slices_left_out, 'slice')} and {Count(trace.arrows_left_out, 'arrow')}"
        lines.append(f"The selection left out {left_out}; printed figures are those of the whole run.")
    if trace.backward_arrows:
        lines.append(f"Not drawn: {Count(trace.backward_arrows, 'arrow')} back in time, which Perfetto cannot show.")
    return lines


def advise_on_size(trace: "Trace") -> None:
    if trace.size_bytes > _COMFORTABLE_JSON_BYTES and not is_protobuf_name(trace.path.name):
        tell(
            f"info: {trace.size_bytes / 1e6:,.0f} MB of JSON is too large to open comfortably. "
            "-o trace.pftrace is much smaller and loads faster; --overview, or --from and --to, open at once."
        )
    elif trace.slices > _COMFORTABLE_SLICES:
        tell("info: A trace of this size is slow to open. --overview, or --from and --to, open at once.")


def _is_fancy(is_terminal: bool) -> bool:
    return is_terminal and not os.environ.get("NO_COLOR")
