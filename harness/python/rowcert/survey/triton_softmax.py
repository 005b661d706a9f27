"""A softmax in Triton: one program a row, three passes in tiles, f32 arithmetic.

It compiles once for each dtype, whatever the shape.
"""

from typing import Any

import triton
import triton.language as tl


def _softmax_row(
    x: tl.tensor,
    y: tl.tensor,
    x_stride: tl.tensor,
    y_stride: tl.tensor,
    columns: tl.tensor,
    TILE: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    x += row * x_stride
    y += row * y_stride
    lanes = tl.arange(0, TILE)
    largest = tl.full([TILE], -float("inf"), tl.float32)
    for start in range(0, columns, TILE):
        tile = tl.load(x + start + lanes, start + lanes < columns, -float("inf"))
        largest = tl.maximum(largest, tile.to(tl.float32))
    maximum = tl.max(largest)
    sums = tl.zeros([TILE], tl.float32)
    for start in range(0, columns, TILE):
        tile = tl.load(x + start + lanes, start + lanes < columns, -float("inf"))
        sums += tl.exp(tile.to(tl.float32) - maximum)
    total = tl.sum(sums)
    for start in range(0, columns, TILE):
        tile = tl.load(x + start + lanes, start + lanes < columns, -float("inf"))
        result = tl.exp(tile.to(tl.float32) - maximum) / total
        tl.store(y + start + lanes, result, start + lanes < columns)


_kernel = triton.jit(_softmax_row, do_not_specialize=["x", "y", "x_stride", "y_stride", "columns"])


def softmax(x: Any, out: Any) -> None:
    rows, columns = x.shape
    if rows > 0:
        _kernel[(rows,)](x, out, x.stride(0), out.stride(0), columns, TILE=1024)
