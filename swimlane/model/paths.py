"""File names: what they say about a format, and how they are shown."""

from pathlib import Path

PROTOBUF_SUFFIXES = (".pftrace", ".perfetto-trace")


def format_suffix(path: Path) -> str:
    """The suffix that tells the format, whether or not `.gz` follows it."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_protobuf_name(file_name: str) -> bool:
    return file_name.lower().removesuffix(".gz").endswith(PROTOBUF_SUFFIXES)


def valid_text(text: object) -> str:
    """A path, or a message with one, as valid Unicode: its bytes may not be, or the locale may not be UTF-8."""
    return str(text).encode(errors="surrogateescape").decode(errors="replace")
