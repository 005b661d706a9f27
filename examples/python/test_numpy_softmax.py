"""A NumPy softmax under test. Run it with `pytest test_numpy_softmax.py`."""

from typing import Any

import numpy as np
import pytest
import rowcert


def softmax(x: Any) -> Any:
    wide = x.astype(np.float32)
    terms = np.exp(wide - wide.max(axis=-1, keepdims=True))
    return (terms / terms.sum(axis=-1, keepdims=True)).astype(x.dtype)


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_it_conforms(dtype: type) -> None:
    rowcert.assert_conforms(softmax, op="softmax", dtype=dtype, suite="smoke", strided=True)


def test_one_result() -> None:
    logits = np.random.default_rng(0).normal(0, 4, (2, 50257)).astype(np.float32)
    rowcert.check(logits, softmax(logits))


def test_what_allclose_lets_through() -> None:
    logits = np.random.default_rng(0).normal(0, 1, (2, 131072)).astype(np.float32)
    zeros = np.zeros_like(logits)
    assert np.allclose(zeros, softmax(logits), atol=1e-3, rtol=1e-3)
    with pytest.raises(rowcert.ConformanceError):
        rowcert.check(logits, zeros)
