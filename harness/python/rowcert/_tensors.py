"""The judge and the reference, for arrays that the caller already has."""

import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias, TypeVar

import numpy as np

from rowcert._frameworks import FLOATS, Bits, Framework, framework_of
from rowcert._heads import Heads
from rowcert._library import Handle, library
from rowcert._problem import Claim, MisfitError, Problem, Tensor, as_arrays, read_bits
from rowcert._report import Report
from rowcert._terms import pose, term_bits

_Result = TypeVar("_Result")
Axis: TypeAlias = int | tuple[int, ...] | list[int] | None


def _on_own_thread(work: Callable[[], _Result]) -> _Result:
    """OpenMP's threads end with the thread that started them. Left over, they would hang the
    next call in a forked process."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def _chosen_axes(axis: Axis, shape: tuple[int, ...]) -> list[int]:
    """In the array's order, and counted from its end."""
    rank = len(shape)
    named = range(rank) if axis is None else axis if isinstance(axis, tuple | list) else [axis]
    if not all(isinstance(each, int | np.integer) for each in named):
        raise TypeError(f"axis must be a whole number, a tuple of them or None, not {axis!r}")
    if not all(-rank <= each < rank for each in named):
        raise ValueError(f"x has shape {shape}: too few axes to work along {axis}")
    axes = sorted({int(each) % rank - rank for each in named})
    if len(axes) != len(named) or not axes:
        raise ValueError(f"axis={axis!r} must name at least one axis, and none twice")
    return axes


class _Rows:
    """A problem whose inputs are set. Axes before an operation's own are all rows."""

    def __init__(
        self,
        problem: Problem,
        given: list[Any],
        axis: Axis,
        terms: Mapping[str, Claim],
        result: Any,
    ) -> None:
        self.problem, inputs = problem, problem.inputs
        if len(given) == sum(not tensor.optional for tensor in inputs):
            given += [None] * (len(inputs) - len(given))
        own_axes = inputs[0].axes[1:]
        shape = list(given[0].shape)
        if len(shape) < len(own_axes):
            raise ValueError(f"x has shape {tuple(shape)}: too few axes for {problem.op}")
        self.axes = _chosen_axes(axis, tuple(shape))
        if len(own_axes) > 1 and self.axes != [-1]:
            raise ValueError(f"{problem.op} works along the last axis only")
        self.extents = tuple(shape[i] for i in self.axes)
        self.kept = tuple(1 if i in self.axes else shape[i] for i in range(-len(shape), 0))
        shape = [shape[i] for i in range(-len(shape), 0) if i not in self.axes]
        shape.append(math.prod(self.extents))
        self.batch = tuple(shape[: -len(own_axes)])
        self.sizes = dict(zip(own_axes, shape[-len(own_axes) :], strict=True))
        if "k" in problem.axes:
            self.sizes["k"] = self._find_k(result)
        problem.reshape({"rows": math.prod(self.batch), **self.sizes})
        self.lend(inputs, as_arrays(given, inputs))
        for term in problem.keywords:
            self.lend_term(term, term_bits(terms[term.name], term), given[0].shape)

    def _find_k(self, result: Any) -> int:
        """A result shows it. Without one, it must be claimed."""
        if len(self.axes) > 1:
            raise ValueError(f"{self.problem.op} works along one axis")
        shape = getattr(result, "shape", ())
        if len(shape) == len(self.kept):
            return int(shape[self.axes[0]])
        if result is not None:
            raise MisfitError(f"the results have shape {tuple(shape)}, and not the axes of x")
        if not self.problem.declares["k"].isdecimal():
            raise TypeError(f"{self.problem.op} needs the keyword k, with one number")
        return int(self.problem.declares["k"])

    def lend_term(self, term: Tensor, bits: Bits, whole: tuple[int, ...]) -> None:
        """It has its own shape, or broadcasts against x as in the formula."""
        shape = tuple(whole) if "columns" in term.axes else self.kept if term.axes else (1,)
        if term.axes != ["rows"] or bits.shape != self.batch:
            try:
                bits = np.broadcast_to(bits if term.axes else bits.ravel(), shape)
            except ValueError:
                wanted = f"broadcast to {shape}" if term.axes else "hold just one number"
                raise MisfitError(
                    f"{term.name} has shape {bits.shape}, which does not {wanted}"
                ) from None
        if "columns" in term.axes:
            bits = np.moveaxis(bits, self.axes, range(-len(self.axes), 0))
        self.problem.lend(term, bits)

    def shape(self, tensor: Tensor) -> tuple[int, ...]:
        """With the operation's axis last."""
        return self.batch + tuple(self.sizes[axis] for axis in tensor.axes[1:])

    def to_caller(self, bits: Bits, tensor: Tensor) -> Bits:
        if "k" in tensor.axes:
            return np.moveaxis(bits, -1, self.axes[0])
        if "columns" not in tensor.axes:
            return bits
        spread = bits.reshape(bits.shape[:-1] + self.extents)
        return np.moveaxis(spread, range(-len(self.axes), 0), self.axes)

    def lend(self, tensors: Sequence[Tensor], arrays: Sequence[Any]) -> None:
        for tensor, array in zip(tensors, arrays, strict=True):
            if array is None and tensor.optional:
                continue
            bits = read_bits(array, tensor)
            blank = np.broadcast_to(np.uint16(0), self.shape(tensor))
            shapes = [self.to_caller(blank, tensor).shape]
            if tensor.axes == ["rows"]:  # as keepdims leaves it
                shapes.append(self.kept)
            if bits.shape not in shapes:
                raise MisfitError(f"{tensor.name} has shape {bits.shape}, not {shapes[0]}")
            if {"columns", "k"} & {*tensor.axes}:
                bits = np.moveaxis(bits, self.axes, range(-len(self.axes), 0))
            self.problem.lend(tensor, bits)


def _ask(
    x: Any, op: str, axis: Axis, claims: Mapping[str, Claim], result: Any = None
) -> tuple[_Rows | Heads, Framework]:
    given = list(x) if isinstance(x, tuple | list) else [x]
    framework = framework_of(given[0]) if given else None
    if framework is None:
        raise TypeError("x must be an array, or a tuple of arrays")
    dtype = framework.dtype_of(given[0])
    if dtype not in FLOATS:
        raise TypeError(f"x has dtype {dtype}, but rowcert judges {', '.join(FLOATS)}")
    home = type(framework)(framework.device_of(given[0]))
    if "heads" not in Problem(op, dtype, {}).axes:
        return _Rows(pose(op, dtype, claims), given, axis, claims, result), home
    if axis != -1:
        raise ValueError(f"{op} takes no axis: its tensors are [batch, heads, positions, dim]")
    return Heads(op, dtype, given, claims), home


def judge(x: Any, y: Any, op: str = "softmax", *, axis: Axis = -1, **claims: Claim) -> Report:
    """As `check`, but returns the report whatever its verdict."""
    if y is x:
        raise ValueError("y is x, so the input is gone: copy it before a kernel works in place")
    is_pair = isinstance(y, tuple | list) and len(y) == 2
    if is_pair:  # to give a log-sum-exp or a gradient is to declare it
        claims = {"lse": True, "gradient": True, **claims}
    question, _ = _ask(x, op, axis, claims, y[0] if is_pair else y)
    problem = question.problem
    question.lend(problem.outputs, as_arrays(y, problem.outputs))
    return Report(_on_own_thread(lambda: Handle("report", library.rowcert_judge, problem.handle)))


def check(x: Any, y: Any, op: str = "softmax", *, axis: Axis = -1, **claims: Claim) -> Report:
    """Raises unless `y` is a right result of `op` for the input `x`.

    No expected value and no tolerance is needed. `x` and `y` are tuples where the operation has
    several inputs or outputs. Several axes, or all with `axis=None`, make one row, in C order.
    `claims` are the options of `rowcert run`, such as `accuracy="native"` or `masked_row="zero"`,
    and the terms of the logits with their values, such as `scale=0.125` or `mask=keep`.
    The report that comes back is always true, so the call means the same with or without `assert`
    before it.
    """
    __tracebackhide__ = True
    return judge(x, y, op, axis=axis, **claims).require_pass()


def reference(x: Any, op: str = "softmax", *, axis: Axis = -1, **claims: Claim) -> Any:
    """The correctly rounded result, in the library and on the device that `x` is from."""
    question, framework = _ask(x, op, axis, claims)
    problem = question.problem
    wanted = [(tensor, problem.want(tensor, question.shape(tensor))) for tensor in problem.outputs]
    _on_own_thread(lambda: library.rowcert_reference(problem.handle))
    results = tuple(
        framework.upload(question.to_caller(bits, tensor).copy(), tensor.dtype)
        for tensor, bits in wanted
    )
    return results[0] if len(results) == 1 else results
