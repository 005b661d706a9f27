"""The reference's logit stage, output formats and merge_partials against mpmath."""

import numpy as np
import pytest
import rowcert
from mpmath import mp, mpf
from rounding import FP8, TYPES, assert_rounded, exact

HIDDEN = mpf("-inf")


@pytest.fixture(autouse=True)
def precision():
    with mp.workprec(2400):
        yield


def draw_terms(rng, dtype, width):
    def f32(value):
        return float(np.float32(value))

    bias = rng.normal(0, 3, width)
    bias[rng.random(width) < 0.15] = -np.inf
    every = {
        "scale": f32(rng.choice([0.125, 128**-0.5, 3.3, 1])),
        "softcap": f32(rng.choice([1, 7.3, 50])),
        "bias": bias.astype(TYPES[rng.choice([dtype, "f16"])]),
        "slope": f32(2 ** -rng.uniform(0, 8)),
        "mask": rng.random(width) < 0.7,
        "lengths": int(rng.integers(0, width + 1)),
        "sink": f32(rng.normal(0, 5)),
    }
    terms = {name: value for name, value in every.items() if rng.random() < 0.6}
    return {name: value for name, value in terms.items() if name != "slope" or "bias" in terms}


def draw_conventions(rng):
    return {
        "cap_after": str(rng.choice(["scale", "bias", "mask"])),
        "mask_true": str(rng.choice(["keeps", "hides"])),
        "mask_fill": str(rng.choice(["-inf", "-10"])),
        "fill": str(rng.choice(["replaces", "adds"])),
    }


def logit(x, j, terms, rules):
    def cap(z, place):
        c = terms.get("softcap")
        return c * mp.tanh(z / c) if c and rules["cap_after"] == place else z

    z = cap(terms.get("scale", 1) * exact(x[j]), "scale")
    if "bias" in terms:
        bias = exact(terms["bias"][j])
        z = HIDDEN if bias == HIDDEN else cap(z + terms.get("slope", 1) * bias, "bias")
    else:
        z = cap(z, "bias")
    if "mask" in terms and terms["mask"][j] == (rules["mask_true"] == "hides"):
        z = mpf(rules["mask_fill"]) + (z if rules["fill"] == "adds" else 0)
    return cap(z, "mask") if j < terms.get("lengths", len(x)) else HIDDEN


@pytest.mark.parametrize("dtype", TYPES)
def test_every_operation_with_any_terms_and_conventions(dtype):
    rng = np.random.default_rng(list(TYPES).index(dtype))
    ordinary = 0
    for _ in range(120):
        width = int(rng.integers(1, 9))
        x = rng.normal(0, rng.choice([1, 8, 40]), width).astype(TYPES[dtype])
        terms, rules = draw_terms(rng, dtype, width), draw_conventions(rng)
        z = [logit(x, j, terms, rules) for j in range(width)]
        every = [*z, mpf(terms.get("sink", "-inf"))]
        top = max(every)
        if top == HIDDEN:
            continue
        ordinary += 1
        total = mp.fsum(mp.exp(each - top) for each in every)
        truths = {
            "softmax": [mp.exp(each - top) / total for each in z],
            "log_softmax": [each - top - mp.log(total) for each in z],
            "logsumexp": [top + mp.log(total)],
        }
        case = x, terms, rules
        for op, true in truths.items():
            assert_rounded(rowcert.reference(x, op, **terms, **rules), true, case)
        state = rowcert.reference(x, "normalizer", **terms, **rules)
        for result, true in zip(state, (top, total), strict=True):
            assert_rounded(result, [true], case)
    assert ordinary > 90


@pytest.mark.parametrize("out", [*FP8, "bf16", "f16", "f32"])
@pytest.mark.parametrize("saturates", [False, True])
def test_an_output_is_rounded_once_to_its_own_format(out, saturates):
    rng = np.random.default_rng(len(out))
    for _ in range(30):
        x = rng.normal(0, 4, 6).astype(np.float16)
        scale = float(np.float32(rng.choice([1, 100.3, 500, 65536]))) if out in FP8 else 1
        terms = [mp.exp(exact(each)) for each in x]
        y = rowcert.reference(x, out_dtype=out, out_scale=scale, saturates=saturates)
        assert y.dtype == (FP8 | TYPES)[out]
        assert_rounded(y, [scale * t / mp.fsum(terms) for t in terms], x, saturates=saturates)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("partials", ["unnormalized", "normalized"])
def test_merge_partials(dtype, partials):
    rng = np.random.default_rng(5)
    state = np.float64 if dtype == "f64" else np.float32
    for _ in range(30):
        parts = int(rng.integers(1, 6))
        x = rng.normal(0, 2, (parts, 3)).astype(TYPES[dtype])
        m, s = rng.normal(0, 9, parts).astype(state), rng.uniform(0.5, 99, parts).astype(state)
        w = [mp.exp(exact(each)) for each in m]
        sums = [each * exact(own) for each, own in zip(w, s, strict=True)]
        weights = sums if partials == "normalized" else w
        true = [mp.fdot(weights, map(exact, column)) / mp.fsum(sums) for column in x.T]
        assert_rounded(rowcert.reference((x, m, s), "merge_partials", partials=partials), true, x)


def values(x, **terms):
    return rowcert.reference(np.array(x, np.float32), **terms).astype(float).round(3).tolist()


def test_rows_that_libraries_got_wrong():
    keep, bias = np.array([True, False]), np.array([0, -4], np.float32)
    assert values([0, 0], softcap=1, mask=keep) == [1, 0]
    assert values([0, 0], softcap=1, mask=keep, cap_after="mask") == [0.731, 0.269]
    assert values([0, 0], softcap=1, bias=bias) == [0.982, 0.018]
    assert values([0, -np.inf], softcap=1) == [0.731, 0.269]
    assert values([0, 1], sink=3e38) == [0, 0]
    assert values([0, 1], lengths=0, sink=0) == [0, 0]
    assert np.isnan(values([0, 1], lengths=0)).all()
    assert values([0, 1], mask=np.zeros(2, bool), mask_fill=-10000) == [0.5, 0.5]
    np.testing.assert_array_equal(values([np.nan, 1], mask=keep, zeroes_hidden=True), [np.nan, 0])
