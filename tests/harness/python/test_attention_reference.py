"""The reference's attention against mpmath, and on results that no precision settles by itself."""

import ml_dtypes
import numpy as np
import pytest
import rowcert
from mpmath import mp, mpf
from rounding import FP8, TYPES, assert_rounded, exact

F32 = np.float32


def true_query(q, k, v, logit, sink):
    """`logit` takes a key and its score, and gives None for one that is hidden."""
    scores = (mp.fdot(map(exact, q), map(exact, key)) for key in k)
    weights = [0 if (z := logit(j, s)) is None else mp.exp(z) for j, s in enumerate(scores)]
    total = mp.fsum(weights) + mp.exp(sink)
    if total == 0:
        return [mpf(0)] * len(q), mpf("-inf")
    return [mp.fdot(weights, map(exact, column)) / total for column in v.T], mp.log(total)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("seed", range(12))
def test_any_shape_terms_and_formats(dtype, seed):
    rng = np.random.default_rng(seed)
    queries, keys = map(int, rng.integers(1, 6, 2))
    kind, is_fp8 = TYPES[dtype], seed % 4 == 3 and dtype != "f64"
    q = rng.normal(0, 2, (2, 4, queries, 3)).astype(kind)
    k, v = rng.normal(0, 2, (2, 2, 2, keys, 3)).astype(
        list(FP8.values())[seed // 3] if is_fp8 else kind
    )
    causal, window = ["no", "top-left", "bottom-right"][seed % 3], [None, 1][seed // 3 % 2]
    terms = {"scale": float(F32(0.3)), "lengths": rng.integers(0, keys + 1, 2)}
    terms |= {"sink": F32([1.5, -np.inf, 0, -2]), "mask": rng.random((queries, keys)) < 0.8}
    terms |= {"bias": rng.normal(0, 1, (4, 1, keys)).astype(kind), "slope": F32([1, 0.3, 2, 0.7])}
    terms |= {"softcap": 2.5} if seed % 2 else {}
    k_scale, v_scale = (exact(F32(s)) if is_fp8 else 1 for s in (0.37, 1.7))
    terms |= {"k_scale": 0.37, "v_scale": 1.7} if is_fp8 and dtype != "f64" else {}
    claims = {"causal": causal, "window": window, "masked_row": "zero", "lse_base": "e2"[seed % 2]}
    o, lse = rowcert.reference((q, k, v), "attention", lse=True, **claims, **terms)
    for row, head, i in np.ndindex(lse.shape):
        last = {"no": keys - 1, "top-left": i, "bottom-right": i + keys - queries}[causal]

        def logit(j, score, row=row, head=head, i=i, last=last):
            is_in_window = window is None or j >= last - window
            if not (
                j <= last and is_in_window and j < terms["lengths"][row] and terms["mask"][i, j]
            ):
                return None
            z = terms["scale"] * k_scale * score
            z = 2.5 * mp.tanh(z / 2.5) if "softcap" in terms else z
            return z + exact(terms["slope"][head]) * exact(terms["bias"][head, 0, j])

        with mp.workprec(600):
            own = q[row, head, i], k[row, head // 2], v[row, head // 2]
            outputs, logarithm = true_query(*own, logit, exact(terms["sink"][head]))
            case = row, head, i
            assert_rounded(o[case], [each * v_scale for each in outputs], case)
            assert_rounded(
                lse[case][None], [logarithm / mp.log(2) if seed % 2 else logarithm], case
            )


def one_query(scores, values, **terms):
    k, v = (np.array(each, ml_dtypes.bfloat16).reshape(1, -1, 1) for each in (scores, values))
    o = rowcert.reference((np.ones((1, 1, 1), k.dtype), k, v), "attention", scale=1, **terms)
    return o.astype(float).item()


ULP = 2**-7


@pytest.mark.parametrize("terms", [{}, {"softcap": 2.0**100}])
def test_a_result_on_or_a_hair_from_a_midpoint(terms):
    low, high = 1, 1 + ULP
    assert one_query([3, 3], [low, high], **terms) == low
    assert one_query([3, 3, 1, 1], [high, high + ULP] * 2, **terms) == high + ULP
    assert one_query([3, -1e30, 3], [low, 2, high], **terms) == high
    assert one_query([3, -1e20, 3, -1e30], [high, 0, high + ULP, 9], **terms) == high
    assert one_query([3, 3, -1e9, -1e9, -1e20], [low, high, low, high, 2], **terms) == high


def test_special_values():
    assert one_query([0, -np.inf], [1, np.nan]) == 1
    assert one_query([0, -1e30], [1, -np.inf]) == -np.inf
    assert one_query([0, np.inf], [0, 1], softcap=1) == pytest.approx(0.731, abs=2e-3)
    assert one_query([0], [1], sink=3e38) == 0
    for scores, values in (
        ([0, np.nan], [1, 1]),
        ([np.inf], [1]),
        ([-np.inf], [1]),
        ([0, 0], [np.inf, -np.inf]),
    ):
        assert np.isnan(one_query(scores, values))


def test_queries_that_libraries_got_wrong():
    assert one_query([0, 0], [0, 1], causal="bottom-right", window=1) == 0.5
    assert one_query([0, 0], [0, 1], causal="bottom-right", window=0) == 1
    assert one_query([0, 0], [0, 1], causal="top-left") == 0
