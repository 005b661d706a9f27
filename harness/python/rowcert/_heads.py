"""Arrays with heads of queries and of keys, for `check`, `judge` and `reference`."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rowcert._frameworks import Bits, framework_of
from rowcert._problem import Claim, MisfitError, Tensor, as_arrays, read_bits
from rowcert._terms import pose, term_bits


class Heads:
    """A problem whose inputs are set. Axes before the heads are all the batch."""

    def __init__(self, op: str, dtype: str, given: list[Any], claims: Mapping[str, Claim]) -> None:
        library = framework_of(given[1]) if len(given) > 1 else None
        if library is not None and library.dtype_of(given[1]) != dtype:
            claims = {"kv_dtype": library.dtype_of(given[1]), **claims}
        self.problem = problem = pose(op, dtype, claims)
        self.batch = tuple(given[0].shape[:-3])
        self.sizes = {"rows": math.prod(self.batch)}
        for tensor, array in zip(problem.inputs, as_arrays(given, problem.inputs), strict=True):
            shape = getattr(array, "shape", ())
            if len(shape) < 3:
                axes = ", ".join(tensor.axes[1:])
                raise MisfitError(f"{tensor.name} has shape {tuple(shape)}, not [..., {axes}]")
            self.sizes = dict(zip(tensor.axes[1:], shape[-3:], strict=True)) | self.sizes
        problem.reshape(self.sizes)
        self.lend(problem.inputs, given)
        for term in problem.keywords:
            bits, shape = term_bits(claims[term.name], term), self.shape(term)
            try:
                bits = np.broadcast_to(bits if shape else bits.ravel(), shape or (1,))
            except ValueError:
                raise MisfitError(
                    f"{term.name} has shape {bits.shape}, which does not broadcast to {shape}"
                ) from None
            problem.lend(term, bits)

    def shape(self, tensor: Tensor) -> tuple[int, ...]:
        batch = self.batch if "rows" in tensor.axes else ()
        return batch + tuple(self.sizes[axis] for axis in tensor.axes if axis != "rows")

    def to_caller(self, bits: Bits, _tensor: Tensor) -> Bits:
        return bits

    def lend(self, tensors: Sequence[Tensor], arrays: Sequence[Any]) -> None:
        for tensor, array in zip(tensors, arrays, strict=True):
            bits = read_bits(array, tensor)
            if bits.shape != self.shape(tensor):
                raise MisfitError(f"{tensor.name} has shape {bits.shape}, not {self.shape(tensor)}")
            self.problem.lend(tensor, bits)
