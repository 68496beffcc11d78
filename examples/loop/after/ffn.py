"""A synthetic feed-forward block in the style of PyPTO. It has never been compiled, and its times are made up."""

import pypto.language as pl

TOKENS, HIDDEN, INNER = 16, 3072, 6144
K_TILE = 256
UP_BLOCKS = 24
DOWN_BLOCKS = 24
UP_TILE, DOWN_TILE = 2 * INNER // UP_BLOCKS, HIDDEN // DOWN_BLOCKS


@pl.jit
def ffn(x, w_gate_up, w_down, out):
    normed = pl.create_tensor([TOKENS, HIDDEN], dtype=pl.BF16)
    gate_up = pl.create_tensor([TOKENS, 2 * INNER], dtype=pl.FP32)
    hidden = pl.create_tensor([TOKENS, INNER], dtype=pl.BF16)
    down = pl.create_tensor([TOKENS, HIDDEN], dtype=pl.FP32)

    for token in pl.spmd(TOKENS, name_hint="rms_norm", allow_early_resolve=True):
        row = pl.cast(x[token : token + 1, :], pl.FP32)
        scale = pl.rsqrt(pl.row_sum(pl.mul(row, row)) / HIDDEN + 1e-6)
        normed[token : token + 1, :] = pl.cast(pl.row_expand_mul(row, scale), pl.BF16)

    for block in pl.spmd(UP_BLOCKS, name_hint="gate_up_proj", allow_early_resolve=True):
        n = block * UP_TILE
        total = pl.matmul(normed[:, :K_TILE], w_gate_up[:K_TILE, n : n + UP_TILE])
        for k in pl.range(K_TILE, HIDDEN, K_TILE):
            total = pl.matmul_acc(total, normed[:, k : k + K_TILE], w_gate_up[k : k + K_TILE, n : n + UP_TILE])
        gate_up[:, n : n + UP_TILE] = total

    for token in pl.spmd(TOKENS, name_hint="silu_mul", allow_early_resolve=True):
        gate, up = gate_up[token : token + 1, :INNER], gate_up[token : token + 1, INNER:]
        silu = pl.div(gate, pl.add(pl.exp(pl.neg(gate)), 1.0))
        hidden[token : token + 1, :] = pl.cast(pl.mul(silu, up), pl.BF16)

    for block in pl.spmd(DOWN_BLOCKS, name_hint="down_proj", allow_early_resolve=True):
        n = block * DOWN_TILE
        total = pl.matmul(hidden[:, :K_TILE], w_down[:K_TILE, n : n + DOWN_TILE])
        for k in pl.range(K_TILE, INNER, K_TILE):
            total = pl.matmul_acc(total, hidden[:, k : k + K_TILE], w_down[k : k + K_TILE, n : n + DOWN_TILE])
        down[:, n : n + DOWN_TILE] = total

    with pl.at(level=pl.Level.CORE_GROUP, name_hint="residual_add"):
        out[:, :] = pl.cast(pl.add(pl.cast(x, pl.FP32), down), pl.BF16)
    return out
