"""Tests a plugin's kernels as they usually are: normal random inputs, and a fixed tolerance."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
Tensors = dict[str, tuple[str, Array]]  # name: (format, values as float64)

SHAPES = [(64, 128), (32, 1000), (32, 1024), (8, 4096), (4, 32000), (2, 50257)]
ATTENTION_SHAPES = [(32, 2, 128), (32, 8, 64), (8, 32, 128)]
# Batch, heads, queries and keys, at a head size of 64.
FUSED_SHAPES = [(2, 4, 128, 128), (2, 4, 64, 1024), (2, 4, 1, 4096), (1, 2, 1, 32768)]
TENSORS = ["x", "max_in", "sum_in", "lse_in", "y", "max", "sum", "rescale", "tile_max", "lse"]
SLACK_BYTES = 4096  # allocators round up, so a short overrun usually goes unnoticed
TORCH_RTOL = {"bf16": 1.6e-2, "f16": 1e-3, "f32": 1.3e-6, "f64": 1e-7}  # of assert_close
NUMPY_TYPES = {"f16": "f2", "f32": "f4", "f64": "f8", "i32": "i4", "index": "i8", "bool": "u1"}


class Tensor(ctypes.Structure):
    _fields_ = [
        *((name, c_char_p) for name in ("name", "dtype")),
        ("data", c_void_p),
        ("rank", c_int64),
        *((name, c_int64 * 6) for name in ("shape", "strides")),
    ]


class Parameter(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("value", ctypes.c_double)]


class Call(ctypes.Structure):
    _fields_ = [
        *((name, c_int64) for name in ("rows", "columns", "parts", "stride", "y_stride", "padded")),
        *((name, c_void_p) for name in (*TENSORS, "scratch", "context")),
        ("tensors", POINTER(Tensor)),
        ("tensor_count", c_size_t),
        ("parameters", POINTER(Parameter)),
        ("parameter_count", c_size_t),
    ]


class Kernel(ctypes.Structure):
    _fields_ = [
        *((name, c_char_p) for name in ("name", "op", "dtype", "declares")),
        ("launch", CFUNCTYPE(c_char_p, POINTER(Call))),
        ("scratch_bytes", CFUNCTYPE(c_size_t, POINTER(Call))),
        ("context", c_void_p),
    ]


class Device(ctypes.Structure):
    _fields_ = [
        ("open", CFUNCTYPE(c_char_p, c_int, c_void_p)),
        ("allocate", CFUNCTYPE(c_char_p, POINTER(c_void_p), c_size_t)),
        ("release", CFUNCTYPE(c_char_p, c_void_p)),
        ("upload", CFUNCTYPE(c_char_p, c_void_p, c_void_p, c_size_t)),
        ("download", CFUNCTYPE(c_char_p, c_void_p, c_void_p, c_size_t)),
        ("wait", CFUNCTYPE(c_char_p)),
    ]


class Plugin(ctypes.Structure):
    _fields_ = [
        ("version", c_uint32),
        ("backend", c_char_p),
        ("kernels", POINTER(Kernel)),
        ("kernel_count", c_size_t),
        ("device", POINTER(Device)),
    ]


class LaunchError(Exception):
    """The kernel or its device reported an error, which any test notices."""


def require(message: bytes | None) -> None:
    if message is not None:
        raise LaunchError(message.decode(errors="replace"))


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
        "argmax": lambda: {"y": rounded(x.argmax(1, keepdims=True), "index")},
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


def launch(device: Device, kernel: Kernel, inputs: Tensors, wanted: Tensors) -> dict[str, Array]:
    """Runs on dense, aligned tensors, with outputs and scratch as zero as fresh memory is."""
    leading = next(iter(inputs.values()))[1]
    rows, columns, stride = len(leading), leading.shape[-1], leading[0].size
    columns = inputs["k"][1].shape[2] if "k" in inputs else columns
    y_stride = wanted["y"][1].shape[1] if "y" in wanted else 1
    call = Call(rows, columns, stride // columns, stride, y_stride, columns, context=kernel.context)
    scalars = [Parameter(name.encode(), v.item()) for name, (_, v) in inputs.items() if v.ndim == 0]
    call.parameters, call.parameter_count = (Parameter * len(scalars))(*scalars), len(scalars)
    named = {name: tensor for name, tensor in (inputs | wanted).items() if tensor[1].ndim > 0}
    call.tensors, call.tensor_count = (Tensor * len(named))(), len(named)
    pointers: dict[str, c_void_p] = {}
    host = {name: encode(values, dtype) for name, (dtype, values) in named.items()}
    host |= {name: encode(0 * values, dtype) for name, (dtype, values) in wanted.items()}
    host["scratch"] = np.zeros(kernel.scratch_bytes(call) if kernel.scratch_bytes else 0, np.uint8)
    try:
        for name, array in host.items():
            image = array.tobytes() + bytes(SLACK_BYTES)
            pointer = pointers[name] = c_void_p()
            require(device.allocate(ctypes.byref(pointer), len(image)))
            setattr(call, name, pointer)
            require(device.upload(pointer, image, len(image)))
        for i, (name, (dtype, values)) in enumerate(named.items()):
            call.tensors[i] = Tensor(name.encode(), dtype.encode(), pointers[name], values.ndim)
            call.tensors[i].shape[: values.ndim] = values.shape
            call.tensors[i].strides[0] = values[0].size
        require(kernel.launch(call) or device.wait())
        for name in wanted:
            require(device.download(host[name].ctypes.data, pointers[name], host[name].nbytes))
    finally:
        for pointer in filter(None, pointers.values()):
            device.release(pointer)
    return {name: decode(host[name], dtype) for name, (dtype, _) in wanted.items()}


def mismatches(got: Array, wanted: Array, dtype: str, op: str) -> tuple[bool, ...]:
    """Under assert_close's defaults, under one tolerance for atol and rtol, and under an NMSE."""
    tolerance, nmse = (1e-2, 5e-4) if op == "attention" else (1e-3, 1e-6)
    if dtype == "index":
        return (not np.array_equal(got, wanted),) * 3
    return (
        not np.allclose(got, wanted, rtol=TORCH_RTOL[dtype], atol=1e-7 if dtype == "f64" else 1e-5),
        not np.allclose(got, wanted, rtol=tolerance, atol=tolerance),
        not ((got - wanted) ** 2).sum() <= nmse * (wanted**2).sum(),
    )


def caught(device: Device, kernel: Kernel) -> tuple[bool, ...]:
    op, dtype = kernel.op.decode(), kernel.dtype.decode()
    verdicts = []
    shapes: dict[str, list[Any]] = {"merge_attention": ATTENTION_SHAPES, "attention": FUSED_SHAPES}
    for shape in shapes.get(op, SHAPES):
        inputs, wanted = problem(op, dtype, shape, kernel.declares.decode())
        try:
            got = launch(device, kernel, inputs, wanted)
        except LaunchError:
            return (True,) * 3
        verdicts += [
            mismatches(got[name], values, kind, op) for name, (kind, values) in wanted.items()
        ]
    return tuple(map(any, zip(*verdicts, strict=True)))


def try_plugin(path: Path, wanted: Callable[[str], bool]) -> Iterator[tuple[str, tuple[bool, ...]]]:
    """Names each wanted kernel, and says which of the three comparisons fail it."""
    entry = ctypes.CDLL(str(path)).rowcert_plugin_entry
    entry.restype = POINTER(Plugin)
    plugin = entry().contents
    device = plugin.device.contents
    require(device.open(0, ctypes.create_string_buffer(4096)))
    for kernel in plugin.kernels[: plugin.kernel_count]:
        if wanted(kernel.name.decode()):
            with np.errstate(all="ignore"):
                verdicts = caught(device, kernel)
            yield kernel.name.decode(), verdicts
