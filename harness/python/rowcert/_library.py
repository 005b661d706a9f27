"""rowcert/rowcert.h and rowcert/plugin.h, for ctypes."""

import ctypes
import os
import weakref
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_double, c_int, c_int64, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

PLUGIN_VERSION = 1
GUARD_BYTES = 256
MAX_RANK = 6

# An installed package holds the library and the program. In a checkout they are in the build tree.
_PACKAGE = Path(__file__).resolve().parent
if (_PACKAGE / "_native").is_dir():
    NATIVE = _PACKAGE / "_native"
    INCLUDE, SURVEY_PLUGINS = NATIVE / "include", NATIVE / "survey"
else:
    _SOURCE = _PACKAGE.parent.parent.parent
    NATIVE = Path(os.environ.get("ROWCERT_BUILD", _SOURCE / "build")).resolve()
    INCLUDE, SURVEY_PLUGINS = _SOURCE / "harness/include", _SOURCE / "examples/survey"
PROGRAM = NATIVE / "rowcert"


class CallTensor(ctypes.Structure):
    _fields_ = [
        *((name, c_char_p) for name in ("name", "dtype")),
        ("data", c_void_p),
        ("rank", c_int64),
        *((name, c_int64 * MAX_RANK) for name in ("shape", "strides")),
    ]


class CallParameter(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("value", c_double)]


class Call(ctypes.Structure):
    _fields_ = [
        *((name, c_int64) for name in ("rows", "columns", "parts")),
        ("released_strides", c_int64 * 3),
        ("released_pointers", c_void_p * 12),
        ("tensors", POINTER(CallTensor)),
        ("tensor_count", c_size_t),
        ("parameters", POINTER(CallParameter)),
        ("parameter_count", c_size_t),
    ]


Launch = ctypes.CFUNCTYPE(c_void_p, POINTER(Call))


class Kernel(ctypes.Structure):
    _fields_ = [
        *((name, c_char_p) for name in ("name", "op", "dtype", "declares")),
        ("launch", Launch),
        ("scratch_bytes", c_void_p),
        ("context", c_void_p),
    ]


class Plugin(ctypes.Structure):
    _fields_ = [
        ("version", c_uint32),
        ("backend", c_char_p),
        ("kernels", POINTER(Kernel)),
        ("kernel_count", c_size_t),
        ("device", c_void_p),
        ("compiler", c_char_p),
    ]


try:
    library = ctypes.CDLL(str(NATIVE / "librowcert.so.1"))
except OSError as error:
    raise ImportError(
        f"rowcert cannot load its C library: {error}. It needs MPFR, Jansson, libxml2, Nettle and "
        "OpenMP; in a checkout, run ./bootstrap build first."
    ) from error


def _declare(name: str, result: Any, *arguments: Any) -> None:
    function = getattr(library, f"rowcert_{name}")
    function.restype, function.argtypes = result, arguments


def _fallible(name: str, raises: type[Exception], *arguments: Any) -> None:
    def raise_message(message: Any, _function: Any, _arguments: Any) -> None:
        if message is not None:
            raise raises(decode(message))

    _declare(name, c_char_p, *arguments)
    getattr(library, f"rowcert_{name}").errcheck = raise_message


_created = POINTER(c_void_p)
_declare("version", c_char_p)
_declare("report_verdict", c_int, c_void_p)
_declare("report_text", c_char_p, c_void_p)
_declare("report_json", c_char_p, c_void_p)
_fallible("report_write", OSError, c_void_p, c_char_p)
_fallible("report_withdraw", OSError, c_char_p)
_declare("report_destroy", None, c_void_p)
_fallible("problem_create", ValueError, _created, c_char_p, c_char_p, c_char_p)
_declare("problem_destroy", None, c_void_p)
_declare("problem_describe", c_char_p, c_void_p)
_fallible("problem_resize", ValueError, c_void_p, c_size_t, c_size_t, c_size_t)
_fallible("problem_reshape", ValueError, c_void_p, POINTER(c_size_t), c_size_t)
_fallible("problem_set", ValueError, c_void_p, c_char_p, c_void_p, c_size_t)
_fallible("problem_want", ValueError, c_void_p, c_char_p, c_void_p, c_size_t)
_fallible("reference", RuntimeError, c_void_p)
_fallible("judge", RuntimeError, _created, c_void_p)
_fallible("runner_create", MemoryError, _created)
_declare("runner_destroy", None, c_void_p)
_fallible("runner_set", ValueError, c_void_p, c_char_p, c_char_p)
_fallible("run", RuntimeError, _created, c_void_p, POINTER(Plugin))
_declare("runner_stop", None, c_void_p)


class Handle:
    """A C object, destroyed with the last reference to it. It is passed to the library as it is."""

    def __init__(self, kind: str, create: Callable[..., None], *arguments: object) -> None:
        self._as_parameter_ = c_void_p()
        create(ctypes.byref(self._as_parameter_), *arguments)
        destroy = getattr(library, f"rowcert_{kind}_destroy")
        # At exit, an interrupted run may still be using it.
        weakref.finalize(self, destroy, self._as_parameter_).atexit = False


def encode(text: str) -> bytes:
    """As a C string, which a NUL would silently cut short."""
    return text.replace("\0", "\\0").encode(errors="backslashreplace")


def encode_path(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError("embedded null byte")
    return encoded


def decode(text: bytes) -> str:
    return text.decode(errors="replace")


def version() -> str:
    return decode(library.rowcert_version())
