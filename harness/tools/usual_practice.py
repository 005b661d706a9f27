"""Tests a plugin's kernels as they usually are: normal random inputs, and a fixed tolerance."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from usual_problems import Array, Tensors, decode, encode, problem

SHAPES = [(64, 128), (32, 1000), (32, 1024), (8, 4096), (4, 32000), (2, 50257)]
ATTENTION_SHAPES = [(32, 2, 128), (32, 8, 64), (8, 32, 128)]
# Batch, heads, queries and keys, at a head size of 64.
FUSED_SHAPES = [(2, 4, 128, 128), (2, 4, 64, 1024), (2, 4, 1, 4096), (1, 2, 1, 32768)]
TENSORS = ["x", "max_in", "sum_in", "lse_in", "y", "max", "sum", "rescale", "tile_max", "lse"]
SLACK_BYTES = 4096  # allocators round up, so a short overrun usually goes unnoticed
TORCH_RTOL = {"bf16": 1.6e-2, "f16": 1e-3, "f32": 1.3e-6, "f64": 1e-7}  # of assert_close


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


def launch(device: Device, kernel: Kernel, inputs: Tensors, wanted: Tensors) -> dict[str, Array]:
    """Runs on dense, aligned tensors, with outputs and scratch as zero as fresh memory is."""
    leading = next(iter(inputs.values()))[1]
    rows, columns, stride = len(leading), leading.shape[-1], leading[0].size
    columns = inputs["k"][1].shape[2] if "q" in inputs else columns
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
    if dtype == "i64":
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
