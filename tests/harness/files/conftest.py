"""Tensors with known results, and a short way to check them."""

import json

import ml_dtypes
import numpy as np
import pytest

DTYPES = {"bf16": ml_dtypes.bfloat16, "f16": np.float16, "f32": np.float32}


def true_result(op, x, axis):
    wide = x.astype(np.float64)
    if op == "argmax":
        return wide.argmax(axis)
    top = wide.max(axis, keepdims=True)
    total = np.exp(wide - top).sum(axis, keepdims=True)
    if op == "logsumexp":
        return (top + np.log(total)).squeeze(axis).astype(x.dtype)
    result = np.exp(wide - top) / total if op == "softmax" else wide - top - np.log(total)
    return result.astype(x.dtype)


@pytest.fixture
def sample():
    """Seeded logits, and their results from float64 arithmetic."""

    def make(shape=(3, 7), dtype="f32", op="softmax", axis=-1, seed=0):
        x = np.random.default_rng(seed).normal(0, 2, shape).astype(DTYPES[dtype])
        return x, true_result(op, x, axis)

    return make


@pytest.fixture
def check(rowcert, tmp_path):
    """Checks arrays (saved as .npy), text, bytes or paths. Returns the finished process."""

    def save(stem, content):
        if isinstance(content, np.ndarray | np.generic):
            np.save(tmp_path / f"{stem}.npy", content)
            return f"{stem}.npy"
        if isinstance(content, str):
            (tmp_path / f"{stem}.txt").write_bytes(content.encode())
            return f"{stem}.txt"
        if isinstance(content, bytes):
            (tmp_path / f"{stem}.dat").write_bytes(content)
            return f"{stem}.dat"
        return content

    def run(x, y, *flags, op="softmax", status=0):
        files = ["--input", save("x", x), "--output", save("y", y)]
        return rowcert("check", "--op", op, *files, *flags, status=status, cwd=tmp_path)

    return run


@pytest.fixture
def kernels(tmp_path):
    """The kernels of the report that `--out out` wrote."""
    return lambda: json.loads((tmp_path / "out/report.json").read_text())["kernels"]
