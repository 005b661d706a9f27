"""Triton's entries in peers.py: the usual designs, written for speed on dense rows."""

import torch
import triton
import triton.language as tl

VERSION = triton.__version__
MOST_RESIDENT_COLUMNS = 32768
TILE = 8192
SOFTMAX, BIASED, BACKWARD, LOSS = (tl.constexpr(number) for number in range(4))


def _resident_rows(
    x: tl.tensor,
    other: tl.tensor,
    y: tl.tensor,
    losses: tl.tensor,
    scale: tl.tensor,
    rows: tl.tensor,
    WORK: tl.constexpr,
    COLUMNS: tl.constexpr,
    HEIGHT: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    """`other` is the bias, dy or the targets."""
    row = tl.program_id(0).to(tl.int64) * HEIGHT + tl.arange(0, HEIGHT)[:, None]
    column = tl.arange(0, WIDTH)[None, :]
    at, inside = row * COLUMNS + column, (row < rows) & (column < COLUMNS)
    if WORK == BACKWARD:
        values = tl.load(x + at, inside, 0).to(tl.float32)
        dy = tl.load(other + at, inside, 0).to(tl.float32)
        result = values * (dy - tl.sum(values * dy, 1)[:, None])
    else:
        values = tl.load(x + at, inside, -float("inf")).to(tl.float32)
        if WORK == BIASED:
            values = scale * values + tl.load(other + at, inside, 0).to(tl.float32)
        maximum = tl.max(values, 1)[:, None]
        terms = tl.exp(values - maximum)
        total = tl.sum(terms, 1)[:, None]
        result = terms * (1 / total)
        if WORK == LOSS:
            target = tl.load(other + row, row < rows, 0).to(tl.int32)
            chosen = tl.load(x + row * COLUMNS + target, row < rows).to(tl.float32)
            tl.store(losses + row, tl.log(total) + (maximum - chosen), row < rows)
            result = tl.where(column == target, result - 1, result)
    tl.store(y + at, result, inside)


def _online_rows(
    x: tl.tensor,
    other: tl.tensor,
    y: tl.tensor,
    losses: tl.tensor,
    scale: tl.tensor,
    WORK: tl.constexpr,
    COLUMNS: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    maximum = -float("inf")
    total = 0.0
    for start in range(0, COLUMNS, WIDTH):
        column = start + tl.arange(0, WIDTH)
        at, inside = row * COLUMNS + column, column < COLUMNS
        if WORK == BACKWARD:
            values = tl.load(x + at, inside, 0).to(tl.float32)
            total += tl.sum(values * tl.load(other + at, inside, 0).to(tl.float32))
        else:
            values = tl.load(x + at, inside, -float("inf")).to(tl.float32)
            if WORK == BIASED:
                values = scale * values + tl.load(other + at, inside, 0).to(tl.float32)
            raised = tl.maximum(maximum, tl.max(values))
            total = total * tl.exp(maximum - raised) + tl.sum(tl.exp(values - raised))
            maximum = raised
    if WORK == LOSS:
        target = tl.load(other + row).to(tl.int32)
        chosen = tl.load(x + row * COLUMNS + target).to(tl.float32)
        tl.store(losses + row, tl.log(total) + (maximum - chosen))
    for start in range(0, COLUMNS, WIDTH):
        column = start + tl.arange(0, WIDTH)
        at, inside = row * COLUMNS + column, column < COLUMNS
        values = tl.load(x + at, inside).to(tl.float32)
        if WORK == BACKWARD:
            result = values * (tl.load(other + at, inside).to(tl.float32) - total)
        else:
            if WORK == BIASED:
                values = scale * values + tl.load(other + at, inside).to(tl.float32)
            result = tl.exp(values - maximum) * (1 / total)
            if WORK == LOSS:
                result = tl.where(column == target, result - 1, result)
        tl.store(y + at, result, inside)


def _rounds_topk(
    x: tl.tensor,
    index: tl.tensor,
    weight: tl.tensor,
    K: tl.constexpr,
    COLUMNS: tl.constexpr,
    HEIGHT: tl.constexpr,
) -> None:
    """The columns are a power of two, and the rows a multiple of HEIGHT."""
    row = tl.program_id(0).to(tl.int64) * HEIGHT + tl.arange(0, HEIGHT)[:, None]
    column, place = tl.arange(0, COLUMNS)[None, :], tl.arange(0, K)[None, :]
    values = tl.load(x + row * COLUMNS + column).to(tl.float32)
    maximum = tl.max(values, 1)[:, None]
    total = tl.sum(tl.exp(values - maximum), 1)[:, None]
    chosen, logits = tl.zeros([HEIGHT, K], tl.int32), tl.zeros([HEIGHT, K], tl.float32)
    for turn in tl.static_range(K):
        best = tl.max(values, 1)[:, None]
        at = tl.min(tl.where(values == best, column, COLUMNS), 1)[:, None]
        chosen, logits = tl.where(place == turn, at, chosen), tl.where(place == turn, best, logits)
        values = tl.where(column == at, -float("inf"), values)
    tl.store(index + row * K + place, chosen)
    tl.store(weight + row * K + place, tl.exp(logits - maximum) / total)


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


_resident = triton.jit(_resident_rows)
_online = triton.jit(_online_rows)
_looped = triton.jit(_looped_argmax)
_rounds = triton.jit(_rounds_topk)
Results = tuple[torch.Tensor, ...]


def _rows(work: tl.constexpr, x: torch.Tensor, other: torch.Tensor, scale: float = 1.0) -> Results:
    rows, columns = x.shape
    results = torch.empty_like(x), torch.empty(rows, device=x.device)
    if columns > MOST_RESIDENT_COLUMNS:
        _online[(rows,)](x, other, *results, scale, work.value, columns, 2 * TILE, num_warps=32)
        return results
    width = triton.next_power_of_2(columns)
    height = max(1, 4096 // x.element_size() // width)
    warps = min(32, max(4, width * x.element_size() // 1024))
    sizes = rows, work.value, columns, height, width
    _resident[(triton.cdiv(rows, height),)](x, other, *results, scale, *sizes, num_warps=warps)
    return results


def softmax(x: torch.Tensor) -> Results:
    return _rows(SOFTMAX, x, x)


def biased_softmax(x: torch.Tensor, bias: torch.Tensor, scale: float) -> Results:
    return _rows(BIASED, x, bias, scale)


def backward(y: torch.Tensor, dy: torch.Tensor) -> Results:
    return _rows(BACKWARD, y, dy)


def loss(x: torch.Tensor, target: torch.Tensor) -> Results:
    return _rows(LOSS, x, target)


def argmax(x: torch.Tensor) -> Results:
    rows, columns = x.shape
    y = torch.empty(rows, dtype=torch.int64, device=x.device)
    _looped[(rows,)](x, y, columns, TILE, num_warps=16)
    return (y,)


def topk(x: torch.Tensor, k: int) -> Results:
    rows, columns = x.shape
    index = torch.empty(rows, k, dtype=torch.int64, device=x.device)
    weight = torch.empty(rows, k, device=x.device)
    _rounds[(rows // 8,)](x, index, weight, k, columns, 8, num_warps=4)
    return weight, index
