"""Every variant passes `smoke` on every back end that can run."""

import json
import re

import pytest

NO_VERDICT = 3
# Each variant meets one wave size at once, and the other among the slow tests.
QUICK = {"sim32": ("f16", "f64"), "sim64": ("bf16", "f32")}
RUNS = [
    pytest.param(
        backend, dtype, marks=[pytest.mark.slow] * (dtype not in QUICK.get(backend, [dtype]))
    )
    for backend in ("sim32", "sim64", "cuda", "hip")
    for dtype in ("bf16", "f16", "f32", "f64")
]


@pytest.mark.parametrize(("backend", "dtype"), RUNS)
def test_every_variant_passes(rowcert, build_dir, tmp_path, backend, dtype):
    if not (build_dir / "modules" / f"rowcert-{backend}.so").exists():
        pytest.skip(f"the {backend} back end was not built")
    if dtype == "bf16" and "ROWCERT_SANITIZE:BOOL=ON" in (build_dir / "CMakeCache.txt").read_text():
        pytest.skip("what the sanitizers check depends on an element's size alone")
    options = ["--backend", backend, "--dtype", dtype, "--suite", "smoke", "--out", tmp_path]
    done = rowcert("run", *options, status=None)
    told = done.stdout + done.stderr
    if backend in ("cuda", "hip") and done.returncode == NO_VERDICT and "no device" in told:
        pytest.skip(f"no {backend} device")
    assert done.returncode == 0, told
    kernels = json.loads((tmp_path / "report.json").read_text())["kernels"]
    assert {kernel["verdict"] for kernel in kernels} == {"pass"}
    assert {kernel["backend"] for kernel in kernels} == {backend}

    # What `native` costs is worth showing only if those kernels do round every step.
    softmax = [
        kernel
        for kernel in kernels
        if kernel["op"] == "softmax" and not re.search("fused|biased", kernel["name"])
    ]
    assert softmax
    for kernel in softmax:
        if kernel["accuracy"] == "native":
            assert kernel["max_ulp"] > 2, kernel["name"]
        elif kernel["dtype"] != "f64" and (
            kernel["accuracy"] == "wide" or kernel["dtype"] != "f32"
        ):
            assert kernel["max_ulp"] <= 0.51, kernel["name"]
