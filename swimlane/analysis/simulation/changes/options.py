"""The changes that a user asks for, as values and as the arguments of `swimlane simulate`."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import TypeVar

from msgspec import Struct

from swimlane.model.errors import UsageError
from swimlane.model.tables import CORE_TYPES

MAX_FACTOR = 1000
MAX_BLOCKS = 100_000
MAX_CORES = 1024

_Number = TypeVar("_Number", int, float)


class Changes(Struct, frozen=True, kw_only=True):
    """Kernels are named by a name, a family or a glob. Where two of those name one kernel, the later counts."""

    scale: dict[str, float] = {}
    blocks: dict[str, int] = {}
    fuse: list[str] = []  # `A,B`
    drop_edge: list[str] = []  # `A:B`
    early: list[str] = []
    cores: dict[str, int] = {}

    def __post_init__(self) -> None:
        for kernel, factor in self.scale.items():
            if not isinstance(factor, Real) or not 0 <= float(factor) <= MAX_FACTOR:
                raise UsageError(
                    f"The factor {factor!r} for '{kernel}' is not between 0 and {MAX_FACTOR}; 0.5 halves its time."
                )
        for kernel, blocks in self.blocks.items():
            _require_count(blocks, MAX_BLOCKS, f"blocks for '{kernel}'")
        for core_type, cores in self.cores.items():
            if core_type not in CORE_TYPES:
                raise UsageError(f"There is no core type '{core_type}'. Give aic or aiv, as in --cores aic=20.")
            _require_count(cores, MAX_CORES, f"{core_type} cores")
        _require_pairs(self.fuse, "--fuse", ",")
        _require_pairs(self.drop_edge, "--drop-edge", ":")

    @property
    def arguments(self) -> list[str]:
        values = {
            "--scale": [f"{kernel}={float(factor):.12g}" for kernel, factor in self.scale.items()],
            "--blocks": [f"{kernel}={blocks}" for kernel, blocks in self.blocks.items()],
            "--fuse": self.fuse,
            "--drop-edge": self.drop_edge,
            "--early": self.early,
            "--cores": [f"{core_type}={cores}" for core_type, cores in self.cores.items()],
        }
        return [word for option, own in values.items() for value in own for word in (option, value)]

    @property
    def only_scale(self) -> bool:
        return not (self.blocks or self.fuse or self.drop_edge or self.early or self.cores)

    def __or__(self, other: "Changes") -> "Changes":
        return Changes(
            scale=_joined("--scale", self.scale, other.scale),
            blocks=_joined("--blocks", self.blocks, other.blocks),
            fuse=self.fuse + other.fuse,
            drop_edge=self.drop_edge + other.drop_edge,
            early=self.early + other.early,
            cores=_joined("--cores", self.cores, other.cores),
        )


def parse_changes(arguments: Sequence[str]) -> Changes:
    """The inverse of `Changes.arguments`."""
    if isinstance(arguments, str) or len(arguments) % 2:
        raise UsageError(f"{arguments!r} is not a list of options and values, such as ['--blocks', 'proj_a=24'].")
    changes = Changes()
    for option, value in zip(arguments[::2], arguments[1::2], strict=True):
        changes |= _parse_change(option, value)
    return changes


def as_dict(argument: str, given: Mapping[str, _Number] | None) -> dict[str, _Number]:
    try:
        return dict(given or {})
    except (TypeError, ValueError):
        raise UsageError(f"{argument}={given!r} is not a dictionary. Give it as {argument}={{'name': 2}}.") from None


def _joined(option: str, first: dict[str, _Number], second: dict[str, _Number]) -> dict[str, _Number]:
    for name, value in second.items():
        if first.get(name, value) != value:
            raise UsageError(f"{option} has two values for '{name}', {first[name]} and {value}. Give one.")
    return first | second


def _parse_change(option: str, value: str) -> Changes:
    match option:
        case "--scale":
            return Changes(scale=_assignment(option, value, float, "KERNEL=FACTOR, such as gate_proj=0.5"))
        case "--blocks":
            return Changes(blocks=_assignment(option, value, int, "KERNEL=BLOCKS, such as gate_proj=24"))
        case "--fuse":
            return Changes(fuse=[value])
        case "--drop-edge":
            return Changes(drop_edge=[value])
        case "--early":
            return Changes(early=[value])
        case "--cores":
            return Changes(cores=_assignment(option, value.lower(), int, "TYPE=CORES, such as aic=20"))
    raise UsageError(f"There is no change '{option}'. Give --scale, --blocks, --fuse, --drop-edge, --early or --cores.")


def _assignment(option: str, text: str, number: Callable[[str], _Number], form: str) -> dict[str, _Number]:
    name, _, value = text.rpartition("=")
    try:
        if name:
            return {name: number(value)}
    except ValueError:
        pass
    raise UsageError(f"{option} '{text}' is not {form}.")


def _require_count(number: object, most: int, what: str) -> None:
    if not isinstance(number, Integral) or not 1 <= int(number) <= most:
        raise UsageError(f"The number of {what}, {number!r}, is not a whole number from 1 to {most:,}.")


def _require_pairs(pairs: Sequence[str], option: str, separator: str) -> None:
    for pair in pairs:
        if separator not in pair[1:-1]:
            raise UsageError(f"{option} '{pair}' is not a producer and its consumer, such as norm{separator}quant.")
