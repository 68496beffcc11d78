"""What the name of a records file and the folders above it say about its place in a run."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from swimlane.model.launch import LOCAL_RANK

PYPTO_FOLDERS = ("dfx_outputs", "swimlane_data")  # inside the folder of a program

_RECORDS_NAME = re.compile(
    r"((l2_perf|l2_swimlane|chip_swimlane)_records|perf_swimlane)(_.*)?\.json(\.gz)?|records_e\d+\.json(\.gz)?"
)
_PLACE = re.compile(
    r"(?P<base>.*?/)"
    r"(?:(?:(?P<network>network\d+)/)?(?:(?P<node>node\d+)/)?(?P<rank>rank\d+|rank_local)/(?:(?P<dispatch>d\d+)/)?)?"
    r"(?:(?P<window>window_\d+)/)?"
    r"(?:(?:(?P<session>swimlane-\d+)/)?records_(?P<epoch>e\d+)\.json(?:\.gz)?|[^/]*)",
    re.DOTALL,
)
_HOST_PARTS = ("network", "node")
_RANK_PARTS = (*_HOST_PARTS, "rank")
_PARTS = (*_RANK_PARTS, "dispatch", "window", "session", "epoch")
_WITHOUT_FOLDER = {"window": "window_0", "epoch": "main"}


class PlaceInRun(Struct, frozen=True):
    """`<base>/[network<n>/][node<n>/]rank<r>/d<k>/[window_<n>/][swimlane-<k>/records_e<epoch>.json]`.

    A part that the path does not have is empty.
    """

    base: Path
    network: str
    node: str
    rank: str
    dispatch: str
    window: str
    session: str
    epoch: str

    @classmethod
    def of(cls, file: Path) -> "PlaceInRun":
        match = _PLACE.fullmatch(absolute(file).as_posix())
        assert match  # every part but the base is optional
        parts = match.groupdict("")
        return cls(Path(parts.pop("base")), **parts)

    @property
    def host(self) -> tuple[str, str]:
        return self.network, self.node

    @property
    def chip(self) -> tuple[str, str, str]:
        return self.network, self.node, self.rank

    @property
    def is_on_chip(self) -> bool:
        return self.rank not in ("", LOCAL_RANK)

    @property
    def is_plain(self) -> bool:
        """Whether nothing ties the file to others."""
        return not (self.rank or self.window or self.epoch)


def has_records_name(path: Path) -> bool:
    return bool(_RECORDS_NAME.fullmatch(path.name))


def absolute(path: Path) -> Path:
    """Without `..`, but with links as they are named: a link can give a folder its rank."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def rank_names(places: Sequence[PlaceInRun]) -> list[str]:
    """`rank3`, with its node and network where those differ."""
    return _names(places, [part for part in _RANK_PARTS if part == "rank" or _varies(places, part)])


def labels(places: Sequence[PlaceInRun]) -> list[str]:
    """The rank, and what else tells the files of a run apart."""
    parts = [part for part in _PARTS if part == "rank" or _varies(places, part)]
    brief = _names(places, [part for part in parts if part != "session"])
    return brief if len(set(brief)) == len(places) else _names(places, parts)


def _varies(places: Sequence[PlaceInRun], part: str) -> bool:
    return len({getattr(place, part) for place in places}) > 1


def _names(places: Sequence[PlaceInRun], parts: Sequence[str]) -> list[str]:
    words = ([getattr(place, part) or _WITHOUT_FOLDER.get(part) for part in parts] for place in places)
    return [" ".join(filter(None, each)) for each in words]
