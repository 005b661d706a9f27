"""Times rowcert's tuned kernels beside PyTorch, torch.compile, Triton, Liger, cuDNN and CUB.

    python3 harness/tools/peers.py --out peers

It needs an NVIDIA card, nvcc, PyTorch and a build with the CUDA back end. rowcert's kernels, cuDNN
and CUB are plugins and go through `rowcert bench`. The others run in this process by the same
method, with the timer of rowcert's CUDA module. docs/speed.md describes the method.
"""

import argparse
import ctypes
import json
import math
import multiprocessing
import os
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import peers_triton
import torch
from peers_work import DTYPES, WORK, Function, Job

SOURCE = Path(__file__).resolve().parents[2]
# As in timing.c and bench.c.
CACHES_BETWEEN_USES, MOST_SETS, MOST_LAUNCHES, SAMPLE_SECONDS, SAMPLES = 4, 1024, 64, 0.004, 11


class Plugin(NamedTuple):
    peer: str
    op: str  # and the name of its work
    source: Path
    libraries: tuple[str, ...] = ()
    claims: tuple[str, ...] = ()


PLUGINS = (
    Plugin(
        "cuDNN",
        "softmax",
        SOURCE / "examples/survey/cudnn_softmax.cu",
        ("-l:libcudnn.so.9",),
        ("--accuracy=staged",),
    ),
    Plugin("CUB", "argmax", SOURCE / "examples/survey/cub_argmax.cu"),
    Plugin("CUB", "argmax", SOURCE / "harness/tools/cub_single_row.cu"),
)


class Timer:
    """The timer of the CUDA module's rowcert_device, which keeps the host's time out."""

    class _Device(ctypes.Structure):
        _fields_ = (
            ("open", ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_int, ctypes.c_void_p)),
            ("allocate_to_schedule", ctypes.c_void_p * 6),
            ("timer_start", ctypes.CFUNCTYPE(ctypes.c_char_p)),
            ("timer_stop", ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.POINTER(ctypes.c_double))),
        )

    class _Plugin(ctypes.Structure):
        _fields_ = (
            ("version", ctypes.c_uint32),
            ("backend_to_kernel_count", ctypes.c_void_p * 3),
            ("device", ctypes.c_void_p),
        )

    def __init__(self, module: Path) -> None:
        entry = ctypes.CDLL(str(module)).rowcert_plugin_entry
        entry.restype = ctypes.POINTER(self._Plugin)
        self._device = self._Device.from_address(entry().contents.device)
        device_info = ctypes.create_string_buffer(4096)
        self._check(self._device.open(0, device_info))

    @staticmethod
    def _check(error: bytes | None) -> None:
        if error is not None:
            raise RuntimeError(error.decode(errors="replace"))

    def sample(self, launch: Callable[[], None], launches: int) -> float:
        seconds = ctypes.c_double()
        self._check(self._device.timer_start())
        for _ in range(launches):
            launch()
        self._check(self._device.timer_stop(ctypes.byref(seconds)))
        return seconds.value / launches


def time_function(timer: Timer, function: Function, given: tuple[torch.Tensor, ...]) -> float:
    cache_bytes = torch.cuda.get_device_properties(0).L2_cache_size
    sets = min(math.ceil(CACHES_BETWEEN_USES * cache_bytes / given[0].nbytes), MOST_SETS)
    inputs = [[each.clone() for each in given] for _ in range(sets)]
    outputs = [function(*one) for one in inputs]  # kept, so that they rotate too
    turn = 0

    def launch() -> None:
        nonlocal turn
        outputs[turn] = function(*inputs[turn])
        turn = (turn + 1) % sets

    launch()
    launches = min(math.ceil(SAMPLE_SECONDS / timer.sample(launch, 1)), MOST_LAUNCHES)
    timer.sample(launch, launches)
    return statistics.median(timer.sample(launch, launches) for _ in range(SAMPLES))


def start_build(plugin: Plugin, built: Path) -> subprocess.Popen[bytes]:
    command = ["nvcc", "-O3", "-shared", "-Xcompiler=-fPIC", "-arch=native"]
    wheel = find_spec("nvidia") and find_spec("nvidia.cudnn")
    for home in (wheel.submodule_search_locations or []) if wheel else []:
        command += [f"-I{home}/include", f"-L{home}/lib", f"-Xlinker=-rpath={home}/lib"]
    command += [f"-I{SOURCE}/harness/include", str(plugin.source), *plugin.libraries]
    return subprocess.Popen([*command, "-o", str(built)])


def prepare(jobs: list[Job], plugins: dict[Plugin, Path]) -> None:
    """All compiling, on every core, so that none goes on while anything is timed."""
    builds = {plugin: start_build(plugin, built) for plugin, built in plugins.items()}
    workers = min(len(jobs), len(os.sched_getaffinity(0)), 16)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(Job.check, jobs))
    for plugin, build in builds.items():
        if build.wait() != 0:
            sys.exit(f"peers.py: {plugin.source} did not build")


def bench(program: Path, shapes: Iterable[str], *more: str) -> list[dict[str, Any]]:
    """The results of `rowcert bench` that have a time. It tells of the others."""
    command = [str(program), "bench", "--json", *more, *(f"--shape={shape}" for shape in shapes)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if not done.stdout:
        sys.exit(f"peers.py: {' '.join(command)} ended with status {done.returncode}")
    results = json.loads(done.stdout)["results"]
    for result in results:
        if result["claimed"] and "time" not in result:
            what = f"{' '.join(more)} {result['kernel']} {result['shape']}"
            print(f"not timed: {what}: {result['reason']}", file=sys.stderr)
    return [result for result in results if "time" in result]


def measure(
    jobs: list[Job], plugins: dict[Plugin, Path], options: argparse.Namespace
) -> Iterator[tuple[Job, str, float]]:
    """Each time as it is taken, with whose it is."""
    program = options.build / "rowcert"
    for work, dtype in dict.fromkeys(job[:2] for job in jobs):
        kernel = WORK[work].kernel.format(dtype)
        for result in bench(program, WORK[work].shapes, "--backend=cuda", f"--kernel={kernel}"):
            job = Job(work, dtype, result["shape"])
            yield job, "plain", result["time"]["seconds"] * result["rate_ratio"]
            yield job, "rowcert", result["time"]["seconds"]
    timer = Timer(options.build / "modules/rowcert-cuda.so")
    for job in jobs:
        inputs = job.inputs()
        for peer, function in job.functions().items():
            yield job, peer, time_function(timer, function, inputs)
    for plugin, built in plugins.items():
        chosen = [f"--plugin={built}", f"--op={plugin.op}", *plugin.claims]
        chosen += [f"--dtype={options.dtype}"] if options.dtype else []
        for result in bench(program, WORK[plugin.op].shapes, *chosen):
            job = Job(plugin.op, result["dtype"], result["shape"])
            yield job, plugin.peer, result["time"]["seconds"]


def table(work: str, seconds: dict[Job, dict[str, float]]) -> str:
    """Markdown, in microseconds. `plain` is the same bytes at the rate of a copy or a read."""
    rows = {job: times for job, times in seconds.items() if job.work == work}
    names = dict.fromkeys(["plain", "rowcert", *(name for each in rows.values() for name in each)])
    lines = [[work, "dtype", *names, "of plain rate", "best peer / rowcert"]]
    lines.append(["---", "---", *["--:"] * (len(lines[0]) - 2)])
    for job, times in rows.items():
        cells = [f"{times[name] * 1e6:.1f}" if name in times else "not timed" for name in names]
        ratios = ["", ""]
        best = min((times[peer] for peer in list(names)[2:] if peer in times), default=None)
        if best and (own := times.get("rowcert")):
            ratios = [f"{times['plain'] / own:.0%}", f"{best / own:.2f}"]
        lines.append([job.shape.replace("x", " × "), job.dtype, *cells, *ratios])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def save(folder: Path, seconds: dict[Job, dict[str, float]]) -> None:
    setting = (
        f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, "
        f"Triton {peers_triton.VERSION}, cuDNN {torch.backends.cudnn.version()}"
    )
    tables = [table(work, seconds) for work in dict.fromkeys(job.work for job in seconds)]
    text = "\n".join([f"{setting}. Microseconds.\n", *tables])
    results = [
        {"op": job.work, "dtype": job.dtype, "shape": job.shape, "seconds": times}
        for job, times in seconds.items()
    ]
    document = {"format_version": 1, "setting": setting, "results": results}
    (folder / "peers.md").write_text(text, encoding="utf-8")
    (folder / "peers.json").write_text(json.dumps(document, indent=1), encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, required=True, help="for peers.md and peers.json")
    parser.add_argument("--build", type=Path, default=SOURCE / "build", help="rowcert's build")
    parser.add_argument("--work", "--op", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--dtype", choices=DTYPES)
    options = parser.parse_args()
    options.build = options.build.resolve()
    if not (options.build / "modules/rowcert-cuda.so").exists():
        parser.error(f"{options.build} is not a build of rowcert with the CUDA back end")
    if not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU")
    options.out.mkdir(parents=True, exist_ok=True)

    dtypes = [options.dtype] if options.dtype else list(DTYPES)
    jobs = [
        Job(work, dtype, shape)
        for work in options.work
        for shape in WORK[work].shapes
        for dtype in dtypes
    ]
    plugins = {
        plugin: options.out.resolve() / f"{plugin.source.stem}.so"
        for plugin in PLUGINS
        if plugin.op in options.work
    }
    prepare(jobs, plugins)
    seconds: dict[Job, dict[str, float]] = {job: {} for job in jobs}
    for job, name, taken in measure(jobs, plugins, options):
        print(*job, name, f"{taken * 1e6:.2f} us", file=sys.stderr, flush=True)
        seconds[job][name] = min(taken, seconds[job].get(name, math.inf))  # CUB has two entries
        save(options.out, seconds)  # a run that is cut short keeps what it has
    print((options.out / "peers.md").read_text(encoding="utf-8"))
    return 0 if all("rowcert" in times for times in seconds.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
