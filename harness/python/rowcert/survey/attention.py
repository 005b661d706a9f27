"""Fused attention in the libraries of the survey. Each takes the claims that it is judged under."""

from collections.abc import Callable
from functools import cache
from typing import Any

Function = Callable[..., Any]

SDPA_BACKENDS = {
    "flash": "FLASH_ATTENTION",
    "efficient": "EFFICIENT_ATTENTION",
    "cudnn": "CUDNN_ATTENTION",
    "math": "MATH",
}


def sdpa(backend: str, is_causal: bool, _op: str, _dtype: str, _device: str) -> Function:
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel

    def attend(q: Any, k: Any, v: Any, scale: float, mask: Any = None, bias: Any = None) -> Any:
        hidden, is_grouped = mask if bias is None else bias, q.size(1) > k.size(1)
        with sdpa_kernel(getattr(SDPBackend, SDPA_BACKENDS[backend])):
            return torch.nn.functional.scaled_dot_product_attention(
                q, k, v, hidden, is_causal=is_causal, scale=scale, enable_gqa=is_grouped
            )

    return attend


def flex(_op: str, _dtype: str, _device: str) -> Function:
    """The scale is applied to each score, since its own would be compiled in."""
    import torch
    import torch._dynamo
    from torch.nn.attention.flex_attention import flex_attention

    torch._dynamo.config.fail_on_recompile_limit_hit = True
    torch._dynamo.config.recompile_limit = 64

    def attend(q: Any, k: Any, v: Any, factor: Any) -> Any:
        return flex_attention(q, k, v, lambda score, *_: score * factor, scale=1.0)

    compiled = torch.compile(attend, dynamic=True, fullgraph=True)
    return lambda q, k, v, scale: compiled(q, k, v, torch.tensor(scale, device=q.device))


def jax_attention(_op: str, _dtype: str, _device: str) -> Function:
    """JAX has its heads after the positions. Left to itself, it multiplies f32 as TF32."""
    import jax

    jax.config.update("jax_default_matmul_precision", "highest")

    @cache
    def compiled(scale: float) -> Any:
        def attend(*inputs: Any) -> Any:
            swapped = (each.swapaxes(1, 2) for each in inputs)
            return jax.nn.dot_product_attention(*swapped, scale=scale).swapaxes(1, 2)

        return jax.jit(attend)

    return lambda q, k, v, scale: compiled(scale)(q, k, v)


def triton_attention(_op: str, _dtype: str, _device: str) -> Function:
    from rowcert.survey.triton_attention import attention

    return attention
