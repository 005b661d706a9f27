"""The survey's findings on training and routing, shown without rowcert. It needs an NVIDIA GPU."""

import jax
import jax.numpy as jnp
import torch

logits = torch.tensor([[0.0] * 82 + [800]], dtype=torch.float16, device="cuda")
target = torch.tensor([0], device="cuda")
for x in logits, logits.float():
    loss = torch.nn.functional.cross_entropy(x, target, label_smoothing=0.1)
    print(f"i. a smoothed loss in {x.dtype}: {loss.item()}")

for dtype in "float16", "float32":
    _, backward = jax.vjp(jax.jit(jax.nn.softmax), jnp.zeros(512, dtype))
    print(f"m. dx of a flat row under a flat dy in {dtype}: {backward(jnp.ones(512, dtype))[0][0]}")

y, dy = (
    torch.tensor([one], dtype=torch.bfloat16, device="cuda") for one in (0.48046875, -0.96484375)
)
for kind in torch.bfloat16, torch.float32:
    dx = torch.ops.aten._softmax_backward_data(dy.to(kind), y.to(kind), 0, kind)
    print(f"n. dx through {kind}: {dx.bfloat16().item()}")

print(f"o. the top 2 of three equal logits: {torch.zeros(1, 3, device='cuda').topk(2)[1].tolist()}")
