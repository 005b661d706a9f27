"""The reference's backward passes, cross-entropy and top-k against mpmath."""

import ml_dtypes
import numpy as np
import pytest
import rowcert
from mpmath import mp, mpf
from rounding import TYPES, assert_rounded, exact

F32, BF16 = np.float32, ml_dtypes.bfloat16
EACH = pytest.mark.parametrize(("dtype", "seed"), [(d, s) for d in TYPES for s in range(8)])


@pytest.fixture(autouse=True)
def _precision():
    with mp.workprec(800):
        yield


def softmax(z):
    total = mp.fsum(map(mp.exp, z))
    return [mp.exp(each) / total for each in z], mp.log(total)


@EACH
def test_backward_passes(dtype, seed):
    rng, kind = np.random.default_rng(seed), TYPES[dtype]
    x = rng.normal(0, 1 + 3 * seed, 1 + 5 * seed)
    logarithms = x - np.logaddexp.reduce(x)
    dy = (rng.normal(seed % 2, 0.01 if seed % 2 else 1, x.size) * 2.0 ** (seed - 6)).astype(kind)
    scale = float(F32([1, 0.3, -2.5][seed % 3]))
    y, gradients = np.exp(logarithms).astype(kind), [*map(exact, dy)]
    total = mp.fdot(map(exact, y), gradients)
    true = [scale * exact(p) * (g - total) for p, g in zip(y, gradients, strict=True)]
    assert_rounded(rowcert.reference((y, dy), "softmax_backward", scale=scale), true, seed)
    y, total = logarithms.astype(kind), mp.fsum(gradients)
    true = [scale * (g - mp.exp(exact(p)) * total) for p, g in zip(y, gradients, strict=True)]
    assert_rounded(rowcert.reference((y, dy), "log_softmax_backward", scale=scale), true, seed)


@EACH
def test_the_gradient_of_the_loss_is_its_derivative(dtype, seed):
    rng, kind = np.random.default_rng(seed), TYPES[dtype]
    x = np.round(rng.normal(0, 1 + seed, 2 + seed), seed % 2 * 5).astype(kind)
    target, bias = int(rng.integers(x.size)), rng.normal(0, 1, x.size).astype(kind)
    terms = {"smoothing": 0.1} if seed & 1 else {}
    terms |= {"z_loss": 0.01, "scale": -0.7} if seed & 2 else {}
    terms |= {"softcap": 3.3, "sink": 0.5} if seed & 4 else {}
    terms = {name: float(F32(value)) for name, value in terms.items()}
    smoothing, cap = mpf(terms.get("smoothing", 0)), terms.get("softcap")

    def loss(*row):
        z = [terms.get("scale", 1) * each for each in row]
        z = [
            (cap * mp.tanh(s / cap) if cap else s) + exact(b) for s, b in zip(z, bias, strict=True)
        ]
        _, lse = softmax([*z, terms.get("sink", mpf("-inf"))])
        mean = mp.fsum(z) / len(z)
        return (
            lse - (1 - smoothing) * z[target] - smoothing * mean + terms.get("z_loss", 0) * lse**2
        )

    given = x, np.array(target)
    value, dx = rowcert.reference(
        given, "cross_entropy", gradient=True, bias=bias, scales="any", **terms
    )
    row = [*map(exact, x)]
    assert_rounded(value[None], [loss(*row)], seed)
    assert_rounded(dx, [mp.diff(loss, row, order) for order in np.eye(x.size, dtype=int)], seed)


@EACH
def test_top_k(dtype, seed):
    rng, weights = np.random.default_rng(seed), ["softmax", "renormalized", "logits"][seed % 3]
    x = np.round(rng.normal(0, 3, 9 + 20 * seed)).astype(TYPES[dtype])
    bias = rng.normal(0, 0.05, x.size).round(2).astype(x.dtype) if seed > 3 else None
    k, step = 1 + seed, 1 if seed % 2 else -1
    p, _ = softmax([*map(exact, x)])
    keys = p if bias is None else [each + exact(b) for each, b in zip(p, bias, strict=True)]
    best = sorted(range(x.size)[::step], key=keys.__getitem__, reverse=True)[:k]
    claims = {"k": k, "weights": weights, "ties": "first" if step > 0 else "last"}
    index, weight = rowcert.reference(x, "topk", bias=bias, **claims)
    assert index.tolist() == best
    total = mp.fsum(p[i] for i in best) if weights == "renormalized" else 1
    assert_rounded(weight, [exact(x[i]) if weights == "logits" else p[i] / total for i in best], k)


def loss_of(row, target, **claims):
    given = np.array(row, BF16), np.array(target)
    loss, dx = rowcert.reference(given, "cross_entropy", gradient=True, **claims)
    return float(loss), dx.astype(float).tolist()


def test_losses_that_cancel_or_are_not_finite():
    slight = float(BF16(np.exp(-80)))
    assert loss_of([0, -80], 0) == (F32(np.exp(-80)), [-slight, slight])
    assert loss_of([0, -1e30], 0) == (0, [0, 0])
    assert loss_of([7] * 4, 1, smoothing=1.0) == (F32(np.log(4)), [0] * 4)
    assert loss_of([0, -np.inf], 1) == (np.inf, [1, -1])
    assert loss_of([0, -np.inf], 0, smoothing=0.5) == (np.inf, [0.25, -0.25])
    assert loss_of([np.nan, 1], -100, ignore_index=-100) == (0, [0, 0])
    for row in [np.nan, 0], [np.inf, 0], [-np.inf, -np.inf]:
        assert np.isnan(np.hstack(loss_of(row, 1))).all()


def test_a_gradient_on_or_a_hair_from_a_midpoint():
    def first(y, dy, op):
        given = np.array(y, BF16), np.array(dy, BF16)
        return float(rowcert.reference(given, op)[0])

    assert first([1, 2**-8], [0, -1], "softmax_backward") == 2**-8
    assert first([1, 1, 1], [0, -1, -(2**-8)], "softmax_backward") == 1
    assert first([1, 1, 1, 2**-120], [0, -1, -(2**-8), -(2**-120)], "softmax_backward") == 1 + 2**-7
    assert first([0, -np.inf, -np.inf], [0, -1, -(2**-8)], "log_softmax_backward") == 1
    assert first([-(2**-100), 0, 0], [0, -1, -3 * 2**-8], "log_softmax_backward") == 1 + 2**-7
    assert first([-np.inf, 0], [3, 5], "log_softmax_backward") == 3
    assert np.isnan(first([0, 1], [1, np.inf], "softmax_backward"))


@pytest.mark.parametrize(
    ("row", "claims", "best"),
    [
        ([-300, -200, 0, -150], {}, [2, 3, 1]),
        ([-np.inf] * 4, {}, [0, 1, 2]),
        ([0, np.nan, np.inf, np.nan], {}, [1, 3, 2]),
        ([0, np.nan, -np.inf, np.nan], {"nan": "skipped"}, [0, 2, 1]),
        ([0.0, -0.0, 0.0, -0.0], {"ties": "last"}, [3, 2, 1]),
        ([-1e30, -2e30, 0, -5e29], {"bias": np.array([0, 0, -2, 0], F32)}, [3, 0, 1]),
    ],
)
def test_the_top_three_of_special_rows(row, claims, best):
    assert rowcert.reference(np.array(row, F32), "topk", k=3, **claims)[0].tolist() == best
