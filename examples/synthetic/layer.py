"""The task graph of a made-up decoder layer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

# Name, and the microseconds that one row takes. A kernel's id is its position.
KERNELS = {
    "rms_norm": 6.0,
    "q_proj": 22.0,
    "kv_proj": 15.0,
    "rope": 9.0,
    "attention_aic": 70.0,
    "attention_aiv": 62.0,
    "softmax_merge": 14.0,
    "out_proj": 20.0,
    "residual_norm": 8.0,
    "gate_proj": 42.0,
    "up_proj": 34.0,
    "silu_mul": 5.0,
    "down_proj": 30.0,
    "residual_add": 7.0,
}
FUNC_IDS = {name: func_id for func_id, name in enumerate(KERNELS)}
_RING = 1 << 32


@dataclass(frozen=True)
class Task:
    """A dummy task has no kernel in any slot; an alloc task has no slots at all."""

    id: int
    kernel_ids: tuple[int, int, int] | None
    block_num: int
    producers: tuple[int, ...]


def decoder_layer(clusters: int) -> list[Task]:
    """The tasks in submission order, sized for this many clusters of one AIC and two AIV cores."""
    tasks = [Task(_RING, None, 1, ())]

    def submit(producers: Iterable[int], *, aic: str = "", aiv: str = "", blocks: int = 1) -> int:
        vector = FUNC_IDS.get(aiv, -1)
        slots = (FUNC_IDS.get(aic, -1), vector, vector if aic else -1)
        tasks.append(Task(_RING + len(tasks), slots, blocks, tuple(producers)))
        return tasks[-1].id

    norm = submit([tasks[0].id], aiv="rms_norm", blocks=clusters // 2)
    projections = [submit([norm], aic=kernel) for kernel in ["q_proj"] * 2 * clusters + ["kv_proj"] * clusters]
    rope = submit(projections, aiv="rope", blocks=clusters)
    attention = submit([rope], aic="attention_aic", aiv="attention_aiv", blocks=clusters)
    merged = submit([attention], aiv="softmax_merge", blocks=2 * clusters)
    barrier = submit([submit([merged], aic="out_proj") for _ in range(2 * clusters)])
    residual = [submit([barrier], aiv="residual_norm") for _ in range(3)]
    activations = []
    for _ in range(clusters):
        tiles = [submit(residual, aic=kernel) for kernel in ("gate_proj", "up_proj") for _ in range(3)]
        activations.append(submit(tiles, aiv="silu_mul"))
    outputs = [
        submit(activations[max(0, tile // 4 - 3) : tile // 4 + 1], aic="down_proj") for tile in range(4 * clusters)
    ]
    submit(outputs, aiv="residual_add", blocks=clusters)
    return tasks


def row_times_us(factors: Mapping[str, float]) -> list[float]:
    """By kernel id, with some kernels scaled."""
    return [time * factors.get(name, 1) for name, time in KERNELS.items()]
