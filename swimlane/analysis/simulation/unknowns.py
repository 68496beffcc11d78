"""What a capture does not tell about a changed program. A prediction runs the model under several guesses at it."""

from typing import Literal, TypeAlias

import numpy as np
from msgspec import Struct

from swimlane.model.columns import Floats

# How a task's work is dealt out to another number of blocks: in equal shares, or else in the recorded pieces, of which
# a block gets neighbouring ones, every n-th one, or any.
Division: TypeAlias = Literal["equal", "neighbours", "strided", "random"]
Submissions: TypeAlias = Literal["keep", "follow"]  # when the run changes, they keep their times or follow the run


class Unknowns(Struct, frozen=True, kw_only=True):
    """One guess at each unknown. The defaults are the likeliest, and leave the recorded program as it was."""

    division: Division = "strided"
    block_cost: int = 1000  # nanoseconds of a row that pass before any work, and so do not divide
    overlap: float = 0.5  # how far the cube and vector parts of a newly fused block run at once, from 0 to 1
    submissions: Submissions | None = None  # None for what the capture suggests
    slow: bool = False  # an orchestrator that is not recorded is as slow as the dispatches allow
    seed: int = 0  # of races for a core, of jitter and of a random division; 0 keeps the recorded order and times
    crowding: float = 0.0  # the share by which a row takes longer for each more core that is busy beside it


LIKELIEST = Unknowns()


def noise(size: int, seed: int) -> Floats:
    """Numbers from -1 to 1 without a pattern. Unlike a generator's stream, they are the same with any NumPy."""
    return np.sin((np.arange(size) + 1000.0 * seed) ** 2)
