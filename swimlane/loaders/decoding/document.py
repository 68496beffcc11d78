"""A JSON object whose blocks are decoded one at a time, with errors that name the file and the place."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from swimlane.model.errors import SwimlaneError
from swimlane.model.findings import Finding, FindingKind, make_finding
from swimlane.model.values import Subcommand

_PLACE = re.compile(r"(.*?)(?: - at `(key` in `)?\$(.*)`)?", re.DOTALL)
_BENCHMARK_LOG = re.compile(rb"(?!\s*\{).*?\[RUN\]", re.DOTALL)
_BYTE = re.compile(r" ?\(byte (\d+)\)")


class Document:
    """Decoding is lax about spelling: `"4"` and `4.0` both read as 4."""

    def __init__(self, path: Path, text: bytes) -> None:
        self.path = path
        self.findings: list[Finding] = []
        self._unknown: set[str] = set()
        self._asked: set[str] = set()
        self._blocks = self._split(text)

    def __contains__(self, key: str) -> bool:
        return key in self._blocks

    def __iter__(self) -> Iterator[str]:
        return iter(self._blocks)

    def get(self, key: str, shape: Any, default: Any = None) -> Any:
        """The block decoded as `shape`, or `default` if it is absent or null.

        Where a struct in `shape` forbids unknown fields, they are noted and passed over, not refused.
        """
        self._asked.add(key)
        if key not in self._blocks:
            return default
        with self._located(key):
            try:
                value = msgspec.json.decode(self._blocks[key], type=shape | None, strict=False)
            except msgspec.ValidationError:
                # msgspec can refuse unknown keys or skip them, but not list them. Only a refused block is decoded
                # again: at 191,070 rows a new key in every phase adds 0.3 s to the 2.1 s of loading.
                plain = msgspec.json.decode(self._blocks[key])
                unknown = set(_remove_unknown_keys([plain], msgspec.inspect.type_info(shape), key))
                if not unknown:
                    raise
                self.note_unknown(unknown)
                value = msgspec.convert(plain, shape, strict=False)
        return default if value is None else value

    def raw(self, key: str) -> msgspec.Raw | None:
        """The block as it is written."""
        self._asked.add(key)
        return self._blocks.get(key)

    def convert(self, place: str, value: Any, shape: Any) -> Any:
        """Check a value that was decoded without a shape."""
        with self._located(place):
            return msgspec.convert(value, shape, strict=False)

    def text(self, key: str) -> str:
        """The beginning of a block as it is written, for a message."""
        return bytes(memoryview(self._blocks[key])[:40]).decode(errors="replace")

    def ignore(self, *keys: str) -> None:
        self._asked.update(keys)

    def note(self, findings: list[Finding]) -> None:
        self.findings += findings

    def note_unknown(self, keys: Iterable[str]) -> None:
        self._unknown.update(keys)

    def all_findings(self) -> list[Finding]:
        """What was noted, and the keys that nothing asked for."""
        unknown = sorted(self._unknown | (self._blocks.keys() - self._asked))
        message = f"{self.path.name} has keys that this version does not know; they are not shown."
        return self.findings + make_finding(FindingKind.UNKNOWN_KEYS, message, len(unknown), unknown)

    def error(self, place: str, problem: str) -> SwimlaneError:
        return SwimlaneError(f"{self.path}: at {place}: {problem}. Correct it there, or capture the run again.")

    def _split(self, data: bytes) -> dict[str, msgspec.Raw]:
        if not data or data.isspace():
            raise SwimlaneError(f"{self.path}: the file is empty. The run may have crashed; capture it again.")
        if _BENCHMARK_LOG.match(data):
            raise SwimlaneError(f"{self.path}: this is a benchmark log. Give logs to {Subcommand('compare')}.")
        with self._located("the top level", data):
            return msgspec.json.decode(data, type=dict[str, msgspec.Raw])

    @contextmanager
    def _located(self, key: str, whole_file: bytes | None = None) -> Iterator[None]:
        try:
            yield
        except msgspec.ValidationError as error:
            match = _PLACE.fullmatch(str(error))
            problem, in_key, place = match.groups("") if match else (str(error), "", "")
            if in_key:
                problem += " as a key"
            raise self.error(key + place, problem[:1].lower() + problem[1:]) from None
        except (UnicodeError, msgspec.DecodeError) as error:
            if isinstance(error, UnicodeError) or "UTF-8" in str(error):
                raise SwimlaneError(f"{self.path}: at {key}: the text is not UTF-8. Save the file as UTF-8.") from None
            if whole_file is None:
                raise self.error(key, str(error)) from None
            raise SwimlaneError(f"{self.path}: {_syntax_problem(whole_file, JsonFault.of(error))}") from None
        except RecursionError:
            raise self.error(key, "nested deeper than the limit, and than any capture") from None


class JsonFault(Struct, frozen=True):
    """Why a text is not JSON, which msgspec tells only in the words of its error."""

    detail: str
    byte: int | None
    is_truncation: bool

    @classmethod
    def of(cls, error: Exception) -> "JsonFault":
        text = str(error)
        byte = _BYTE.search(text)
        return cls(
            detail=_BYTE.sub("", text).removeprefix("JSON is malformed: "),
            byte=int(byte[1]) if byte else None,
            is_truncation="truncated" in text,
        )


def _remove_unknown_keys(values: list[Any], shape: msgspec.inspect.Type, place: str) -> Iterator[str]:
    """Remove and yield the keys that `shape` does not have. All the `values` at one place are handled at once."""
    if isinstance(shape, msgspec.inspect.UnionType):
        for member in shape.types:
            yield from _remove_unknown_keys(values, member, place)
    elif isinstance(shape, msgspec.inspect.ListType):
        items = [item for value in values if isinstance(value, list) for item in value]
        yield from _remove_unknown_keys(items, shape.item_type, place)
    elif isinstance(shape, msgspec.inspect.StructType):
        objects = [value for value in values if isinstance(value, dict)]
        unknown = set().union(*objects).difference(shape.cls.__struct_encode_fields__)
        for each in objects:
            for name in each.keys() & unknown:
                del each[name]
        yield from (f"{place}.{name}" for name in unknown)
        for field in shape.fields:
            if _holds_objects(field.type):
                inner = [each.get(field.encode_name) for each in objects]
                yield from _remove_unknown_keys(inner, field.type, f"{place}.{field.encode_name}")


def _holds_objects(shape: msgspec.inspect.Type) -> bool:
    if isinstance(shape, msgspec.inspect.UnionType):
        return any(map(_holds_objects, shape.types))
    if isinstance(shape, msgspec.inspect.ListType):
        return _holds_objects(shape.item_type)
    return isinstance(shape, msgspec.inspect.StructType)


def _syntax_problem(data: bytes, fault: JsonFault) -> str:
    if data.startswith(b"PK\x03\x04") or data[257:262] == b"ustar":
        return "this is an archive. Unpack it, and give the folder."
    at = len(data) if fault.byte is None else min(fault.byte, len(data))
    line = data.count(b"\n", 0, at) + 1
    place = f"byte {at:,} (line {line:,})"
    # A cut inside a number reads as a malformed last token, and a crash can leave zeros after the cut.
    cut_short = not data[at:].strip(b"\0 \t\r\n") and data.lstrip()[:1] == b"{"
    if fault.is_truncation or cut_short:
        return f"the file is truncated: it stops at {place}, inside the JSON. Copy it again, or capture the run again."
    return f"not valid JSON at {place}: {fault.detail}. Check that this is the right file, and that it is whole."
