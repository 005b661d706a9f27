"""Every variant passes `smoke` on every back end that can run."""

import json

import pytest

NO_VERDICT = 3


@pytest.mark.parametrize("backend", ["sim32", "sim64", "cuda", "hip"])
def test_every_variant_passes(rowcert, build_dir, tmp_path, backend):
    if not (build_dir / "modules" / f"rowcert-{backend}.so").exists():
        pytest.skip(f"the {backend} back end was not built")
    done = rowcert("run", "--backend", backend, "--suite", "smoke", "--out", tmp_path, status=None)
    told = done.stdout + done.stderr
    if backend in ("cuda", "hip") and done.returncode == NO_VERDICT and "no device" in told:
        pytest.skip(f"no {backend} device")
    assert done.returncode == 0, told
    kernels = json.loads((tmp_path / "report.json").read_text())["kernels"]
    assert {kernel["verdict"] for kernel in kernels} == {"pass"}
    assert {kernel["backend"] for kernel in kernels} == {backend}

    # What `native` costs is worth showing only if those kernels do round every step.
    worst = {kernel["name"]: kernel["max_ulp"] for kernel in kernels}
    for design in ("wave", "tree", "single_row", "looped", "split", "auto"):
        for dtype in ("bf16", "f16"):
            assert worst[f"softmax.{design}.{dtype}.precise"] <= 0.51
            assert worst[f"softmax.{design}.{dtype}.native"] > 2
        assert worst[f"softmax.{design}.f32.wide"] <= 0.501
