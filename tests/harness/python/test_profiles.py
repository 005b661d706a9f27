"""Each profile, against the library that it names, where that is installed."""

import pytest
import rowcert
from rowcert.survey.libraries import LIBRARIES


@pytest.mark.parametrize(
    ("profile", "name", "op"),
    [
        ("numpy", "numpy", "argmax"),
        ("numpy", "scipy", "softmax"),
        ("pytorch-cpu", "torch", "argmax"),
        ("pytorch-cpu", "torch", "softmax"),
        ("jax-cpu", "jax", "argmax"),
        ("jax-cpu", "jax", "softmax"),
        ("onnxruntime", "onnxruntime", "argmax"),
        ("onnxruntime", "onnxruntime", "softmax"),
        ("mlx", "mlx", "argmax"),
        ("mlx", "mlx", "softmax"),
    ],
)
def test_a_library_passes_under_its_profile(profile, name, op):
    [library] = (entry for entry in LIBRARIES if entry.name == name)
    for module in library.modules:
        pytest.importorskip(module)
    place = {"framework": library.framework, "device": None if name == "mlx" else "cpu"}
    fn = library.make(op, "f32", "cpu")
    rowcert.assert_conforms(fn, op, suite="smoke", rows="1-", profile=profile, **place)
