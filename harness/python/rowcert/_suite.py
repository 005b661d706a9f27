"""Runs a suite on a Python callable."""

import ctypes
import os
import queue
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from rowcert._autograd import by_autograd
from rowcert._frameworks import choose_framework, dtype_name
from rowcert._launch import Launcher
from rowcert._library import (
    PLUGIN_VERSION,
    Call,
    Handle,
    Kernel,
    Launch,
    Plugin,
    encode,
    encode_path,
    library,
)
from rowcert._problem import Claim, MisfitError, Problem
from rowcert._report import Report


def _cause(error: BaseException) -> str:
    if isinstance(error, MisfitError):
        return f"the result is wrong in form: {error}"
    words = " ".join(f"{type(error).__name__}: {error}".split())
    return f"the callable raised {words}"


class _Relay:
    """Runs the C runner on a thread of its own, and its launches on the caller's.

    ctypes swallows an exception that leaves a callback, and Ctrl-C or a test's timeout can raise
    one at any instruction of the main thread. This way they meet only ordinary Python code, and
    the callable still has its thread's device, stream, autocast and no_grad.
    """

    def __init__(self, runner: Handle, name: str, problem: Problem) -> None:
        self._runner = runner
        self._texts = [encode(t) for t in (name, problem.op, problem.dtype, problem.declarations)]
        self._requests: queue.SimpleQueue[Call | None] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._abandoned = False
        self._message = ctypes.create_string_buffer(1)
        self._outcome: Future[Handle] = Future()

    def _launch(self, call: Any) -> int | None:
        self._requests.put(Call.from_buffer_copy(call.contents))
        reply = "interrupted" if self._abandoned else self._replies.get()
        if reply is None:
            return None
        self._message = ctypes.create_string_buffer(encode(reply))
        return ctypes.addressof(self._message)

    def _run(self) -> None:
        try:
            kernel = Kernel(*self._texts, Launch(self._launch))
            plugin = Plugin(PLUGIN_VERSION, b"host", ctypes.pointer(kernel), 1)
            self._outcome.set_result(Handle("report", library.rowcert_run, self._runner, plugin))
        except Exception as error:
            self._outcome.set_exception(error)
        finally:
            self._requests.put(None)

    def serve(self, launcher: Launcher) -> Report:
        raised: BaseException | None = None
        thread = threading.Thread(target=self._run, name="rowcert")
        try:
            thread.start()
            while (call := self._requests.get()) is not None:
                reply = None
                try:
                    launcher(call)
                except (Exception, SystemExit) as error:  # an exit(0) must not read as a pass
                    reply = _cause(error)
                    # Its frames may hold arrays over memory that the runner is about to free.
                    traceback.clear_frames(error.__traceback__)
                    if raised is None and not isinstance(error, MisfitError):
                        raised = error
                self._replies.put(reply)
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)
            raise
        finally:
            library.rowcert_runner_stop(self._runner)
            self._abandoned = True
            self._replies.put("interrupted")
            if thread.is_alive():
                thread.join()
        return Report(self._outcome.result(), raised)


def run(
    fn: Callable[..., Any],
    op: str = "softmax",
    dtype: Any = "f32",
    device: Any = None,
    *,
    framework: str | None = None,
    takes_out: bool = False,
    autograd: bool = False,
    suite: str = "standard",
    seed: int = 0,
    case: str | None = None,
    replay: str | os.PathLike[str] | None = None,
    shrink: bool = True,
    diagnosis: bool = True,
    threads: int = 0,
    name: str | None = None,
    **claims: Claim,
) -> Report:
    """As `assert_conforms`, but returns the report whatever its verdict."""
    if not callable(fn):
        raise TypeError(f"fn must be callable, not {type(fn).__name__}")
    problem = Problem(op, dtype_name(dtype), claims)
    arrays = choose_framework(framework, dtype, device)
    name = name or str(getattr(fn, "__name__", type(fn).__name__)).strip("<>")
    if autograd:
        fn, problem = by_autograd(fn, problem, claims, arrays)
    # A dtype that the framework lacks is no fault of the kernel's.
    for tensor in problem.inputs + problem.keywords:
        arrays.try_dtype(tensor.dtype)
    launcher = Launcher(fn, problem, arrays, takes_out)
    runner = Handle("runner", library.rowcert_runner_create)
    options = {
        "suite": suite,
        "seed": seed,
        "case": case,
        "shrink": "yes" if shrink else "no",
        "diagnosis": "yes" if diagnosis else "no",
        "threads": threads,
        "backend": arrays.name.partition(".")[0],
        "device": arrays.device_name(),
        "driver": arrays.version(),
    }
    for option, value in options.items():
        if value is not None:
            library.rowcert_runner_set(runner, encode(option), encode(str(value)))
    if replay is not None:
        library.rowcert_runner_set(runner, b"replay", encode_path(replay))
    return _Relay(runner, name, problem).serve(launcher)


def assert_conforms(
    fn: Callable[..., Any],
    op: str = "softmax",
    dtype: Any = "f32",
    device: Any = None,
    *,
    report_dir: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Report:
    """Runs a suite on `fn`, and raises unless it conforms.

    `fn` gets the operation's inputs as arrays of rows, and returns its output or a tuple of them.
    With `takes_out=True` or `in_place=True` it writes them to its keyword `out` instead. Each term
    in `takes`, such as `takes="scale,mask"`, is a keyword of `fn` too, as is the `k` of topk.
    With `autograd=True`, `fn` is the forward pass of a backward `op`, or a loss, in PyTorch or JAX.

    The arrays are from the library that `dtype` is from, or that `framework` names, and lie on
    `device`. `suite`, `seed` and `case` choose the cases, and other keywords are the claims of
    `rowcert run`, such as `accuracy="native"`, `columns=range(1, 4097)` or `strided=True`.
    `report_dir` receives the report's files, whatever the verdict. `replay` names one of its
    reproducers, to be tried in place of the suite.
    """
    __tracebackhide__ = True
    if report_dir is not None:
        os.makedirs(report_dir, exist_ok=True)
        library.rowcert_report_withdraw(encode_path(report_dir))
    report = run(fn, op, dtype, device, **options)
    if report_dir is not None:
        report.write(report_dir)
    return report.require_pass()
