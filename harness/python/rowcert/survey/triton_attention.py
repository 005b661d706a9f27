"""Causal attention in Triton, on the matrix units: a tile of queries to each program, aligned to
the bottom right, with grouped heads and a log-sum-exp. It compiles once for each dtype and dim."""

from typing import Any

import triton
import triton.language as tl


def _attend(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    o: tl.tensor,
    lse: tl.tensor,
    scale: tl.tensor,
    queries: tl.tensor,
    keys: tl.tensor,
    group: tl.tensor,
    DIM: tl.constexpr,
    TILE: tl.constexpr,
) -> None:
    head = tl.program_id(1).to(tl.int64)
    i, d = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.arange(0, DIM)
    own = (head * queries + i[:, None]) * DIM + d[None, :]
    tile_of_q = tl.load(q + own, i[:, None] < queries, 0)
    maximum = tl.full([TILE], -float("inf"), tl.float32)
    total, sums = tl.zeros([TILE], tl.float32), tl.zeros([TILE, DIM], tl.float32)
    for start in range(0, keys, TILE):
        j = start + tl.arange(0, TILE)
        at = (head // group * keys + j[:, None]) * DIM + d[None, :]
        z = scale * tl.dot(tile_of_q, tl.trans(tl.load(k + at, j[:, None] < keys, 0)))
        is_seen = (j[None, :] <= i[:, None] + keys - queries) & (j[None, :] < keys)
        z = tl.where(is_seen, z, -float("inf"))
        higher = tl.maximum(maximum, tl.max(z, 1))
        shift = tl.where(higher == -float("inf"), 0, higher)
        weights, rescale = tl.exp(z - shift[:, None]), tl.exp(maximum - shift)
        total = total * rescale + tl.sum(weights, 1)
        tile_of_v = tl.load(v + at, j[:, None] < keys, 0)
        sums = tl.dot(weights.to(tile_of_v.dtype), tile_of_v, sums * rescale[:, None])
        maximum = higher
    tl.store(o + own, sums / tl.where(total == 0, 1, total)[:, None], i[:, None] < queries)
    tl.store(lse + head * queries + i, maximum + tl.log(total), i < queries)


_kernel = triton.jit(_attend, do_not_specialize=["queries", "keys", "group"])


def attention(q: Any, k: Any, v: Any, scale: float, out: tuple[Any, Any]) -> None:
    batch, heads, queries, dim = q.shape
    sizes = queries, k.shape[2], heads // k.shape[1]
    _kernel[triton.cdiv(queries, 64), batch * heads](q, k, v, *out, scale, *sizes, dim, 64)
