"""Each array library that is installed. The others are skipped."""

import numpy as np
import pytest
import rowcert
from rowcert._frameworks import BITS, FRAMEWORKS, choose_framework

NARROW = {"suite": "smoke", "columns": "1-40"}


@pytest.fixture(params=[*FRAMEWORKS, "torch on cuda"])
def place(request):
    name, _, device = request.param.partition(" on ")
    module = pytest.importorskip(FRAMEWORKS[name].name)
    if device and not module.cuda.is_available():
        pytest.skip("PyTorch sees no GPU")
    return {"framework": name, "device": device or None}


def framework_at(place):
    return choose_framework(place["framework"], None, place["device"])


@pytest.mark.parametrize("dtype", ["bf16", "f16", "f32"])
def test_every_bit_pattern_survives_the_trip(place, dtype):
    bits = np.arange(65536).astype(BITS[dtype])
    if dtype == "f32":
        bits = np.concatenate([bits, bits << 16 | 1])
    framework = framework_at(place)
    array = framework.upload(bits, dtype)
    assert framework.dtype_of(array) == dtype
    assert np.array_equal(framework.download(array), bits)


@pytest.mark.parametrize("dtype", ["bf16", "f32"])
def test_the_callable_gets_the_suites_bits_in_its_own_arrays(place, dtype):
    def inputs_seen(place):
        framework, seen = framework_at(place), set()
        own_type = type(framework.upload(np.zeros(1, BITS[dtype]), dtype))

        def argmax(x):
            assert type(x) is own_type
            seen.add(framework.download(x).tobytes())
            return rowcert.reference(x, "argmax")

        rowcert.assert_conforms(argmax, "argmax", dtype, **place, **NARROW)
        return seen

    assert inputs_seen(place) == inputs_seen({"framework": "numpy", "device": None})


def test_check_takes_its_arrays(place):
    x = framework_at(place).upload(np.float32([[0, 1], [3, 2]]).view(np.uint32), "f32")
    rowcert.check(x, x.argmax(-1), "argmax")
    rowcert.check(x.T, x.argmax(0), "argmax")
    assert not rowcert.judge(x, x.argmin(-1), "argmax")


def test_strides_and_in_place_are_tried_or_refused(place):
    seen = set()

    def softmax(x, out):
        seen.add("in place" if out is x else "apart")
        out[...] = rowcert.reference(x)

    options = {**place, **NARROW, "rows": "0-64", "strided": True, "in_place": True}
    if place["framework"] in ("jax", "mlx"):
        with pytest.raises(ValueError, match="cannot be tried"):
            rowcert.run(softmax, **options)
    else:
        rowcert.assert_conforms(softmax, **options)
        assert seen == {"in place", "apart"}


@pytest.mark.parametrize("module", ["numpy", "torch", "jax.numpy", "mlx.core"])
def test_the_dtype_names_the_library(module):
    dtype = pytest.importorskip(module).float16
    report = rowcert.run(lambda x: x.argmax(-1), "argmax", dtype, suite="smoke", columns=1)
    assert report.document["kernels"][0]["backend"] == module.partition(".")[0]
    assert report.document["kernels"][0]["dtype"] == "f16"


def test_torchs_flush_to_zero_does_not_reach_the_judge():
    torch = pytest.importorskip("torch")
    x = np.uint32([[0, 1]]).view(np.float32)
    torch.set_flush_denormal(True)
    try:
        assert rowcert.judge(x, np.array([1]), "argmax")
        assert not rowcert.judge(x, np.array([0]), "argmax")
    finally:
        torch.set_flush_denormal(False)


@pytest.mark.parametrize("module", ["torch", "jax.numpy"])
def test_autograd_is_judged_and_not_the_forward_pass(module):
    arrays = pytest.importorskip(module)
    is_torch = module == "torch"
    softmax = arrays.softmax if is_torch else pytest.importorskip("jax.nn").softmax
    frozen = arrays.detach if is_torch else pytest.importorskip("jax.lax").stop_gradient

    def leaky(x):
        return softmax(x, -1) + (x - frozen(x)) / 1000

    options = {"autograd": True, "suite": "smoke", "columns": "1-3", "shrink": False}
    assert rowcert.run(lambda x: softmax(x, -1), "softmax_backward", arrays.float32, **options)
    assert not rowcert.run(leaky, "softmax_backward", arrays.float32, **options)


def test_autograd_says_what_it_needs():
    with pytest.raises(ValueError, match="needs torch or jax"):
        rowcert.run(np.exp, "softmax_backward", np.float32, autograd=True)
