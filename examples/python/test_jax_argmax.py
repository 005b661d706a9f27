"""A JAX callable under test, with the conventions that it follows declared."""

import pytest
import rowcert

jax = pytest.importorskip("jax")


def test_argmax() -> None:
    argmax = jax.jit(lambda x: x.argmax(axis=-1))
    rowcert.assert_conforms(
        argmax,
        op="argmax",
        dtype=jax.numpy.float32,
        device="cpu",
        suite="smoke",
        subnormals="flush",
    )
