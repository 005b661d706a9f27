"""Terms, such as those of the logit stage, as keywords of `check`, `judge` and `reference`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rowcert._frameworks import FLOATS, Bits, framework_of, to_bits, to_values
from rowcert._problem import Claim, MisfitError, Problem, Tensor, read_bits


def pose(op: str, dtype: str, keywords: Mapping[str, Claim]) -> Problem:
    """To give a term is to declare it, and a bias declares its format."""
    bare = Problem(op, dtype, {"kv_dtype": keywords.get("kv_dtype")})
    valued = {*bare.terms, *(each.name for each in bare.keywords)}
    claims = {name: value for name, value in keywords.items() if name not in valued}
    given = [term for term in bare.terms if keywords.get(term) is not None]
    if given and claims.get("takes") is None:
        claims["takes"] = given
    library = framework_of(keywords.get("bias"))
    if library is not None and claims.get("bias_dtype") is None:
        own = library.dtype_of(keywords["bias"])
        claims["bias_dtype"] = own if own in FLOATS and own != dtype else None
    problem = Problem(op, dtype, claims)
    taken = [each.name for each in problem.keywords]
    for name in taken:
        if keywords.get(name) is None:
            raise TypeError(f"{op} needs the keyword {name}")
    for name in given:
        if name not in taken:
            raise TypeError(f"{name} is given, but takes does not list it")
    return problem


def term_bits(value: Any, tensor: Tensor) -> Bits:
    """A number is rounded, as a kernel's argument would be. An array must convert exactly."""
    library = framework_of(value)
    if tensor.name == "bias":
        return read_bits(value, tensor)
    values = (
        np.asarray(value)
        if library is None
        else to_values(library.download(value), library.dtype_of(value))
    )
    is_float = tensor.dtype in FLOATS
    if values.dtype.kind not in ("iuf" if is_float else "biu"):
        advice = ". A mask that is added is a bias" * (tensor.dtype == "bool")
        raise MisfitError(f"{tensor.name} has dtype {values.dtype}, not {tensor.dtype}{advice}")
    bits = to_bits(values, tensor.dtype)
    may_round = is_float and (library is None or not tensor.axes)
    if not may_round and not np.array_equal(
        to_values(bits, tensor.dtype), values, equal_nan=is_float
    ):
        raise MisfitError(f"{tensor.name} has a value that {tensor.dtype} does not hold")
    return bits
