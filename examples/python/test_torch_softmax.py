"""PyTorch callables under test, on a GPU if there is one."""

from typing import Any

import pytest
import rowcert

torch = pytest.importorskip("torch")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
PROFILE = "pytorch" if DEVICE == "cuda" else "pytorch-cpu"


def test_softmax() -> None:
    rowcert.assert_conforms(
        lambda x: torch.softmax(x, -1),
        op="softmax",
        dtype=torch.bfloat16,
        device=DEVICE,
        suite="smoke",
        profile=PROFILE,
    )


def test_a_kernel_that_writes_to_out() -> None:
    def log_softmax(x: Any, out: Any) -> None:
        out.copy_(torch.log_softmax(x, -1))

    rowcert.assert_conforms(
        log_softmax,
        op="log_softmax",
        dtype=torch.float32,
        device=DEVICE,
        suite="smoke",
        profile=PROFILE,
        strided=True,
        in_place=True,
    )
