"""Training kernels in NumPy. `weights` says how often each column counts in the sum."""

import numpy as np


def wide(x):
    return x.astype(np.promote_types(x.dtype, np.float32))


def backward(y, dy, scale=1.0, *, weights=1, products=None):
    """With `products`, y dy passes through that format, as in PyTorch's CUDA kernel."""
    own = wide(y) * wide(dy)
    own = wide(own.astype(products or own.dtype))
    total = (own * weights).sum(-1, keepdims=True)
    return (scale * (own - wide(y) * total)).astype(y.dtype)


def log_backward(y, dy, scale=1.0, *, weights=1):
    total = (wide(dy) * weights).sum(-1, keepdims=True)
    return (scale * (wide(dy) - np.exp(wide(y)) * total)).astype(y.dtype)


def loss(x, target, smoothing=0.0, z_loss=0.0, softcap=None, *, weights=1, held=None):
    """By way of the log-sum-exp, or with `held` of log-probabilities in that format."""
    z = softcap * np.tanh(wide(x) / softcap) if softcap else wide(x)
    top = z.max(-1, keepdims=True, initial=-np.inf)
    logarithm = np.log((np.exp(z - top) * weights).sum(-1, keepdims=True))
    lse = top + logarithm
    surprise = wide((logarithm - (z - top)).astype(held)) if held else lse - z
    is_target = np.arange(x.shape[1]) == target[:, None]
    value = (1 - smoothing) * np.where(is_target, surprise, 0).sum(-1)
    value += smoothing * surprise.mean(-1) if smoothing else 0
    value += z_loss * lse[:, 0] ** 2 if z_loss else 0
    label = ((1 - smoothing) * is_target + smoothing / max(x.shape[1], 1)).astype(z.dtype)
    dx = (1 + 2 * z_loss * lse) * np.exp(-surprise) - label
    dx *= 1 - (z / softcap) ** 2 if softcap else 1
    counts = target != -100
    return np.where(counts, value, 0), np.where(counts[:, None], dx, 0).astype(x.dtype)


def best_first(keys, k):
    """NaN wins, and ties go to the first."""
    return np.lexsort((np.where(np.isnan(keys), 0, -keys), ~np.isnan(keys)))[:, :k]


def probabilities(x):
    terms = np.exp(wide(x) - wide(x).max(-1, keepdims=True, initial=-np.inf))
    return terms / terms.sum(-1, keepdims=True)


def top_k(x, k, *, keys=wide):
    index = best_first(keys(x), k)
    return index, np.take_along_axis(probabilities(x), index, 1)


def router(x, k, bias):
    p = probabilities(x)
    index = best_first(p + wide(bias), k)
    weight = np.take_along_axis(p, index, 1)
    return index.astype(np.int32), weight / weight.sum(-1, keepdims=True)
