"""A made-up decoder layer."""

from collections.abc import Mapping

from examples.synthetic.program import Job, Shape

# The microseconds that one row takes.
ROW_US = {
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


def decoder_layer(clusters: int, row_us: Mapping[str, float], merge_blocks: int) -> list[Job]:
    """The tasks in submission order, sized for this many clusters of one AIC and two AIV cores."""
    jobs = []

    def submit(kernel: str, shape: Shape, producers: list[Job], blocks: int = 1) -> Job:
        jobs.append(Job(kernel, shape, blocks, row_us.get(kernel, 0), producers))
        return jobs[-1]

    norm = submit("rms_norm", "aiv", [submit("", "alloc", [])], clusters // 2)
    projections = [submit(kernel, "aic", [norm]) for kernel in ["q_proj"] * 2 * clusters + ["kv_proj"] * clusters]
    rope = submit("rope", "aiv", projections, clusters)
    attention = submit("attention_aic", "mix", [rope], clusters)
    attention.vector_kernel, attention.vector_share = "attention_aiv", row_us["attention_aiv"] / attention.block_us
    merged = submit("softmax_merge", "aiv", [attention], merge_blocks)
    merged.block_us *= 2 * clusters / merge_blocks
    barrier = submit("", "dummy", [submit("out_proj", "aic", [merged]) for _ in range(2 * clusters)])
    residual = [submit("residual_norm", "aiv", [barrier]) for _ in range(3)]
    activations = []
    for _ in range(clusters):
        tiles = [submit(kernel, "aic", residual) for kernel in ("gate_proj", "up_proj") for _ in range(3)]
        activations.append(submit("silu_mul", "aiv", tiles))
    outputs = [
        submit("down_proj", "aic", activations[max(0, tile // 4 - 3) : tile // 4 + 1]) for tile in range(4 * clusters)
    ]
    submit("residual_add", "aiv", outputs, clusters)
    return jobs
