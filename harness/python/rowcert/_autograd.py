"""Makes a kernel of a differentiable forward function, whose backward pass is then judged."""

from collections.abc import Callable, Mapping
from typing import Any

from rowcert._frameworks import Framework
from rowcert._problem import Claim, Problem


def by_autograd(
    fn: Callable[..., Any], problem: Problem, claims: Mapping[str, Claim], arrays: Framework
) -> tuple[Callable[..., Any], Problem]:
    """A forward pass is given the logits that y came from, and so works y out again."""
    if type(arrays).differentiate is Framework.differentiate:
        raise ValueError(f"autograd needs torch or jax arrays, not {arrays.name}")
    if problem.claims("in-place"):
        raise ValueError("autograd cannot be tried in place")

    def backward(_y: Any, dy: Any, logits: Any, **terms: Any) -> Any:
        return arrays.differentiate(lambda x: fn(x, **terms), logits, dy)[1]

    def with_gradient(x: Any, target: Any, **terms: Any) -> Any:
        return arrays.differentiate(lambda x: fn(x, target, **terms), x)

    if "logits" in problem.terms:
        takes = f"{problem.declares['takes']},logits"
        return backward, Problem(problem.op, problem.dtype, {**claims, "takes": takes})
    if "gradient" in problem.declares:
        return with_gradient, Problem(problem.op, problem.dtype, {**claims, "gradient": True})
    raise ValueError(f"autograd needs an op with a gradient, which {problem.op} lacks")
