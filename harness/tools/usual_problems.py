"""The inputs of a usual test, which are normal noise, and its answers in float64."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Tensors = dict[str, tuple[str, Array]]  # name: (format, values as float64)

NUMPY_TYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "i32": "i4", "i64": "i8", "bool": "u1"}


def encode(values: Array, dtype: str) -> Array:
    if dtype != "bf16":
        return values.astype(NUMPY_TYPES[dtype])
    bits = values.astype(np.float32).view(np.uint32)
    return np.asarray((bits + 0x7FFF + (bits >> 16 & 1)) >> 16, np.uint16)


def decode(stored: Array, dtype: str) -> Array:
    if dtype == "bf16":
        stored = (stored.astype(np.uint32) << 16).view(np.float32)
    return stored.astype(np.float64)


def rounded(values: Array, dtype: str) -> tuple[str, Array]:
    return dtype, decode(encode(values, dtype), dtype)


def state_of(logits: Array, weights: Array | float = 1.0) -> tuple[Array, Array]:
    top = logits.max(1, keepdims=True)
    return top, (weights * np.exp(logits - top)).sum(1, keepdims=True)


def add_terms(inputs: Tensors, takes: list[str], draw: np.random.Generator) -> Array:
    """Returns the logits, with the sink as a last column. The first entry is never hidden."""
    dtype, x = inputs["x"]
    rows, columns = x.shape
    drawn = {
        "scale": rounded(np.array(128**-0.5), "f32"),
        "softcap": rounded(np.array(50), "f32"),
        "bias": rounded(np.asarray(draw.uniform(-1, 1, x.shape)), dtype),
        "slope": rounded(np.exp2(-draw.uniform(0, 8, (rows, 1))), "f32"),
        "mask": rounded((draw.random(x.shape) < 0.9) | (np.arange(columns) == 0), "bool"),
        "lengths": rounded(draw.integers(1, columns + 1, (rows, 1)), "i32"),
        "sink": rounded(draw.standard_normal((rows, 1)), "f32"),
    }
    inputs |= {name: drawn[name] for name in takes}
    term: dict[str, Any] = {name: drawn[name][1] for name in takes}
    z = term.get("scale", 1) * x
    z = term["softcap"] * np.tanh(z / term["softcap"]) if "softcap" in term else z
    z = z + term.get("slope", 1) * term.get("bias", 0)
    is_shown = np.logical_and(
        term.get("mask", 1), np.arange(columns) < term.get("lengths", columns)
    )
    return np.hstack(
        [np.where(is_shown, z, -np.inf), term.get("sink", np.full((rows, 1), -np.inf))]
    )


def attention(dtype: str, shape: tuple[int, ...], declares: str) -> tuple[Tensors, Tensors]:
    """The faulty kernels are all causal, and aligned to the bottom right."""
    claims = dict(word.split("=") for word in declares.split() if "=" in word)
    (batch, heads, queries, keys), group = shape, int(claims.get("groups", 1))
    draw = np.random.default_rng(shape)
    inputs = {"q": rounded(draw.standard_normal((batch, heads, queries, 64)), dtype)}
    for name in "kv":
        inputs[name] = rounded(draw.standard_normal((batch, heads // group, keys, 64)), dtype)
    inputs["scale"] = rounded(np.array(0.125), "f32")
    k, v = (np.repeat(inputs[name][1], group, 1) for name in "kv")
    behind = np.arange(keys - queries, keys)[:, None] - np.arange(keys)
    is_seen = (behind >= 0) & (behind <= int(claims.get("window", keys)))
    weights = np.exp(inputs["q"][1] @ k.swapaxes(2, 3) / 8) * is_seen
    total = weights.sum(3, keepdims=True)
    if "sink" in declares:
        inputs["sink"] = rounded(draw.standard_normal(heads), "f32")
        total += np.exp(inputs["sink"][1])[:, None, None]
    lse = {"lse": rounded(np.log(total[..., 0]), "f32")} if "lse" in declares.split() else {}
    return inputs, {"o": rounded(weights @ v / total, dtype), **lse}


def backward(op: str, x: Array, dtype: str, declares: str) -> tuple[Tensors, Tensors]:
    draw = np.random.default_rng(x.size)
    top, total = state_of(x)
    logarithms, is_plain = x - top - np.log(total), op == "softmax_backward"
    inputs = {"y": rounded(np.exp(logarithms) if is_plain else logarithms, dtype)}
    inputs["dy"] = rounded(np.asarray(draw.standard_normal(x.shape)), dtype)
    y, dy = (values for _, values in inputs.values())
    if not is_plain:
        return inputs, {"dx": rounded(dy - np.exp(y) * dy.sum(1, keepdims=True), dtype)}
    dx = y * (dy - (y * dy).sum(1, keepdims=True))
    if "scale" in declares:
        inputs["scale"] = rounded(np.array(128**-0.5), "f32")
        dx *= inputs["scale"][1]
    return inputs, {"dx": rounded(dx, dtype)}


def loss(x: Array, dtype: str, declares: str) -> tuple[Tensors, Tensors]:
    """One row in ten is ignored, if the kernel can do that."""
    draw, (rows, columns) = np.random.default_rng(x.size), x.shape
    target = draw.integers(0, columns, (rows, 1))
    counts = (np.arange(rows)[:, None] % 10 != 1) | ("ignore-index" not in declares)
    inputs = {"x": (dtype, x), "target": rounded(np.where(counts, target, -100), "i64")}
    usual = {"scale": 0.25, "softcap": 30, "smoothing": 0.1, "z_loss": 1e-4}
    inputs |= {name: rounded(np.array(v), "f32") for name, v in usual.items() if name in declares}
    scale, cap, smoothing, z_loss = (
        inputs[name][1] if name in inputs else float(name == "scale") for name in usual
    )
    z = cap * np.tanh(scale * x / cap) if cap else scale * x
    top, total = state_of(z)
    lse = top + np.log(total)
    labels = (1 - smoothing) * (np.arange(columns) == target) + smoothing / columns
    value = lse - (labels * z).sum(1, keepdims=True) + z_loss * lse**2
    dx = ((1 + 2 * z_loss * lse) * np.exp(z - lse) - labels) * scale
    dx *= 1 - (z / cap) ** 2 if cap else 1
    return inputs, {"loss": rounded(counts * value, "f32"), "dx": rounded(counts * dx, dtype)}


def top_eight(x: Array, dtype: str, declares: str) -> tuple[Tensors, Tensors]:
    inputs = {"x": (dtype, x), "k": rounded(np.array(8), "i64")}
    top, total = state_of(x)
    keys = probabilities = np.exp(x - top) / total
    if "bias" in declares:
        inputs["bias"] = rounded(
            np.asarray(np.random.default_rng(x.size).normal(0, 0.01, x.shape)), "f32"
        )
        keys = probabilities + inputs["bias"][1]
    index = np.argsort(-keys, kind="stable")[:, :8]
    weight = np.take_along_axis(probabilities, index, 1)
    return inputs, {"index": rounded(index, "i64"), "weight": rounded(weight, "f32")}


@cache
def problem(
    op: str, dtype: str, shape: tuple[int, ...], declares: str = ""
) -> tuple[Tensors, Tensors]:
    """Inputs, and the float64 answer rounded to each output's format."""
    if op == "attention":
        return attention(dtype, shape, declares)
    draw = np.random.default_rng(shape)
    inputs = {"x": rounded(draw.standard_normal(shape), dtype)}
    x = inputs["x"][1]
    if op.endswith("backward"):
        return backward(op, x, dtype, declares)
    if op in ("cross_entropy", "topk"):
        return (top_eight if op == "topk" else loss)(x, dtype, declares)
    top, total = state_of(x)
    claims = dict(word.split("=") for word in declares.split() if "=" in word)
    if "takes" in claims:
        z = add_terms(inputs, claims["takes"].split(","), draw)
        x, (top, total) = z[:, :-1], state_of(z)
    if op == "merge":
        inputs = {"max_in": inputs["x"], "sum_in": rounded(draw.uniform(1, 8, shape), "f32")}
        top, total = state_of(x, inputs["sum_in"][1])
    if op == "flash_update":  # the state is that of an earlier tile like this one
        old_top, old_total = state_of(rounded(draw.standard_normal(shape), dtype)[1])
        inputs |= {"max_in": rounded(old_top, dtype), "sum_in": rounded(old_total, "f32")}
        weights = np.hstack([np.ones(shape), inputs["sum_in"][1]])
        top, total = state_of(np.hstack([x, old_top]), weights)
    if op == "merge_attention":
        inputs["lse_in"] = rounded(draw.standard_normal(shape[:2]), "f32")
        top, total = state_of(inputs["lse_in"][1])
    state = {"max": rounded(top, dtype), "sum": rounded(total, "f32")}
    answers: dict[str, Callable[[], Tensors]] = {
        "softmax": lambda: {"y": rounded(np.exp(x - top) / total, claims.get("out-dtype", dtype))},
        "log_softmax": lambda: {"y": rounded(x - top - np.log(total), dtype)},
        "logsumexp": lambda: {"y": rounded(top + np.log(total), dtype)},
        "argmax": lambda: {"y": rounded(x.argmax(1, keepdims=True), "i64")},
        "normalizer": lambda: state,
        "merge": lambda: state,
        "flash_update": lambda: {
            "y": rounded(np.exp(x - top), dtype),
            "rescale": rounded(np.exp(inputs["max_in"][1] - top), "f32"),
            **state,
        },
        "merge_attention": lambda: {
            "y": rounded(
                np.einsum("rp,rpc->rc", np.exp(inputs["lse_in"][1] - top) / total, x), dtype
            ),
            "lse": rounded(top + np.log(total), "f32"),
        },
    }
    return inputs, answers[op]()
