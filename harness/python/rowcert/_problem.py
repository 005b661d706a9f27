"""An operation with its claims, and the tensors that it takes and gives."""

import json
from collections.abc import Mapping, Sequence
from ctypes import c_size_t
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from rowcert._frameworks import BITS, Bits, Framework, dtype_name, framework_of
from rowcert._library import Handle, encode, library

# A switch, a number, a word, a range, a list of those or a dtype; or the values of a term.
Claim: TypeAlias = Any


@dataclass(frozen=True)
class Tensor:
    name: str
    dtype: str
    axes: list[str]
    optional: bool = False
    term: bool = False


class MisfitError(ValueError):
    """An array is not the tensor that the operation needs."""


def _spell(name: str, value: Claim) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if name.endswith("dtype"):
        return dtype_name(value)
    if name == "takes" and isinstance(value, list | tuple | set):
        value = ",".join(value) or "none"
    if isinstance(value, range):
        if value.step != 1 or not value:
            raise ValueError(f"{name}={value!r} must have step 1 and not be empty")
        return f"{value[0]}-{value[-1]}"
    if isinstance(value, list) or (isinstance(value, tuple) and name in ("dims", "groups")):
        if name == "columns":  # as ranges, since "64,128" could be one number
            value = [item if isinstance(item, range) else range(item, item + 1) for item in value]
        return ",".join(_spell(name, item) for item in value)
    if isinstance(value, tuple):
        raise ValueError(f"{name}={value!r} could be a range or a list: use range() or []")
    if isinstance(value, float) and np.isinf(value):
        return f"{value:+}"
    # A blank would start another claim.
    words = [word.strip() for word in str(value).split(",")]
    if any(len(word.split()) != 1 for word in words):
        raise ValueError(f"{name}={value!r} is not one value")
    return ",".join(words)


def _declarations(claims: Mapping[str, Claim]) -> str:
    # The profile goes first, so that other keywords override it.
    names = sorted(claims, key=lambda name: name != "profile")
    return " ".join(
        f"{name.replace('_', '-')}={_spell(name, claims[name])}"
        for name in names
        if claims[name] is not None
    )


class Problem:
    def __init__(self, op: str, dtype: str, claims: Mapping[str, Claim]) -> None:
        self.op, self.dtype, self.declarations = op, dtype, _declarations(claims)
        texts = map(encode, (op, dtype, self.declarations))
        self.handle = Handle("problem", library.rowcert_problem_create, *texts)
        described = json.loads(library.rowcert_problem_describe(self.handle))
        inputs, parameters, self.outputs = (
            [Tensor(**tensor) for tensor in described[role]]
            for role in ("inputs", "parameters", "outputs")
        )
        self.inputs = [tensor for tensor in inputs if not tensor.term]
        self.keywords = parameters + [tensor for tensor in inputs if tensor.term]
        self.terms: list[str] = described["terms"]
        self.axes: list[str] = described["axes"]
        self.declares: dict[str, str] = described["declares"]
        self._lent: list[Bits] = []

    def claims(self, switch: str) -> bool:
        return self.declares.get(switch) == "yes"

    def reshape(self, sizes: Mapping[str, int]) -> None:
        listed = (c_size_t * len(self.axes))(*(sizes[axis] for axis in self.axes))
        library.rowcert_problem_reshape(self.handle, listed, len(listed))

    def lend(self, tensor: Tensor, bits: Bits) -> None:
        dense = np.require(bits, requirements=["C", "A"])
        self._lent.append(dense)
        library.rowcert_problem_set(
            self.handle, encode(tensor.name), dense.ctypes.data, dense.nbytes
        )

    def want(self, tensor: Tensor, shape: tuple[int, ...]) -> Bits:
        """An array that the reference will fill."""
        bits: Bits = np.empty(shape, BITS[tensor.dtype])
        self._lent.append(bits)
        library.rowcert_problem_want(
            self.handle, encode(tensor.name), bits.ctypes.data, bits.nbytes
        )
        return bits


def as_arrays(value: Any, tensors: Sequence[Tensor]) -> Sequence[Any]:
    """One array for each tensor, from a bare array or a sequence of them."""
    arrays = value if isinstance(value, tuple | list) else [value]
    if len(arrays) != len(tensors):
        names = ", ".join(tensor.name for tensor in tensors)
        raise MisfitError(f"expected ({names}), but got {len(arrays)} values")
    return arrays


def read_bits(array: Any, tensor: Tensor) -> Bits:
    """The array's bits on the host. A float is never converted: that would hide its rounding."""
    framework: Framework | None = framework_of(array)
    if framework is None:
        raise MisfitError(f"{tensor.name} is {type(array).__name__}, not an array")
    dtype = framework.dtype_of(array)
    if tensor.dtype == "i64" and dtype in ("i32", "u32", "u64"):
        bits = framework.download(array)
        return (bits.view(np.int32) if dtype == "i32" else bits).astype(BITS["i64"])
    if dtype != tensor.dtype:
        is_wider = dtype == "f32" and tensor.dtype in ("bf16", "f16")
        advice = ". Round it as your kernel does, or widen the input and judge in f32" * is_wider
        if tensor.name in ("y", "o", "dx") and dtype in BITS and tensor.dtype not in ("i32", "i64"):
            advice += f". If the kernel writes that format, declare out_dtype={dtype!r}"
        raise MisfitError(f"{tensor.name} has dtype {dtype}, not {tensor.dtype}{advice}")
    return framework.download(array)
