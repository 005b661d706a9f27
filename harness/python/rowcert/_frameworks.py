"""Array libraries. Values cross as integers, so NaN payloads and subnormals arrive untouched.

A library is imported only once the caller has named it or handed over one of its objects.
"""

import platform
from abc import ABC, abstractmethod
from collections.abc import Callable
from importlib import import_module
from typing import Any, ClassVar, TypeAlias

import numpy as np
import numpy.typing as npt

Bits: TypeAlias = npt.NDArray[np.unsignedinteger[Any]]

FLOATS = {"bf16": np.uint16, "f16": np.uint16, "f32": np.uint32, "f64": np.uint64}
_BYTES = dict.fromkeys(("e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz", "bool"), np.uint8)
BITS = {**FLOATS, **_BYTES, "i32": np.uint32, "i64": np.uint64}

_LONG_NAMES = {
    "bf16": "bfloat16",
    "f16": "float16",
    "f32": "float32",
    "f64": "float64",
    "e4m3": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
    "e4m3fnuz": "float8_e4m3fnuz",
    "e5m2fnuz": "float8_e5m2fnuz",
    "bool": "bool",
    "i32": "int32",
    "i64": "int64",
    "u32": "uint32",
    "u64": "uint64",
}
_SHORT_NAMES = {long: short for short, long in _LONG_NAMES.items()}


def dtype_name(dtype: Any) -> str:
    """rowcert's name for a dtype of any library, or the library's own if rowcert has none."""
    if isinstance(dtype, type | np.dtype):
        dtype = np.dtype(dtype).name
    name = str(dtype).rpartition(".")[2]
    return _SHORT_NAMES.get(name, name)


def _numpy_dtype(dtype: str) -> np.dtype[Any]:
    name = _LONG_NAMES.get(dtype, dtype)
    if name.startswith(("bfloat", "float8")):
        import_module("ml_dtypes")
    return np.dtype(name)


def _unsigned(array: Any) -> Bits:
    host = np.asarray(array)
    unsigned = np.dtype(f"u{host.itemsize}")
    return host.view(unsigned.newbyteorder(host.dtype.byteorder)).astype(unsigned, copy=False)


def to_bits(values: Any, dtype: str) -> Bits:
    """Rounds the values."""
    with np.errstate(all="ignore"):
        return _unsigned(np.asarray(values).astype(_numpy_dtype(dtype)))


def to_values(bits: Bits, dtype: str) -> npt.NDArray[Any]:
    if dtype == "bf16":  # which NumPy itself lacks
        return np.asarray(bits.astype(np.uint32) << np.uint32(16)).view(np.float32)
    return bits.view(_numpy_dtype(dtype))


class Framework(ABC):
    name: ClassVar[str]

    def __init__(self, device: Any = None) -> None:
        self.module = import_module(self.name)
        self.device = self.find_device(device)

    def find_device(self, device: Any) -> Any:
        if device not in (None, "cpu"):
            raise ValueError(f"{self.name} has no device {device!r}: is framework= missing?")

    def device_name(self) -> str:
        return f"{platform.machine()} CPU"

    def version(self) -> str:
        return f"{self.name} {self.module.__version__}"

    def dtype_of(self, array: Any) -> str:
        return dtype_name(array.dtype)

    def device_of(self, array: Any) -> Any:
        return None

    @abstractmethod
    def upload(self, bits: Bits, dtype: str) -> Any:
        """A new array on the device."""

    def download(self, array: Any) -> Bits:
        return _unsigned(array)

    def differentiate(self, fn: Callable[[Any], Any], x: Any, dy: Any = None) -> tuple[Any, Any]:
        """fn(x), and the gradient by x for that result's gradient `dy`, which is by default 1."""
        raise NotImplementedError

    def try_dtype(self, dtype: str) -> None:
        self.upload(np.zeros(1, BITS[dtype]), dtype)


class ViewingFramework(Framework):
    """One whose arrays can be written to, and can have any base and strides."""

    @abstractmethod
    def address(self, array: Any) -> int: ...

    def allocate(self, count: int, dtype: str) -> Any:
        return self.upload(np.zeros(count, BITS[dtype]), dtype)

    @abstractmethod
    def store(self, array: Any, bits: Bits) -> None: ...

    @abstractmethod
    def view(self, flat: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        """Strides count elements."""


class NumPy(ViewingFramework):
    name = "numpy"

    def upload(self, bits: Bits, dtype: str) -> Any:
        return bits.copy().view(_numpy_dtype(dtype))

    def address(self, array: Any) -> int:
        return int(array.ctypes.data)

    def store(self, array: Any, bits: Bits) -> None:
        array.view(bits.dtype)[:] = bits

    def view(self, flat: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        return np.ndarray(shape, flat.dtype, flat, strides=[s * flat.itemsize for s in strides])


class CuPy(ViewingFramework):
    name = "cupy"

    def find_device(self, device: Any) -> Any:
        current = self.module.cuda.Device()
        if device not in (None, "cuda", "gpu", f"cuda:{current.id}", current):
            raise ValueError(f"cupy works on the current device, which is not {device!r}")
        return current

    def device_name(self) -> str:
        return str(self.module.cuda.runtime.getDeviceProperties(self.device.id)["name"].decode())

    def upload(self, bits: Bits, dtype: str) -> Any:
        return self.module.array(bits).view(_numpy_dtype(dtype))

    def download(self, array: Any) -> Bits:
        array.device.synchronize()
        return _unsigned(array.view(f"u{array.itemsize}").get())

    def address(self, array: Any) -> int:
        return int(array.data.ptr)

    def store(self, array: Any, bits: Bits) -> None:
        array.view(bits.dtype).set(bits)

    def view(self, flat: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        steps = tuple(stride * flat.itemsize for stride in strides)
        return self.module.ndarray(shape, flat.dtype, flat.data, steps)


class Torch(ViewingFramework):
    name = "torch"

    def find_device(self, device: Any) -> Any:
        return self.module.empty(0, device=device).device

    def device_name(self) -> str:
        if self.device.type == "cuda":
            return str(self.module.cuda.get_device_name(self.device))
        return super().device_name() if self.device.type == "cpu" else str(self.device)

    def device_of(self, array: Any) -> Any:
        return array.device

    def _signed(self, bits: Bits) -> Any:
        return self.module.from_numpy(bits.view(f"i{bits.itemsize}"))

    def _as_integers(self, array: Any) -> Any:
        return array.detach().view(getattr(self.module, f"int{8 * array.element_size()}"))

    def upload(self, bits: Bits, dtype: str) -> Any:
        moved = self._signed(bits).to(self.device, copy=True)
        return moved.view(getattr(self.module, _LONG_NAMES[dtype]))

    def download(self, array: Any) -> Bits:
        if array.is_cuda:  # the kernel may be running on any stream
            self.module.cuda.synchronize(array.device)
        return _unsigned(self._as_integers(array).cpu().numpy())

    def address(self, array: Any) -> int:
        return int(array.data_ptr())

    def allocate(self, count: int, dtype: str) -> Any:
        kind = getattr(self.module, _LONG_NAMES[dtype])
        return self.module.empty(count, dtype=kind, device=self.device)

    def store(self, array: Any, bits: Bits) -> None:
        self._as_integers(array).copy_(self._signed(bits))

    def view(self, flat: Any, shape: tuple[int, ...], strides: tuple[int, ...]) -> Any:
        # Detached, it has no base for torch.compile to specialise on.
        return flat.as_strided(shape, strides).detach()

    def differentiate(self, fn: Callable[[Any], Any], x: Any, dy: Any = None) -> tuple[Any, Any]:
        with self.module.enable_grad():
            leaf = x.detach().requires_grad_()
            y = fn(leaf)
            dy = self.module.ones_like(y) if dy is None else dy
            return y, self.module.autograd.grad(y, leaf, dy)[0]


class Jax(Framework):
    name = "jax"

    def find_device(self, device: Any) -> Any:
        if device is None or isinstance(device, str):
            kind, _, index = (device or "").partition(":")
            return self.module.devices(kind or None)[int(index or 0)]
        return device

    def device_name(self) -> str:
        is_cpu = self.device.platform == "cpu"
        return super().device_name() if is_cpu else str(self.device.device_kind)

    def device_of(self, array: Any) -> Any:
        return next(iter(array.devices()))

    def upload(self, bits: Bits, dtype: str) -> Any:
        if dtype == "f64" and not self.module.config.jax_enable_x64:
            raise ValueError("jax would round f64 to f32: set its option jax_enable_x64")
        return self.module.device_put(bits.copy().view(_numpy_dtype(dtype)), self.device)

    def differentiate(self, fn: Callable[[Any], Any], x: Any, dy: Any = None) -> tuple[Any, Any]:
        y, pull_back = self.module.vjp(fn, x)
        return y, pull_back(self.module.numpy.ones_like(y) if dy is None else dy)[0]


class Mlx(Framework):
    name = "mlx.core"

    def find_device(self, device: Any) -> Any:
        if device is not None:
            raise ValueError("mlx arrays have no device: choose one with mx.set_default_device()")

    def device_name(self) -> str:
        on_cpu = self.module.default_device() == self.module.cpu
        return super().device_name() if on_cpu else "GPU"

    def upload(self, bits: Bits, dtype: str) -> Any:
        name = "bool_" if dtype == "bool" else _LONG_NAMES[dtype]
        return self.module.array(bits).view(getattr(self.module, name))

    def download(self, array: Any) -> Bits:
        return _unsigned(np.array(array.view(getattr(self.module, f"uint{8 * array.itemsize}"))))


FRAMEWORKS: dict[str, type[Framework]] = {
    "numpy": NumPy,
    "torch": Torch,
    "jax": Jax,
    "cupy": CuPy,
    "mlx": Mlx,
}


def _maker(thing: Any) -> str | None:
    """Which library an array or a dtype comes from."""
    for ancestor in type(thing).__mro__:
        package = ancestor.__module__.partition(".")[0].replace("jaxlib", "jax")
        if package in FRAMEWORKS:
            return package
    return None


def framework_of(array: Any) -> Framework | None:
    maker = _maker(array)
    if maker is None or not hasattr(array, "dtype"):
        return None
    return FRAMEWORKS[maker]()


def choose_framework(name: str | None, dtype: Any, device: Any) -> Framework:
    name = name or _maker(dtype) or "numpy"
    if name not in FRAMEWORKS:
        raise ValueError(f"framework must be one of {', '.join(FRAMEWORKS)}, not {name!r}")
    return FRAMEWORKS[name](device)
