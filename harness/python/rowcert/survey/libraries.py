"""The libraries of the survey, each called as its users would call it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

Function = Callable[..., Any]

EVERY_OP = ("softmax", "log_softmax", "logsumexp", "argmax")
EVERY_DTYPE = ("bf16", "f16", "f32")


@dataclass(frozen=True)
class Library:
    name: str
    modules: tuple[str, ...]  # what must be installed; the first gives the version
    framework: str
    devices: tuple[str, ...]
    make: Callable[[str, str, str], Function]  # from op, dtype and device
    ops: tuple[str, ...] = EVERY_OP
    dtypes: tuple[str, ...] = EVERY_DTYPE
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Plugin:
    name: str  # its kernels' names start with this and a dot
    source: str
    flags: tuple[str, ...]
    ops: tuple[str, ...]


def _torch(op: str, _dtype: str, _device: str) -> Function:
    import torch

    function = getattr(torch, op)
    return lambda x: function(x, -1)


def _torch_compiled(op: str, dtype: str, device: str) -> Function:
    import torch
    import torch._dynamo
    import torch._inductor.metrics
    import torch.fx.experimental._config as shapes

    # Past its limit of recompilations, torch.compile would quietly run the eager kernel.
    torch._dynamo.config.fail_on_recompile_limit_hit = True
    torch._dynamo.config.recompile_limit = 64
    shapes.use_duck_shape = False
    compiled: Function = torch.compile(_torch(op, dtype, device), dynamic=True, fullgraph=True)
    # The first shape picks the tiling, so it is a usual one and not the suite's narrowest.
    kind = {"bf16": torch.bfloat16, "f16": torch.float16, "f32": torch.float32}[dtype]
    compiled(torch.zeros(512, 4096, dtype=kind, device=device))
    if torch._inductor.metrics.generated_kernel_count == 0:
        raise RuntimeError("torch.compile generated no kernel")
    return compiled


def _triton(_op: str, _dtype: str, _device: str) -> Function:
    from rowcert.survey.triton_softmax import softmax

    return softmax


def _jax(op: str, _dtype: str, _device: str) -> Function:
    import jax

    function = getattr(jax.numpy if op == "argmax" else jax.nn, op)
    compiled: Function = jax.jit(partial(function, axis=-1))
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

LIBRARIES = (
    Library("torch", ("torch",), "torch", _BOTH, _torch, options=_STRIDED),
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
    Library("jax", ("jax",), "jax", _BOTH, _jax),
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
    Plugin("cudnn", "cudnn_softmax.cu", ("-l:libcudnn.so.9",), ("softmax", "log_softmax")),
    Plugin("cub", "cub_argmax.cu", (), ("argmax",)),
    Plugin("cub-segmented", "cub_argmax.cu", (), ("argmax",)),
)
