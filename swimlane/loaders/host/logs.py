"""The `[STRACE]` lines of a host log, as the calls that ran each launch."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from swimlane.loaders.decoding.files import read_utf8
from swimlane.model.host import HostSpan

CALL = "chip.run"
RUNNER = f"{CALL}.runner_run"
LAUNCH_MARKER = f"{RUNNER}.aicpu_launch"
DEVICE_WALL = f"{RUNNER}.device_wall"
SCHEDULER = f"{DEVICE_WALL}.sched"
ORCHESTRATOR = f"{DEVICE_WALL}.orch"

_MARKER = b"[STRACE]"
_LINE = re.compile(rb"\[STRACE\]([^\r\n]*)")
_WORD = re.compile(r"(?<!\S)(\w+)=(\S+)")
_NUMBER = re.compile(r"[0-9]{1,18}")
_REQUIRED_NUMBERS = ("pid", "inv", "ts", "dur")
_IDENTIFYING = ("run_id", "dispatch_id", "slot_id", "generation", "run_epoch")


class LoggedCall(Struct, frozen=True, eq=False):
    """One launch in a log. `ids` holds its `pid`, and those of `run_id`, `run_epoch` and so on that the log gives."""

    spans: list[HostSpan]
    ids: dict[str, int]

    def span(self, name: str) -> HostSpan | None:
        return next((span for span in self.spans if span.name == name), None)


class HostLog(Struct, frozen=True, eq=False):
    calls: dict[tuple[int, int], LoggedCall]  # by process and invocation
    broken_lines: list[int]


def read_host_log(path: Path) -> HostLog:
    """The files of a run share their logs, so a log is parsed again only when it has changed."""
    try:
        status = path.stat()
    except OSError:
        return _parse(path)  # which says what is wrong
    return _parse_once(path, (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=64)
def _parse_once(path: Path, _version: tuple[int, ...]) -> HostLog:
    return _parse(path)


def _parse(path: Path) -> HostLog:
    log = HostLog({}, [])
    for line, words in _marked_lines(read_utf8(path)):
        numbers = {key: int(value) for key, value in words.items() if _NUMBER.fullmatch(value)}
        if "name" not in words or not all(key in numbers for key in _REQUIRED_NUMBERS):
            log.broken_lines.append(line)
            continue
        span = HostSpan(words["name"], numbers["ts"], numbers["ts"] + numbers["dur"], words.get("clk") == "dev")
        call = log.calls.setdefault((numbers["pid"], numbers["inv"]), LoggedCall([], {"pid": numbers["pid"]}))
        call.spans.append(span)
        if span.name == CALL:
            call.ids.update({key: numbers[key] for key in _IDENTIFYING if key in numbers})
    return log


def _marked_lines(text: bytes) -> Iterator[tuple[int, dict[str, str]]]:
    """Each line's number and its `key=value` words. Lines that two threads wrote into each other have none."""
    line = 1
    counted_to = 0
    for match in _LINE.finditer(text):
        line += text.count(b"\n", counted_to, match.start())
        counted_to = match.start()
        yield line, {} if _MARKER in match[1] else dict(_WORD.findall(match[1].decode(errors="replace")))
