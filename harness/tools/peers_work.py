"""What peers.py times: each piece of work, its shapes, and how each library is asked to do it."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, NamedTuple

import peers_triton
import torch

DTYPES = {"bf16": torch.bfloat16, "f16": torch.float16, "f32": torch.float32}
FEW_ROWS = ("1x131072", "4x131072")
FUSED = ("32768x4096", "2048x50257", "1024x131072")
SCALE, K = 0.3, 8

# Each gives a tuple, the result that is compared first.
Function = Callable[..., tuple[Any, ...]]


class Work(NamedTuple):
    kernel: str  # rowcert's, with {} for the dtype
    shapes: tuple[str, ...]
    inputs: Callable[[torch.Tensor], tuple[torch.Tensor, ...]]  # from normal logits
    eager: Function
    triton: Function
    to_compile: Function | None = None  # if another form suits torch.compile better


def _loss(x: torch.Tensor, target: torch.Tensor) -> tuple[Any, ...]:
    x = x.detach().requires_grad_()
    loss = torch.nn.functional.cross_entropy(x, target, reduction="none")
    return *torch.autograd.grad(loss, x, torch.ones_like(loss)), loss


def _loss_by_formula(x: torch.Tensor, target: torch.Tensor) -> tuple[Any, ...]:
    logs = x.float().log_softmax(-1)
    label = torch.arange(x.size(1), device=x.device) == target[:, None]
    return (logs.exp() - label.float()).to(x.dtype), -logs.gather(1, target[:, None])


def _liger_loss(x: torch.Tensor, target: torch.Tensor) -> tuple[Any, ...]:
    """Its kernel alone, as Liger launches it, since the wrapper waits for the card. The gradient
    replaces x."""
    from liger_kernel.ops.cross_entropy import MAX_FUSED_SIZE, liger_cross_entropy_kernel

    rows, columns = x.shape
    loss = torch.empty(rows, device=x.device)
    tensors = x, columns, target, 1, None, loss, None, 1, None, 0, None, 0
    terms = columns, rows, rows, 0.0, -100, 0.0, 0.0, "none", None, False, False, False
    block = min(MAX_FUSED_SIZE, 1 << (columns - 1).bit_length())
    liger_cross_entropy_kernel[(rows,)](*tensors, *terms, block, False, False, True, num_warps=32)
    return x, loss


def _top(x: torch.Tensor) -> tuple[Any, ...]:
    return tuple(x.softmax(-1, dtype=torch.float32).topk(K))


WORK = {
    "softmax": Work(
        "softmax.auto.{}.precise",
        ("4194304x32", "32768x4096", "4096x32768", *FUSED[1:], "512x262144", *FEW_ROWS),
        lambda x: (x,),
        lambda x: (x.softmax(-1),),
        peers_triton.softmax,
    ),
    "argmax": Work(
        "argmax.auto.{}",
        ("1024x131072", *FEW_ROWS),
        lambda x: (x,),
        lambda x: (x.argmax(-1),),
        peers_triton.argmax,
    ),
    "biased": Work(
        "softmax.auto.{}.precise.biased",
        FUSED,
        lambda x: (x, torch.randn_like(x)),
        lambda x, bias: (torch.add(bias, x, alpha=SCALE).softmax(-1),),
        lambda x, bias: peers_triton.biased_softmax(x, bias, SCALE),
    ),
    "backward": Work(
        "softmax_backward.auto.{}.precise",
        FUSED,
        lambda x: (x.softmax(-1), torch.randn_like(x)),
        lambda y, dy: (torch.ops.aten._softmax_backward_data(dy, y, -1, y.dtype),),
        peers_triton.backward,
    ),
    "loss": Work(
        "cross_entropy.auto.{}.precise",
        FUSED,
        lambda x: (x, torch.randint(x.size(1), x.shape[:1], device=x.device)),
        _loss,
        peers_triton.loss,
        _loss_by_formula,
    ),
    "topk": Work(
        "topk.auto.{}.precise",
        ("262144x256",),
        lambda x: (x,),
        _top,
        lambda x: peers_triton.topk(x, K),
    ),
}


class Job(NamedTuple):
    work: str
    dtype: str
    shape: str

    def inputs(self) -> tuple[torch.Tensor, ...]:
        """From normal logits, with the spreads that `rowcert bench` uses."""
        rows, columns = map(int, self.shape.split("x"))
        spreads = torch.tensor([1, 4, 12, 1 / 8], device="cuda").repeat(rows // 4 + 1)[:rows, None]
        x = torch.randn(rows, columns, device="cuda") * spreads
        return WORK[self.work].inputs(x.to(DTYPES[self.dtype]))

    def functions(self) -> dict[str, Function]:
        work = WORK[self.work]
        torch.compiler.reset()
        # Choices made while other processes share the card must not be kept for the timed run.
        options: dict[str, Any] = {"autotune_local_cache": False, "compile_threads": 1}
        compiled = torch.compile(
            work.to_compile or work.eager, dynamic=False, fullgraph=True, options=options
        )
        found = {"PyTorch": work.eager, "torch.compile": compiled, "Triton": work.triton}
        if self.work == "loss" and find_spec("liger_kernel"):
            found["Liger"] = _liger_loss
        return found

    def check(self) -> None:
        """Compiles the functions into the caches on disk, and makes sure that they do the work."""
        inputs = self.inputs()
        wide = (each[:64].float() if each.is_floating_point() else each[:64] for each in inputs)
        expected = WORK[self.work].eager(*wide)[0].float()
        for name, function in self.functions().items():
            result = function(*(each.clone() for each in inputs))[0][:64].float()
            if self.work == "argmax":
                values = inputs[0][:64].gather(1, result.long()[:, None])[:, 0]
                is_right = values.equal(inputs[0][:64].amax(1))
            else:
                is_right = (result - expected).norm() < expected.norm() / 16
            if not is_right:
                raise RuntimeError(f"{name} is wrong for {' '.join(self)}")
