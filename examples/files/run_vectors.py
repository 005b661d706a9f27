"""Runs a kernel on exported vectors. NumPy stands in for your device.

rowcert export vectors --op softmax
python run_vectors.py vectors results
rowcert check --vectors vectors --results results
"""

import sys
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 - teaches NumPy bfloat16
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file


def softmax(x: NDArray[Any]) -> NDArray[Any]:
    """The kernel: f32 arithmetic, rounded once to the format of x."""
    wide = x.astype(np.float32)
    with np.errstate(invalid="ignore", over="ignore"):
        terms = np.exp(wide - wide.max(axis=1, keepdims=True))
        y: NDArray[Any] = (terms / terms.sum(axis=1, keepdims=True)).astype(x.dtype)
    return y


def main(vectors: Path, results: Path) -> None:
    results.mkdir(parents=True, exist_ok=True)
    for case in vectors.glob("softmax-*.safetensors"):
        save_file({"y": softmax(load_file(case)["x"])}, results / case.name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
