"""Times `rowcert check` beside NumPy's float64 softmax plus allclose, on the same two files.

    python harness/tools/check_speed.py build/rowcert

Both get one thread, and are measured in CPU time, user and system. NumPy is timed from loading the
files to the verdict, without the start of Python; rowcert is timed as a whole process.
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def softmax_in_float64(x: NDArray[Any]) -> NDArray[np.float64]:
    wide = x.astype(np.float64)
    wide -= wide.max(axis=1, keepdims=True)
    np.exp(wide, out=wide)
    wide /= wide.sum(axis=1, keepdims=True)
    return wide


def time_numpy(x: Path, y: Path) -> float:
    start = time.process_time()
    if not np.allclose(np.load(y), softmax_in_float64(np.load(x))):
        raise SystemExit("allclose rejects the results")
    return time.process_time() - start


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_rowcert(program: Path, x: Path, y: Path) -> float:
    start = children_seconds()
    subprocess.run(
        [str(program), "check", "--op", "softmax", "--input", str(x), "--output", str(y)],
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        stdout=subprocess.DEVNULL,
        check=True,
    )
    return children_seconds() - start


def write_files(x: Path, y: Path, rows: int, columns: int, arithmetic: type) -> None:
    """Normal logits and their softmax, which f64 arithmetic all but always rounds correctly."""
    logits = 4 * np.random.default_rng(0).standard_normal((rows, columns), np.float32)
    np.save(x, logits)
    terms = np.exp(logits.astype(arithmetic) - logits.max(axis=1, keepdims=True))
    np.save(y, (terms / terms.sum(axis=1, keepdims=True)).astype(np.float32))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", type=Path)
    parser.add_argument("--rows", type=int, default=256)
    parser.add_argument("--columns", type=int, default=131072)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print(f"{options.rows} x {options.columns} f32, CPU seconds, best of {options.repeats}")
    print(f"arithmetic  rowcert check  NumPy {np.__version__}  ratio")
    for arithmetic in (np.float32, np.float64):
        with tempfile.TemporaryDirectory() as folder:
            x, y = Path(folder, "x.npy"), Path(folder, "y.npy")
            write_files(x, y, options.rows, options.columns, arithmetic)
            pairs = [
                (time_rowcert(options.program, x, y), time_numpy(x, y))
                for _ in range(options.repeats)
            ]
        ours, theirs = map(min, zip(*pairs, strict=True))
        print(f"{arithmetic.__name__:10}  {ours:13.2f}  {theirs:11.2f}  {ours / theirs:5.2f}")


if __name__ == "__main__":
    main()
