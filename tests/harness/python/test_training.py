"""Backward passes, cross-entropy and top-k through suites, `check`, files and `eval`."""

import json
import re
from functools import partial

import ml_dtypes
import numpy as np
import pytest
import rowcert as package
from rounding import TYPES
from safetensors.numpy import load_file, save_file
from training_kernels import backward, log_backward, loss, router, top_k, wide

SEEDS = [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 6))]
LOSS = {"gradient": True, "ignore_index": -100}
ROUTER = {"takes": "bias", "weights": "renormalized", "index_dtype": "i32"}
SOUND = [
    ("softmax_backward", backward, {"takes": "scale"}),
    ("log_softmax_backward", log_backward, {"takes": "scale"}),
    ("cross_entropy", loss, {**LOSS, "takes": "smoothing,z_loss"}),
    ("cross_entropy", loss, {**LOSS, "takes": "softcap"}),
    ("topk", top_k, {}),
    ("topk", router, ROUTER),
]


def run(fn, op, dtype, suite="smoke", **claims):
    report = package.run(fn, op, dtype, suite=suite, shrink=False, **claims)
    return report.document["kernels"][0]


def causes(kernel):
    return [finding["cause"] for finding in kernel["findings"]]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(("op", "fn", "claims"), SOUND)
def test_a_sound_kernel_passes_every_case(op, fn, claims, dtype):
    kernel = run(fn, op, dtype, **claims)
    assert kernel["verdict"] == "pass", kernel["findings"]
    assert kernel["counts"]["pass"] > 45
    assert kernel["counts"]["inconclusive"] == 0


@pytest.mark.parametrize("dtype", ["bf16", "f64"])
@pytest.mark.parametrize(("op", "fn", "claims"), SOUND)
def test_the_reference_is_exact_and_arithmetic_is_not(op, fn, claims, dtype):
    stated = {name: value for name, value in claims.items() if name != "takes"}

    def reference(*inputs, **terms):
        return package.reference(inputs, op, **stated, **terms)

    options = {"accuracy": "exact", "columns": "1-40", "reference": "all", **claims}
    assert run(reference, op, dtype, **options)["verdict"] == "pass"
    assert run(fn, op, dtype, diagnosis=False, **options)["verdict"] == "fail"


@pytest.mark.parametrize("dtype", ["bf16", "f16"])
def test_steps_in_16_bits_need_a_looser_class(dtype):
    for op, fn, claims, met in (
        ("softmax_backward", partial(backward, products=TYPES[dtype]), {}, "staged"),
        ("cross_entropy", partial(loss, held=TYPES[dtype]), {**LOSS, "magnitude": 9999}, "mixed"),
    ):
        assert run(fn, op, dtype, diagnosis=False, **claims)["verdict"] == "fail"
        assert run(fn, op, dtype, accuracy=met, **claims)["verdict"] == "pass"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("op", "fn", "claims"), [*SOUND[:2], ("cross_entropy", loss, LOSS)])
def test_any_run_of_any_width_shows_and_is_named(op, fn, claims, seed):
    rng = np.random.default_rng([len(op), seed])
    width = int(2 ** rng.uniform(7, 17))
    first, times = rng.integers(width // 32) * 32, [0, 2][seed % 2]
    weights = np.ones(width, np.float32)
    weights[first : first + 32] = times
    options = {"columns": width, "case": "*-every-[ar]*", **claims}
    kernel = run(partial(fn, weights=weights), op, list(TYPES)[seed % 3], "standard", **options)
    assert causes(kernel) == [["dropped-element", "counted-twice"][seed % 2]]
    column = re.search(r"columns? ([\d,]+)", kernel["findings"][0]["explanation"])[1]
    assert weights[int(column.replace(",", ""))] == times


@pytest.mark.parametrize("seed", SEEDS)
def test_any_run_that_top_k_passes_over_shows_and_is_named(seed):
    rng = np.random.default_rng(seed)
    width = int(2 ** rng.uniform(7, 13))
    is_missed = np.arange(width) // 32 == rng.integers(width // 32)
    fn = partial(top_k, keys=lambda x: np.where(is_missed, -np.inf, wide(x)))
    kernel = run(fn, "topk", list(TYPES)[seed % 3], "standard", columns=width, case="*-winners-*")
    assert causes(kernel) == ["dropped-element"]


@pytest.mark.parametrize("bits", [1, 3, 12])
def test_keys_that_lose_any_number_of_bits_show(bits):
    fn = partial(top_k, keys=lambda x: (x.view(np.uint32) >> bits << bits).view(np.float32))
    assert "compares-rounded" in causes(run(fn, "topk", "f32", case="*-close-*"))


@pytest.mark.parametrize(
    ("terms", "cause"), [({"smoothing": 0.1}, "sum-overflow"), ({"z_loss": 1}, "narrow-output")]
)
def test_a_loss_that_overflows_f16_is_named(terms, cause):
    x, target = np.float16([[0] * 99 + [800]]), np.array([99])
    report = package.judge((x, target), np.float32([np.inf]), "cross_entropy", **terms)
    assert causes(report.document["kernels"][0]) == [cause]


def test_check_works_along_any_axis():
    rng = np.random.default_rng(0)
    x, target = rng.normal(0, 3, (4, 50)).astype(ml_dtypes.bfloat16), rng.integers(50, size=4)
    value, dx = loss(x, target, 0.25)
    assert package.check((x.T, target), (value, dx.T), "cross_entropy", axis=0, smoothing=0.25)
    assert not package.judge((x, target), (value, dx), "cross_entropy")
    index, weight = top_k(x, 3)
    assert package.check(x.T, (index.T, weight.T), "topk", axis=0)
    assert package.check(x, (index[:, ::-1], weight[:, ::-1]), "topk", order="any")
    with pytest.raises(package.ConformanceError, match="not sorted"):
        package.check(x, (index[:, ::-1], weight[:, ::-1]), "topk")


X = np.zeros((1, 3), np.float32)


@pytest.mark.parametrize(
    ("inputs", "op", "keywords", "message"),
    [
        ((X, np.array([3])), "cross_entropy", {}, "each target must be a column"),
        ((X, np.array([-100])), "cross_entropy", {}, "the declared ignore-index"),
        ((X, np.array([0])), "cross_entropy", {"smoothing": 1.5}, "from 0 to 1"),
        ((X, np.array([0])), "cross_entropy", {"z_loss": -1}, "not negative"),
        ((X, X[:, 1:]), "softmax_backward", {}, "dy has shape"),
        (X, "topk", {}, "needs the keyword k"),
        (X, "topk", {"k": 4}, "from 1 to the 3 columns"),
        (X, "topk", {"k": 1, "bias": X - np.inf}, "must be finite"),
    ],
)
def test_a_mistaken_call_is_named(inputs, op, keywords, message):
    with pytest.raises((TypeError, ValueError), match=message):
        package.reference(inputs, op, **keywords)


@pytest.mark.parametrize(("op", "fn", "claims"), SOUND)
def test_exported_vectors_are_judged(rowcert, tmp_path, op, fn, claims):
    flags = [f"--{k.replace('_', '-')}={'yes' if v is True else v}" for k, v in claims.items()]
    rowcert("export", tmp_path / "v", f"--op={op}", "--dtype=f16", "--columns=1-40", *flags)
    outputs = {"topk": ["index", "weight"], "cross_entropy": ["loss", "dx"]}.get(op, ["dx"])
    inputs = ["x", "target", "y", "dy", *claims.get("takes", "x").split(",")]
    for status in 0, 1:
        (tmp_path / str(status)).mkdir()
        for path in (tmp_path / "v").glob("*.safetensors"):
            saved = load_file(path)
            given = {name: saved[name] for name in inputs if name in saved}
            given |= {name: float(each.item()) for name, each in given.items() if each.ndim == 0}
            given |= {"k": saved["index"].shape[1]} if op == "topk" else {}
            with np.errstate(all="ignore"):
                results = fn(**given)
            results = dict(zip(outputs, results if len(outputs) > 1 else [results], strict=True))
            results[outputs[-1]] = results[outputs[-1]] * (1 + status)
            results = {name: np.ascontiguousarray(each) for name, each in results.items()}
            save_file(results, tmp_path / str(status) / path.name)
        folders = ["--vectors", tmp_path / "v", "--results", tmp_path / str(status)]
        rowcert("check", *folders, status=status)


@pytest.mark.parametrize(
    ("words", "output", "answer"),
    [
        ("topk --k=3 -- -300 -200 0 -150", "index", [2, 3, 1]),
        ("softmax_backward --dy=1,0 0.25 0.75", "dx", ["0x3e40", "0xbe40"]),
        ("log_softmax_backward --y=0,-inf --dy=1,2", "dx", ["0xc000", "0x4000"]),
        ("cross_entropy --target=1 --gradient -- 0 -inf", "loss", ["0x7f800000"]),
    ],
)
def test_eval(rowcert, words, output, answer):
    done = rowcert("eval", "--dtype=bf16", "--json", *words.split())
    assert json.loads(done.stdout)[output] == answer
