"""Backward passes, losses and top-k in the libraries of the survey."""

from collections.abc import Callable
from functools import partial
from typing import Any

Function = Callable[..., Any]


def torch_backward(op: str, _dtype: str, _device: str) -> Function:
    """The kernel that autograd calls, which takes y."""
    import torch

    kernel = getattr(torch.ops.aten, f"_{op}_data")
    return lambda y, dy: kernel(dy, y, -1, y.dtype)


def torch_loss(_op: str, _dtype: str, _device: str, widens: bool = False) -> Function:
    import torch

    def loss(x: Any, target: Any, smoothing: float = 0) -> Any:
        each = torch.nn.functional.cross_entropy(
            x.float() if widens else x, target, reduction="none", label_smoothing=smoothing
        )
        return each.to(torch.promote_types(x.dtype, torch.float32))

    return loss


def torch_topk(_op: str, _dtype: str, _device: str) -> Function:
    import torch

    def choose(x: Any, k: int) -> Any:
        values, index = x.topk(k)
        return index, values.to(torch.promote_types(x.dtype, torch.float32))

    return choose


def torch_router(_op: str, _dtype: str, _device: str) -> Function:
    """As mixtures of experts are usually written."""

    def route(x: Any, k: int) -> Any:
        weight, index = x.float().softmax(-1).topk(k)
        return index, weight / weight.sum(-1, keepdim=True)

    return route


def liger_loss(_op: str, _dtype: str, _device: str) -> Function:
    """It writes the gradient over its input, so it gets a copy."""
    from liger_kernel.transformers.functional import liger_cross_entropy

    def loss(x: Any, target: Any, **terms: float) -> Any:
        return liger_cross_entropy(
            x.clone(),
            target,
            reduction="none",
            label_smoothing=terms.get("smoothing", 0.0),
            lse_square_scale=terms.get("z_loss", 0.0),
            softcap=terms.get("softcap"),
        ).float()

    return loss


def jax_forward(op: str, _dtype: str, _device: str) -> Function:
    import jax

    compiled: Function = jax.jit(partial(getattr(jax.nn, op.removesuffix("_backward")), axis=-1))
    return compiled


def jax_loss(_op: str, _dtype: str, _device: str) -> Function:
    import jax

    def loss(x: Any, target: Any) -> Any:
        z = x.astype("float32")
        return jax.nn.logsumexp(z, -1) - jax.numpy.take_along_axis(z, target[:, None], -1)[:, 0]

    compiled: Function = jax.jit(loss)
    return compiled


def jax_topk(_op: str, _dtype: str, _device: str) -> Function:
    import jax

    def choose(x: Any, k: int) -> Any:
        values, index = jax.lax.top_k(x, k)
        return index, values.astype("float32")

    compiled: Function = jax.jit(choose, static_argnames="k")
    return compiled
