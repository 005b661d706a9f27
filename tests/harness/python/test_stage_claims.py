"""Each claim about the stage or a state lets one kind of sound kernel pass, which fails without."""

import ml_dtypes
import numpy as np
import pytest
import rowcert

F32 = np.float32
LOG2E = F32(np.log2(np.e))


def softmax(z):
    terms = np.exp(z - z.max(-1, keepdims=True))
    return terms / terms.sum(-1, keepdims=True)


def capped(z, softcap, tanh=np.tanh):
    return F32(softcap) * tanh(z / F32(softcap))


def tanh_by_exp(t):
    return 2 / (1 + np.exp(-2 * t)) - 1


def tanh_in_12_bits(t):
    return np.tanh(t) * F32(1 - 2**-12)


def unshifted(x):
    terms = np.exp(x)
    return terms / terms.sum(-1, keepdims=True)


def tile(x, max_in, sum_in, choose, rescale=F32):
    """`choose` makes the new maximum of the old and the true one."""
    old = np.full(len(x), -np.inf, x.dtype) if max_in is None else max_in
    before = np.zeros(len(x), F32) if sum_in is None else sum_in
    old = np.where(before == 0, -np.inf, old).astype(x.dtype)
    m = choose(old, np.maximum(old, x.max(-1)))
    shift = np.where(m == -np.inf, 0, m).astype(F32)
    p, r = np.exp(x - shift[:, None]), np.exp(old - shift)
    s = r * before + p.sum(-1)
    return p.astype(x.dtype), m, np.where(m == np.inf, np.nan, s), r.astype(rescale)


def lagging(old, true):
    return np.where((true - old) * LOG2E <= 8, old, true)


def partials(x, max_in, sum_in):
    m = np.where(sum_in == 0, -np.inf, max_in)
    w = np.exp(m - m.max(-1, keepdims=True)) * sum_in
    shares = (w / w.sum(-1, keepdims=True))[..., None]
    return (shares * x).sum(1)


def to_e4m3(x):
    return np.minimum(softmax(x) * F32(500), 448).astype(ml_dtypes.float8_e4m3fn)


MASK, CAP_AND_BIAS = {"takes": "mask"}, {"takes": "softcap,bias"}
UPDATE = {"op": "flash_update"}
# The kernel, its other options, the claim that it needs, and what it is told without that.
KERNELS = {
    "hides": (
        lambda x, mask: softmax(np.where(mask, -np.inf, x)),
        MASK,
        {"mask_true": "hides"},
        "mask-inverted",
    ),
    "fill": (
        lambda x, mask: softmax(np.where(mask, x, F32(-1e4))),
        MASK,
        {"mask_fill": -10000},
        "finite-fill",
    ),
    "adds": (
        lambda x, mask: softmax(x + F32(-1e4) * ~mask),
        MASK | {"mask_fill": -10000},
        {"fill": "adds"},
        "finite-fill",
    ),
    "zeroes": (
        lambda x, mask: np.where(mask, softmax(np.where(mask, x, -np.inf)), 0),
        MASK,
        {"zeroes_hidden": True},
        "hidden-zero",
    ),
    "cap-after-bias": (
        lambda x, softcap, bias: softmax(
            np.where(bias == -np.inf, bias, capped(x + bias, softcap))
        ),
        CAP_AND_BIAS,
        {"cap_after": "bias"},
        "cap-order",
    ),
    "cap-after-mask": (
        lambda x, softcap, mask: softmax(capped(np.where(mask, x, -np.inf), softcap)),
        {"takes": "softcap,mask"},
        {"cap_after": "mask"},
        "cap-order",
    ),
    "tanh-exp": (
        lambda x, softcap: softmax(capped(x, softcap, tanh_by_exp)),
        {"takes": "softcap"},
        {"tanh": "exp"},
        None,
    ),
    "tanh-approx": (
        lambda x, softcap: softmax(capped(x, softcap, tanh_in_12_bits)),
        {"takes": "softcap"},
        {"tanh": "approx"},
        None,
    ),
    "shared-bias": (
        lambda x, bias: softmax(x + bias[:1]),
        {"takes": "bias"},
        {"bias_rows": "shared"},
        "other-row-term",
    ),
    "no-shift": (unshifted, {}, {"magnitude": 30}, "no-maximum"),
    "lags": (lambda *given: tile(*given, lagging), UPDATE, {"max_slack": 5.55}, "slack-maximum"),
    "leads": (
        lambda *given: tile(*given, lambda old, true: np.where(true > old, true + F32(2.08), old)),
        UPDATE,
        {"max_slack": 2.09},
        "slack-maximum",
    ),
    "f16-rescale": (
        lambda *given: tile(*given, lambda _, true: true, np.float16),
        UPDATE,
        {"rescale_dtype": "f16"},
        "refused",
    ),
    "normalized": (partials, {"op": "merge_partials"}, {"partials": "normalized"}, "partials-rule"),
    "saturates": (to_e4m3, {"out_dtype": "e4m3", "out_scale": 500}, {"saturates": True}, None),
}


@pytest.mark.parametrize("name", KERNELS)
def test_a_sound_kernel_passes_with_its_claim_and_not_without(name):
    fn, options, claim, cause = KERNELS[name]
    options = {"suite": "standard", "columns": "1-70", "shrink": False, **options}
    assert rowcert.assert_conforms(fn, **options, **claim)
    (kernel,) = rowcert.run(fn, **options).document["kernels"]
    assert kernel["verdict"] == "fail"
    assert cause in (None, kernel["findings"][0]["cause"])


def test_a_bias_that_is_added_hides_no_garbage():
    options = {"takes": "bias", "hidden": "garbage", "suite": "smoke"}
    (kernel,) = rowcert.run(lambda x, bias: softmax(x + bias), **options).document["kernels"]
    assert [finding["cause"] for finding in kernel["findings"]] == ["hidden-leak"]


@pytest.mark.parametrize("claims", [{"max_slack": 2}, {"max_slack": 5.55, "lags_in_sum": True}])
def test_slack_excuses_no_more_than_it_says(claims):
    def kernel(*given):
        y, m, s, r = tile(*given, lagging)
        return y, m, tile(*given, lambda _, true: true)[2] if "lags_in_sum" in claims else s, r

    report = rowcert.run(kernel, "flash_update", suite="smoke", max_slack=claims["max_slack"])
    assert report.document["verdict"] == "fail"


def test_the_tie_rule_of_an_f64_argmax_is_named():
    report = rowcert.run(
        lambda x: x.shape[1] - 1 - x[:, ::-1].argmax(-1), "argmax", "f64", suite="smoke"
    )
    (kernel,) = report.document["kernels"]
    assert [finding["cause"] for finding in kernel["findings"]] == ["tie-rule"]


@pytest.mark.parametrize(
    ("x", "y", "verdict"),
    [
        ([1.2345e10, 0], [1, 0], "pass"),
        ([1.2345e10, 0], [np.nan, np.nan], "fail"),
        ([1.2345e10, 0], [0.75, 0], "fail"),
        ([-3e20, -1.2345e20], [1, 0], "fail"),
        ([1.2345e10, 1.2345e10], [0.5, 0.5], "no verdict"),
    ],
)
def test_a_lone_peak_is_judged_however_its_product_is_rounded(x, y, verdict):
    x, y = (np.array([row], np.float32) for row in (x, y))
    assert rowcert.judge(x, y, scale=np.float32(1 / 0.7)).verdict == verdict
