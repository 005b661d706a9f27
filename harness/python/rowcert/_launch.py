"""One launch: from the runner's memory to a callable's arrays, and back.

The callable gets copies, so it may keep them. Where its library allows, a copy has the same
alignment, strides, gaps and guard bytes as the original and is copied back whole. The runner then
sees a changed input or a stray write just as it would a plugin's.
"""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rowcert._frameworks import BITS, Bits, Framework, ViewingFramework
from rowcert._library import GUARD_BYTES, Call
from rowcert._problem import MisfitError, Problem, Tensor, as_arrays, read_bits

_ALIGNMENT = 256
_STRIP_COLUMNS = 16
_REPEATED_BYTES = 32


@dataclass(frozen=True)
class _Place:
    """Where a tensor lies in the runner's memory. Strides count elements."""

    address: int
    dtype: str
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def itemsize(self) -> int:
        return np.dtype(BITS[self.dtype]).itemsize

    @property
    def is_empty(self) -> bool:
        return 0 in self.shape

    def with_guards(self) -> Bits:
        last = sum((size - 1) * step for size, step in zip(self.shape, self.strides, strict=True))
        memory = ctypes.c_char * ((last + 1) * self.itemsize + 2 * GUARD_BYTES)
        start = self.address - GUARD_BYTES
        return np.frombuffer(memoryview(memory.from_address(start)), BITS[self.dtype])

    def values(self) -> Bits:
        if self.is_empty:
            return np.zeros(self.shape, BITS[self.dtype])
        steps = [stride * self.itemsize for stride in self.strides]
        return np.ndarray(self.shape, BITS[self.dtype], self.with_guards(), GUARD_BYTES, steps)


def _place(call: Call, tensor: Tensor, problem: Problem) -> _Place:
    rows, columns = call.rows, max(call.columns, call.padded_columns)
    stride = call.y_stride if tensor.name == "y" else call.stride
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    if tensor.axes == ["rows", "parts", "columns"]:
        shape, strides = (rows, call.parts, columns), (stride, columns, 1)
    elif tensor.axes == ["rows", "parts"]:
        shape, strides = (rows, call.parts), (call.parts, 1)
    elif tensor.axes == ["rows", "columns"] and problem.declares.get("layout") == "nz":
        shape = (-(-columns // _STRIP_COLUMNS), rows, _STRIP_COLUMNS)
        strides = (rows * _STRIP_COLUMNS, _STRIP_COLUMNS, 1)
    elif tensor.axes == ["rows", "columns"]:
        shape, strides = (rows, columns), (stride, 1)
    elif problem.claims("repeated-state"):
        copies = _REPEATED_BYTES // np.dtype(BITS[tensor.dtype]).itemsize
        shape, strides = (rows, copies), (copies, 1)
    else:
        shape, strides = (rows,), (1,)
    return _Place(getattr(call, tensor.name) or 0, tensor.dtype, shape, strides)


class _Mirror:
    """A copy of a place and its surroundings on the framework's device."""

    def __init__(self, place: _Place, framework: ViewingFramework) -> None:
        self._framework = framework
        self._original = original = place.with_guards()
        room = framework.allocate(original.size + _ALIGNMENT // place.itemsize, place.dtype)
        shift = (original.ctypes.data - framework.address(room)) % _ALIGNMENT // place.itemsize
        self._copy = room[shift : shift + original.size]
        framework.store(self._copy, original)
        first = self._copy[GUARD_BYTES // place.itemsize :]
        self.array = framework.view(first, place.shape, place.strides)

    def copy_back(self) -> None:
        self._original[:] = self._framework.download(self._copy)


class Launcher:
    def __init__(
        self, fn: Callable[..., Any], problem: Problem, framework: Framework, takes_out: bool
    ) -> None:
        self._fn, self._problem, self._framework = fn, problem, framework
        self._takes_out = takes_out or problem.claims("in-place")
        if (self._takes_out or problem.claims("strided")) and not isinstance(
            framework, ViewingFramework
        ):
            raise ValueError(
                f"strided, in_place and takes_out cannot be tried on {framework.name} arrays"
            )

    def __call__(self, call: Call) -> None:
        """Raises whatever the callable does, or MisfitError if its result is not the tensors."""
        problem = self._problem
        mirrors: dict[int, _Mirror] = {}
        inputs = [self._array(call, tensor, mirrors) for tensor in problem.inputs]
        keywords: dict[str, Any] = {}
        if self._takes_out:
            out = tuple(self._array(call, tensor, mirrors) for tensor in problem.outputs)
            keywords["out"] = out[0] if len(out) == 1 else out
        if problem.claims("padded") or problem.declares.get("layout") == "nz":
            keywords["columns"] = call.columns
        # The suite asks for NaN and overflow on purpose.
        with np.errstate(all="ignore"):
            returned = self._fn(*inputs, **keywords)
        if not self._takes_out:
            for tensor, array in zip(
                problem.outputs, as_arrays(returned, problem.outputs), strict=True
            ):
                _deliver(read_bits(array, tensor), tensor, _place(call, tensor, problem))
        for mirror in mirrors.values():
            mirror.copy_back()

    def _array(self, call: Call, tensor: Tensor, mirrors: dict[int, _Mirror]) -> Any:
        place = _place(call, tensor, self._problem)
        if not place.address and not place.is_empty:  # the state before a first tile
            return None
        if place.is_empty or not isinstance(self._framework, ViewingFramework):
            return self._framework.upload(place.values().copy(), tensor.dtype)
        if place.address not in mirrors:  # in place, an output is its input
            mirrors[place.address] = _Mirror(place, self._framework)
        return mirrors[place.address].array


def _deliver(bits: Bits, tensor: Tensor, place: _Place) -> None:
    kept_axis = len(place.shape) == 1 and bits.shape == (*place.shape, 1)
    if bits.shape != place.shape and not kept_axis:
        raise MisfitError(f"{tensor.name} has shape {bits.shape}, not {place.shape}")
    place.values()[...] = bits.reshape(place.shape)
