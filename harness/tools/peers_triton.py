"""Triton's entries in peers.py: the usual designs, written for speed on dense rows."""

import torch
import triton
import triton.language as tl

VERSION = triton.__version__
MOST_RESIDENT_COLUMNS = 32768
TILE = 8192


def _resident_softmax(
    x: tl.tensor,
    y: tl.tensor,
    rows: tl.tensor,
    COLUMNS: tl.constexpr,
    HEIGHT: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64) * HEIGHT + tl.arange(0, HEIGHT)[:, None]
    column = tl.arange(0, WIDTH)[None, :]
    inside = (row < rows) & (column < COLUMNS)
    values = tl.load(x + row * COLUMNS + column, inside, -float("inf")).to(tl.float32)
    terms = tl.exp(values - tl.max(values, 1)[:, None])
    tl.store(y + row * COLUMNS + column, terms * (1 / tl.sum(terms, 1))[:, None], inside)


def _online_softmax(x: tl.tensor, y: tl.tensor, COLUMNS: tl.constexpr, WIDTH: tl.constexpr) -> None:
    start_of_row = tl.program_id(0).to(tl.int64) * COLUMNS
    maximum = -float("inf")
    total = 0.0
    for start in range(0, COLUMNS, WIDTH):
        column = start + tl.arange(0, WIDTH)
        values = tl.load(x + start_of_row + column, column < COLUMNS, -float("inf")).to(tl.float32)
        raised = tl.maximum(maximum, tl.max(values))
        total = total * tl.exp(maximum - raised) + tl.sum(tl.exp(values - raised))
        maximum = raised
    for start in range(0, COLUMNS, WIDTH):
        column = start + tl.arange(0, WIDTH)
        values = tl.load(x + start_of_row + column, column < COLUMNS).to(tl.float32)
        result = tl.exp(values - maximum) * (1 / total)
        tl.store(y + start_of_row + column, result, column < COLUMNS)


def _looped_argmax(x: tl.tensor, y: tl.tensor, COLUMNS: tl.constexpr, WIDTH: tl.constexpr) -> None:
    row = tl.program_id(0).to(tl.int64)
    best = tl.full([WIDTH], -float("inf"), tl.float32)
    best_column = tl.arange(0, WIDTH)
    for start in range(0, COLUMNS, WIDTH):
        column = start + tl.arange(0, WIDTH)
        values = tl.load(x + row * COLUMNS + column, column < COLUMNS, -float("inf")).to(tl.float32)
        best_column = tl.where(values > best, column, best_column)
        best = tl.maximum(best, values)
    tl.store(y + row, tl.min(tl.where(best == tl.max(best), best_column, COLUMNS)))


_resident = triton.jit(_resident_softmax)
_online = triton.jit(_online_softmax)
_looped = triton.jit(_looped_argmax)


def softmax(x: torch.Tensor) -> torch.Tensor:
    rows, columns = x.shape
    y = torch.empty_like(x)
    if columns > MOST_RESIDENT_COLUMNS:
        _online[(rows,)](x, y, columns, 2 * TILE, num_warps=32)
        return y
    width = triton.next_power_of_2(columns)
    height = max(1, 4096 // x.element_size() // width)
    warps = min(32, max(4, width * x.element_size() // 1024))
    _resident[(triton.cdiv(rows, height),)](x, y, rows, columns, height, width, num_warps=warps)
    return y


def argmax(x: torch.Tensor) -> torch.Tensor:
    rows, columns = x.shape
    y = torch.empty(rows, dtype=torch.int64, device=x.device)
    _looped[(rows,)](x, y, columns, TILE, num_warps=16)
    return y
