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
from rowcert._library import GUARD_BYTES, Call, decode
from rowcert._problem import MisfitError, Problem, Tensor, as_arrays, read_bits

_ALIGNMENT = 256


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


def _places(call: Call) -> dict[str, _Place]:
    return {
        decode(t.name): _Place(
            t.data or 0, decode(t.dtype), tuple(t.shape[: t.rank]), tuple(t.strides[: t.rank])
        )
        for t in call.tensors[: call.tensor_count]
    }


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
        places = _places(call)
        inputs = [self._array(places.get(tensor.name), mirrors) for tensor in problem.inputs]
        keywords: dict[str, Any] = {
            decode(each.name): each.value for each in call.parameters[: call.parameter_count]
        }
        keywords |= {axis: int(keywords[axis]) for axis in problem.axes if axis in keywords}
        for term in problem.keywords:
            if term.axes:
                keywords[term.name] = self._array(places[term.name], mirrors)
        if self._takes_out:
            out = tuple(self._array(places[tensor.name], mirrors) for tensor in problem.outputs)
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
                _deliver(read_bits(array, tensor), tensor, places[tensor.name])
        for mirror in mirrors.values():
            mirror.copy_back()

    def _array(self, place: _Place | None, mirrors: dict[int, _Mirror]) -> Any:
        if place is None:  # an optional input that this call lacks
            return None
        if place.is_empty or not isinstance(self._framework, ViewingFramework):
            return self._framework.upload(place.values().copy(), place.dtype)
        if place.address not in mirrors:  # in place, an output is its input
            mirrors[place.address] = _Mirror(place, self._framework)
        return mirrors[place.address].array


def _deliver(bits: Bits, tensor: Tensor, place: _Place) -> None:
    kept_axis = len(place.shape) == 1 and bits.shape == (*place.shape, 1)
    if bits.shape != place.shape and not kept_axis:
        raise MisfitError(f"{tensor.name} has shape {bits.shape}, not {place.shape}")
    place.values()[...] = bits.reshape(place.shape)
