"""The libraries of the survey, each called as its users would call it."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from typing import Any

from rowcert._library import INCLUDE, SURVEY_PLUGINS
from rowcert.survey import attention, training

Function = Callable[..., Any]

EVERY_OP = ("softmax", "log_softmax", "logsumexp", "argmax")
EVERY_DTYPE = ("bf16", "f16", "f32", "f64")
UP_TO_F32 = EVERY_DTYPE[:3]
_EVERY_TERM = "scale,softcap,bias,slope,mask,lengths,sink"


@dataclass(frozen=True)
class Library:
    name: str
    modules: tuple[str, ...]  # what must be installed; the first gives the version
    framework: str
    devices: tuple[str, ...]
    make: Callable[[str, str, str], Function]  # from op, dtype and device
    ops: tuple[str, ...] = EVERY_OP
    dtypes: tuple[str, ...] = UP_TO_F32
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Plugin:
    name: str  # its kernels' names start with this and a dot
    source: str
    flags: tuple[str, ...]
    ops: tuple[str, ...]
    dtypes: tuple[str, ...] = UP_TO_F32

    @property
    def device(self) -> str:
        return "cuda" if self.source.endswith(".cu") else "cpu"

    def command(self) -> list[str]:
        """Builds it, given `-o`. cuDNN may be pip's, and ggml may lie under GGML_PREFIX."""
        words = ["nvcc", "-Xcompiler", "-fPIC"] if self.device == "cuda" else ["cc", "-fPIC"]
        words += ["-O2", "-shared", f"-I{INCLUDE}", str(SURVEY_PLUGINS / self.source)]
        cudnn = find_spec("nvidia") and find_spec("nvidia.cudnn")
        homes = [*((cudnn and cudnn.submodule_search_locations) or []), os.getenv("GGML_PREFIX")]
        for home in filter(None, homes):
            words += [f"-I{home}/include", f"-L{home}/lib", "-Xlinker", f"-rpath={home}/lib"]
        return [*words, *self.flags]


def _torch(op: str, _dtype: str, _device: str) -> Function:
    import torch

    function = getattr(torch, op)
    return lambda x: function(x, -1)


def _torch_widening(op: str, _dtype: str, _device: str) -> Function:
    import torch

    return partial(getattr(torch, op), dim=-1, dtype=torch.float32)


def _compile(function: Function, example: tuple[Any, ...]) -> Function:
    import torch
    import torch._dynamo
    import torch._inductor.metrics
    import torch.fx.experimental._config as shapes

    # Past its limit of recompilations, torch.compile would quietly run the eager kernel.
    torch._dynamo.config.fail_on_recompile_limit_hit = True
    torch._dynamo.config.recompile_limit = 64
    shapes.use_duck_shape = False
    compiled: Function = torch.compile(function, dynamic=True, fullgraph=True)
    compiled(*example)
    if torch._inductor.metrics.generated_kernel_count == 0:
        raise RuntimeError("torch.compile generated no kernel")
    return compiled


def _usual_rows(dtype: str, device: str) -> Any:
    """The first shape picks the tiling, so it is a usual one and not the suite's narrowest."""
    import torch

    kind = {"bf16": torch.bfloat16, "f16": torch.float16, "f32": torch.float32}[dtype]
    return torch.zeros(512, 4096, dtype=kind, device=device)


def _torch_compiled(op: str, dtype: str, device: str) -> Function:
    return _compile(_torch(op, dtype, device), (_usual_rows(dtype, device),))


def _torch_compiled_backward(op: str, dtype: str, device: str) -> Function:
    rows = _usual_rows(dtype, device)
    return _compile(training.torch_backward(op, dtype, device), (rows, rows.clone()))


def _torch_compiled_loss(op: str, dtype: str, device: str) -> Function:
    rows = _usual_rows(dtype, device).requires_grad_()
    return _compile(training.torch_loss(op, dtype, device, widens=True), (rows, rows[:, 0].long()))


def _torch_fused(_op: str, dtype: str, device: str) -> Function:
    import torch

    def fused(x: Any, scale: Any, softcap: Any, bias: Any, mask: Any) -> Any:
        z = softcap * torch.tanh(scale * x.float() / softcap) + bias.float()
        return z.masked_fill(~mask, -torch.inf).softmax(-1).to(x.dtype)

    def scalar(value: float) -> Any:
        return torch.tensor(value, dtype=torch.float32, device=device)

    x = _usual_rows(dtype, device)
    compiled = _compile(fused, (x, scalar(1), scalar(1), x.clone(), x == 0))
    return lambda x, scale, softcap, bias, mask: compiled(
        x, scalar(scale), scalar(softcap), bias, mask
    )


def _triton(_op: str, _dtype: str, _device: str) -> Function:
    from rowcert.survey.triton_softmax import softmax

    return softmax


def _jax(op: str, _dtype: str, _device: str) -> Function:
    import jax

    function = getattr(jax.numpy if op == "argmax" else jax.nn, op)
    compiled: Function = jax.jit(partial(function, axis=-1))
    return compiled


def _jax_where(op: str, _dtype: str, _device: str) -> Function:
    import jax

    compiled: Function = jax.jit(lambda x, mask: getattr(jax.nn, op)(x, axis=-1, where=mask))
    return compiled


def _argmax_method(_op: str, _dtype: str, _device: str) -> Function:
    return lambda x: x.argmax(axis=-1)


def _scipy(op: str, _dtype: str, _device: str) -> Function:
    import scipy.special

    return partial(getattr(scipy.special, op), axis=-1)


def _onnxruntime(op: str, dtype: str, _device: str) -> Function:
    import onnx.parser
    import onnxruntime

    element = {"f16": "float16", "f32": "float"}[dtype]
    result, node = {
        "softmax": (f"{element}[R, C]", "Softmax<axis = 1>"),
        "log_softmax": (f"{element}[R, C]", "LogSoftmax<axis = 1>"),
        "logsumexp": (f"{element}[R]", "ReduceLogSumExp<axes = [1], keepdims = 0>"),
        "argmax": ("int64[R]", "ArgMax<axis = 1, keepdims = 0>"),
    }[op]
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]>'
        f"survey ({element}[R, C] x) => ({result} y) {{ y = {node}(x) }}"
    )
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    return lambda x: session.run(None, {"x": x})[0]


def _mlx(op: str, _dtype: str, _device: str, **keywords: bool) -> Function:
    import mlx.core
    import mlx.nn

    mlx.core.set_default_device(mlx.core.cpu)
    return partial(getattr(mlx.nn if op == "log_softmax" else mlx.core, op), axis=-1, **keywords)


_BOTH, _CPU, _CUDA = ("cpu", "cuda"), ("cpu",), ("cuda",)
_STRIDED = {"strided": True}
_IEEE = ("f16", "f32")
_ATTENTION, _HALVES = ("attention",), EVERY_DTYPE[:2]
_ALIGNED = {"alignment": 16, "masked_row": "zero"}
_SQUARE: dict[str, Any] = {"causal": "top-left", "queries": 133, "columns": 133, "scales": "any"}

_BACKWARD, _LOSS = ("softmax_backward", "log_softmax_backward"), ("cross_entropy",)
_TOPK = ("topk",)
_BY_AUTOGRAD: dict[str, Any] = {"autograd": True}
_IGNORING = {**_BY_AUTOGRAD, "ignore_index": -100}
_SMOOTHING = {**_IGNORING, "takes": "smoothing"}


def _in_torch(name: str, make: Any, ops: tuple[str, ...], **claims: Any) -> Library:
    return Library(name, ("torch",), "torch", _BOTH, make, ops, options=claims)


def _in_jax(name: str, make: Any, ops: tuple[str, ...], **claims: Any) -> Library:
    return Library(name, ("jax",), "jax", _BOTH, make, ops, options=claims)


def _liger(name: str, **claims: Any) -> Library:
    modules = "liger_kernel", "triton", "torch"
    return Library(name, modules, "torch", _CUDA, training.liger_loss, _LOSS, options=claims)


def _sdpa(backend: str, dtypes: tuple[str, ...], suffix: str = "", **claims: Any) -> Library:
    make = partial(attention.sdpa, backend, "causal" in claims)
    devices = _BOTH if backend == "math" else _CUDA
    name = f"sdpa-{backend}{suffix}"
    return Library(name, ("torch",), "torch", devices, make, _ATTENTION, dtypes, _ALIGNED | claims)


LIBRARIES = (
    Library("torch", ("torch",), "torch", _BOTH, _torch, dtypes=EVERY_DTYPE, options=_STRIDED),
    Library(
        "torch-dtype",
        ("torch",),
        "torch",
        _BOTH,
        _torch_widening,
        EVERY_OP[:2],
        EVERY_DTYPE[:2],
        {"out_dtype": "f32"},
    ),
    Library(
        "torch-fused",
        ("torch", "triton"),
        "torch",
        _CUDA,
        _torch_fused,
        ("softmax",),
        options={"takes": "scale,softcap,bias,mask"},
    ),
    Library("torch-compile", ("torch", "triton"), "torch", _CUDA, _torch_compiled),
    Library(
        "triton",
        ("triton", "torch"),
        "torch",
        _CUDA,
        _triton,
        ("softmax",),
        options={**_STRIDED, "in_place": True},
    ),
    Library(
        "triton-fused",
        ("triton", "torch"),
        "torch",
        _CUDA,
        _triton,
        ("softmax",),
        options={"takes": _EVERY_TERM, "takes_out": True},
    ),
    Library("jax", ("jax",), "jax", _BOTH, _jax),
    Library(
        "jax-where",
        ("jax",),
        "jax",
        _BOTH,
        _jax_where,
        EVERY_OP[:3],
        options={"takes": "mask", "hidden": "garbage", "zeroes_hidden": True},
    ),
    _sdpa("flash", _HALVES, groups="1,4"),
    _sdpa("flash", _HALVES[:1], "-causal", **_SQUARE),
    _sdpa("cudnn", _HALVES[:1], "-causal", **_SQUARE),
    _sdpa("efficient", _HALVES[:1], "-bias", takes="bias", column_multiple=8),
    _sdpa("cudnn", _HALVES[:1], "-bias", takes="bias", column_multiple=8),
    _sdpa("efficient", UP_TO_F32, causal="top-left"),
    _sdpa("efficient", _HALVES[:1], "-mask", takes="mask"),
    _sdpa("cudnn", _HALVES, columns="2-"),
    _sdpa("cudnn", _HALVES[:1], "-mask", columns="2-", takes="mask"),
    _sdpa("math", EVERY_DTYPE, groups="1,4", takes="mask"),
    Library(
        "flex",
        ("torch", "triton"),
        "torch",
        _CUDA,
        attention.flex,
        _ATTENTION,
        _HALVES,
        {**_ALIGNED, "dims": "64"},
    ),
    Library(
        "jax-attention",
        ("jax",),
        "jax",
        _BOTH,
        attention.jax_attention,
        _ATTENTION,
        options={"groups": "1,4"},
    ),
    Library(
        "triton-attention",
        ("triton", "torch"),
        "torch",
        _CUDA,
        attention.triton_attention,
        _ATTENTION,
        _HALVES,
        {**_ALIGNED, "causal": "bottom-right", "groups": "1,4", "lse": True, "takes_out": True},
    ),
    _in_torch("torch-backward", training.torch_backward, _BACKWARD),
    _in_torch("torch-compile-backward", _torch_compiled_backward, _BACKWARD),
    _in_torch("torch-loss", training.torch_loss, _LOSS, **_SMOOTHING, magnitude=10000),
    _in_torch("torch-float-loss", partial(training.torch_loss, widens=True), _LOSS, **_SMOOTHING),
    _in_torch("torch-compile-loss", _torch_compiled_loss, _LOSS, **_IGNORING),
    _in_torch("torch-topk", training.torch_topk, _TOPK, weights="logits"),
    _in_torch(
        "torch-router",
        training.torch_router,
        _TOPK,
        weights="renormalized",
        selects="probabilities",
    ),
    _in_jax("jax-backward", training.jax_forward, _BACKWARD, **_BY_AUTOGRAD),
    _in_jax("jax-loss", training.jax_loss, _LOSS, **_BY_AUTOGRAD),
    _in_jax("jax-topk", training.jax_topk, _TOPK, weights="logits"),
    _liger("liger", **_IGNORING, takes="smoothing,z_loss"),
    _liger("liger-softcap", **_IGNORING, takes="softcap"),
    Library("cupy", ("cupy",), "cupy", _CUDA, _argmax_method, ("argmax",), _IEEE, _STRIDED),
    Library("numpy", ("numpy",), "numpy", _CPU, _argmax_method, ("argmax",), _IEEE, _STRIDED),
    Library("scipy", ("scipy",), "numpy", _CPU, _scipy, EVERY_OP[:3], _IEEE, _STRIDED),
    Library("onnxruntime", ("onnxruntime", "onnx"), "numpy", _CPU, _onnxruntime, dtypes=_IEEE),
    Library("mlx", ("mlx.core",), "mlx", _CPU, _mlx, ("softmax", "logsumexp", "argmax")),
    # In MLX 0.32, one column ends the process with a segmentation fault.
    Library(
        "mlx-nn", ("mlx.core",), "mlx", _CPU, _mlx, ("log_softmax",), options={"columns": "2-"}
    ),
    Library("mlx-precise", ("mlx.core",), "mlx", _CPU, partial(_mlx, precise=True), ("softmax",)),
)

PLUGINS = (
    Plugin("cudnn", "cudnn_softmax.cu", ("-l:libcudnn.so.9",), EVERY_OP[:2] + _BACKWARD),
    Plugin(
        "ggml-back", "ggml_softmax.c", ("-lggml", "-lggml-base", "-lm"), _BACKWARD[:1], ("f32",)
    ),
    Plugin("cub", "cub_argmax.cu", (), ("argmax",)),
    Plugin("cub-segmented", "cub_argmax.cu", (), ("argmax",)),
    *(
        Plugin(name, "ggml_softmax.c", ("-lggml", "-lggml-base", "-lm"), ("softmax",), ("f32",))
        for name in ("ggml", "ggml-mask", "ggml-f16-mask", "ggml-alibi")
    ),
    *(
        Plugin(name, "ggml_attention.c", ("-lggml", "-lggml-base", "-lm"), _ATTENTION, ("f32",))
        for name in ("ggml-attention", "ggml-attention-sinks", "ggml-attention-f16")
    ),
)
