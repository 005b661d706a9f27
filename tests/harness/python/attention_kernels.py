"""Attention in NumPy, as people write it: whole, and tiled with an online normalizer."""

import numpy as np


def logits(
    q,
    k,
    scale,
    causal="no",
    window=None,
    softcap=None,
    bias=None,
    slope=None,
    mask=None,
    lengths=None,
):
    """f32 [batch, heads, queries, keys], with -inf for what is hidden."""
    z = q @ k.swapaxes(-1, -2) * scale
    if softcap is not None:
        z = softcap * np.tanh(z / softcap)
    if bias is not None:
        z = z + (1 if slope is None else slope[:, None, None]) * bias.astype(z.dtype)
    queries, keys = z.shape[-2:]
    i, j = np.ogrid[:queries, :keys]
    last = {"no": keys - 1 + 0 * i, "top-left": i, "bottom-right": i + keys - queries}[causal]
    keep = (j <= last) & (j >= last - (keys + queries if window is None else window))
    if lengths is not None:
        keep = keep & (j < lengths[:, None, None, None])
    return np.where(keep if mask is None else keep & mask, z, -np.inf)


def widen(q, k, v, k_scale, v_scale):
    wide = np.float64 if q.dtype == np.float64 else np.float32
    group = q.shape[1] // k.shape[1]
    k, v = (np.repeat(t.astype(wide) * s, group, 1) for t, s in [(k, k_scale), (v, v_scale)])
    return q.astype(wide), k, v


def whole(q, k, v, *, lse=False, sink=None, k_scale=1, v_scale=1, out=None, **stage):
    """Weights are normalized, and then rounded."""
    storage = q.dtype
    q, k, v = widen(q, k, v, k_scale, v_scale)
    z = logits(q, k, **stage)
    extra = np.float32(-np.inf) if sink is None else sink[:, None, None]
    m = np.maximum(z.max(-1, keepdims=True), extra)
    p = np.exp(z - m)
    s = p.sum(-1, keepdims=True) + np.exp(extra - m)
    o = ((p / s).astype(storage).astype(z.dtype) @ v).astype(out or storage)
    return (o, (m + np.log(s))[..., 0]) if lse else o


def tiled(q, k, v, *, tile=256, lse=False, sink=None, k_scale=1, v_scale=1, **stage):
    """Weights are rounded, and the outputs normalized. A query with no key gives zeros."""
    storage = q.dtype
    q, k, v = widen(q, k, v, k_scale, v_scale)
    z = logits(q, k, **stage)
    m = np.full((*z.shape[:-1], 1), -np.inf, z.dtype)
    m[...] = m if sink is None else sink[:, None, None]
    s, o = (m > -np.inf).astype(z.dtype), np.zeros_like(q)
    for first in range(0, z.shape[-1], tile):
        part = z[..., first : first + tile]
        new = np.maximum(m, part.max(-1, keepdims=True))
        shift = np.where(new == -np.inf, 0, new)
        p, rescale = np.exp(part - shift), np.exp(m - shift)
        m, s = new, s * rescale + p.sum(-1, keepdims=True)
        o = o * rescale + p.astype(storage).astype(z.dtype) @ v[:, :, first : first + tile]
    o = (o / np.where(s == 0, 1, s)).astype(storage)
    return (o, (m + np.log(s))[..., 0]) if lse else o
