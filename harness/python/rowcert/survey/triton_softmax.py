"""A softmax in Triton: one program a row, three passes in tiles, f32 arithmetic.

It takes all the terms of the logit stage or none, and compiles once for each dtype, whatever the
shape.
"""

from typing import Any

import triton
import triton.language as tl
from triton.language.extra import libdevice


def _logits_of_a_tile(
    x: tl.tensor, terms: tl.tuple, at: tl.tensor, columns: tl.tensor
) -> tl.tensor:
    z = tl.load(x + at, at < columns, -float("inf")).to(tl.float32)
    if terms is not None:
        scale, softcap, bias, slope, mask, length = terms
        z = softcap * libdevice.tanh(scale * z / softcap)
        z += slope * tl.load(bias + at, at < length, 0).to(tl.float32)
        z = tl.where(tl.load(mask + at, at < length, False), z, -float("inf"))
    return z


_logits = triton.jit(_logits_of_a_tile)


def _softmax_row(
    x: tl.tensor,
    y: tl.tensor,
    x_stride: tl.tensor,
    y_stride: tl.tensor,
    columns: tl.tensor,
    scale: tl.tensor,
    softcap: tl.tensor,
    bias: tl.tensor,
    slope: tl.tensor,
    mask: tl.tensor,
    lengths: tl.tensor,
    sink: tl.tensor,
    TILE: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    x += row * x_stride
    y += row * y_stride
    lanes = tl.arange(0, TILE)
    if bias is None:
        terms = None
        extra = -float("inf")
    else:
        first = row * columns
        terms = (
            scale,
            softcap,
            bias + first,
            tl.load(slope + row),
            mask + first,
            tl.load(lengths + row),
        )
        extra = tl.load(sink + row)
    largest = tl.full([TILE], extra, tl.float32)
    for start in range(0, columns, TILE):
        largest = tl.maximum(largest, _logits(x, terms, start + lanes, columns))
    maximum = tl.max(largest)
    sums = tl.zeros([TILE], tl.float32)
    for start in range(0, columns, TILE):
        sums += tl.exp(_logits(x, terms, start + lanes, columns) - maximum)
    total = tl.sum(sums) + tl.exp(extra - maximum)
    for start in range(0, columns, TILE):
        result = tl.exp(_logits(x, terms, start + lanes, columns) - maximum) / total
        tl.store(y + start + lanes, result, start + lanes < columns)


_kernel = triton.jit(_softmax_row, do_not_specialize=["x", "y", "x_stride", "y_stride", "columns"])
_TERMS = ("scale", "softcap", "bias", "slope", "mask", "lengths", "sink")


def softmax(x: Any, out: Any, **terms: Any) -> None:
    rows, columns = x.shape
    if rows > 0:
        strides = x.stride(0), out.stride(0)
        _kernel[(rows,)](x, out, *strides, columns, *map(terms.get, _TERMS), TILE=1024)
