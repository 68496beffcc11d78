"""The scheduler of a small chip: its costs, and its run of the decoder layer."""

import random
from collections.abc import Mapping
from dataclasses import replace

from examples.synthetic.layer import ROW_US, decoder_layer
from examples.synthetic.program import Machine
from examples.synthetic.run import Run
from examples.synthetic.runtime import run_program

_MACHINE = Machine(ticks_per_us=50, poll=800, notice=300, release=20, pop=200, pickup=600, submit=420, jitter=0.1)
_RING_1 = 1 << 32


def simulate(
    seed: int,
    *,
    clusters: int = 6,
    factors: Mapping[str, float] | None = None,
    jitter: float = 0.0,
    merge_blocks: int | None = None,
) -> Run:
    """Run one layer. `factors` scale kernels; `jitter` is the spread of a whole run's speed.

    `softmax_merge` has a block for each vector core, unless its work is shared among `merge_blocks`.
    """
    chance = random.Random(seed)
    speed = 1 + jitter * (sum(chance.random() for _ in range(12)) - 6)
    row_us = {name: time * speed * (factors or {}).get(name, 1) for name, time in ROW_US.items()}
    machine = replace(_MACHINE, clusters=clusters, seed=seed)
    return run_program(decoder_layer(clusters, row_us, merge_blocks or 2 * clusters), machine, first_id=_RING_1)
