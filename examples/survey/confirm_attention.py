"""The survey's findings on attention, shown without rowcert. It needs an NVIDIA GPU."""

from typing import Any

import jax
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

FLASH, EFFICIENT = SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION
CUDNN, MATH = SDPBackend.CUDNN_ATTENTION, SDPBackend.MATH


def show(what: str, backends: list[Any], scores: list[float], **options: Any) -> None:
    """Prints the first query's first output. That is 1 if all values are, and otherwise the weight
    of the first key."""
    dtype, keys = options.pop("dtype", torch.bfloat16), len(scores)
    q, k, v = (torch.zeros(1, 1, keys, 64, dtype=dtype, device="cuda") for _ in "qkv")
    q[..., 0], k[..., 0] = 1, torch.tensor(scores)
    v[..., : keys if options.pop("all_ones", True) else 1, 0] = 1
    for backend in *backends, MATH:
        with sdpa_kernel(backend):
            o = torch.nn.functional.scaled_dot_product_attention(q, k, v, **{"scale": 1, **options})
        print(f"{what}, {backend.name}: {o[0, 0, 0, 0].item():.9g}")


def main() -> None:
    for level in 1e7, 1e9, 1e10, -1e10, -3e38:
        show(f"512 scores of {level:g}", [FLASH], [level] * 512)
    for scale in 0.0, -1.0:
        show(f"causal, scale {scale}", [FLASH, CUDNN], [1.0] * 8, is_causal=True, scale=scale)
    hidden = torch.zeros(8, 8, dtype=torch.bool, device="cuda")
    show("all masked", [EFFICIENT, CUDNN], [0.0] * 8, attn_mask=hidden)
    lowest = torch.full_like(hidden, torch.finfo(torch.bfloat16).min, dtype=torch.bfloat16)
    show("a bias of the lowest value", [EFFICIENT, CUDNN], [0.0] * 8, attn_mask=lowest)
    show("f32, -3216 and -3218", [EFFICIENT], [-3216, -3218], dtype=torch.float32, all_ones=False)
    ones = jax.numpy.ones((1, 3, 1, 128))
    print("JAX, f32, three equal keys:", jax.nn.dot_product_attention(0 * ones, ones, ones).max())
    q, k = jax.numpy.zeros((1, 1, 4, 64), "float16"), jax.numpy.zeros((1, 1, 1, 64), "float16")
    try:
        print("JAX, f16, one key:", jax.jit(jax.nn.dot_product_attention)(q, k, k).max())
    except (RuntimeError, ValueError) as error:
        print("JAX, f16, one key:", error)


if __name__ == "__main__":
    main()
