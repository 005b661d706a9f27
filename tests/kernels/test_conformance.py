"""Every variant passes `smoke` on every back end that can run."""

import json

import pytest

NO_VERDICT = 3
# The sanitizers triple the time, and what they check depends on an element's size alone.
SANITIZED_DTYPE = {"sim32": "f16", "sim64": "f32"}


def is_sanitized(build_dir):
    return "ROWCERT_SANITIZE:BOOL=ON" in (build_dir / "CMakeCache.txt").read_text()


@pytest.mark.parametrize("backend", ["sim32", "sim64", "cuda", "hip"])
def test_every_variant_passes(rowcert, build_dir, tmp_path, backend):
    if not (build_dir / "modules" / f"rowcert-{backend}.so").exists():
        pytest.skip(f"the {backend} back end was not built")
    options = ["--backend", backend, "--suite", "smoke", "--out", tmp_path]
    if backend in SANITIZED_DTYPE and is_sanitized(build_dir):
        options += ["--dtype", SANITIZED_DTYPE[backend]]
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
        kernel for kernel in kernels if kernel["op"] == "softmax" and "fused" not in kernel["name"]
    ]
    assert softmax
    for kernel in softmax:
        if kernel["accuracy"] == "native":
            assert kernel["max_ulp"] > 2, kernel["name"]
        elif kernel["dtype"] != "f64" and (
            kernel["accuracy"] == "wide" or kernel["dtype"] != "f32"
        ):
            assert kernel["max_ulp"] <= 0.51, kernel["name"]
